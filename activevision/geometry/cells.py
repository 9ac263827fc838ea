"""Irregular cells of about one size, and smooth walls between them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.spatial import Delaunay, KDTree

from activevision.geometry.splines import resample
from activevision.scene import Points

DART_ROUNDS = 8
RELAX_ROUNDS = 3


@dataclass(frozen=True)
class Cells:
    """The first `count` centres are the cells'. The others lie outside, in a ring, in order.

    `neighbours` lists each pair that touches once, the lower number first. A door between them
    would be at least `door_px` wide, from the middle of one wall to the middle of the other.
    """

    centres: Points
    count: int
    triangles: NDArray[np.intp]
    neighbours: NDArray[np.intp]
    door_px: Points


def fill_with_cells(rng: Generator, outline: Points, spacing_px: float) -> Cells:
    """Cells about `spacing_px` across. The ring lies on the outline, half a cell from them."""
    ring = resample(outline, spacing_px, closed=True)
    inner = _darts(rng, shapely.Polygon(outline).buffer(-0.6 * spacing_px), 0.77 * spacing_px)
    count, centres = len(inner), np.vstack([inner, ring])
    for _ in range(RELAX_ROUNDS):
        centres[:count] = _evened(centres, Delaunay(centres).simplices)[:count]
    triangles = Delaunay(centres).simplices.astype(np.intp)
    codes, sides = np.unique(_side_codes(triangles, len(centres)).ravel(), return_inverse=True)
    neighbours = np.column_stack(np.divmod(codes, len(centres)))
    # The walls beside a door run at half the height of the two triangles on it.
    lengths = np.hypot(*(centres[neighbours[:, 0]] - centres[neighbours[:, 1]]).T)
    door_px = np.bincount(sides, np.repeat(_areas(centres[triangles]), 3)) / lengths
    inside = neighbours[:, 0] < count
    return Cells(centres, count, triangles, neighbours[inside], door_px[inside])


def _darts(rng: Generator, area: shapely.Polygon, spacing_px: float) -> Points:
    """Nearly as many points as fit. Thrown in batches, as `scatter` is slow for hundreds."""
    points = np.empty((0, 2))
    for attempt in range(1, DART_ROUNDS + 1):
        batch = round(0.4 * attempt * area.area / spacing_px**2)
        darts = rng.uniform(area.bounds[:2], area.bounds[2:], (batch, 2))
        darts = darts[np.isinf(KDTree(points).query(darts, distance_upper_bound=spacing_px)[0])]
        darts = darts[shapely.contains_xy(area, *darts.T)]
        later = KDTree(darts).query_pairs(spacing_px, output_type="ndarray")[:, 1]
        points = np.vstack([points, np.delete(darts, later, axis=0)])
    return points


def _evened(centres: Points, triangles: NDArray[np.int32]) -> Points:
    """Each point moved to the centre of mass of the triangles round it."""
    corners = centres[triangles]
    areas = _areas(corners)
    mass, x, y = (
        np.bincount(triangles.ravel(), np.repeat(areas * moment, 3))
        for moment in (1, *corners.mean(axis=1).T)
    )
    return np.column_stack([x / mass, y / mass])


def _areas(corners: Points) -> Points:
    (ax, ay), (bx, by) = (corners[:, 1] - corners[:, 0]).T, (corners[:, 2] - corners[:, 0]).T
    return np.asarray(np.abs(ax * by - ay * bx) / 2)


def _side_codes(triangles: NDArray[np.intp], base: int) -> NDArray[np.intp]:
    """One number for each side of each triangle, the same from both of its triangles."""
    following = np.roll(triangles, -1, axis=1)
    return np.asarray(np.minimum(triangles, following) * base + np.maximum(triangles, following))


def walls_between(cells: Cells, doors: Iterable[tuple[int, int]]) -> list[Points]:
    """Walls between all neighbours but the pairs in `doors`. Walls that meet share an end.

    They run through the midpoints between centres, so a passage is about as wide as a cell.
    """
    base = len(cells.centres)
    codes = _side_codes(cells.triangles, base)
    low, high = np.divmod(codes, base)
    walled = (low < cells.count) & ~np.isin(codes, [min(d) * base + max(d) for d in doors])
    # A wall that ends as soon as it leaves a fork would be a mere stub.
    at_tips, at_forks = (codes[walled & (walled.sum(axis=1) == n)[:, None]] for n in (1, 3))
    walled &= ~np.isin(codes, np.intersect1d(at_tips, at_forks)) | (high >= cells.count)
    midpoints = (cells.centres[low] + cells.centres[high]) / 2

    bends, forks = walled.sum(axis=1) == 2, walled.all(axis=1)
    hubs = np.repeat(midpoints[forks].mean(axis=1), 3, axis=0)
    spokes = np.stack([midpoints[forks].reshape(-1, 2), hubs], axis=1)
    pieces = np.vstack([midpoints[bends][walled[bends]].reshape(-1, 2, 2), spokes])
    merged = shapely.get_parts(shapely.line_merge(shapely.multilinestrings(pieces)))
    points, wall = shapely.get_coordinates(merged, return_index=True)
    return [rounded(line) for line in np.split(points, np.flatnonzero(np.diff(wall)) + 1)]


def rounded(line: Points) -> Points:
    """A polyline with its corners cut twice (Chaikin's rule), and its ends where they were."""
    for _ in range(2):
        cut = np.empty((2 * len(line) - 2, 2))
        cut[0::2] = 0.75 * line[:-1] + 0.25 * line[1:]
        cut[1::2] = 0.25 * line[:-1] + 0.75 * line[1:]
        cut[0], cut[-1] = line[0], line[-1]
        line = cut
    return line
