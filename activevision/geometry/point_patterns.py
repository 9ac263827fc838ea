"""Finding a pattern of points among many."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from activevision.geometry.complex_plane import as_complex
from activevision.scene import Points


def likenesses(
    pattern: Points, points: Points, max_turn_rad: float, max_rms_px: float
) -> NDArray[np.intp]:
    """Every way to fit the pattern, moved and turned a little, with a residual under `max_rms_px`.

    Each row gives an index into `points` for each point of the pattern. None is missed: a part of
    the pattern fits at least as well as the whole, so only fitting parts need to be extended.
    """
    budget = len(pattern) * max_rms_px**2
    model, field = as_complex(pattern), as_complex(points)
    # Two points whose distance is wrong by d leave a squared residual of d² / 2 or more.
    slack = np.sqrt(2 * budget)
    neighbours = _neighbours(points, np.abs(model - model[0]).max() + slack)
    rows = np.arange(len(points))[:, None]
    for size in range(2, len(pattern) + 1):
        row, column = np.nonzero(neighbours[rows[:, 0]] < len(points))
        onward = neighbours[rows[row, 0], column]
        for earlier in range(size - 1):
            apart = np.abs(field[onward] - field[rows[row, earlier]])
            fitting = np.abs(apart - abs(model[size - 1] - model[earlier])) < slack
            fitting &= onward != rows[row, earlier]
            row, onward = row[fitting], onward[fitting]
        rows = np.column_stack([rows[row], onward])
        part = model[:size] - model[:size].mean()
        found = field[rows] - field[rows].mean(1, keepdims=True)
        turn = np.clip(np.angle(found @ part.conj()), -max_turn_rad, max_turn_rad)
        residuals = np.abs(found - np.exp(1j * turn)[:, None] * part)
        rows = rows[(residuals**2).sum(1) < budget]
    return rows


def _neighbours(points: Points, reach_px: float) -> NDArray[np.intp]:
    """For each point, the indices of those within reach, in order and padded with `len(points)`."""
    tree = KDTree(points)
    most = np.max(tree.query_ball_point(points, reach_px, return_length=True))
    _, nearest = tree.query(points, range(1, most + 1), distance_upper_bound=reach_px)
    return np.sort(nearest, axis=1)
