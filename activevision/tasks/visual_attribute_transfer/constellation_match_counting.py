"""Count the copies of a pattern of dots, each a little turned and jittered, among many dots."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice

import numpy as np
import shapely
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

from activevision.answer_spaces import Count
from activevision.evidence import Evidence, counted, ringed, tag, tint, traced
from activevision.geometry.complex_plane import as_complex
from activevision.geometry.packing import pack
from activevision.geometry.point_patterns import likenesses
from activevision.geometry.scatter import Box, scatter
from activevision.geometry.transforms import mirrored, turned
from activevision.scene import Colour, Disc, Ground, Points, Role, Shape
from activevision.task import Puzzle, Task
from activevision.tasks.visual_attribute_transfer._panels import inset, template_and_field

QUESTION = (
    'Left of the vertical line, under "Template", is a pattern of {dots} dots. Right of it, under '
    '"Field", are many dots at the same scale. A copy is a group of {dots} dots in the field that '
    "form the whole pattern at the same size. A copy may be tilted by up to 20 degrees either "
    "way, and each of its dots may be off by a small part of a dot's width. A group that is "
    "mirrored, turned much further, or has a dot plainly out of place is not a copy. Stray dots "
    "may lie close to a copy, and no two copies share a dot. Only the dots' positions matter: "
    "ignore colour, texture and shadow. How many copies are in the field? Do not count the "
    "template itself."
)
INTERLEAVED_QUESTION = QUESTION.replace(
    "Stray dots may lie close to a copy, and",
    "Other dots, even those of another copy, may lie close to a copy or between its dots, but",
)
FOOTHOLD_QUESTION = (
    "Left of the vertical line, {dots} dots form a pattern. Right of it are several groups of "
    "dots. How many of those groups form the same pattern? A slight tilt does not matter, but a "
    "group that is mirrored or turned far round does not count."
)

# Clearly coloured, so that materials paint all dots alike: mixed pebbles are hard to see as groups.
DOT: Colour = (22, 38, 96)
DOT_RADIUS_PX = 9
DOT_SPACING_PX = 32
PATTERN_SPACING_PX = 38
MIN_SPREAD_PX = 24  # the deviation of the pattern across its narrowest direction
STRAY_SPACING_PX = 40
# A dot with a neighbour this near on either side, at this angle or wider, is part of an arc.
ARC_STEP_PX, ARC_ANGLE_DEG = 85, 125
# Copies stay well inside what the question allows, and everything else well outside it.
COPY_TURN_DEG = 17
COPY_JITTER_PX = 2.5
OTHER_TURN_DEG = 35
FAR_TURN_DEG = 75
TURNED_SHARE = 0.2  # of the near misses; those neither turned nor mirrored have one dot moved
MOVED_DOT_MISSES = (3, 4.5)  # how far that dot moves, in multiples of the level's miss
STRAY_SPOTS, SPARE_STRAYS = 3000, 20  # for every 25 groups
SPARE_SHARE = 0.4  # of interleaved groups: near misses that give way to strays if there is no room
MAX_DISTINCT = 120  # near misses; a larger field repeats them
TRIES = 40


@dataclass(frozen=True)
class Level:
    copies: Count
    dots: int  # in the pattern
    groups: int  # copies and near misses together, so that ink says nothing about the answer
    strays: int
    moat_px: float  # around a group's hull: the narrower, the less the group stands out
    miss_px: float  # the least RMS residual of the pattern on any dots but a copy's
    span_px: float = 135  # of the pattern
    mirrored: float = 0.25  # the share of the near misses
    interleaved: bool = False  # the moat is around each dot, and the pattern has no arc
    zoom: float = 1  # how much larger than all these lengths the dots are drawn


_dense = partial(Level, dots=6, moat_px=32, miss_px=9, span_px=160, mirrored=0.3, interleaved=True)

LEVELS = {
    0: Level(
        Count(1, 3), dots=3, groups=3, strays=0, moat_px=120, miss_px=16, span_px=70, zoom=2.5
    ),
    1: Level(Count(1, 4), dots=4, groups=6, strays=0, moat_px=130, miss_px=18),
    2: Level(Count(2, 7), dots=4, groups=12, strays=12, moat_px=70, miss_px=13),
    3: Level(Count(5, 10), dots=5, groups=18, strays=45, moat_px=42, miss_px=10),
    4: Level(Count(6, 14), dots=6, groups=22, strays=65, moat_px=36, miss_px=9),
    5: Level(Count(8, 18), dots=7, groups=25, strays=85, moat_px=34, miss_px=9),
    6: _dense(Count(4, 17), groups=34, strays=50),
    7: _dense(Count(6, 20), groups=46, strays=30),
    8: _dense(Count(10, 26), groups=205, strays=130),
    9: _dense(Count(20, 50), groups=485, strays=300),
}


def build(rng: Generator, difficulty: int, answer: int) -> Puzzle[int] | None:
    level, panels = LEVELS[difficulty], template_and_field(difficulty)
    left, top, right, bottom = (side / level.zoom for side in panels.right_box)
    box = inset((left, top, right, bottom), DOT_RADIUS_PX)
    pattern = _pattern(rng, level)
    if pattern is None:
        return None
    groups = [_loosened(rng, pattern) for _ in range(answer)]
    for _ in range(min(level.groups - answer, MAX_DISTINCT)):
        if (near_miss := _near_miss(rng, level, pattern)) is None:
            return None
        groups.append(near_miss)
    groups[answer:] = islice(cycle(groups[answer:]), level.groups - answer)
    footprints = groups if level.interleaved else [_hull(group) for group in groups]
    spare = round(SPARE_SHARE * level.groups) if level.interleaved else 0
    shifts = pack(rng, footprints, box, level.moat_px, spare)
    if shifts is None:
        return None
    groups = [group + shift for group, shift in zip(groups, shifts, strict=True)]
    groups = [group for group in groups if not np.isnan(group).any()]
    dots = _with_strays(rng, level, pattern, groups, answer, box)
    if dots is None:
        return None

    shown = level.zoom * (pattern - (pattern.min(0) + pattern.max(0)) / 2) + panels.left_centre
    radius = level.zoom * DOT_RADIUS_PX
    discs = [Disc(Role.STONE, (x, y), radius, DOT) for x, y in (*shown, *level.zoom * dots)]
    question = INTERLEAVED_QUESTION if level.interleaved else QUESTION
    return Puzzle(
        (question if difficulty else FOOTHOLD_QUESTION).format(dots=level.dots),
        answer,
        panels.scene(Ground.SAND, discs),
        _evidence(shown, [level.zoom * copy for copy in groups[:answer]], radius + 5),
    )


def _pattern(rng: Generator, level: Level) -> Points | None:
    """Dots that are not nearly in a row, in order around their middle."""
    for _ in range(TRIES):
        dots = scatter(rng, level.dots, (0, 0, level.span_px, level.span_px), PATTERN_SPACING_PX)
        if dots is None or (level.interleaved and _has_arc(dots)):
            continue
        if np.linalg.eigvalsh(np.cov(dots.T))[0] >= MIN_SPREAD_PX**2:
            dots -= dots.mean(0)
            return dots[np.argsort(np.arctan2(dots[:, 1], dots[:, 0]))]
    return None


def _has_arc(dots: Points) -> bool:
    """Whether some dots follow each other closely in a line or a gentle curve, which stands out."""
    for dot in dots:
        steps = as_complex(dots - dot)
        steps = steps[(steps != 0) & (np.abs(steps) < ARC_STEP_PX)]
        if (np.abs(np.angle(steps[:, None] / steps, deg=True)) >= ARC_ANGLE_DEG).any():
            return True
    return False


def _loosened(rng: Generator, dots: Points) -> Points:
    """Tilted and jittered as much as a copy may be."""
    jitter: Points = rng.uniform(-1, 1, dots.shape) * COPY_JITTER_PX / np.sqrt(2)
    return turned(dots, np.radians(rng.uniform(-COPY_TURN_DEG, COPY_TURN_DEG))) + jitter


def _near_miss(rng: Generator, level: Level, pattern: Points) -> Points | None:
    """The pattern mirrored, turned far or with one dot moved, if that is plainly no copy."""
    for _ in range(TRIES):
        kind = rng.random()
        if kind < level.mirrored:
            dots = turned(mirrored(pattern), np.pi * rng.integers(2))
        elif kind < level.mirrored + TURNED_SHARE:
            dots = turned(pattern, np.radians(rng.uniform(FAR_TURN_DEG, 360 - FAR_TURN_DEG)))
        else:
            dots = pattern.copy()
            step = np.array([level.miss_px * rng.uniform(*MOVED_DOT_MISSES), 0])
            dots[rng.integers(len(dots))] += turned(step, rng.uniform(0, 2 * np.pi))
        dots = _loosened(rng, dots)
        if pdist(dots).min() >= DOT_SPACING_PX and not len(_lookalikes(level, pattern, dots)):
            return dots
    return None


def _with_strays(
    rng: Generator, level: Level, pattern: Points, groups: list[Points], copies: int, box: Box
) -> Points | None:
    """The groups' dots and stray ones, if nothing but the copies comes close to the pattern."""
    grouped = np.vstack(groups)
    total = level.groups * level.dots + level.strays
    plenty = math.ceil(level.groups / 25)
    strays = _strays(rng.uniform(box[:2], box[2:], (plenty * STRAY_SPOTS, 2)), level, groups)
    dots = np.vstack([grouped, *islice(strays, total - len(grouped) + plenty * SPARE_STRAYS)])

    found = _lookalikes(level, pattern, dots)
    planted = np.arange(copies * level.dots).reshape(copies, level.dots)
    accidents = found[~(found[:, None] == planted).all(2).any(1)]
    # Strays come last. Taking a dot away mends an accident, and cannot cause another. Groups that
    # interleave meet with too many accidents to start again, so a near miss may lose a dot too.
    culprits = accidents.max(1)
    needed = planted.size if level.interleaved else len(grouped)
    kept = np.delete(dots, culprits, axis=0)[:total]
    if (culprits < needed).any() or len(kept) < total:
        return None
    return kept


def _strays(spots: Points, level: Level, groups: list[Points]) -> Iterator[Points]:
    """Those of the spots that lie beyond the groups' moats, and apart from each other."""
    if level.interleaved:
        spots = spots[KDTree(np.vstack(groups)).query(spots)[0] >= level.moat_px]
    else:
        hulls = shapely.union_all([shapely.MultiPoint(group).convex_hull for group in groups])
        spots = spots[~shapely.contains_xy(hulls.buffer(level.moat_px), *spots.T)]
    tree, free = KDTree(spots), np.ones(len(spots), dtype=bool)
    for index, spot in enumerate(spots):
        if free[index]:
            free[tree.query_ball_point(spot, STRAY_SPACING_PX)] = False
            yield spot


def _lookalikes(level: Level, pattern: Points, dots: Points) -> NDArray[np.intp]:
    return likenesses(pattern, dots, np.radians(OTHER_TURN_DEG), level.miss_px)


def _hull(dots: Points) -> Points:
    return shapely.get_coordinates(shapely.MultiPoint(dots).convex_hull.segmentize(6))


def _evidence(template: Points, copies: list[Points], radius: float) -> Evidence:
    """The template and each copy joined up in the same order, with the dots left in sight."""
    marks: list[Shape] = []
    for number, dots in enumerate([template, *sorted(copies, key=lambda dots: dots[:, 1].min())]):
        colour = tint(number)
        for start, stop in zip(dots, np.roll(dots, 1, axis=0), strict=True):
            trim = (stop - start) * radius / np.hypot(*(stop - start))
            marks += [
                ringed(start, radius, colour),
                traced(np.array([start + trim, stop - trim]), colour),
            ]
        if number:
            marks.append(tag(str(number), dots[dots[:, 1].argmin()] - (0, radius + 14), colour))
    # The same dots in the same order for every copy.
    dots_of_copies = ([copy[dot] for copy in copies] for dot in np.argsort(template[:, 1]))
    text = "A copy with its dots at " + ", ".join(["{}"] * len(template))
    return Evidence(tuple(marks), counted(text, *dots_of_copies))


TASK = Task(
    name="constellation_match_counting",
    category="visual_attribute_transfer",
    rule="Count the slightly turned and jittered copies of a pattern of dots among many dots.",
    answers={difficulty: level.copies for difficulty, level in LEVELS.items()},
    legible_widths={0: 512},
    build=build,
    photo=(
        "Turn each dot into a small dark round pebble on smooth pale sand, seen from straight "
        "above. All pebbles are alike in size and colour, and each is centred exactly on its dot. "
        "The sand holds no other pebbles, shells or specks."
    ),
)
