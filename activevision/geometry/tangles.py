"""Where strands cross, and whether an eye can follow each of them through a tangle.

A strand is a smooth polyline with its points about `STEP_PX` apart.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from activevision.geometry.complex_plane import Complex, as_complex, as_points
from activevision.scene import Points

STEP_PX = 6.0
MIN_CROSSING_ANGLE_DEG = 42
MIN_CROSSING_SPACING_PX = 26
# Of the two crossings next to any one, the farther is this far: three would blot each other out.
MIN_TRIANGLE_PX = 34
# Between centre lines. Strands come closer only within the reach of a crossing.
MIN_STRAND_GAP_PX = 21
CROSSING_REACH_PX = 36
END_CLEARANCE_PX = 28
PARALLEL_DEG = 12

Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Crossings:
    """One row a crossing: its two strands, and how many steps along each it lies."""

    points: Points
    strands: Indices
    steps: Points
    angles_deg: Points

    def along(self, strand: int) -> tuple[Indices, Indices, Points]:
        """The row, the other strand and the step of each crossing that a strand passes, in order.

        A strand passes twice where it crosses itself.
        """
        rows, sides = np.nonzero(self.strands == strand)
        order = np.argsort(self.steps[rows, sides])
        rows, sides = rows[order], sides[order]
        return rows, self.strands[rows, 1 - sides], self.steps[rows, sides]


class Tangle:
    """Strands that are all open or all closed, among lines of `scenery` that may touch each other.

    Scenery is numbered after the strands.
    """

    def __init__(
        self, strands: Sequence[Points], closed: bool = False, scenery: Sequence[Points] = ()
    ) -> None:
        lines = [*strands, *scenery]
        self._closed = closed
        self._strand_count = len(strands)
        self._sizes = np.array([len(line) for line in lines])
        self._firsts = np.cumsum(self._sizes) - self._sizes
        self._lasts = self._firsts + self._sizes - 1
        self._owners = np.repeat(np.arange(len(lines)), self._sizes)
        self._points = np.concatenate(lines)
        onward = np.arange(1, len(self._points) + 1)
        onward[self._lasts] = self._firsts if closed else self._lasts
        self._moves = as_complex(self._points[onward] - self._points)
        self._tree = KDTree(self._points, balanced_tree=False)
        self._pairs, self._gaps = self._neighbours(END_CLEARANCE_PX)
        self.crossings = self._find_crossings()

    def is_legible(self) -> bool:
        """Crossings are steep and apart, no strand grazes another, and every end lies free."""
        return not len(self.faults())

    def faults(self) -> Points:
        """The places that keep the tangle from being legible."""
        crossings = self.crossings.points
        ends = [] if self._closed else [self._firsts, self._lasts]
        hemmed_in = self._pairs[np.isin(self._pairs, ends)]
        close_pairs = self._pairs[self._gaps < MIN_STRAND_GAP_PX]
        # Two steep crossings can still enclose a sliver, whose sides run parallel at its widest.
        slivers = close_pairs[_angles_deg(self._moves[close_pairs]) < PARALLEL_DEG].ravel()
        close = np.unique(close_pairs)
        tree = KDTree(crossings)
        grazing = close[tree.query(self._points[close])[0] > CROSSING_REACH_PX]
        spacings = np.asarray(tree.query(crossings, [2, 3])[0])
        crowded = (spacings < [MIN_CROSSING_SPACING_PX, MIN_TRIANGLE_PX]).any(axis=1)
        shallow = self.crossings.angles_deg < MIN_CROSSING_ANGLE_DEG
        steps = np.concatenate([hemmed_in, slivers, grazing])
        return np.vstack([self._points[steps], crossings[crowded | shallow]])

    def free_steps(self, clearance_px: float) -> list[Indices]:
        """For each strand, the steps at which no other stretch of line is within a clearance."""
        free = np.ones(len(self._points), dtype=bool)
        free[self._neighbours(clearance_px)[0]] = False
        parts = np.split(free, self._firsts[1:])
        return [np.flatnonzero(part) for part in parts[: self._strand_count]]

    def _neighbours(self, distance_px: float) -> tuple[Indices, Points]:
        """Pairs of points that are near in the plane but not along a line, and their distances."""
        pairs = self._tree.query_pairs(distance_px, output_type="ndarray")
        first, second = self._owners[pairs.T]
        apart = pairs[:, 1] - pairs[:, 0]
        if self._closed:
            apart = np.minimum(apart, self._sizes[first] - apart)
        foreign = (first != second) | (apart * STEP_PX > 2 * distance_px)
        pairs = pairs[foreign & (first < self._strand_count)]
        return pairs, np.hypot(*(self._points[pairs[:, 0]] - self._points[pairs[:, 1]]).T)

    def _find_crossings(self) -> Crossings:
        pairs = self._pairs[self._gaps < 3 * STEP_PX]
        starts, moves = as_complex(self._points)[pairs], self._moves[pairs]
        turns = moves[:, 0].conj() * moves[:, 1]
        with np.errstate(divide="ignore", invalid="ignore"):
            offsets = (starts[:, 1:] - starts[:, :1]).conj()
            shares = (offsets * moves[:, ::-1]).imag / turns.imag[:, None]
        hits = np.flatnonzero(((shares >= 0) & (shares < 1)).all(axis=1))
        hits = hits[np.lexsort(pairs[hits].T)]
        met = starts[hits, 0] + shares[hits, 0] * moves[hits, 0]
        owners = self._owners[pairs[hits]]
        return Crossings(
            points=as_points(met),
            strands=owners,
            steps=pairs[hits] - self._firsts[owners] + shares[hits],
            angles_deg=_angles_deg(moves[hits]),
        )


def _angles_deg(moves: Complex) -> Points:
    """The acute angle between the two moves of each row."""
    turns = moves[:, 0].conj() * moves[:, 1]
    return np.asarray(np.degrees(np.arctan2(abs(turns.imag), abs(turns.real))))
