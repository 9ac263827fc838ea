"""Long closed loops plaited through each other all over a picture.

Two strands run along every wall of a mesh, one on each side, and either keep their sides or cross.
Changing one wall joins the two loops that meet there, and may cut a loop that meets itself in two.
Nearly any choice is legible, and where one is not, the walls nearby are drawn again.

Strand ends are numbered `4 * wall + 2 * end + side`.
"""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d
from scipy.spatial import KDTree

from activevision.geometry.complex_plane import as_complex, as_points
from activevision.geometry.meshes import Mesh, even_mesh
from activevision.geometry.splines import resample
from activevision.geometry.tangles import STEP_PX, Indices, Tangle
from activevision.geometry.territories import joining_links
from activevision.scene import Points

CROSSED_SHARE = 0.7
# How far beside its wall a strand runs, in widths of a cell.
OFFSET = 0.17
SMOOTHING_PX = 12
SMOOTHING_ROUNDS = 4
MIN_BEND_RADIUS_PX = 22.5
WALLS_NEAR_A_FAULT = 3
MAX_REPAIRS = 25


def plait(
    rng: Generator, canvas: tuple[int, int], margin_px: float, cell_px: float, count: int
) -> list[Points] | None:
    """`count` loops that fill a canvas up to a margin. None if there is no room for so many."""
    size = np.array(canvas) - 2.0 * margin_px
    mesh = even_mesh(rng, size, cell_px)
    if mesh is None:
        return None
    places, partners = _strand_ends(mesh, size, OFFSET * cell_px)
    turns = _turns(mesh, size, np.clip(places, 0, size), partners)
    middles = KDTree(mesh.ends.mean(axis=1))
    crossed = rng.random(len(mesh.cells)) < CROSSED_SHARE
    for _ in range(MAX_REPAIRS):
        if not _recount(rng, partners, crossed, count):
            return None
        loops = [_smoothed(turns[loop].reshape(-1, 2)) for loop in _loops(partners, crossed)]
        faults = np.vstack([Tangle(loops, closed=True).faults(), *map(_sharp_bends, loops)])
        if not len(faults):
            return [loop + margin_px for loop in loops]
        near = np.unique(middles.query(faults, WALLS_NEAR_A_FAULT)[1])
        crossed[near] = rng.random(len(near)) < CROSSED_SHARE
    return None


def _recount(rng: Generator, partners: Indices, crossed: NDArray[np.bool_], count: int) -> bool:
    """Change walls to cut the long loops, then to join short ones until `count` are left."""
    mean = len(partners) / 2 / count
    while True:
        loops = _loops(partners, crossed)
        halvings = (_halving_wall(rng, loop) for loop in loops if len(loop) > mean)
        walls = [wall for wall in halvings if wall is not None]
        if not walls:
            break
        crossed[walls] ^= True
    owners = np.repeat(np.arange(len(loops)), [len(loop) for loop in loops])
    sides = owners[np.argsort(np.concatenate(loops) // 4, kind="stable")].reshape(-1, 2)
    crossed[joining_links(rng, sides, len(loops) - count)] ^= True
    return len(loops) >= count


def _sharp_bends(loop: Points) -> Points:
    moves = as_complex(np.roll(loop, -1, axis=0) - loop)
    return loop[abs(np.angle(moves / np.roll(moves, 1))) * MIN_BEND_RADIUS_PX > abs(moves)]


def _strand_ends(mesh: Mesh, size: Points, offset_px: float) -> tuple[Points, Indices]:
    """Where each strand end lies, and the end of another wall's strand that it runs on into."""
    cells = np.tile(mesh.cells, 2).ravel()
    corners = np.repeat(mesh.ends.reshape(-1, 2), 2, axis=0)
    # A cell's two corners on the picture's edge are partners too.
    on_edge = ((corners == 0) | (corners == size)).any(axis=1, keepdims=True)
    order = np.lexsort([*np.where(on_edge, -1, corners).T, cells])
    partners = np.empty_like(order)
    partners[order] = order.reshape(-1, 2)[:, ::-1].ravel()

    walls = np.repeat(as_complex(mesh.ends[:, 1] - mesh.ends[:, 0]), 4)
    sides = np.sign((as_complex(mesh.seeds[cells] - corners) / walls).imag)
    aside = 1j * sides * walls / abs(walls)
    # Where the lines that run beside the two walls meet.
    mitres = (aside + aside[partners]) / (1 + (aside / aside[partners]).real)
    return corners + offset_px * as_points(np.where(on_edge[:, 0], aside, mitres)), partners


def _loops(partners: Indices, crossed: NDArray[np.bool_]) -> list[Indices]:
    """For each loop, the strand ends by which it enters walls, in order."""
    ends = np.arange(len(partners))
    exits = (ends ^ 2 ^ crossed[ends // 4]).tolist()
    onward = partners[exits].tolist()
    seen = [False] * len(ends)
    loops = []
    for end in range(len(ends)):
        loop = []
        while not seen[end]:
            seen[end] = seen[exits[end]] = True
            loop.append(end)
            end = onward[end]
        if loop:
            loops.append(np.array(loop))
    return loops


def _halving_wall(rng: Generator, loop: Indices) -> int | None:
    """A wall that the loop passes twice in the same direction, about half its length apart."""
    order = np.argsort(loop)
    twice = np.flatnonzero(np.diff(loop[order] // 2) == 0)
    if not len(twice):
        return None
    shares = abs(order[twice] - order[twice + 1]) / len(loop)
    best = twice[np.argmin(abs(shares - 0.5) + rng.uniform(0, 0.15, len(twice)))]
    return int(loop[order[best]] // 4)


def _turns(mesh: Mesh, size: Points, places: Points, partners: Indices) -> Points:
    """For each strand end, three points that lead to it from its partner, round any corner."""
    corners = np.repeat(mesh.ends.reshape(-1, 2), 2, axis=0)
    on_edge = (corners == 0) | (corners == size)
    return np.stack([places[partners], np.where(on_edge, places, places[partners]), places], axis=1)


def _smoothed(path: Points) -> Points:
    """Smoothed a little at a time, which rounds a sharp bend where one go would leave a point."""
    path = resample(path, STEP_PX, closed=True)
    for _ in range(SMOOTHING_ROUNDS):
        smooth = gaussian_filter1d(path, SMOOTHING_PX / STEP_PX, axis=0, mode="wrap")
        path = resample(smooth, STEP_PX, closed=True)
    return path
