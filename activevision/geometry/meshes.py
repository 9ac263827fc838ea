"""The whole picture divided into small irregular cells."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree, Voronoi

from activevision.geometry.scatter import scatter
from activevision.geometry.tangles import Indices
from activevision.scene import Points

# In widths of a cell.
SEED_SPACING = 0.7
EVEN_WALLS = (0.56, 0.74)
CENTRING_ROUNDS = 10
SAMPLES_PER_CELL = 16
EVENING_ROUNDS = 40


@dataclass(frozen=True)
class Mesh:
    """A point in each cell, and the walls between cells: the two cells and the two ends of each."""

    seeds: Points
    cells: Indices
    ends: Points


def voronoi_mesh(seeds: Points, size: Points) -> Mesh:
    """Voronoi cells with each corner moved to the middle of its seeds, so that no wall is tiny."""
    mirrors = [
        seeds * flip + size * far * (1 - flip) for flip in 1 - 2 * np.eye(2) for far in (0, 1)
    ]
    voronoi = Voronoi(np.vstack([seeds, *mirrors]))
    inner = (voronoi.ridge_points < len(seeds)).all(axis=1)
    cells = np.sort(voronoi.ridge_points[inner], axis=1).astype(np.intp)
    order = np.lexsort(cells.T)
    cells, corners = cells[order], np.array(voronoi.ridge_vertices)[inner][order]

    sums = np.zeros_like(voronoi.vertices)
    np.add.at(sums, corners, seeds[cells].mean(axis=1)[:, None])
    ends = sums[corners] / np.bincount(corners.ravel())[corners, None]
    before = np.round(voronoi.vertices[corners], 6)
    return Mesh(seeds, cells, np.where((before == 0) | (before == size), before + 0.0, ends))


def even_mesh(rng: Generator, size: Points, cell_px: float) -> Mesh | None:
    """Cells of about `cell_px` squared, whose walls are all of much the same length."""
    seeds = scatter(
        rng, round(size.prod() / cell_px**2), (0, 0, size[0], size[1]), SEED_SPACING * cell_px
    )
    if seeds is None:
        return None
    # Lloyd's rule: each seed moves to the middle of its cell.
    columns, rows = np.round(size / cell_px * np.sqrt(SAMPLES_PER_CELL)).astype(int)
    samples = (np.mgrid[:columns, :rows].reshape(2, -1).T + 0.5) * size / (columns, rows)
    for _ in range(CENTRING_ROUNDS):
        nearest = KDTree(seeds).query(samples)[1]
        sums = np.column_stack([np.bincount(nearest, axis) for axis in samples.T])
        seeds = sums / np.bincount(nearest)[:, None]
    mesh = voronoi_mesh(seeds, size)
    corners, ends = np.unique(mesh.ends.reshape(-1, 2).round(6), axis=0, return_inverse=True)
    ends = ends.reshape(-1, 2)

    # An end on the picture's edge may only slide along it.
    loose = (corners != 0) & (corners != size)
    for _ in range(EVENING_ROUNDS):
        walls = corners[ends[:, 1]] - corners[ends[:, 0]]
        lengths = np.hypot(*walls.T)[:, None] / cell_px
        pushes = 0.3 * walls * (np.clip(lengths, *EVEN_WALLS) / lengths - 1)
        np.add.at(corners, ends, np.stack([-pushes, pushes], axis=1) * loose[ends])
    return Mesh(seeds, mesh.cells, corners[ends])
