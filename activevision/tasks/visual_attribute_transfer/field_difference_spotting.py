"""Two patchworks of colour lie on the same numbered grid. List the cells that differ."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import shapely
from numpy.random import Generator

from activevision.answer_spaces import Subset
from activevision.evidence import HIGHLIGHT, Evidence, Step, tag, traced
from activevision.geometry.partitions import heart
from activevision.geometry.scatter import scatter
from activevision.scene import WHITE, Area, Colour, Ground, Label, Line, Points, Role, Scene, Shape
from activevision.task import Puzzle, Task
from activevision.tasks.visual_attribute_transfer._panels import (
    OFF_GRID_PX,
    TOP_PX,
    Panels,
    frame,
    grid_lines,
    left_and_right,
    nudge,
    numbered_grids,
)

QUESTION = (
    'Three panels share one grid of {cells} cells. The left panel, "Index", gives each cell its '
    "number. In panels A and B every cell is a patchwork of coloured areas. A cell is the same if "
    "every part of it has the same colour in A as in B. It differs if some of its areas have "
    "plainly changed colour, even if the same colours are still there in other places. Ignore "
    "texture and slight changes of shade. Which cells differ between A and B? There may be none."
)
SHIFTED_QUESTION = (
    "Panels A and B have the same grid of {cells} cells, each with its number in its top left "
    "corner. Every cell holds a patchwork of coloured areas. Each patchwork is shifted a little "
    "within its cell, in a direction of its own, and a shift is not a difference. A cell is the "
    "same if every area has the same colour in A as in B. It differs if some of its areas have "
    "plainly changed colour, even if the same colours are still there in other places. Ignore "
    "texture and slight changes of shade. Which cells differ between A and B? There may be none."
)
FOOTHOLD_QUESTION = (
    "Panels A and B each have {cells} numbered cells. Which cell has a different colour in B than "
    "in A? There may be none."
)

INDEX_LEFT_PX, INDEX_SCALE = 24, 0.42
PANEL_LEFTS_PX = (300, 920 + OFF_GRID_PX)
PANEL_PX = np.array([592, 920])
GRID_WIDTH_PX = 6
GRID: Colour = (20, 20, 20)
TILE_MARGIN_PX = 9  # around a patchwork in a cell that carries its own number, before any shift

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
    number_px: float = 0  # the size of the numbers in the cells, where there is no index
    shift_px: float = 0  # the most that two patchworks are out of line, along each axis


LEVELS = {
    0: Level(Subset(4, 1, 1), columns=2, patches=1, number_px=80),
    1: Level(Subset(6, 1, 2), columns=2, patches=3),
    2: Level(Subset(12, 1, 4), columns=3, patches=6),
    3: Level(Subset(15, 1, 7), columns=3, patches=10),
    4: Level(Subset(20, 2, 10), columns=4, patches=12),
    5: Level(Subset(24, 3, 13), columns=4, patches=14),
    6: Level(Subset(24, 3, 12), columns=4, patches=18, number_px=20, shift_px=10),
    7: Level(Subset(30, 6, 16), columns=5, patches=18, number_px=20, shift_px=10),
    8: Level(Subset(120, 8, 20), columns=10, patches=18, number_px=20, shift_px=10),
    9: Level(Subset(270, 16, 40), columns=15, patches=18, number_px=20, shift_px=10),
}


@dataclass(frozen=True)
class Cell:
    """Patches in a cell's own coordinates, with their colours, and those that some can take."""

    patches: list[Points]
    colours: list[Colour]
    changes: dict[int, Colour]

    def areas(self, corner: Points, changed: bool) -> list[Area]:
        changes = self.changes if changed else {}
        return [
            Area(Role.FIELD, patch + corner, changes.get(index, self.colours[index]))
            for index, patch in enumerate(self.patches)
        ]


def build(
    rng: Generator, difficulty: int, answer: tuple[int, ...]
) -> Puzzle[tuple[int, ...]] | None:
    level = LEVELS[difficulty]
    if level.number_px:
        return _without_index(rng, level, answer, left_and_right(difficulty))
    grid = np.array([level.columns, level.changed.cells // level.columns])
    size = PANEL_PX / grid
    index_corner = np.array([INDEX_LEFT_PX, TOP_PX + PANEL_PX[1] * (1 - INDEX_SCALE) / 2])
    corners = [np.array([left, TOP_PX]) for left in PANEL_LEFTS_PX]
    shapes = _grid("Index", index_corner, INDEX_SCALE * size, grid, GRID_WIDTH_PX / 2)
    for name, corner in zip("AB", corners, strict=True):
        shapes += _grid(name, corner, size, grid, GRID_WIDTH_PX)

    marks: list[Shape] = []
    steps = []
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
            steps.append(_step(cell, number, corners[0] + offset, corners[1] + offset))
    question = QUESTION.format(cells=level.changed.cells)
    evidence = Evidence(tuple(marks), tuple(steps))
    return Puzzle(question, answer, Scene(Ground.SAND, tuple(shapes)), evidence)


def _without_index(
    rng: Generator, level: Level, answer: tuple[int, ...], panels: Panels
) -> Puzzle[tuple[int, ...]] | None:
    """Cells that carry their own numbers, so that any crop of a large picture can be read."""
    cells = level.changed.cells
    size, corners, shapes = numbered_grids(panels, level.columns, cells, level.number_px)
    tile = size - 2 * TILE_MARGIN_PX
    # No number covers more of a patchwork than this, however that is shifted.
    hidden = shapely.box(*Label(str(cells), (0, 0), 2 * level.number_px).box)
    marks: list[Shape] = []
    steps = []
    for number, corner in enumerate(corners + TILE_MARGIN_PX, 1):
        cell = _cell(rng, tile, level.patches, hidden) if level.patches > 1 else _plain(rng, tile)
        if cell is None:
            return None
        shift = nudge(rng, level.shift_px / 2)
        first, second = corner - shift, corner + shift + panels.to_right
        shapes += cell.areas(first, False) + cell.areas(second, number in answer)
        if number in answer:
            marks += _marks(cell, first, number) + _marks(cell, second, number)
            steps.append(_step(cell, number, first, second))
    question = (SHIFTED_QUESTION if level.shift_px else FOOTHOLD_QUESTION).format(cells=cells)
    evidence = Evidence(tuple(marks), tuple(steps))
    return Puzzle(question, answer, panels.scene(Ground.SAND, shapes), evidence)


def _plain(rng: Generator, size: Points) -> Cell:
    """One patch, with another colour that it can take."""
    steps = np.abs(np.subtract.outer(*[np.arange(len(PALETTE))] * 2))
    one, other = rng.choice(np.argwhere(steps >= MIN_PALETTE_STEPS))
    return Cell([frame((0, 0, size[0], size[1]))], [PALETTE[one]], {0: PALETTE[other]})


def _cell(
    rng: Generator, size: Points, count: int, hidden: shapely.Polygon | None = None
) -> Cell | None:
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
        radii[shapely.intersects(patches, hidden)] = 0
        swaps = [
            (one, other)
            for one, other in combinations(np.flatnonzero(radii >= MIN_PATCH_RADIUS_PX).tolist(), 2)
            if abs(shades[one] - shades[other]) >= MIN_PALETTE_STEPS
            and 1 / MAX_AREA_RATIO <= areas[one] / areas[other] <= MAX_AREA_RATIO
        ]
        if swaps:
            outlines = _warped(rng, list(patches), size, width)
            colours = [PALETTE[shade] for shade in shades]
            one, other = swaps[rng.integers(len(swaps))]
            return Cell(outlines, colours, {one: colours[other], other: colours[one]})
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
    heading = Label(name, ((left + right) / 2, top - TOP_PX / 2))
    lines = grid_lines((left, top, right, bottom), int(grid[0]), int(grid[1]), width_px, GRID)
    return [heading, *lines]


def _marks(cell: Cell, corner: Points, number: int) -> list[Shape]:
    outlines = [traced(cell.patches[patch] + corner, closed=True) for patch in cell.changes]
    halos = [Line(Role.MARKER, outline.points, 8, WHITE, closed=True) for outline in outlines]
    return [*halos, *outlines, tag(str(number), corner + 8)]


def _step(cell: Cell, number: int, corner_a: Points, corner_b: Points) -> Step:
    """Points at the largest patch that changed."""
    patches = (shapely.Polygon(cell.patches[patch]) for patch in cell.changes)
    spot = heart(max(patches, key=lambda patch: patch.area))[0]
    text = f"Cell {number} differs: the colour at {{}} is not that at {{}}"
    return Step.at(text, corner_a + spot, corner_b + spot)


TASK = Task(
    name="field_difference_spotting",
    category="visual_attribute_transfer",
    rule="Two colour fields lie on one numbered grid. List the cells that differ.",
    answers={difficulty: level.changed for difficulty, level in LEVELS.items()},
    legible_widths={0: 512},
    build=build,
    photo=(
        "Turn the two coloured panels into farmland seen from high above: each coloured area "
        "becomes a field or a pond that keeps its outline, its hue and how light or dark it is. "
        "Some areas differ in colour between the panels: never copy one panel onto the other. "
        "The index and all grid lines stay flat and crisp."
    ),
)
