"""Places for figures of any outline that keep their distance."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from activevision.geometry.scatter import Box
from activevision.scene import Points

CELL_PX = 3
TRIES = (40, 400, 4000)  # few while there is room, and more for the last gaps


def pack(
    rng: Generator, figures: Sequence[Points], box: Box, gap_px: float, spare: int = 0
) -> Points | None:
    """A shift for each figure that puts its points in the box and `gap_px` from the others'.

    None if they do not fit. Figures are placed in a random order, so that where one lies says
    nothing about its place in the list. The last `spare` figures only fill the room that the
    others leave, and one that finds none gets a shift of NaN.
    """
    reach = math.ceil(gap_px / CELL_PX) + 1
    columns, rows = (math.ceil(side / CELL_PX) + 2 * reach + 1 for side in box[2:])
    taken = np.zeros(columns * rows, dtype=bool)
    across, down = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    between = np.hypot(np.maximum(np.abs(across) - 1, 0), np.maximum(np.abs(down) - 1, 0))
    halo = (across + columns * down)[between * CELL_PX < gap_px]

    def cells(xs: Points, ys: Points) -> NDArray[np.intp]:
        column, row = (xs / CELL_PX).astype(np.intp), (ys / CELL_PX).astype(np.intp)
        return column + reach + columns * (row + reach)

    shifts = np.full((len(figures), 2), np.nan)
    needed = len(figures) - spare
    for index in (*rng.permutation(needed), *range(needed, len(figures))):
        figure = figures[index]
        for tries in TRIES:
            spots = rng.uniform(box[:2] - figure.min(0), box[2:] - figure.max(0), (tries, 2))
            # A few of the points rule out most spots.
            for points in (figure[:: len(figure) // 8 + 1], figure):
                covered = cells(spots[:, :1] + points[:, 0], spots[:, 1:] + points[:, 1])
                spots = spots[~taken[covered].any(1)]
            if len(spots):
                break
        else:
            if index < needed:
                return None
            continue
        shifts[index] = spots[0]
        taken[cells(*(figure + spots[0]).T)[:, None] + halo] = True
    return shifts
