"""Which strand lies on top at each crossing."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.spatial import cKDTree

from activevision.scene import Line, Points

MAX_SEGMENT_PX = 6.0
# How far from a crossing the upper and the lower strand are level again, in their own widths.
RISE_WIDTHS = 4.0
DIP_WIDTHS = 1.6


@dataclass(frozen=True)
class Segments:
    """The short straight pieces of some lines, in order along each."""

    start: Points
    direction: Points
    length: NDArray[np.float64]
    along: NDArray[np.float64]  # from the start of the line to that of the piece
    owner: NDArray[np.intp]  # the index of the line
    previous: NDArray[np.intp]  # the piece before, or -1 at an open start
    last: NDArray[np.bool_]  # whether the piece is at an open end


def segments(lines: list[Line]) -> Segments:
    """Cut lines into pieces. Every vertex stays, so the centre lines do not move."""
    paths = [_path(line) for line in lines]
    steps = np.concatenate([np.diff(path, axis=0) for path in paths])
    length = np.hypot(*steps.T)
    counts = np.array([len(path) - 1 for path in paths])
    owner = np.repeat(np.arange(len(lines)), counts)
    ends = np.cumsum(counts) - 1
    starts = ends - counts + 1
    closed = np.array([line.closed for line in lines])
    travelled = np.cumsum(length) - length
    previous = np.arange(len(length)) - 1
    previous[starts] = np.where(closed, ends, -1)
    last = np.zeros(len(length), bool)
    last[ends] = ~closed
    start = np.concatenate([path[:-1] for path in paths])
    along = travelled - travelled[starts][owner]
    return Segments(start, steps / length[:, None], length, along, owner, previous, last)


def lifts(rng: Generator, lines: list[Line], pieces: Segments) -> NDArray[np.float64]:
    """How high each piece starts and ends: 1 over another strand, -1 under one, else 0."""
    owners, places = _crossings(lines, pieces)
    levels = np.outer((1, -1), rng.choice((1, -1), owners.shape[1]))
    lift = np.zeros((2, len(pieces.owner)))
    for index in np.unique(owners):
        line, own, met = lines[index], pieces.owner == index, owners == index
        ends = np.array([pieces.along[own], pieces.along[own] + pieces.length[own]])
        total = ends[1, -1]
        gaps = np.abs(ends[..., None] - places[met])
        nearest = (np.minimum(gaps, total - gaps) if line.closed else gaps).min(axis=-1)
        order = np.argsort(places[met])
        period = total if line.closed else None
        level = np.interp(ends, places[met][order], levels[met][order], period=period)
        ramp = np.where(level > 0, RISE_WIDTHS, DIP_WIDTHS) * line.width
        share = np.minimum(np.abs(level), np.clip(1.25 - nearest / ramp, 0, 1))
        lift[:, own] = np.sign(level) * share * share * (3 - 2 * share)
    return lift


def _path(line: Line) -> Points:
    points = np.vstack([line.points, line.points[:1]]) if line.closed else line.points
    points = points[np.r_[True, np.diff(points, axis=0).any(axis=1)]]
    if len(points) == 1:
        # A line of no length is a dot, and still needs a direction.
        return np.vstack([points, points + 1e-3])
    cuts = np.ceil(np.hypot(*np.diff(points, axis=0).T) / MAX_SEGMENT_PX)
    vertices = np.r_[0, np.cumsum(cuts)]
    wanted = np.arange(vertices[-1] + 1)
    return np.column_stack([np.interp(wanted, vertices, axis) for axis in points.T])


def _crossings(lines: list[Line], pieces: Segments) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """The two lines at each crossing, and how far along each of them it is."""
    middles = pieces.start + pieces.direction * pieces.length[:, None] / 2
    pairs = cKDTree(middles).query_pairs(MAX_SEGMENT_PX, output_type="ndarray")
    pairs = pairs[np.lexsort(pairs.T)].T
    a, b = pairs
    sine = _cross(pieces.direction[a], pieces.direction[b])
    apart = (pieces.previous[a] != b) & (pieces.previous[b] != a) & (np.abs(sine) > 1e-6)
    pairs, sine = pairs[:, apart], sine[apart]
    offset = pieces.start[pairs[1]] - pieces.start[pairs[0]]
    reach = np.array([_cross(offset, pieces.direction[other]) / sine for other in pairs[::-1]])
    owners, places = pieces.owner[pairs], pieces.along[pairs] + reach
    # Shifted a hair, so that a crossing at a vertex belongs to exactly one piece.
    within = (reach >= -1e-7) & (reach < pieces.length[pairs] - 1e-7)
    # A line that ends on another joins it, and does not cross it.
    margin = np.array([-1 if line.closed else line.width / 2 for line in lines])[owners]
    total = np.bincount(pieces.owner, pieces.length)[owners]
    crossing = (within & (places > margin) & (places < total - margin)).all(axis=0)
    return owners[:, crossing], places[:, crossing]


def _cross(a: Points, b: Points) -> NDArray[np.float64]:
    return a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]
