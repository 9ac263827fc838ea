"""Chains of small marks that an eye links into a line."""

import numpy as np

from activevision.geometry.complex_plane import Complex, as_complex, as_points
from activevision.geometry.splines import arc_lengths
from activevision.scene import Area, Disc, Line, Points, Role, Shape

DOT_STEP_PX = 19
DOT_RADIUS_PX = 5.5
DASH_STEP_PX = 27
DASH_WIDTH_PX = 6
DASH_SHARE = 0.44
FOOTPRINT_STEP_PX = 24
FOOTPRINT_LENGTH_PX = 20
FOOTPRINT_SIDE_PX = 5

# A sole of length 1 that points along x: a broad ball, a waist and a heel.
_HALF_SOLE = np.array(
    [0.5, 0.43 + 0.15j, 0.26 + 0.23j, 0.09 + 0.2j, -0.12 + 0.11j, -0.32 + 0.16j, -0.45 + 0.11j]
)
_SOLE = FOOTPRINT_LENGTH_PX * np.concatenate([_HALF_SOLE, [-0.5], _HALF_SOLE[:0:-1].conj()])


def dots(path: Points) -> list[Shape]:
    places = _along(path, DOT_STEP_PX, [0.5])[:, 0]
    return [Disc(Role.STONE, (place.real, place.imag), DOT_RADIUS_PX) for place in places]


def dashes(path: Points) -> list[Shape]:
    strokes = _along(path, DASH_STEP_PX, [(1 - DASH_SHARE) / 2, (1 + DASH_SHARE) / 2])
    return [Line(Role.PRINT, as_points(stroke), DASH_WIDTH_PX) for stroke in strokes]


def footprints(path: Points) -> list[Shape]:
    heels, middles, toes = _along(path, FOOTPRINT_STEP_PX, [0.25, 0.5, 0.75]).T
    headings = (toes - heels) / abs(toes - heels)
    sides = 1j * FOOTPRINT_SIDE_PX * (-1) ** np.arange(len(middles))
    soles = middles[:, None] + headings[:, None] * (_SOLE + sides[:, None])
    return [Area(Role.PRINT, as_points(sole)) for sole in soles]


def _along(path: Points, step_px: float, shares: list[float]) -> Complex:
    """Cut a path into equal steps, and find the places at these shares of each."""
    along = arc_lengths(path)
    steps = max(round(along[-1] / step_px), 1)
    wanted = (np.arange(steps)[:, None] + shares) * along[-1] / steps
    return np.asarray(np.interp(wanted, along, as_complex(path)), dtype=np.complex128)
