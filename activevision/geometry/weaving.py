"""Dense tangles of any size, whose strands cross the whole picture and keep each other company.

Each strand is judged as it is added, so that a fault costs one strand and not the whole tangle.
"""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from activevision.geometry.strand_board import StrandBoard
from activevision.geometry.tangles import STEP_PX, Tangle
from activevision.geometry.wandering import Habits, free_start, wander
from activevision.scene import Points

SPARE_STARTS = 20
# The share of the picture's width and height that a strand must span to be worth following.
MIN_SPAN = 0.6


def roving(size: tuple[int, int]) -> Habits:
    """The habits of a strand that goes to and fro across a picture, beside others if it can."""
    trip_px = size[0] / 2
    patience_strides = round(trip_px / 45)
    return Habits(
        trip_px, patience_strides, pull=0.6, crowding_px=60, company_px=150, paths=160, enough=0.4
    )


def add_strand(
    rng: Generator,
    board: StrandBoard,
    start: tuple[complex, float],
    length_px: float,
    laid: Sequence[Points],
    scenery: Sequence[Points] = (),
) -> Points | None:
    """A roving strand from a place and a heading, if it is legible among those that are laid."""
    before = board.bookmark()
    strand = wander(rng, board, *start, length_px, roving(board.size))
    if strand is not None and Tangle([*laid, strand], scenery=scenery).is_legible():
        return strand
    board.rewind(before)
    return None


def weave(
    rng: Generator,
    board: StrandBoard,
    strand_px: float,
    total_px: float,
    laid: Sequence[Points] = (),
    scenery: Sequence[Points] = (),
) -> list[Points]:
    """The strands that are laid, and more of about `strand_px` each from anywhere.

    Together they are about `total_px` long, unless the picture is full sooner.
    """
    strands = list(laid)
    for _ in range(SPARE_STARTS + round(total_px / strand_px)):
        missing_px = total_px - STEP_PX * sum(map(len, strands))
        if missing_px < strand_px / 4:
            break
        if start := free_start(rng, board):
            strand = add_strand(rng, board, start, min(strand_px, missing_px), strands, scenery)
            strands += [] if strand is None else [strand]
    return strands


def spans(strand: Points, size: tuple[int, int] | Points) -> bool:
    """Whether a strand ranges over most of the picture."""
    return bool((np.ptp(strand, axis=0) >= MIN_SPAN * np.array(size)).all())
