"""Finding a pattern of points among many."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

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
    apart, wanted = cdist(points, points), cdist(pattern, pattern)
    np.fill_diagonal(apart, np.inf)
    model, field = as_complex(pattern), as_complex(points)
    rows = np.arange(len(points))[:, None]
    for size in range(2, len(pattern) + 1):
        # Two points whose distance is wrong by d leave a squared residual of d² / 2 or more.
        fitting = np.ones((len(rows), len(points)), dtype=bool)
        for earlier in range(size - 1):
            near = (apart - wanted[earlier, size - 1]) ** 2 / 2 < budget
            fitting &= near[rows[:, earlier]]
        row, onward = np.nonzero(fitting)
        rows = np.column_stack([rows[row], onward])
        part = model[:size] - model[:size].mean()
        found = field[rows] - field[rows].mean(1, keepdims=True)
        turn = np.clip(np.angle(found @ part.conj()), -max_turn_rad, max_turn_rad)
        residuals = np.abs(found - np.exp(1j * turn)[:, None] * part)
        rows = rows[(residuals**2).sum(1) < budget]
    return rows
