"""How many of some points lie in some boxes. All are in shares of a picture's width and height."""

from collections.abc import Sequence

import numpy as np

Places = Sequence[Sequence[float]]


def covered(points: Places, boxes: Places) -> float:
    at, corners = np.reshape(points, (-1, 1, 2)), np.reshape(boxes, (-1, 4))
    within = (corners[:, :2] <= at) & (at <= corners[:, 2:])
    return float(np.mean(np.any(np.all(within, axis=2), axis=1)))


def covered_at_random(points: Places, boxes: Places) -> float:
    """The expected share, if each box kept its size and lay anywhere within the picture."""
    at, corners = np.reshape(points, (-1, 1, 2)), np.reshape(boxes, (-1, 4))
    sides = corners[:, 2:] - corners[:, :2]
    # A box's corner is free over `room`, and holds a point from anywhere in `reach`.
    room = 1 - sides
    reach = (np.minimum(at, room) - np.maximum(at - sides, 0)).clip(0)
    chances = np.where(room > 0, reach / np.where(room > 0, room, 1), 1).prod(2)
    return float((1 - (1 - chances).prod(1)).mean())
