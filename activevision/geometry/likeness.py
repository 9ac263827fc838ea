"""Whether two curves differ by enough to see, however one is slid over the other."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from activevision.scene import Points

SHIFT_STEP_PX = 1.0
# The best shift may lie between those tried, and the nearest point between two of a curve's.
SLACK_PX = SHIFT_STEP_PX / math.sqrt(2) + 0.3


def differ_by(first: Points, second: Points, gap_px: float) -> bool:
    """True only if the curves' Hausdorff distance is `gap_px` or more under every translation.

    Each curve's points must be no more than about 4 px apart.
    """
    limit = gap_px + SLACK_PX
    # A shift that brings the curves within the limit brings their boxes' sides within it too.
    sides = np.array([first.min(0) - second.min(0), first.max(0) - second.max(0)])
    low, high = sides.max(0) - limit, sides.min(0) + limit
    xs, ys = (np.arange(start, stop, SHIFT_STEP_PX) for start, stop in zip(low, high, strict=True))
    shifts = np.column_stack([np.repeat(xs, len(ys)), np.tile(ys, len(xs))])
    while len(shifts):
        tried = len(shifts) // 2
        distances = cdist(first, second + shifts[tried])
        from_first, from_second = distances.min(1), distances.min(0)
        if max(from_first.max(), from_second.max()) < limit:
            return False
        # The point that sticks out furthest under one shift rules out most of the others too.
        shifts = np.delete(shifts, tried, axis=0)
        if from_first.max() > from_second.max():
            shifts = shifts[_near(second, first[from_first.argmax()] - shifts, limit)]
        else:
            shifts = shifts[_near(first, second[from_second.argmax()] + shifts, limit)]
    return True


def _near(curve: Points, places: Points, limit: float) -> NDArray[np.bool_]:
    """Most of a long curve is far from all the places, and is not measured."""
    low, high = places.min(0, initial=np.inf), places.max(0, initial=-np.inf)
    curve = curve[((curve > low - limit) & (curve < high + limit)).all(1)]
    return np.asarray(cdist(curve, places).min(0, initial=np.inf) < limit)
