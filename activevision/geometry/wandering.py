"""Open strands that roam the picture and cross what is there only where it is easy to follow."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from activevision.geometry.complex_plane import Complex, as_complex, as_points
from activevision.geometry.strand_board import Bookmark, StrandBoard
from activevision.geometry.tangles import STEP_PX
from activevision.scene import Points

MIN_BEND_RADIUS_PX = 48
USUAL_BEND_RADIUS_PX = 115
END_BERTH_PX = 40
# A strand grows by a stride at a time, chosen from paths that look two strides ahead.
STRIDE_STEPS = 16
# The board learns of a stretch only when the head has left it this far behind.
LAG_STEPS = 8
MAX_TRIES_PER_STRIDE = 4
# After so many setbacks in a row, a strand that may end early does.
MAX_SETBACKS = 9
# Paths are judged by their distance from a goal and by their crowding, with these added.
WOBBLE_COST_PX = 10
WHIM_PX = 16
# A path looks for company once in so many steps.
GLIMPSE_STEPS = 3
GOALS_TRIED = 12
GOAL_REACHED_PX = 140

# Curvature runs linearly from its present value to one value for each stride ahead.
_RAMPS = np.array(
    [np.interp(np.arange(1, 2 * STRIDE_STEPS + 1) / STRIDE_STEPS, range(3), k) for k in np.eye(3)]
)
_TURNS = np.cumsum(_RAMPS, axis=1) * STEP_PX


@dataclass(frozen=True)
class Habits:
    """How far off a strand's goals are, how long it tries for each, and how hard they `pull`.

    Each stride is the best of so many `paths`, and one that runs alongside another strand all the
    way counts as `company_px` nearer. A trapped strand is kept if it has `enough` of its length.
    """

    min_trip_px: float = 450
    patience_strides: int = 12
    pull: float = 1
    crowding_px: float = 45
    company_px: float = 0
    paths: int = 64
    enough: float | None = None


SOLITARY = Habits()


@dataclass(frozen=True)
class _Growth:
    places: Complex
    angles_rad: Points
    curvature: float
    bookmark: Bookmark


def free_start(rng: Generator, board: StrandBoard) -> tuple[complex, float] | None:
    """A place away from the edge and from every strand, and a heading."""
    places = _anywhere(rng, board.size, board.margin_px + 2 * MIN_BEND_RADIUS_PX, 40)
    around = places[:, None] + END_BERTH_PX / 2 * np.array([0, 1, 1j, -1, -1j])
    places = places[board.is_empty(around).all(axis=1)]
    return (complex(places[0]), rng.uniform(0, 2 * np.pi)) if len(places) else None


def wander(
    rng: Generator,
    board: StrandBoard,
    start: complex,
    heading_rad: float,
    length_px: float,
    habits: Habits = SOLITARY,
) -> Points | None:
    """Grow a strand of about this length and lay it on the board. None if it is trapped.

    It heads for one far and empty part of the picture after another, and backs out of dead ends.
    """
    strides = round(length_px / STEP_PX / STRIDE_STEPS)
    trail = [_Growth(np.array([start]), np.array([heading_rad]), 0.0, board.bookmark())]
    goal, patience, setbacks, record, longest = start, 0, 0, 0, trail[0]
    for _ in range(MAX_TRIES_PER_STRIDE * strides):
        growth = trail[-1]
        if not patience or abs(goal - growth.places[-1]) < GOAL_REACHED_PX:
            goal = _next_goal(rng, board, growth.places[-1], habits.min_trip_px)
            patience = habits.patience_strides
        patience -= 1
        if longer := _stride(rng, board, growth, goal, habits):
            trail.append(longer)
            if len(trail) > record:
                record, setbacks = len(trail), 0
            if (
                len(longer.places) > len(longest.places)
                and board.is_empty(longer.places[-4:]).all()
            ):
                longest = longer
            if longest is longer and len(trail) > strides:
                board.lay(longer.places[-LAG_STEPS:], longer.angles_rad[-LAG_STEPS:])
                board.keep_off(longer.places[[0, -1]], END_BERTH_PX)
                return as_points(longer.places)
        else:
            setbacks += 1
            if habits.enough and setbacks > MAX_SETBACKS:
                break
            del trail[max(len(trail) - (setbacks + 1) // 2, 1) :]
            board.rewind(trail[-1].bookmark)
    board.rewind(trail[0].bookmark)
    if habits.enough and len(longest.places) * STEP_PX >= habits.enough * length_px:
        lay_strand(board, as_points(longest.places))
        return as_points(longest.places)
    return None


def lay_strand(board: StrandBoard, strand: Points) -> None:
    """Lay a finished strand a stride at a time, so that the board sees where it crosses itself."""
    places = as_complex(strand)
    angles = np.angle(np.gradient(places))
    for step in range(0, len(places), STRIDE_STEPS):
        board.lay(places[step : step + STRIDE_STEPS], angles[step : step + STRIDE_STEPS])
    board.keep_off(places[[0, -1]], END_BERTH_PX)


def _stride(
    rng: Generator, board: StrandBoard, growth: _Growth, goal: complex, habits: Habits
) -> _Growth | None:
    bends = rng.normal(0, 1 / USUAL_BEND_RADIUS_PX, (habits.paths, 3))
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
    costs = habits.pull * abs(tips - goal) + habits.crowding_px * board.crowding(tips)
    costs += WOBBLE_COST_PX * wobble
    if habits.company_px:
        beside = board.runs_beside(
            paths[allowed, ::GLIMPSE_STEPS], angles[allowed, ::GLIMPSE_STEPS]
        )
        costs -= habits.company_px * beside.mean(axis=1)
    best = allowed[np.argmin(costs - rng.gumbel(0, WHIM_PX, len(allowed)))]

    places = np.concatenate([growth.places, paths[best, :STRIDE_STEPS]])
    headings = np.concatenate([growth.angles_rad, angles[best, :STRIDE_STEPS]])
    left_behind = slice(-STRIDE_STEPS - LAG_STEPS, -LAG_STEPS)
    board.lay(places[left_behind], headings[left_behind])
    if len(growth.places) == 1 + STRIDE_STEPS:
        board.keep_off(places[:1], END_BERTH_PX)
    return _Growth(places, headings, float(bends[best, 1]), board.bookmark())


def _next_goal(rng: Generator, board: StrandBoard, head: complex, min_trip_px: float) -> complex:
    """The emptiest of a few places that are not close by."""
    goals = _anywhere(rng, board.size, board.margin_px, GOALS_TRIED)
    return complex(goals[np.argmin(board.crowding(goals) + 10 * (abs(goals - head) < min_trip_px))])


def _anywhere(rng: Generator, size: tuple[int, int], inset_px: float, count: int) -> Complex:
    width, height = size
    across = rng.uniform(inset_px, width - inset_px, count)
    return np.asarray(across + 1j * rng.uniform(inset_px, height - inset_px, count))
