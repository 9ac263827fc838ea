"""A coarse map of where, and in which directions, one more strand may run.

Near a strand, another may only run steeply across it; near a crossing or an end, not at all. That
one rule bars shallow crossings, triple crossings and grazing, and a path is tested against it by
one look-up a point, so thousands of paths can be tried at once. The map is only accurate to a few
pixels: `tangles.Tangle` has the last word.

Places and headings are complex numbers, x + iy.
"""

from functools import cache
from typing import TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from activevision.geometry.complex_plane import Complex
from activevision.geometry.tangles import STEP_PX, Indices
from activevision.scene import HEIGHT_PX, WIDTH_PX, Points

Directions: TypeAlias = NDArray[np.uint32]
Bookmark: TypeAlias = tuple[int, int]

CELL_PX = 4
# Paths may be looked up this far outside the picture.
APRON_PX = 240
STEEP_DEG = 50
CROSSING_BERTH_PX = 36
# Wide enough that a strand cannot step over another without a point on it.
CORE_PX = 5
SHIFTS_TRIED = 3000
SHIFTS_KEPT = 80
CROWD_RADIUS_PX = 170
WAYMARK_STEPS = 16

_WAYMARK_WEIGHT = WAYMARK_STEPS * STEP_PX / CROWD_RADIUS_PX
# A cell holds one bit for each direction in half a turn.
_SECTORS = 32
_EVERY_DIRECTION = np.uint32(2**_SECTORS - 1)
_BITS = (2 ** np.arange(_SECTORS, dtype=np.int64)).astype(np.uint32)
_SPREAD = int(STEEP_DEG / 180 * _SECTORS)
_SHALLOW = np.bitwise_or.reduce([np.roll(_BITS, turn) for turn in range(-_SPREAD, _SPREAD + 1)])


class StrandBoard:
    """Strands keep `gap_px` from each other and `margin_px` from the picture's edge."""

    def __init__(
        self, gap_px: float, margin_px: int, size: tuple[int, int] = (WIDTH_PX, HEIGHT_PX)
    ) -> None:
        self.gap_px = gap_px
        self.margin_px = margin_px
        self.size = size
        self._columns, rows = ((side + 2 * APRON_PX) // CELL_PX for side in size)
        inset = (APRON_PX + margin_px) // CELL_PX
        barred = np.full((rows, self._columns), _EVERY_DIRECTION)
        barred[inset:-inset, inset:-inset] = 0
        self._barred = barred.ravel()
        self._cores = np.zeros_like(self._barred)
        self._waymarks: Complex = np.empty(0, dtype=np.complex128)
        self._history: list[tuple[Directions, Indices, Directions]] = []

    def allows(self, places: Complex, angles_rad: Points) -> NDArray[np.bool_]:
        """Whether a strand may run through each place at its angle."""
        return np.asarray(self._barred[self._cells(places)] & _BITS[_sectors(angles_rad)] == 0)

    def is_empty(self, places: Complex) -> NDArray[np.bool_]:
        return np.asarray(self._barred[self._cells(places)] == 0)

    def fitting_shifts(self, rng: Generator, places: Complex, angles_rad: Points) -> Complex:
        """A few random shifts that move a whole path to where it may run."""
        home = self.margin_px * (1 + 1j) - complex(places.real.min(), places.imag.min())
        spare_px = np.subtract(self.size, [np.ptp(places.real), np.ptp(places.imag)])
        spare = (spare_px - 2 * self.margin_px) / CELL_PX
        if spare.min() <= 0:
            return places[:0]
        columns, rows = (rng.random((2, SHIFTS_TRIED)) * spare[:, None]).astype(np.intp)
        moves = rows * self._columns + columns
        cells, bits = self._cells(places + home), _BITS[_sectors(angles_rad)]
        alive = np.arange(len(moves))
        # A few points from all round the path rule out most shifts, so they go first. Where there
        # is so much room that they do not, the surplus is dropped untested.
        order = np.argsort(np.arange(len(cells)) * 0.618034 % 1)
        for done, batch in enumerate(np.split(order, [4, 8, 16, 32, 64])):
            alive = alive[: max(SHIFTS_TRIED >> done, SHIFTS_KEPT)]
            found = self._barred.take(cells[batch, None] + moves[alive])
            alive = alive[~(found & bits[batch, None]).any(axis=0)]
            if not len(alive):
                break
        return np.asarray(home + (columns[alive] + 1j * rows[alive]) * CELL_PX)

    def crosses(self, places: Complex, angles_rad: Points) -> NDArray[np.bool_]:
        """Whether each place of an allowed path lies on a strand that it crosses."""
        cores = self._cores[self._cells(places)]
        return np.asarray((cores != 0) & (cores & _BITS[_sectors(angles_rad)] == 0))

    def runs_beside(self, places: Complex, angles_rad: Points) -> NDArray[np.bool_]:
        """Whether a strand runs alongside each place of an allowed path, as near as it may."""
        aside = (self.gap_px + CORE_PX) * 1j * np.exp(1j * angles_rad)
        cores = self._cores[self._cells(places + aside)] | self._cores[self._cells(places - aside)]
        return np.asarray(cores & _BITS[_sectors(angles_rad)] != 0)

    def crowding(self, places: Complex) -> Points:
        """How much strand lies around each place: about 1 on a lone straight one."""
        middle = places.mean()
        reach_px = abs(places - middle).max() + CROWD_RADIUS_PX
        waymarks = self._waymarks[abs(self._waymarks - middle) < reach_px]
        nearness = 1 - abs(places[..., None] - waymarks) / CROWD_RADIUS_PX
        return np.asarray(np.maximum(nearness, 0).sum(axis=-1) * _WAYMARK_WEIGHT)

    def lay(self, places: Complex, angles_rad: Points) -> None:
        """Add a stretch of strand."""
        self.keep_off(places[self.crosses(places, angles_rad)], CROSSING_BERTH_PX)
        self._waymarks = np.concatenate([self._waymarks, places[::WAYMARK_STEPS]])
        shallow = _SHALLOW[_sectors(angles_rad)]
        self._stamp(self._barred, places, self.gap_px, shallow)
        self._stamp(self._cores, places, CORE_PX, shallow)

    def keep_off(self, places: Complex, radius_px: float) -> None:
        self._stamp(self._barred, places, radius_px, np.full(len(places), _EVERY_DIRECTION))

    def bookmark(self) -> Bookmark:
        return len(self._history), len(self._waymarks)

    def rewind(self, bookmark: Bookmark) -> None:
        """Undo all that was done since a bookmark."""
        stamps, waymarks = bookmark
        self._waymarks = self._waymarks[:waymarks]
        while len(self._history) > stamps:
            layer, cells, before = self._history.pop()
            layer[cells] = before

    def _stamp(
        self, layer: Directions, places: Complex, radius_px: float, bits: Directions
    ) -> None:
        # Of several writes to a cell the last stays, and that is the nearest place's.
        cells = _disc(radius_px, self._columns)[:, None] + self._cells(places)
        before = layer[cells]
        self._history.append((layer, cells, before))
        layer[cells.ravel()] = (before | bits).ravel()

    def _cells(self, places: Complex) -> Indices:
        rows = ((places.imag + APRON_PX) / CELL_PX).astype(np.intp)
        return rows * self._columns + ((places.real + APRON_PX) / CELL_PX).astype(np.intp)


def _sectors(angles_rad: Points) -> Indices:
    return np.asarray(np.rint(angles_rad * (_SECTORS / np.pi)).astype(np.intp) % _SECTORS)


@cache
def _disc(radius_px: float, row_length: int) -> Indices:
    """Offsets to the cells within a radius, the farthest first."""
    reach = int(radius_px / CELL_PX)
    rows, columns = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1)
    squares = rows**2 + columns**2
    order = np.argsort(-squares, kind="stable")
    return np.asarray(
        (rows * row_length + columns)[order[squares[order] <= (radius_px / CELL_PX) ** 2]]
    )
