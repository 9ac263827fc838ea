"""Two patchworks of colour lie on the same numbered grid. List the cells that differ."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import shapely
from numpy.random import Generator

from activevision.answer_spaces import Subset
from activevision.evidence import HIGHLIGHT, Evidence, tag, traced
from activevision.geometry.scatter import scatter
from activevision.scene import WHITE, Area, Colour, Ground, Label, Line, Points, Role, Scene, Shape
from activevision.task import Puzzle, Task
from activevision.tasks.visual_attribute_transfer._panels import OFF_GRID_PX, TOP_PX

QUESTION = (
    'Three panels share one grid of {cells} cells. The left panel, "Index", gives each cell its '
    "number. In panels A and B every cell is a patchwork of coloured areas. A cell is the same if "
    "every part of it has the same colour in A as in B. It differs if some of its areas have "
    "plainly changed colour, even if the same colours are still there in other places. Ignore "
    "texture and slight changes of shade. Which cells differ between A and B? There may be none."
)

INDEX_LEFT_PX, INDEX_SCALE = 24, 0.42
PANEL_LEFTS_PX = (300, 920 + OFF_GRID_PX)
PANEL_PX = np.array([592, 920])
GRID_WIDTH_PX = 6
GRID: Colour = (20, 20, 20)

# From dark to light in even steps, and apart in hue for each common kind of colour blindness. Two
# patches that swap are two steps or more apart, which shows even in grey.
PALETTE: tuple[Colour, ...] = (
    (36, 62, 128),
    (160, 66, 42),
    (52, 146, 140),
    (226, 158, 48),
    (228, 226, 178),
)
MIN_PALETTE_STEPS = 2
MIN_PATCH_RADIUS_PX = 12  # of the largest circle inside a patch that changes, before the warp
MAX_AREA_RATIO = 1.25  # between two patches that swap, so that a cell's mean colour does not tell
WARP = 0.07  # as a share of a patch's usual width
TRIES = 20


@dataclass(frozen=True)
class Level:
    changed: Subset
    columns: int
    patches: int  # in each cell


LEVELS = {
    1: Level(Subset(6, 1, 2), columns=2, patches=3),
    2: Level(Subset(12, 1, 4), columns=3, patches=6),
    3: Level(Subset(15, 1, 7), columns=3, patches=10),
    4: Level(Subset(20, 2, 10), columns=4, patches=12),
    5: Level(Subset(24, 3, 13), columns=4, patches=14),
}


@dataclass(frozen=True)
class Cell:
    """Patches in a cell's own coordinates, with their colours, and two that can swap theirs."""

    patches: list[Points]
    colours: list[Colour]
    swap: tuple[int, int]

    def areas(self, corner: Points, swapped: bool) -> list[Area]:
        colours = list(self.colours)
        if swapped:
            one, other = self.swap
            colours[one], colours[other] = colours[other], colours[one]
        pairs = zip(self.patches, colours, strict=True)
        return [Area(Role.FIELD, patch + corner, colour) for patch, colour in pairs]


def build(
    rng: Generator, difficulty: int, answer: tuple[int, ...]
) -> Puzzle[tuple[int, ...]] | None:
    level = LEVELS[difficulty]
    grid = np.array([level.columns, level.changed.cells // level.columns])
    size = PANEL_PX / grid
    index_corner = np.array([INDEX_LEFT_PX, TOP_PX + PANEL_PX[1] * (1 - INDEX_SCALE) / 2])
    corners = [np.array([left, TOP_PX]) for left in PANEL_LEFTS_PX]
    shapes = _grid("Index", index_corner, INDEX_SCALE * size, grid, GRID_WIDTH_PX / 2)
    for name, corner in zip("AB", corners, strict=True):
        shapes += _grid(name, corner, size, grid, GRID_WIDTH_PX)

    marks: list[Shape] = []
    for number in range(1, level.changed.cells + 1):
        # Every cell has a pair that could swap, so one panel alone says nothing about the answer.
        cell = _cell(rng, size, level.patches)
        if cell is None:
            return None
        offset = size * divmod(number - 1, level.columns)[::-1]
        x, y = index_corner + INDEX_SCALE * (offset + size / 2)
        shapes.append(Label(str(number), (x, y)))
        shapes += cell.areas(corners[0] + offset, False)
        shapes += cell.areas(corners[1] + offset, number in answer)
        if number in answer:
            marks.append(Label(str(number), (x, y), colour=WHITE, plate=HIGHLIGHT))
            marks += [mark for corner in corners for mark in _marks(cell, corner + offset, number)]
    question = QUESTION.format(cells=level.changed.cells)
    return Puzzle(question, answer, Scene(Ground.SAND, tuple(shapes)), Evidence(tuple(marks)))


def _cell(rng: Generator, size: Points, count: int) -> Cell | None:
    """Voronoi patches in evenly dealt colours, of which two can swap and be seen to."""
    width = float(np.sqrt(size.prod() / count))
    inset = 0.18 * width
    bounds = shapely.box(0, 0, *size)
    for _ in range(TRIES):
        seeds = scatter(rng, count, (inset, inset, size[0] - inset, size[1] - inset), 0.68 * width)
        if seeds is None:
            continue
        diagram = shapely.voronoi_polygons(
            shapely.MultiPoint(seeds), extend_to=bounds, ordered=True
        )
        patches = shapely.intersection(shapely.get_parts(diagram), bounds)
        shades = rng.permutation(np.resize(rng.permutation(len(PALETTE)), count))
        areas = shapely.area(patches)
        # A convex patch holds a circle at least as large as one around its centroid.
        radii = shapely.distance(shapely.centroid(patches), shapely.boundary(patches))
        swaps = [
            (one, other)
            for one, other in combinations(np.flatnonzero(radii >= MIN_PATCH_RADIUS_PX).tolist(), 2)
            if abs(shades[one] - shades[other]) >= MIN_PALETTE_STEPS
            and 1 / MAX_AREA_RATIO <= areas[one] / areas[other] <= MAX_AREA_RATIO
        ]
        if swaps:
            outlines = _warped(rng, list(patches), size, width)
            return Cell(outlines, [PALETTE[s] for s in shades], swaps[rng.integers(len(swaps))])
    return None


def _warped(
    rng: Generator, patches: list[shapely.Polygon], size: Points, width_px: float
) -> list[Points]:
    """The patches with gently waving borders. The cell's own edges stay where they are."""
    rings = shapely.segmentize(shapely.normalize(patches), width_px / 8)
    points, owners = shapely.get_coordinates(rings, return_index=True)
    waves = np.sin(2 * np.pi * (points[:, ::-1] / (1.2 * width_px) + rng.random(2)))
    inside = np.minimum(np.minimum(points, size - points) / (0.4 * width_px), 1)
    points += WARP * width_px * waves * inside
    return [points[owners == patch][:-1] for patch in range(len(patches))]


def _grid(name: str, corner: Points, size: Points, grid: Points, width_px: float) -> list[Shape]:
    (left, top), (right, bottom) = corner, corner + size * grid
    ends = [[[x, top], [x, bottom]] for x in np.linspace(left, right, int(grid[0]) + 1)]
    ends += [[[left, y], [right, y]] for y in np.linspace(top, bottom, int(grid[1]) + 1)]
    heading = Label(name, ((left + right) / 2, top - TOP_PX / 2))
    return [heading, *(Line(Role.GUIDE, np.array(pair), width_px, GRID) for pair in ends)]


def _marks(cell: Cell, corner: Points, number: int) -> list[Shape]:
    outlines = [traced(cell.patches[patch] + corner, closed=True) for patch in cell.swap]
    halos = [Line(Role.MARKER, outline.points, 8, WHITE, closed=True) for outline in outlines]
    return [*halos, *outlines, tag(str(number), corner + 8)]


TASK = Task(
    name="field_difference_spotting",
    category="visual_attribute_transfer",
    rule="Two colour fields lie on one numbered grid. List the cells that differ.",
    answers={difficulty: level.changed for difficulty, level in LEVELS.items()},
    build=build,
    photo=(
        "Turn the two coloured panels into farmland seen from high above: each coloured area "
        "becomes a field or a pond that keeps its outline, its hue and how light or dark it is. "
        "Some areas differ in colour between the panels: never copy one panel onto the other. "
        "The index and all grid lines stay flat and crisp."
    ),
)
