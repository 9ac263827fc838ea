"""Count the groups of dots that lines join.

The groups grow like snakes through one web, so that they wind round each other. Lines then reach
from group to group and stop just short, and look-alike latches inside the groups are shut. The
numbers of dots, lines and latches are drawn without regard to the answer.

From level 6 every group is long, and latches stand open inside the groups too: whether a gap
parts two groups is decided far away from it.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from activevision.answer_spaces import Count
from activevision.evidence import Evidence, counted, tag, tint, traced
from activevision.geometry.scatter import inner_box
from activevision.geometry.territories import compact_territories, long_territories
from activevision.geometry.webs import fit_latches, spin_web, strands, tips
from activevision.scene import Disc, Ground, Line, Points, Role, Scene, Shape
from activevision.task import Puzzle, Task, canvas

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
    long: bool = False
    boldness: float = 1


LEVELS = {
    0: Level(Count(1, 3), Count(7, 8), Count(-3, -3), Count(0, 0), gap_px=100, boldness=3.5),
    1: Level(Count(2, 5), Count(16, 22), Count(-1, 1), Count(6, 8), gap_px=60),
    2: Level(Count(5, 11), Count(42, 54), Count(3, 9), Count(21, 26), gap_px=32),
    3: Level(Count(10, 20), Count(85, 110), Count(12, 26), Count(48, 58), gap_px=22),
    4: Level(Count(17, 29), Count(125, 150), Count(16, 32), Count(64, 76), gap_px=19),
    5: Level(Count(26, 40), Count(170, 195), Count(18, 36), Count(80, 95), gap_px=17),
    6: Level(Count(5, 17), Count(175, 190), Count(40, 55), Count(110, 130), 17, long=True),
    7: Level(Count(8, 20), Count(195, 210), Count(36, 50), Count(130, 150), 17, long=True),
    8: Level(Count(8, 22), Count(760, 820), Count(220, 260), Count(480, 540), 17, long=True),
    9: Level(Count(12, 28), Count(1750, 1900), Count(520, 600), Count(1100, 1250), 17, long=True),
}

MARGIN_PX = 40
DOT_RADIUS_PX = (10.5, 12.5)
LINE_WIDTH_PX = (8.5, 10)
BOW = 0.24
LONG_BOW = 0.15
# The rings that stay shut keep the count from following from the numbers of dots and lines.
OPEN_RING_SHARE = 0.8


def build(rng: Generator, difficulty: int, answer: int) -> Puzzle[int] | None:
    level = LEVELS[difficulty]
    radius = level.boldness * rng.uniform(*DOT_RADIUS_PX)
    width = level.boldness * rng.uniform(*LINE_WIDTH_PX)
    box = inner_box(canvas(difficulty), level.boldness * MARGIN_PX)
    clearance_px = radius + width / 2 + level.gap_px
    bow = LONG_BOW if level.long else BOW
    web = spin_web(rng, level.dots.draw(rng), box, clearance_px, bow, even=level.long)
    if web is None:
        return None
    if level.long:
        grown = long_territories(rng, web.dots, web.ends, answer)
    else:
        grown = compact_territories(rng, web.ends, answer)
    if grown is None:
        return None
    group_of, forest = grown.group_of, grown.forest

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
    if level.long:
        gaps += [link for link in extra if link not in gaps and rng.random() < OPEN_RING_SHARE]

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
    scene = Scene(Ground.WOOD, tuple(shapes), *canvas(difficulty))
    steps = counted("A group with its leftmost dot at {}", leftmost)
    return Puzzle(QUESTION, answer, scene, Evidence(tuple(marks), steps))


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
