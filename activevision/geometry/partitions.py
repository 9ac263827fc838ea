"""The whole picture divided into organic regions, with a chosen length of border.

Many small cells are grouped into regions, and cells change sides until the borders are as long as
wanted: a few regions then interlock, and many are compact. The borders are rounded and warped.
Or the cells are grouped into corridors, which wind through the picture like those of a maze.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.random import Generator
from scipy.cluster.hierarchy import DisjointSet
from scipy.sparse import csr_array

from activevision.geometry.complex_plane import as_complex, as_points
from activevision.geometry.meshes import SEED_SPACING, Mesh, even_mesh, voronoi_mesh
from activevision.geometry.scatter import scatter
from activevision.geometry.splines import resample
from activevision.geometry.tangles import STEP_PX, Indices
from activevision.geometry.territories import joining_links, long_territories
from activevision.scene import HEIGHT_PX, WIDTH_PX, Points

# A disc this wide can roll through every region, and comes this near to each of its corners.
MIN_REGION_WIDTH_PX = 56
MAX_CORNER_DEPTH_PX = 36
MIN_JUNCTION_SPACING_PX = 40
MIN_CELLS_PER_REGION = 2
BORDER_TOLERANCE = 0.015
MAX_SWAPS_PER_CELL = 30
# In widths of a cell.
ROUNDING = 0.19
WARP_WAVE = 3.0
WARP_SWING = 0.11

_SIZE = np.array([WIDTH_PX, HEIGHT_PX], dtype=np.float64)
FRAME = shapely.box(0, 0, WIDTH_PX, HEIGHT_PX)


@dataclass(frozen=True)
class Partition:
    """Regions without holes. A border runs between two of them, from junction to junction."""

    regions: list[shapely.Polygon]
    borders: list[Points]


@dataclass(frozen=True)
class Corridors:
    """All borders, those of them that divide two regions, and an open place in each region."""

    borders: list[Points]
    dividing: list[Points]
    hearts: list[Points]


def partition(rng: Generator, regions: int, cells: int, border_px: float) -> Partition | None:
    """None if the borders do not reach about that length, or a region has a sliver or a neck."""
    cell_px = float(np.sqrt(_SIZE.prod() / cells))
    seeds = scatter(
        rng, cells, (*np.full(2, cell_px / 4), *(_SIZE - cell_px / 4)), SEED_SPACING * cell_px
    )
    if seeds is None:
        return None
    mesh = voronoi_mesh(seeds, _SIZE)
    groups = _group(rng, mesh, regions, border_px)
    if groups is None:
        return None
    walls = mesh.ends[groups[mesh.cells[:, 0]] != groups[mesh.cells[:, 1]]]
    rounded = _rounded(walls, ROUNDING * cell_px, _SIZE)
    borders = [np.round(resample(line, STEP_PX), 2) for line in _warped(rng, rounded, cell_px)]
    if min(np.hypot(*(line[0] - line[-1])) for line in borders) < MIN_JUNCTION_SPACING_PX:
        return None

    lines = shapely.union_all([FRAME.exterior, *map(shapely.LineString, borders)])
    faces = shapely.get_parts(shapely.normalize(shapely.polygonize([lines])))
    if len(faces) != regions or not all(map(_is_roomy, faces)):
        return None
    return Partition([faces[index] for index in rng.permutation(regions)], borders)


def corridors(
    rng: Generator, regions: int, size: Points, cell_px: float, count: int, openings: int
) -> Corridors | None:
    """`count` long corridors, joined into fewer regions by so many openings in their walls.

    None if a passage is too narrow.
    """
    mesh = even_mesh(rng, size, cell_px)
    if mesh is None:
        return None
    order = rng.permutation(len(mesh.cells))
    land = long_territories(rng, mesh.seeds, mesh.cells[order].tolist(), count)
    if land is None:
        return None
    sides = np.array([land.group_of[cell] for cell in range(len(mesh.seeds))])[mesh.cells[order]]
    opened = joining_links(rng, sides, count - regions)
    joined = DisjointSet(range(count))
    for pair in sides[opened].tolist():
        joined.merge(*pair)
    # Openings that join nothing new keep the number of openings from telling the answer.
    shut = np.delete(np.arange(len(order)), [*land.forest, *opened]).tolist()
    opened += [wall for wall in shut if joined.connected(*sides[wall])][: openings - len(opened)]
    walls = mesh.ends[np.delete(order, [*land.forest, *opened])]
    # A wall that meets no other would shrink to a speck.
    _, corners, uses = np.unique(walls @ [1, 1j], return_inverse=True, return_counts=True)
    attached = uses[corners].reshape(-1, 2).max(axis=1) > 1
    rounded = _rounded(walls[attached], ROUNDING * cell_px, size)
    borders = [np.round(resample(line, STEP_PX), 2) for line in rounded]

    lines = shapely.simplify([shapely.LineString(border) for border in borders], 0.5)
    verges = shapely.union_all(shapely.buffer(lines, MIN_REGION_WIDTH_PX / 2, quad_segs=3))
    cores = shapely.get_parts(shapely.box(0, 0, *size).difference(verges))
    if len(cores) != regions:
        return None
    middles = shapely.points([border[len(border) // 2] for border in borders])
    beside = shapely.STRtree(middles).query(cores, "dwithin", 0.75 * MIN_REGION_WIDTH_PX)[1]
    dividing = [borders[index] for index in np.flatnonzero(np.bincount(beside) > 1)]
    return Corridors(borders, dividing, [heart(core)[0] for core in cores])


def heart(area: shapely.Geometry) -> tuple[Points, float]:
    """The point of an area that is farthest from its outline, and how far that is."""
    centre, rim = shapely.get_coordinates(shapely.maximum_inscribed_circle(np.array([area]), 2.0))
    return centre, float(np.hypot(*(centre - rim)))


def _group(rng: Generator, mesh: Mesh, count: int, border_px: float) -> Indices | None:
    """Each cell's region."""
    walls: dict[int, dict[int, float]] = defaultdict(dict)
    lengths = np.hypot(*(mesh.ends[:, 0] - mesh.ends[:, 1]).T)
    for (first, second), length in zip(mesh.cells.tolist(), lengths.tolist(), strict=True):
        walls[first][second] = walls[second][first] = length

    # Neighbours merge, the smallest group first.
    groups = list(range(len(walls)))
    members = {cell: [cell] for cell in rng.permutation(len(walls)).tolist()}
    while len(members) > count:
        smallest = min(members, key=lambda group: len(members[group]))
        moved = members.pop(smallest)
        around = [groups[n] for cell in moved for n in walls[cell] if groups[n] != smallest]
        joined = min(around, key=lambda group: len(members[group]) * rng.uniform(1, 2.5))
        members[joined] += moved
        for cell in moved:
            groups[cell] = joined

    excess = lengths[np.not_equal(*np.array(groups)[mesh.cells.T])].sum() - border_px
    swaps = rng.permuted(rng.choice(mesh.cells, MAX_SWAPS_PER_CELL * len(walls)), axis=1)
    for cell, neighbour in swaps.tolist():
        if abs(excess) < BORDER_TOLERANCE * border_px:
            return np.array(groups)
        old, new = groups[cell], groups[neighbour]
        if old == new or len(members[old]) <= MIN_CELLS_PER_REGION:
            continue
        change = sum(
            px * ((groups[n] == old) - (groups[n] == new)) for n, px in walls[cell].items()
        )
        rest = [other for other in members[old] if other != cell]
        # A little slack lets a border pass through a worse shape on the way to a better one.
        if abs(excess + change) < abs(excess) + 30 and _hangs_together(rest, walls):
            excess += change
            groups[cell], members[old] = new, rest
            members[new].append(cell)
    return None


def _hangs_together(cells: list[int], walls: dict[int, dict[int, float]]) -> bool:
    reached = cells[:1]
    for cell in reached:
        reached += [other for other in walls[cell] if other in cells and other not in reached]
    return len(reached) == len(cells)


def _rounded(walls: Points, radius_px: float, size: Points) -> list[Points]:
    """Let the borders shrink a little, like a foam: bends soften and junctions open up evenly."""
    chains = shapely.get_parts(
        shapely.normalize(shapely.line_merge(shapely.multilinestrings(walls)))
    )
    lines = [resample(shapely.get_coordinates(chain), STEP_PX) for chain in chains]
    cuts = np.cumsum([len(line) for line in lines])[:-1]
    every: Points = np.concatenate(lines).round(6)
    places, nodes = np.unique(as_complex(every), return_inverse=True)
    links = np.delete(np.column_stack([nodes[:-1], nodes[1:]]), cuts - 1, axis=0)
    links = np.vstack([links, links[:, ::-1]])
    pull = csr_array((0.5 / np.bincount(links[:, 0])[links[:, 0]], (links[:, 0], links[:, 1])))
    start = points = as_points(places)
    # An end on the picture's edge may only slide along it.
    held = (start == 0) | (start == size)
    for _ in range(round(2 * (radius_px / STEP_PX) ** 2)):
        points = np.where(held, start, 0.5 * points + pull @ points)
    return np.split(points[nodes], cuts)


def _warped(rng: Generator, lines: list[Points], cell_px: float) -> list[Points]:
    """Push the plane about in ripples too gentle to fold it. The picture's edge stays its edge."""
    points = np.concatenate(lines)
    for _ in range(6):
        heading, phase = rng.uniform(0, 2 * np.pi, 2)
        scale = cell_px * rng.uniform(0.5, 1.3)
        cos, sin = np.cos(heading), np.sin(heading)
        ripple = np.sin(points @ [cos, sin] * 2 * np.pi / (WARP_WAVE * scale) + phase)
        freedom = np.tanh(np.minimum(points, _SIZE - points) / (0.5 * cell_px))
        points = points + WARP_SWING * scale * np.outer(ripple, [-sin, cos]) * freedom
    return np.split(points, np.cumsum([len(line) for line in lines])[:-1])


def _is_roomy(region: shapely.Polygon) -> bool:
    outline = region.simplify(1)
    core = outline.buffer(-MIN_REGION_WIDTH_PX / 2, quad_segs=3)
    if region.interiors or core.is_empty or not isinstance(core, shapely.Polygon):
        return False
    corners = shapely.points(shapely.get_coordinates(outline))
    return bool(
        shapely.distance(core, corners).max() < MIN_REGION_WIDTH_PX / 2 + MAX_CORNER_DEPTH_PX
    )
