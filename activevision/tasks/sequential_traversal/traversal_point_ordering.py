"""Follow one of several tangled lines, and list the lettered dots on it.

Up to level 5 there are two lines, of about the same length and with the same number of dots. Above
level 1 the next dot always lies beyond a crossing, and from level 1 hopping to the nearest dot does
not give the answer. From level 6 more lines run close beside each other, each has its own number of
dots at uneven distances, and letters repeat: no count and no leftover letter betrays a wrong turn.
"""

from dataclasses import dataclass
from itertools import product
from typing import TypeAlias

import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree

from activevision.answer_spaces import Walk
from activevision.evidence import Evidence, Step, numbered, traced
from activevision.geometry.label_spots import spot_beside
from activevision.geometry.strand_board import StrandBoard
from activevision.geometry.tangles import Indices, Tangle
from activevision.geometry.wandering import free_start, wander
from activevision.geometry.weaving import spans, weave
from activevision.scene import (
    GREEN,
    RED,
    WHITE,
    Disc,
    Ground,
    Label,
    Line,
    Point,
    Points,
    Role,
    Scene,
    Shape,
)
from activevision.task import Puzzle, Task
from activevision.tasks.sequential_traversal._foothold import layout_size, with_foothold

QUESTION = (
    "Two long lines wind across the picture. Red dots lie on both, and each red dot has its letter "
    "right beside it. One line begins at the green dot marked S. Follow that line from S to its "
    "far end. The lines cross each other and may cross themselves: at every crossing carry "
    "straight on, whichever line lies on top. Ignore the background, texture and shadows. Which "
    "red dots does this line run through, from first to last? Leave out S and the dots of the "
    "other line."
)
WOVEN_QUESTION = (
    "Several long lines wind across the picture. Red dots lie on them, more on some lines than on "
    "others. Each red dot has its letter right beside it, and several dots may have the same "
    "letter. One line begins at the green dot marked S. Follow that line from S to its far end. "
    "The lines run side by side, cross each other and may cross themselves: at every crossing "
    "carry straight on, whichever line lies on top. Ignore the background, texture and shadows. "
    "Which red dots does this line run through, from first to last, repeated letters included? "
    "Leave out S and the dots of the other lines."
)


@dataclass(frozen=True)
class Level:
    walk: Walk
    line_px: int
    # Crossings on the way from one dot to the next, and along the whole walk with other lines.
    min_crossings_between: int
    min_meetings: int
    # The length of all lines together, where there are more than two.
    woven_px: int = 0


LETTERS = "ABCDEFGHIJKLMNPRTUVW"
LEVELS = {
    0: Level(Walk(LETTERS[:4], 2, 2, "nowhere"), 700, 0, 1),
    1: Level(Walk(LETTERS[:6], 3, 3, "nowhere"), 1_800, 0, 2),
    2: Level(Walk(LETTERS[:8], 4, 4, "nowhere"), 3_600, 1, 4),
    3: Level(Walk(LETTERS[:12], 6, 6, "nowhere"), 6_000, 1, 8),
    4: Level(Walk(LETTERS[:16], 8, 8, "nowhere"), 8_000, 2, 16),
    5: Level(Walk(LETTERS, 10, 10, "nowhere"), 10_000, 2, 26),
    6: Level(Walk(LETTERS, 11, 13, "apart"), 9_000, 2, 36, woven_px=25_000),
    7: Level(Walk(LETTERS, 17, 20, "apart"), 12_500, 2, 62, woven_px=33_000),
    8: Level(Walk(LETTERS, 18, 24, "apart"), 16_000, 2, 70, woven_px=92_000),
    9: Level(Walk(LETTERS, 28, 36, "apart"), 28_000, 2, 110, woven_px=175_000),
}

ROPE_WIDTH_PX = 10
GAP_PX = 28
MARGIN_PX = 40
DOT_RADIUS_PX = 10
START_RADIUS_PX = 13
# From a dot's centre to any other stretch of line, and to any other dot.
DOT_CLEARANCE_PX = 36
DOT_SPACING_PX = 105
LABEL_OFFSET_PX = 14
LABEL_RADIUS_PX = 17
LABEL_CLEARANCE_PX = 11
SPOTS_TRIED = 12
# No dot lies on the last steps of a line.
TAIL_STEPS = 4


@dataclass(frozen=True)
class Dot:
    centre: Point
    label_centre: Point


# The lines, and the start and dots on them in order. The line to follow comes first.
Layout: TypeAlias = tuple[list[Points], list[Dot]]


def build(
    rng: Generator, difficulty: int, answer: tuple[str, ...]
) -> Puzzle[tuple[str, ...]] | None:
    level = LEVELS[difficulty]
    board = StrandBoard(GAP_PX, MARGIN_PX, layout_size(difficulty))
    layout = (_many_lines if level.woven_px else _two_lines)(rng, level, board, len(answer))
    if layout is None:
        return None
    lines, dots = layout
    if difficulty and _nearest_dots_solve_it(dots, len(answer)):
        return None

    letters = list(answer)
    if level.woven_px:
        while len(letters) < len(dots) - 1:
            letters += level.walk.draw(rng)[: len(dots) - 1 - len(letters)]
    else:
        decoys = [letter for letter in level.walk.alphabet if letter not in answer]
        letters += [decoys[index] for index in rng.permutation(len(decoys))]
    shapes: list[Shape] = [Line(Role.ROPE, line, ROPE_WIDTH_PX) for line in lines]
    shapes.append(Disc(Role.MARKER, dots[0].centre, START_RADIUS_PX, GREEN))
    shapes.append(Label("S", dots[0].label_centre, colour=WHITE, plate=GREEN))
    for dot, letter in zip(dots[1:], letters, strict=True):
        shapes += [
            Disc(Role.MARKER, dot.centre, DOT_RADIUS_PX, RED),
            Label(letter, dot.label_centre),
        ]
    passed = [dot.centre for dot in dots[1 : len(answer) + 1]]
    steps = (
        Step.at("The line starts at {}", dots[0].centre),
        *(
            Step.at(f"At {{}} it runs through dot {letter}", centre)
            for centre, letter in zip(passed, answer, strict=True)
        ),
        Step.at("It ends at {}", lines[0][-1]),
    )
    evidence = Evidence((traced(lines[0]), *numbered(passed)), steps)
    scene = Scene(Ground.WOOD, tuple(shapes), *board.size)
    return Puzzle(WOVEN_QUESTION if level.woven_px else QUESTION, answer, scene, evidence)


def _two_lines(rng: Generator, level: Level, board: StrandBoard, count: int) -> Layout | None:
    lines: list[Points] = []
    for _ in range(2):
        start = free_start(rng, board)
        line = wander(rng, board, *start, level.line_px) if start else None
        if line is None:
            return None
        # The later line has to dodge the earlier, so neither may always be the one to follow.
        lines.insert(rng.integers(len(lines) + 1), line[:: rng.choice([1, -1])])
    tangle = Tangle(lines)
    meetings = np.count_nonzero(tangle.crossings.along(0)[1] == 1)
    if meetings < level.min_meetings or not tangle.is_legible():
        return None
    dots = _even_dots(rng, level, lines, tangle, count, board.size)
    return None if dots is None else (lines, dots)


def _many_lines(rng: Generator, level: Level, board: StrandBoard, count: int) -> Layout | None:
    """The line to follow is any that roves widely and has room for its dots."""
    lines = weave(rng, board, level.line_px, level.woven_px)
    tangle, obstacles = Tangle(lines), KDTree(np.concatenate(lines))
    free = tangle.free_steps(DOT_CLEARANCE_PX)

    def uneven_dots(index: int, wanted: int, dots: list[Dot]) -> list[Dot]:
        """Up to so many dots anywhere on a line, in order, clear of those that are there."""
        line, found = lines[index], dict[int, Dot]()
        passed = np.searchsorted(tangle.crossings.along(index)[2], np.arange(len(line)))
        spots = rng.permutation(_apart(free[index], line, dots))
        spots = spots[(spots > TAIL_STEPS) & (spots < len(line) - TAIL_STEPS)]
        while len(spots) and len(found) < wanted:
            step, spots = spots[0], spots[1:]
            if dot := _dot_at(line[step], obstacles, board.size):
                found[step] = dot
                spots = spots[abs(passed[spots] - passed[step]) >= level.min_crossings_between]
                spots = _apart(spots, line, [dot])
        return [found[step] for step in sorted(found)]

    for index, way in rng.permutation(list(product(range(len(lines)), (1, -1)))):
        line = lines[index][::way]
        meetings = np.count_nonzero(tangle.crossings.along(index)[1] != index)
        start = _dot_at(line[0], obstacles, board.size, START_RADIUS_PX - DOT_RADIUS_PX)
        if start is None or meetings < level.min_meetings or not spans(line, board.size):
            continue
        dots = [start, *uneven_dots(index, count, [start])[::way]]
        if len(dots) > count:
            others = np.delete(np.arange(len(lines)), index)
            for other in others:
                share = rng.uniform(0.6, 1.4) * len(lines[other]) / len(line)
                dots += uneven_dots(int(other), round(share * count), dots)
            return [line, *(lines[other] for other in others)], dots
    return None


def _even_dots(
    rng: Generator,
    level: Level,
    lines: list[Points],
    tangle: Tangle,
    count: int,
    size: tuple[int, int],
) -> list[Dot] | None:
    """The start, then the dots of each line in order, one in each equal share of its length."""
    obstacles = KDTree(np.concatenate(lines))
    start = _dot_at(lines[0][0], obstacles, size, START_RADIUS_PX - DOT_RADIUS_PX)
    if start is None:
        return None
    dots = [start]
    for index, (line, free) in enumerate(
        zip(lines, tangle.free_steps(DOT_CLEARANCE_PX), strict=True)
    ):
        passed = np.searchsorted(tangle.crossings.along(index)[2], np.arange(len(line)))
        last = 0
        for limit in np.linspace(0, len(line) - TAIL_STEPS, count + 1)[1:]:
            onward = free[(free > max(last, limit - len(line) / count)) & (free < limit)]
            onward = onward[passed[onward] >= passed[last] + level.min_crossings_between]
            for last in rng.permutation(_apart(onward, line, dots))[:SPOTS_TRIED]:
                if dot := _dot_at(line[last], obstacles, size):
                    dots.append(dot)
                    break
            else:
                return None
    return dots


def _apart(steps: Indices, line: Points, dots: list[Dot]) -> Indices:
    return steps[KDTree([dot.centre for dot in dots]).query(line[steps])[0] >= DOT_SPACING_PX]


def _dot_at(
    point: Points, obstacles: KDTree, size: tuple[int, int], further_px: float = 0
) -> Dot | None:
    plate = (LABEL_RADIUS_PX, LABEL_RADIUS_PX)
    spot = spot_beside(
        point, LABEL_OFFSET_PX + further_px, plate, obstacles, LABEL_CLEARANCE_PX, size
    )
    return Dot((point[0], point[1]), spot) if spot else None


def _nearest_dots_solve_it(dots: list[Dot], length: int) -> bool:
    """Whether hopping to the nearest new dot each time gives the answer."""
    centres = np.array([dot.centre for dot in dots])
    return all(
        np.argmin(np.hypot(*(centres[step + 1 :] - centres[step]).T)) == 0 for step in range(length)
    )


TASK = Task(
    name="traversal_point_ordering",
    category="sequential_traversal",
    rule="Follow one of several tangled lines from S, and list its lettered dots in order.",
    answers={difficulty: level.walk for difficulty, level in LEVELS.items()},
    build=with_foothold(build),
    photo=(
        "Turn the two black lines into identical climbing ropes on a wooden deck, seen "
        "from straight above. At every crossing one passes over the other and both carry straight "
        "on. The red dots and the green dot become round beads of those colours on the rope. Keep "
        "each letter sharp and beside its bead, and add no rope, knot or bead."
    ),
)
