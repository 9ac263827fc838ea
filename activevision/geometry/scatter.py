"""Points at continuous positions that keep their distance."""

import numpy as np
from numpy.random import Generator

from activevision.scene import Points

TRIES_PER_POINT = 60

Box = tuple[float, float, float, float]


def scatter(
    rng: Generator, count: int, box: Box, spacing_px: float, avoid: Points | None = None
) -> Points | None:
    """Random points in a box (left, top, right, bottom), apart from each other and from `avoid`.

    None if they do not fit. They fit while `count * spacing_px**2` is under half the box's area.
    """
    candidates = rng.uniform(box[:2], box[2:], (count * TRIES_PER_POINT, 2))
    for point in () if avoid is None else avoid:
        candidates = candidates[np.hypot(*(candidates - point).T) >= spacing_px]
    chosen = np.empty((count, 2))
    for index in range(count):
        if not len(candidates):
            return None
        chosen[index] = candidates[0]
        candidates = candidates[np.hypot(*(candidates - chosen[index]).T) >= spacing_px]
    # Late points fill the gaps and the edges, so their order would tell where they are.
    return rng.permutation(chosen)
