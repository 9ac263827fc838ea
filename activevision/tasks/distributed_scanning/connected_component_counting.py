"""Count the groups of dots that lines join.

The groups grow like snakes through one web, so that they wind round each other. Lines then reach
from group to group and stop just short, and look-alike latches inside the groups are shut. The
numbers of dots, lines and latches are drawn without regard to the answer.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from activevision.answer_spaces import Count
from activevision.evidence import Evidence, tag, tint, traced
from activevision.geometry.webs import Web, fit_latches, spin_web, strands, tips
from activevision.scene import HEIGHT_PX, WIDTH_PX, Disc, Ground, Line, Points, Role, Scene, Shape
from activevision.task import Puzzle, Task

QUESTION = (
    "The picture shows round dots and lines. Every line runs from one dot to another, and no lines "
    "cross. Two dots are in the same group if you can get from one to the other along lines, by "
    "way of any other dots. Lying close together does not join two dots, and a line does not join "
    "a dot that it only passes. Ignore colour, texture and shadows. How many separate "
    "groups are there?"
)


@dataclass(frozen=True)
class Level:
    """There are `surplus` more links than `dots`, and `latches` of the links have an extra dot."""

    groups: Count
    dots: Count
    surplus: Count
    latches: Count
    gap_px: float


LEVELS = {
    1: Level(Count(2, 5), Count(16, 22), Count(-1, 1), Count(6, 8), gap_px=60),
    2: Level(Count(5, 11), Count(42, 54), Count(3, 9), Count(21, 26), gap_px=32),
    3: Level(Count(10, 20), Count(85, 110), Count(12, 26), Count(48, 58), gap_px=22),
    4: Level(Count(17, 29), Count(125, 150), Count(16, 32), Count(64, 76), gap_px=19),
    5: Level(Count(26, 40), Count(170, 195), Count(18, 36), Count(80, 95), gap_px=17),
}

BOX = (40, 40, WIDTH_PX - 40, HEIGHT_PX - 40)
DOT_RADIUS_PX = (10.5, 12.5)
LINE_WIDTH_PX = (8.5, 10)
BOW = 0.24
# Some groups grow this many times as fast as others, so that no size is typical.
MAX_VIGOUR = 5


def build(rng: Generator, difficulty: int, answer: int) -> Puzzle[int] | None:
    level = LEVELS[difficulty]
    radius, width = rng.uniform(*DOT_RADIUS_PX), rng.uniform(*LINE_WIDTH_PX)
    web = spin_web(rng, level.dots.draw(rng), BOX, radius + width / 2 + level.gap_px, BOW)
    if web is None or (grown := _grow_groups(rng, web, answer)) is None:
        return None
    group_of, forest = grown

    bolt_px = 2 * radius + level.gap_px
    spare = [
        link
        for link, (a, b) in enumerate(web.ends)
        if link not in forest and a in group_of and b in group_of
    ]
    # A forest is one link short for each group. Making that up hides the number of groups.
    wanted = answer + level.surplus.draw(rng)
    extra = fit_latches(rng, web, spare, wanted, bolt_px)
    if len(extra) < wanted:
        return None
    decoys = rng.permutation(forest).tolist()
    latches = fit_latches(rng, web, decoys, level.latches.draw(rng), bolt_px, extra)
    gaps = [link for link in extra if len({group_of[dot] for dot in web.ends[link]}) == 2]

    groups: list[list[Points]] = [[] for _ in range(answer)]
    for link in [*forest, *extra]:
        root = latches[link].root if link in latches else web.ends[link][0]
        groups[group_of[root]] += strands(web, [link], latches, gaps)

    lines = [line for group in groups for line in group]
    shapes: list[Shape] = [Line(Role.ROPE, line, width) for line in lines]
    shapes += [Disc(Role.STONE, dot, radius) for dot in tips(lines)]
    marks: list[Shape] = []
    leftmost = np.array([tips(group)[0] for group in groups])
    for index, group in enumerate(np.argsort(leftmost[:, 0])):
        marks += [traced(line, tint(index)) for line in groups[group]]
        marks.append(tag(str(index + 1), leftmost[group], tint(index)))
    return Puzzle(QUESTION, answer, Scene(Ground.WOOD, tuple(shapes)), Evidence(tuple(marks)))


def _grow_groups(rng: Generator, web: Web, count: int) -> tuple[dict[int, int], list[int]] | None:
    """Each dot's group, and the links that hold the groups together. None if they do not fit."""
    exits: list[list[tuple[int, int]]] = [[] for _ in web.dots]
    group_of: dict[int, int] = {}
    trails: list[list[int]] = []
    forest = []
    for link, (a, b) in enumerate(web.ends):
        exits[a].append((link, b))
        exits[b].append((link, a))
        if len(trails) < count and a not in group_of and b not in group_of:
            group_of[a] = group_of[b] = len(trails)
            trails.append([a, b])
            forest.append(link)
    if len(trails) < count:
        return None

    vigour = rng.uniform(1, MAX_VIGOUR, count)
    while vigour.any():
        group = int(np.argmax(vigour / rng.exponential(size=count)))
        trail = trails[group]
        while trail and all(dot in group_of for _, dot in exits[trail[-1]]):
            trail.pop()
        if not trail:
            vigour[group] = 0
            continue
        link, dot = next((link, dot) for link, dot in exits[trail[-1]] if dot not in group_of)
        group_of[dot] = group
        trail.append(dot)
        forest.append(link)
    return group_of, forest


TASK = Task(
    name="connected_component_counting",
    category="distributed_scanning",
    rule="Count the groups of dots that lines join; being near is not being joined.",
    answers={difficulty: level.groups for difficulty, level in LEVELS.items()},
    build=build,
    photo=(
        "Turn every dot into a round pebble and every line into one piece of cord, lying on "
        "weathered wood and seen from straight above. A cord touches the pebbles at its two ends "
        "and nothing else. Where two pebbles lie close with no line between them, leave bare wood "
        "between them: never add a cord, and never drop one, however short."
    ),
)
