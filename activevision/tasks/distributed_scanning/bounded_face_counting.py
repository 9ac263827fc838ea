"""Count the areas that a network of dots and lines encloses.

The network has rings enough for any answer, each closed by a latch. Opening a latch takes
away one area and only a few pixels of line, which an extra open ring now and then makes up for.

From level 6 the areas are long and winding, with open latches and loose lines all along them. Some
leak through a single gap, so an area is only known to be sealed once it has been followed round.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.random import Generator
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial import KDTree

from activevision.answer_spaces import Count
from activevision.evidence import Evidence, counted, tag, tint, traced
from activevision.geometry.scatter import inner_box
from activevision.geometry.territories import joining_links, long_territories
from activevision.geometry.webs import Web, fit_latches, spin_web, strands, tips
from activevision.scene import Disc, Ground, Line, Points, Role, Scene, Shape
from activevision.task import Puzzle, Task, canvas

QUESTION = (
    "The picture shows round dots joined by lines. Lines meet only at dots. Count the areas that "
    "are sealed in all the way round by lines and dots. An area that leaks out through a gap, "
    "however narrow, is part of the outside, and the outside is not counted. Two areas with a gap "
    "between them are one area, and a loose line or dot inside an area does not divide it. Ignore "
    "colour, texture and shadows. How many sealed areas are there?"
)


@dataclass(frozen=True)
class Level:
    """`dots` and `rings` are ranges, drawn without regard to the answer.

    A level with no `rings` has no latches. One with `clutter` has winding areas, and that share of
    the links inside them is drawn, whole or ajar.
    """

    faces: Count
    dots: Count
    rings: Count
    gap_px: float
    clutter: float = 0
    boldness: float = 1


LEVELS = {
    0: Level(Count(1, 3), dots=Count(6, 7), rings=Count(0, 0), gap_px=70, boldness=3.5),
    1: Level(Count(1, 4), dots=Count(14, 18), rings=Count(5, 6), gap_px=60),
    2: Level(Count(3, 9), dots=Count(26, 34), rings=Count(11, 14), gap_px=36),
    3: Level(Count(5, 15), dots=Count(42, 54), rings=Count(18, 24), gap_px=24),
    4: Level(Count(12, 24), dots=Count(72, 88), rings=Count(28, 35), gap_px=20),
    5: Level(Count(20, 36), dots=Count(110, 130), rings=Count(42, 51), gap_px=18),
    6: Level(Count(4, 16), dots=Count(145, 160), rings=Count(18, 20), gap_px=18, clutter=0.75),
    7: Level(Count(7, 19), dots=Count(175, 190), rings=Count(23, 26), gap_px=18, clutter=0.75),
    8: Level(Count(8, 22), dots=Count(660, 720), rings=Count(25, 28), gap_px=18, clutter=0.75),
    9: Level(Count(12, 28), dots=Count(1520, 1660), rings=Count(32, 36), gap_px=18, clutter=0.75),
}

MARGIN_PX = 40
DOT_RADIUS_PX = (9.5, 12.5)
LINE_WIDTH_PX = (5.5, 7.5)
BOW = 0.13
MIN_FACE_RADIUS_PX = 15
# So many gaps lack about as much ink as one more open ring brings.
GAPS_PER_LINK = 7
LATCHED_SHARE = 0.4
OUTSIDE = -1


def build(rng: Generator, difficulty: int, answer: int) -> Puzzle[int] | None:
    level = LEVELS[difficulty]
    radius = level.boldness * rng.uniform(*DOT_RADIUS_PX)
    width = level.boldness * rng.uniform(*LINE_WIDTH_PX)
    box = inner_box(canvas(difficulty), level.boldness * MARGIN_PX)
    clearance_px = radius + width / 2 + level.gap_px
    web = spin_web(rng, level.dots.draw(rng), box, clearance_px, BOW, even=level.clutter > 0)
    enclose = _winding_areas if level.clutter else _latched_rings
    if web is None or not (lines := enclose(rng, web, level, answer, 2 * radius + level.gap_px)):
        return None

    faces = shapely.get_parts(shapely.polygonize([shapely.LineString(line) for line in lines]))
    centres, room_px = _roomiest_points(faces, lines)
    if room_px.min() < level.boldness * MIN_FACE_RADIUS_PX + width / 2:
        return None

    shapes: list[Shape] = [Line(Role.TWIG, line, width) for line in lines]
    shapes += [Disc(Role.STONE, dot, radius) for dot in tips(lines)]
    marks: list[Shape] = []
    for index, face in enumerate(np.argsort(centres[:, 0])):
        inset = shapely.get_rings(shapely.get_parts(shapely.buffer(faces[face], -width - 3)))
        marks += [traced(shapely.get_coordinates(ring), tint(index)) for ring in inset]
        marks.append(tag(str(index + 1), centres[face], tint(index)))
    scene = Scene(Ground.SAND, tuple(shapes), *canvas(difficulty))
    steps = counted("An enclosed area around {}", centres)
    return Puzzle(QUESTION, answer, scene, Evidence(tuple(marks), steps))


def _latched_rings(
    rng: Generator, web: Web, level: Level, answer: int, bolt_px: float
) -> list[Points] | None:
    """Lines that form rings, of which `answer` are shut."""
    tree, spare = _spanning_forest(web)
    if not level.rings.high:
        return strands(web, [*tree, *spare[:answer]], {}, ()) if len(spare) >= answer else None
    wanted = level.rings.draw(rng) + round((level.faces.high - answer) / GAPS_PER_LINK)
    rings = fit_latches(rng, web, spare, wanted, bolt_px)
    if len(rings) < wanted:
        return None
    gaps = rng.permutation(list(rings))[answer:].tolist()
    # Without shut latches that close nothing, counting the shut ones would give the answer.
    total = wanted + int(rng.integers(level.rings.high + 1))
    latches = fit_latches(rng, web, rng.permutation(tree).tolist(), total, bolt_px, rings)
    return strands(web, [*tree, *rings], latches, gaps)


def _winding_areas(
    rng: Generator, web: Web, level: Level, answer: int, bolt_px: float
) -> list[Points] | None:
    """Lines that wall the web's cells into long areas, with leaks until `answer` are left."""
    centres, sides = _cells(web)
    inner = [link for link, cells in enumerate(sides) if OUTSIDE not in cells]
    count = level.rings.draw(rng)
    areas = long_territories(rng, centres, [sides[link] for link in inner], count)
    if areas is None:
        return None
    parted = [{areas.group_of.get(cell, OUTSIDE) for cell in cells} for cells in sides]
    walls = {link for link, pair in enumerate(parted) if len(pair) == 2}
    passages = {inner[link] for link in areas.forest}
    clutter = [link for link in inner if len(parted[link]) == 1 and OUTSIDE not in parted[link]]
    clutter = clutter[: round(level.clutter * len(clutter))]

    latches = fit_latches(
        rng, web, [link for link in clutter if link in passages], len(inner), bolt_px
    )
    gaps = set(latches)
    drawn = sorted([*walls, *(link for link in clutter if link not in passages)])
    # A leak is a shut latch, opened. Loose lines have them too, or they would mark out the walls.
    total = len(gaps) + round(LATCHED_SHARE * len(drawn))
    latches = fit_latches(rng, web, drawn, total, bolt_px, latches)
    shut = [link for link in latches if link in walls]
    pairs = np.array([sorted(parted[link]) for link in shut]).reshape(-1, 2)
    # A third of the leaks lead outside, and the others make the smallest areas larger.
    on_rim = {
        area: link
        for link, (side, area) in zip(shut, pairs.tolist(), strict=True)
        if side == OUTSIDE
    }
    drained = rng.permutation(list(on_rim)).tolist()[: (count - answer) // 3]
    pairs[np.isin(pairs, drained)] = OUTSIDE
    leaks = [on_rim[area] for area in drained]
    leaks += [shut[link] for link in joining_links(rng, pairs, count - answer - len(leaks))]
    if len(leaks) < count - answer:
        return None
    gaps.update(leaks)
    return strands(web, sorted({*drawn, *gaps}), latches, gaps)


def _cells(web: Web) -> tuple[Points, list[tuple[int, int]]]:
    """The centres of the cells that all links together enclose, and the two beside each link."""
    polygons = shapely.polygonize([shapely.LineString(curve) for curve in web.curves])
    cells = shapely.get_parts(shapely.normalize(polygons))
    before, after = web.curves[:, web.curves.shape[1] // 2 + np.array([-1, 0])].swapaxes(0, 1)
    aside = 0.2 * (after - before)[:, ::-1] * [1, -1]
    beside = (before + after)[:, None] / 2 + np.stack([aside, -aside], axis=1)
    found, cell = shapely.STRtree(cells).query(shapely.points(beside.reshape(-1, 2)), "within")
    sides = np.full(2 * len(beside), OUTSIDE)
    sides[found] = cell
    centres = shapely.get_coordinates(shapely.centroid(cells))
    return centres, [(left, right) for left, right in sides.reshape(-1, 2).tolist()]


def _spanning_forest(web: Web) -> tuple[list[int], list[int]]:
    """Links that enclose nothing, and the rest, each of which would enclose one more area."""
    joined = DisjointSet(range(len(web.dots)))
    tree: list[int] = []
    spare: list[int] = []
    for link, ends in enumerate(web.ends):
        (tree if joined.merge(*ends) else spare).append(link)
    return tree, spare


def _roomiest_points(
    faces: Iterable[shapely.Polygon], lines: list[Points]
) -> tuple[Points, Points]:
    """For each face, a point far from every line, loose ones too, and how far that is."""
    ink = KDTree(np.vstack(lines))
    centres, room_px = [], []
    for face in faces:
        left, top, right, bottom = face.bounds
        grid = np.mgrid[left:right:16j, top:bottom:16j].reshape(2, -1).T
        inside = np.vstack(
            [grid[shapely.contains_xy(face, *grid.T)], face.representative_point().coords]
        )
        distances = np.asarray(ink.query(inside)[0])
        centres.append(inside[distances.argmax()])
        room_px.append(distances.max())
    return np.array(centres), np.array(room_px)


TASK = Task(
    name="bounded_face_counting",
    category="distributed_scanning",
    rule="Count the areas that a network of dots and lines seals in.",
    answers={difficulty: level.faces for difficulty, level in LEVELS.items()},
    build=build,
    photo=(
        "Turn every dot into a round pebble and every line into one thin twig, lying on fine sand "
        "and seen from straight above. A twig touches the pebbles at its two ends and nothing "
        "else. Where two pebbles lie close with no line between them, leave bare sand between "
        "them: never close a gap, and never open one."
    ),
)
