"""Count the regions of a map whose borders are lines, or chains of dots, dashes or footprints.

A level has about one length of border, however many regions it encloses. The ground is coloured
in a few patches of whole regions, and their number has nothing to do with the count. Dead ends
look like the start of a border and divide nothing.

From level 6 the map is a maze on ground of one colour. Regions are long corridors, and a border
often has the same region on both sides, because of an opening far away.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.random import Generator
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from activevision.answer_spaces import Count
from activevision.evidence import HIGHLIGHT, Evidence, counted, numbered
from activevision.geometry.partitions import Partition, corridors, heart, partition
from activevision.geometry.splines import spline_through
from activevision.geometry.tangles import STEP_PX
from activevision.geometry.trails import dashes, dots, footprints
from activevision.scene import (
    HEIGHT_PX,
    WIDTH_PX,
    Area,
    Colour,
    Ground,
    Line,
    Points,
    Role,
    Scene,
    Shape,
)
from activevision.task import Puzzle, Task, canvas

QUESTION = (
    "Borders divide the picture into regions. A border is either a solid line or a chain of "
    "closely spaced dots, dashes or footprints; read each chain as one unbroken line. The "
    "picture's edge also closes a region. Two places are in the same region if you can get from "
    "one to the other without crossing a border, so a border that stops in the open divides "
    "nothing. Neighbouring regions may have the same colour: go by the borders, and ignore colour, "
    "texture and shadows. How many regions are there?"
)
MAZE_QUESTION = (
    "Borders divide the picture into long, winding regions. A border is a chain of closely spaced "
    "dots, dashes or footprints; read each chain as one unbroken line, also where the kind of mark "
    "changes. The picture's edge also closes a region. Two places are in the same region if you "
    "can get from one to the other without crossing a border, however long the way round. Every "
    "opening is at least twice as wide as a footprint is long. Ignore colour, texture and shadows. "
    "How many regions are there?"
)


@dataclass(frozen=True)
class Level:
    regions: Count
    cells: int
    border_px: int
    solid_share: float
    dead_ends: int
    patches: tuple[int, int]
    boldness: float = 1


@dataclass(frozen=True)
class Maze:
    """`corridors` and `openings` are ranges, drawn without regard to the answer."""

    regions: Count
    cell_px: float
    corridors: Count
    openings: Count


LEVELS: dict[int, Level | Maze] = {
    0: Level(Count(2, 4), 12, 2_500, 1.0, 0, (4, 4), boldness=2.5),
    1: Level(Count(3, 7), 26, 4_400, 1.0, 0, (2, 3)),
    2: Level(Count(6, 11), 40, 6_700, 0.6, 1, (3, 5)),
    3: Level(Count(10, 20), 64, 9_800, 0.3, 3, (4, 7)),
    4: Level(Count(18, 28), 80, 11_800, 0.15, 5, (4, 8)),
    5: Level(Count(26, 36), 96, 13_700, 0.0, 7, (4, 8)),
    6: Maze(Count(4, 16), 96, corridors=Count(18, 20), openings=Count(16, 19)),
    7: Maze(Count(8, 20), 90, corridors=Count(24, 27), openings=Count(19, 23)),
    8: Maze(Count(8, 22), 100, corridors=Count(30, 36), openings=Count(30, 45)),
    9: Maze(Count(12, 28), 102, corridors=Count(42, 50), openings=Count(60, 90)),
}

COLOURS: tuple[Colour, ...] = (
    (226, 204, 132),
    (172, 200, 128),
    (214, 172, 134),
    (150, 196, 166),
    (200, 178, 208),
    (232, 222, 180),
    (166, 192, 214),
    (226, 170, 160),
)
BORDER_SPREAD = 0.04
# Rounding shortens a border at its bends and not at its junctions: by this much less a region.
ROUNDING_SPARED_PX = 42
HEDGE_WIDTH_PX = (8.0, 10.0)
# A dead end stops this far from every border, which is over three steps of any chain.
DEAD_END_GAP_PX = 70
DEAD_END_JUNCTION_PX = 50
DEAD_END_PX = 110
TIPS_TRIED = 600
TAG_ROW_PX = 256


def build(rng: Generator, difficulty: int, answer: int) -> Puzzle[int] | None:
    level = LEVELS[difficulty]
    if isinstance(level, Maze):
        return _maze(rng, level, canvas(difficulty), answer)
    border_px = level.border_px * rng.uniform(1 - BORDER_SPREAD, 1 + BORDER_SPREAD)
    extra_regions = answer - (level.regions.low + level.regions.high) / 2
    land = partition(rng, answer, level.cells, border_px - ROUNDING_SPARED_PX * extra_regions)
    if land is None:
        return None
    dead_ends = _dead_ends(rng, land, level.dead_ends)
    patches = _patches(rng, land, int(rng.integers(*level.patches, endpoint=True)))
    if dead_ends is None or patches is None:
        return None

    shapes: list[Shape] = [
        Area(Role.FIELD, shapely.get_coordinates(patch)[:-1], COLOURS[colour])
        for patch, colour in zip(patches, rng.permutation(len(COLOURS)), strict=False)
    ]
    shapes += _drawn(rng, [*land.borders, *dead_ends], level.solid_share, level.boldness)
    spurs = shapely.union_all([shapely.LineString(spur).buffer(1) for spur in dead_ends])
    hearts = [heart(region.simplify(1).difference(spurs))[0] for region in land.regions]
    evidence = _evidence(land.borders, hearts)
    return Puzzle(QUESTION, answer, Scene(Ground.SOIL, tuple(shapes)), evidence)


def _maze(rng: Generator, level: Maze, size: tuple[int, int], answer: int) -> Puzzle[int] | None:
    count, openings = level.corridors.draw(rng), level.openings.draw(rng)
    land = corridors(rng, answer, np.array(size, dtype=np.float64), level.cell_px, count, openings)
    if land is None:
        return None
    frame = shapely.get_coordinates(shapely.box(0, 0, *size))[:-1]
    ground = Area(Role.FIELD, frame, COLOURS[rng.integers(len(COLOURS))])
    scene = Scene(Ground.SOIL, (ground, *_drawn(rng, land.borders)), *size)
    return Puzzle(MAZE_QUESTION, answer, scene, _evidence(land.dividing, land.hearts))


def _drawn(
    rng: Generator, borders: list[Points], solid_share: float = 0, boldness: float = 1
) -> list[Shape]:
    """Each border as a solid line, or as one kind of chain."""
    width = boldness * rng.uniform(*HEDGE_WIDTH_PX)
    chains: tuple[Callable[[Points], list[Shape]], ...] = (dots, dashes, footprints)
    shapes: list[Shape] = []
    for border in borders:
        if rng.random() < solid_share:
            shapes.append(Line(Role.HEDGE, border, width))
        else:
            shapes += chains[rng.integers(len(chains))](border)
    return shapes


def _dead_ends(rng: Generator, land: Partition, count: int) -> list[Points] | None:
    """Curved spurs from the middle of a border to an open place."""
    lines = np.concatenate(land.borders)
    junctions = np.concatenate([border[[0, -1]] for border in land.borders])
    size = np.array([WIDTH_PX, HEIGHT_PX])
    tips = rng.uniform(DEAD_END_GAP_PX, size - DEAD_END_GAP_PX, (TIPS_TRIED, 2))
    gaps, nearest = KDTree(lines).query(tips)
    roots = lines[nearest]
    usable = (gaps >= DEAD_END_GAP_PX) & (KDTree(junctions).query(roots)[0] >= DEAD_END_JUNCTION_PX)
    usable &= np.minimum(roots, size - roots).min(axis=1) >= DEAD_END_JUNCTION_PX
    order = np.argsort(np.abs(gaps - DEAD_END_PX))
    order = order[usable[order]]
    spurs: list[Points] = []
    for root, tip in zip(roots[order], tips[order], strict=True):
        if len(spurs) == count:
            break
        bow = rng.uniform(-0.08, 0.08) * (tip - root)[::-1] * [1, -1]
        spur = spline_through(np.array([root, (root + tip) / 2 + bow, tip]), STEP_PX)
        if all(cdist(spur, other).min() >= DEAD_END_GAP_PX for other in spurs):
            spurs.append(spur)
    return spurs if len(spurs) == count else None


def _patches(rng: Generator, land: Partition, count: int) -> list[shapely.Polygon] | None:
    """Join neighbouring regions, the smallest first, so that no fill shows the border between."""
    patches = list(land.regions)
    while len(patches) > count:
        smallest = patches.pop(int(np.argmin(np.round(shapely.area(patches)))))
        for index in rng.permutation(np.flatnonzero(shapely.intersects(smallest, patches))):
            joined = shapely.coverage_union(smallest, patches[index])
            if isinstance(joined, shapely.Polygon) and not joined.interiors:
                patches[index] = shapely.normalize(joined)
                break
        else:
            return None
    return patches


def _evidence(borders: list[Points], hearts: list[Points]) -> Evidence:
    """The borders that divide, drawn through their marks, and the regions numbered by rows."""
    hearts.sort(key=lambda point: (point[1] // TAG_ROW_PX, point[0]))
    lines = [Line(Role.MARKER, border, 2.5, HIGHLIGHT) for border in borders]
    return Evidence((*lines, *numbered(hearts)), counted("A region around {}", hearts))


TASK = Task(
    name="region_counting",
    category="distributed_scanning",
    rule="Count the regions of a map whose borders are lines or chains of small marks.",
    answers={difficulty: level.regions for difficulty, level in LEVELS.items()},
    build=build,
    photo=(
        "Turn the map into farmland seen from straight above, in the map's colours. Solid lines "
        "become hedges, dots become boulders, dashes become short logs and footprints stay "
        "footprints, each where it is. A crop changes only where the colour does. Add no hedge, "
        "track, ditch or furrow that could pass for a border, and leave every dead end open."
    ),
)
