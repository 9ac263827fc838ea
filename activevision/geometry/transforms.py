"""Turning and mirroring points about the origin."""

import numpy as np

from activevision.scene import Points


def turned(points: Points, angle_rad: float) -> Points:
    """Clockwise on the screen, where y points down."""
    cos, sin = np.cos(angle_rad), np.sin(angle_rad)
    return np.asarray(points @ np.array([[cos, sin], [-sin, cos]]))


def mirrored(points: Points) -> Points:
    """Left and right swapped."""
    return np.asarray(points * np.array([-1.0, 1.0]))
