"""Open strands that roam the picture and cross what is there only where it is easy to follow."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from activevision.geometry.complex_plane import Complex, as_points
from activevision.geometry.strand_board import Bookmark, StrandBoard
from activevision.geometry.tangles import STEP_PX
from activevision.scene import HEIGHT_PX, WIDTH_PX, Points

MIN_BEND_RADIUS_PX = 48
USUAL_BEND_RADIUS_PX = 115
END_BERTH_PX = 40
# A strand grows by a stride at a time, chosen from paths that look two strides ahead.
STRIDE_STEPS = 16
PATHS_TRIED = 64
# The board learns of a stretch only when the head has left it this far behind.
LAG_STEPS = 8
MAX_TRIES_PER_STRIDE = 4
# Paths are judged by their distance from a goal, with these added.
CROWDING_COST_PX = 45
WOBBLE_COST_PX = 10
WHIM_PX = 16
GOALS_TRIED = 12
MIN_TRIP_PX = 450
GOAL_REACHED_PX = 140
GOAL_PATIENCE_STRIDES = 12

# Curvature runs linearly from its present value to one value for each stride ahead.
_RAMPS = np.array(
    [np.interp(np.arange(1, 2 * STRIDE_STEPS + 1) / STRIDE_STEPS, range(3), k) for k in np.eye(3)]
)
_TURNS = np.cumsum(_RAMPS, axis=1) * STEP_PX


@dataclass(frozen=True)
class _Growth:
    places: Complex
    angles_rad: Points
    curvature: float
    bookmark: Bookmark


def free_start(rng: Generator, board: StrandBoard) -> tuple[complex, float] | None:
    """A place away from the edge and from every strand, and a heading."""
    places = _anywhere(rng, board.margin_px + 2 * MIN_BEND_RADIUS_PX, 40)
    around = places[:, None] + END_BERTH_PX / 2 * np.array([0, 1, 1j, -1, -1j])
    places = places[board.is_empty(around).all(axis=1)]
    return (complex(places[0]), rng.uniform(0, 2 * np.pi)) if len(places) else None


def wander(
    rng: Generator, board: StrandBoard, start: complex, heading_rad: float, length_px: float
) -> Points | None:
    """Grow a strand of about this length and lay it on the board. None if it is trapped.

    It heads for one far and empty part of the picture after another, and backs out of dead ends.
    """
    strides = round(length_px / STEP_PX / STRIDE_STEPS)
    trail = [_Growth(np.array([start]), np.array([heading_rad]), 0.0, board.bookmark())]
    goal, patience, setbacks, record = start, 0, 0, 0
    for _ in range(MAX_TRIES_PER_STRIDE * strides):
        growth = trail[-1]
        if not patience or abs(goal - growth.places[-1]) < GOAL_REACHED_PX:
            goal, patience = _next_goal(rng, board, growth.places[-1]), GOAL_PATIENCE_STRIDES
        patience -= 1
        if longer := _stride(rng, board, growth, goal):
            trail.append(longer)
            if len(trail) > record:
                record, setbacks = len(trail), 0
            if len(trail) > strides and board.is_empty(longer.places[-4:]).all():
                board.lay(longer.places[-LAG_STEPS:], longer.angles_rad[-LAG_STEPS:])
                board.keep_off(longer.places[[0, -1]], END_BERTH_PX)
                return as_points(longer.places)
        else:
            setbacks += 1
            del trail[max(len(trail) - (setbacks + 1) // 2, 1) :]
            board.rewind(trail[-1].bookmark)
    board.rewind(trail[0].bookmark)
    return None


def _stride(rng: Generator, board: StrandBoard, growth: _Growth, goal: complex) -> _Growth | None:
    bends = rng.normal(0, 1 / USUAL_BEND_RADIUS_PX, (PATHS_TRIED, 3))
    bends[:, 0] = growth.curvature
    # A bend tends to last, which makes sweeps and curls and not a wobble.
    bends[:, 1] = 0.6 * bends[:, 0] + 0.7 * bends[:, 1]
    bends[:, 2] = 0.6 * bends[:, 1] + 0.7 * bends[:, 2]
    bends = np.clip(bends, -1 / MIN_BEND_RADIUS_PX, 1 / MIN_BEND_RADIUS_PX)
    angles = growth.angles_rad[-1] + bends @ _TURNS
    paths = growth.places[-1] + np.cumsum(STEP_PX * np.exp(1j * angles), axis=1)
    allowed = np.flatnonzero(board.allows(paths, angles).all(axis=1))
    if not len(allowed):
        return None
    tips = paths[allowed, -1]
    wobble = (np.diff(bends[allowed] * USUAL_BEND_RADIUS_PX) ** 2).sum(axis=1)
    costs = abs(tips - goal) + CROWDING_COST_PX * board.crowding(tips) + WOBBLE_COST_PX * wobble
    best = allowed[np.argmin(costs - rng.gumbel(0, WHIM_PX, len(allowed)))]

    places = np.concatenate([growth.places, paths[best, :STRIDE_STEPS]])
    headings = np.concatenate([growth.angles_rad, angles[best, :STRIDE_STEPS]])
    left_behind = slice(-STRIDE_STEPS - LAG_STEPS, -LAG_STEPS)
    board.lay(places[left_behind], headings[left_behind])
    if len(growth.places) == 1 + STRIDE_STEPS:
        board.keep_off(places[:1], END_BERTH_PX)
    return _Growth(places, headings, float(bends[best, 1]), board.bookmark())


def _next_goal(rng: Generator, board: StrandBoard, head: complex) -> complex:
    """The emptiest of a few places that are not close by."""
    goals = _anywhere(rng, board.margin_px, GOALS_TRIED)
    return complex(goals[np.argmin(board.crowding(goals) + 10 * (abs(goals - head) < MIN_TRIP_PX))])


def _anywhere(rng: Generator, inset_px: float, count: int) -> Complex:
    across = rng.uniform(inset_px, WIDTH_PX - inset_px, count)
    return np.asarray(across + 1j * rng.uniform(inset_px, HEIGHT_PX - inset_px, count))
