"""Count the areas that a network of dots and lines encloses.

The network has rings enough for any answer, each closed by a latch. Opening a latch takes
away one area and only a few pixels of line, which an extra open ring now and then makes up for.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.random import Generator
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial import KDTree

from activevision.answer_spaces import Count
from activevision.evidence import Evidence, tag, tint, traced
from activevision.geometry.webs import Web, fit_latches, spin_web, strands, tips
from activevision.scene import HEIGHT_PX, WIDTH_PX, Disc, Ground, Line, Points, Role, Scene, Shape
from activevision.task import Puzzle, Task

QUESTION = (
    "The picture shows round dots joined by lines. Lines meet only at dots. Count the areas that "
    "are sealed in all the way round by lines and dots. An area that leaks out through a gap, "
    "however narrow, is part of the outside, and the outside is not counted. Two areas with a gap "
    "between them are one area, and a loose line or dot inside an area does not divide it. Ignore "
    "colour, texture and shadows. How many sealed areas are there?"
)


@dataclass(frozen=True)
class Level:
    """`dots` and `rings` are ranges, drawn without regard to the answer."""

    faces: Count
    dots: Count
    rings: Count
    gap_px: float


LEVELS = {
    1: Level(Count(1, 4), dots=Count(14, 18), rings=Count(5, 6), gap_px=60),
    2: Level(Count(3, 9), dots=Count(26, 34), rings=Count(11, 14), gap_px=36),
    3: Level(Count(5, 15), dots=Count(42, 54), rings=Count(18, 24), gap_px=24),
    4: Level(Count(12, 24), dots=Count(72, 88), rings=Count(28, 35), gap_px=20),
    5: Level(Count(20, 36), dots=Count(110, 130), rings=Count(42, 51), gap_px=18),
}

BOX = (40, 40, WIDTH_PX - 40, HEIGHT_PX - 40)
DOT_RADIUS_PX = (9.5, 12.5)
LINE_WIDTH_PX = (5.5, 7.5)
BOW = 0.13
MIN_FACE_RADIUS_PX = 15
# So many gaps lack about as much ink as one more open ring brings.
GAPS_PER_LINK = 7


def build(rng: Generator, difficulty: int, answer: int) -> Puzzle[int] | None:
    level = LEVELS[difficulty]
    radius, width = rng.uniform(*DOT_RADIUS_PX), rng.uniform(*LINE_WIDTH_PX)
    web = spin_web(rng, level.dots.draw(rng), BOX, radius + width / 2 + level.gap_px, BOW)
    if web is None:
        return None
    tree, spare = _spanning_forest(web)
    bolt_px = 2 * radius + level.gap_px
    wanted = level.rings.draw(rng) + round((level.faces.high - answer) / GAPS_PER_LINK)
    rings = fit_latches(rng, web, spare, wanted, bolt_px)
    if len(rings) < wanted:
        return None
    gaps = rng.permutation(list(rings))[answer:].tolist()
    # Without shut latches that close nothing, counting the shut ones would give the answer.
    total = wanted + int(rng.integers(level.rings.high + 1))
    latches = fit_latches(rng, web, rng.permutation(tree).tolist(), total, bolt_px, rings)
    lines = strands(web, [*tree, *rings], latches, gaps)

    faces = shapely.get_parts(shapely.polygonize([shapely.LineString(line) for line in lines]))
    centres, room_px = _roomiest_points(faces, lines)
    if room_px.min() < MIN_FACE_RADIUS_PX + width / 2:
        return None

    shapes: list[Shape] = [Line(Role.TWIG, line, width) for line in lines]
    shapes += [Disc(Role.STONE, dot, radius) for dot in tips(lines)]
    marks: list[Shape] = []
    for index, face in enumerate(np.argsort(centres[:, 0])):
        inset = shapely.get_rings(shapely.get_parts(shapely.buffer(faces[face], -width - 3)))
        marks += [traced(shapely.get_coordinates(ring), tint(index)) for ring in inset]
        marks.append(tag(str(index + 1), centres[face], tint(index)))
    return Puzzle(QUESTION, answer, Scene(Ground.SAND, tuple(shapes)), Evidence(tuple(marks)))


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
