"""Count the copies of a pattern of dots, each a little turned and jittered, among many dots."""

from dataclasses import dataclass

import numpy as np
import shapely
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.spatial.distance import pdist

from activevision.answer_spaces import Count
from activevision.evidence import Evidence, ringed, tag, tint, traced
from activevision.geometry.packing import pack
from activevision.geometry.point_patterns import likenesses
from activevision.geometry.scatter import scatter
from activevision.geometry.transforms import mirrored, turned
from activevision.scene import Colour, Disc, Ground, Points, Role, Scene, Shape
from activevision.task import Puzzle, Task
from activevision.tasks.visual_attribute_transfer._panels import (
    FIELD_BOX,
    TEMPLATE_CENTRE,
    inset,
    template_and_field,
)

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

# Clearly coloured, so that materials paint all dots alike: mixed pebbles are hard to see as groups.
DOT: Colour = (22, 38, 96)
DOT_RADIUS_PX = 9
DOT_SPACING_PX = 32
PATTERN_SPAN_PX = 135
PATTERN_SPACING_PX = 38
MIN_SPREAD_PX = 24  # the deviation of the pattern across its narrowest direction
STRAY_SPACING_PX = 40
# Copies stay well inside what the question allows, and everything else well outside it.
COPY_TURN_DEG = 17
COPY_JITTER_PX = 2.5
OTHER_TURN_DEG = 35
FAR_TURN_DEG = 75
MIRRORED_SHARE, TURNED_SHARE = 0.25, 0.2  # of the near misses; the rest have one dot moved
MOVED_DOT_MISSES = (3, 4.5)  # how far that dot moves, in multiples of the level's miss
STRAY_SPOTS = 3000
SPARE_STRAYS = 20
TRIES = 40
DOT_BOX = inset(FIELD_BOX, DOT_RADIUS_PX)


@dataclass(frozen=True)
class Level:
    copies: Count
    dots: int  # in the pattern
    groups: int  # copies and near misses together, so that ink says nothing about the answer
    strays: int
    moat_px: float  # around a group's hull: the narrower, the less the group stands out
    miss_px: float  # the least RMS residual of the pattern on any dots but a copy's


LEVELS = {
    1: Level(Count(1, 4), dots=4, groups=6, strays=0, moat_px=130, miss_px=18),
    2: Level(Count(2, 7), dots=4, groups=12, strays=12, moat_px=70, miss_px=13),
    3: Level(Count(5, 10), dots=5, groups=18, strays=45, moat_px=42, miss_px=10),
    4: Level(Count(6, 14), dots=6, groups=22, strays=65, moat_px=36, miss_px=9),
    5: Level(Count(8, 18), dots=7, groups=25, strays=85, moat_px=34, miss_px=9),
}


def build(rng: Generator, difficulty: int, answer: int) -> Puzzle[int] | None:
    level = LEVELS[difficulty]
    pattern = _pattern(rng, level)
    if pattern is None:
        return None
    groups = [_loosened(rng, pattern) for _ in range(answer)]
    for _ in range(level.groups - answer):
        if (near_miss := _near_miss(rng, level, pattern)) is None:
            return None
        groups.append(near_miss)
    shifts = pack(rng, [_hull(group) for group in groups], DOT_BOX, level.moat_px)
    if shifts is None:
        return None
    groups = [group + shift for group, shift in zip(groups, shifts, strict=True)]
    dots = _with_strays(rng, level, pattern, groups, answer)
    if dots is None:
        return None

    shown = pattern - (pattern.min(0) + pattern.max(0)) / 2 + TEMPLATE_CENTRE
    discs = [Disc(Role.STONE, (x, y), DOT_RADIUS_PX, DOT) for x, y in np.vstack([shown, dots])]
    scene = Scene(Ground.SAND, (*discs, *template_and_field()))
    return Puzzle(
        QUESTION.format(dots=level.dots), answer, scene, _evidence(shown, groups[:answer])
    )


def _pattern(rng: Generator, level: Level) -> Points | None:
    """Dots that are not nearly in a row, in order around their middle."""
    for _ in range(TRIES):
        dots = scatter(
            rng, level.dots, (0, 0, PATTERN_SPAN_PX, PATTERN_SPAN_PX), PATTERN_SPACING_PX
        )
        if dots is not None and np.linalg.eigvalsh(np.cov(dots.T))[0] >= MIN_SPREAD_PX**2:
            dots -= dots.mean(0)
            return dots[np.argsort(np.arctan2(dots[:, 1], dots[:, 0]))]
    return None


def _loosened(rng: Generator, dots: Points) -> Points:
    """Tilted and jittered as much as a copy may be."""
    jitter: Points = rng.uniform(-1, 1, dots.shape) * COPY_JITTER_PX / np.sqrt(2)
    return turned(dots, np.radians(rng.uniform(-COPY_TURN_DEG, COPY_TURN_DEG))) + jitter


def _near_miss(rng: Generator, level: Level, pattern: Points) -> Points | None:
    """The pattern mirrored, turned far or with one dot moved, if that is plainly no copy."""
    for _ in range(TRIES):
        kind = rng.random()
        if kind < MIRRORED_SHARE:
            dots = turned(mirrored(pattern), np.pi * rng.integers(2))
        elif kind < MIRRORED_SHARE + TURNED_SHARE:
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
    rng: Generator, level: Level, pattern: Points, groups: list[Points], copies: int
) -> Points | None:
    """The groups' dots and stray ones, if nothing but the copies comes close to the pattern."""
    grouped = np.vstack(groups)
    spots = rng.uniform(DOT_BOX[:2], DOT_BOX[2:], (STRAY_SPOTS, 2))
    hulls = shapely.union_all([shapely.MultiPoint(group).convex_hull for group in groups])
    spots = spots[~shapely.contains_xy(hulls.buffer(level.moat_px), *spots.T)]
    strays: list[Points] = []
    while len(spots) and len(strays) < level.strays + SPARE_STRAYS:
        strays.append(spots[0])
        spots = spots[np.hypot(*(spots - spots[0]).T) >= STRAY_SPACING_PX]
    dots = np.vstack([grouped, *strays])

    found = _lookalikes(level, pattern, dots)
    planted = np.arange(copies * level.dots).reshape(copies, level.dots)
    accidents = found[~(found[:, None] == planted).all(2).any(1)]
    # Strays come last. Taking one away mends an accident, and cannot cause another.
    culprits = accidents.max(1)
    kept = np.delete(dots, culprits, axis=0)[: len(grouped) + level.strays]
    if (culprits < len(grouped)).any() or len(kept) < len(grouped) + level.strays:
        return None
    return kept


def _lookalikes(level: Level, pattern: Points, dots: Points) -> NDArray[np.intp]:
    return likenesses(pattern, dots, np.radians(OTHER_TURN_DEG), level.miss_px)


def _hull(dots: Points) -> Points:
    return shapely.get_coordinates(shapely.MultiPoint(dots).convex_hull.segmentize(6))


def _evidence(template: Points, copies: list[Points]) -> Evidence:
    """The template and each copy joined up in the same order, with the dots left in sight."""
    marks: list[Shape] = []
    for number, dots in enumerate([template, *sorted(copies, key=lambda dots: dots[:, 1].min())]):
        colour, radius = tint(number), DOT_RADIUS_PX + 5
        for start, stop in zip(dots, np.roll(dots, 1, axis=0), strict=True):
            trim = (stop - start) * radius / np.hypot(*(stop - start))
            marks += [
                ringed(start, radius, colour),
                traced(np.array([start + trim, stop - trim]), colour),
            ]
        if number:
            marks.append(tag(str(number), dots[dots[:, 1].argmin()] - (0, radius + 14), colour))
    return Evidence(tuple(marks))


TASK = Task(
    name="constellation_match_counting",
    category="visual_attribute_transfer",
    rule="Count the slightly turned and jittered copies of a pattern of dots among many dots.",
    answers={difficulty: level.copies for difficulty, level in LEVELS.items()},
    build=build,
    photo=(
        "Turn each dot into a small dark round pebble on smooth pale sand, seen from straight "
        "above. All pebbles are alike in size and colour, and each is centred exactly on its dot. "
        "The sand holds no other pebbles, shells or specks."
    ),
)
