"""Points at continuous positions that keep their distance."""

import numpy as np
from numpy.random import Generator

from activevision.scene import Points

TRIES_PER_POINT = 60

Box = tuple[float, float, float, float]


def inner_box(size: tuple[int, int], margin_px: float) -> Box:
    """What is left of a canvas inside a margin."""
    return margin_px, margin_px, size[0] - margin_px, size[1] - margin_px


def scatter(
    rng: Generator, count: int, box: Box, spacing_px: float, avoid: Points | None = None
) -> Points | None:
    """Random points in a box (left, top, right, bottom), apart from each other and from `avoid`.

    None if they do not fit. They fit while `count * spacing_px**2` is under half the box's area.
    """
    candidates = rng.uniform(box[:2], box[2:], (count * TRIES_PER_POINT, 2))
    free = np.ones(len(candidates), dtype=bool)
    # Sorted from left to right, so that a point need only look at its own strip of a large box.
    order = np.argsort(candidates[:, 0])
    xs, ys = candidates[order, 0], candidates[order, 1]

    def clear_around(x: float, y: float) -> None:
        strip = slice(*np.searchsorted(xs, (x - spacing_px - 1, x + spacing_px + 1)))
        free[order[strip][np.hypot(xs[strip] - x, ys[strip] - y) < spacing_px]] = False

    for point in () if avoid is None else avoid:
        clear_around(*point)
    chosen = np.empty((count, 2))
    for index in range(count):
        if not free[first := free.argmax()]:
            return None
        chosen[index] = candidates[first]
        clear_around(*chosen[index])
    # Late points fill the gaps and the edges, so their order would tell where they are.
    return rng.permutation(chosen)
