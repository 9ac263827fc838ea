"""Where a label can stand beside a point on a line."""

import numpy as np
from scipy.spatial import KDTree

from activevision.geometry.outlines import circle
from activevision.scene import HEIGHT_PX, WIDTH_PX, Point, Points

EDGE_CLEARANCE_PX = 20


def spot_beside(
    point: Points,
    offset_px: float,
    half_size_px: Point,
    obstacles: KDTree,
    clearance_px: float,
    size: tuple[int, int] = (WIDTH_PX, HEIGHT_PX),
) -> Point | None:
    """The centre of the most open plate that lies `offset_px` from a point.

    The plate is a pill, inside the picture and clear of the obstacles. None if there is no room.
    """
    half_width, radius = half_size_px
    reach = np.array([half_width - radius, 0])
    outward = circle((0, 0), 1, 24)
    centres = point + outward * (offset_px + radius) + np.sign(np.round(outward, 6)) * reach
    spines = centres[:, None] + np.linspace(-reach, reach, 5)
    room = np.min(obstacles.query(spines)[0], axis=1) - radius
    inset = np.add(half_size_px, EDGE_CLEARANCE_PX)
    inside = ((centres >= inset) & (centres <= np.subtract(size, inset))).all(1)
    # Either side of a line is as open as the other, and rounding settles such ties.
    best = np.argmax(np.where(inside, np.round(room, 3), -np.inf))
    if not inside[best] or room[best] < clearance_px:
        return None
    return centres[best, 0], centres[best, 1]
