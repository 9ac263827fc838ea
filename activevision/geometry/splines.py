"""Smooth curves, and even steps along them."""

import numpy as np
from scipy.interpolate import CubicSpline

from activevision.scene import Points


def arc_lengths(points: Points) -> Points:
    """The distance along a polyline to each of its points."""
    return np.concatenate([[0.0], np.cumsum(np.hypot(*np.diff(points, axis=0).T))])


def resample(points: Points, step_px: float, closed: bool = False) -> Points:
    """Points at equal distances of about `step_px` along a polyline."""
    path = np.vstack([points, points[:1]]) if closed else points
    along = arc_lengths(path)
    steps = max(round(along[-1] / step_px), 1)
    wanted = np.linspace(0, along[-1], steps + (not closed), endpoint=not closed)
    return np.column_stack([np.interp(wanted, along, axis) for axis in path.T])


def spline_through(knots: Points, step_px: float = 4.0, closed: bool = False) -> Points:
    """A cubic spline through the knots, as points `step_px` apart."""
    path = np.vstack([knots, knots[:1]]) if closed else knots
    along = arc_lengths(path)
    spline = CubicSpline(along, path, bc_type="periodic" if closed else "natural")
    dense = np.linspace(0, along[-1], int(2 * along[-1] / step_px) + 2, endpoint=not closed)
    return resample(np.asarray(spline(dense), dtype=np.float64), step_px, closed)
