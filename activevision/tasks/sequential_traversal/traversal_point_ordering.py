"""Follow one of two tangled lines, and list the lettered dots on it.

The lines have about the same length and the same number of dots. Above the first level the next
dot always lies beyond a crossing, and at no level does hopping to the nearest dot give the answer.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree

from activevision.answer_spaces import Walk
from activevision.evidence import Evidence, numbered, traced
from activevision.geometry.label_spots import spot_beside
from activevision.geometry.strand_board import StrandBoard
from activevision.geometry.tangles import Indices, Tangle
from activevision.geometry.wandering import free_start, wander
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

QUESTION = (
    "Two long lines wind across the picture. Red dots lie on both, and each red dot has its letter "
    "right beside it. One line begins at the green dot marked S. Follow that line from S to its "
    "far end. The lines cross each other and may cross themselves: at every crossing carry "
    "straight on, whichever line lies on top. Ignore the background, texture and shadows. Which "
    "red dots does this line run through, from first to last? Leave out S and the dots of the "
    "other line."
)


@dataclass(frozen=True)
class Level:
    letters: str
    line_px: int
    # Crossings on the way from one dot to the next, and along the whole walk with the other line.
    min_crossings_between: int
    min_meetings: int

    @property
    def walk(self) -> Walk:
        dots = len(self.letters) // 2
        return Walk(self.letters, dots, dots, "nowhere")


LEVELS = {
    1: Level("ABCDEF", 1_800, 0, 2),
    2: Level("ABCDEFGH", 3_600, 1, 4),
    3: Level("ABCDEFGHIJKL", 6_000, 1, 8),
    4: Level("ABCDEFGHIJKLMNPR", 8_000, 2, 16),
    5: Level("ABCDEFGHIJKLMNPRTUVW", 10_000, 2, 26),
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


@dataclass(frozen=True)
class Dot:
    centre: Point
    label_centre: Point


def build(
    rng: Generator, difficulty: int, answer: tuple[str, ...]
) -> Puzzle[tuple[str, ...]] | None:
    level = LEVELS[difficulty]
    board = StrandBoard(GAP_PX, MARGIN_PX)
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
    dots = _place_dots(rng, level, lines, tangle)
    if dots is None or _nearest_dots_solve_it(dots, len(answer)):
        return None

    decoys = [letter for letter in level.letters if letter not in answer]
    letters = [*answer, *(decoys[index] for index in rng.permutation(len(decoys)))]
    shapes: list[Shape] = [Line(Role.ROPE, line, ROPE_WIDTH_PX) for line in lines]
    shapes.append(Disc(Role.MARKER, dots[0].centre, START_RADIUS_PX, GREEN))
    shapes.append(Label("S", dots[0].label_centre, colour=WHITE, plate=GREEN))
    for dot, letter in zip(dots[1:], letters, strict=True):
        shapes += [
            Disc(Role.MARKER, dot.centre, DOT_RADIUS_PX, RED),
            Label(letter, dot.label_centre),
        ]
    steps = numbered(dot.centre for dot in dots[1 : len(answer) + 1])
    evidence = Evidence((traced(lines[0]), *steps))
    return Puzzle(QUESTION, answer, Scene(Ground.WOOD, tuple(shapes)), evidence)


def _place_dots(
    rng: Generator, level: Level, lines: list[Points], tangle: Tangle
) -> list[Dot] | None:
    """The start, then the dots of each line in order, one in each equal share of its length."""
    obstacles = KDTree(np.concatenate(lines))
    start = _dot_at(lines[0][0], obstacles, START_RADIUS_PX - DOT_RADIUS_PX)
    if start is None:
        return None
    dots = [start]
    for index, (line, free) in enumerate(
        zip(lines, tangle.free_steps(DOT_CLEARANCE_PX), strict=True)
    ):
        passed = np.searchsorted(tangle.crossings.along(index)[2], np.arange(len(line)))
        last = 0
        for limit in np.linspace(0, len(line) - 4, level.walk.longest + 1)[1:]:
            onward = free[
                (free > max(last, limit - len(line) / level.walk.longest)) & (free < limit)
            ]
            onward = onward[passed[onward] >= passed[last] + level.min_crossings_between]
            for last in rng.permutation(_apart(onward, line, dots))[:SPOTS_TRIED]:
                if dot := _dot_at(line[last], obstacles):
                    dots.append(dot)
                    break
            else:
                return None
    return dots


def _apart(steps: Indices, line: Points, dots: list[Dot]) -> Indices:
    return steps[KDTree([dot.centre for dot in dots]).query(line[steps])[0] >= DOT_SPACING_PX]


def _dot_at(point: Points, obstacles: KDTree, further_px: float = 0) -> Dot | None:
    size = (LABEL_RADIUS_PX, LABEL_RADIUS_PX)
    spot = spot_beside(point, LABEL_OFFSET_PX + further_px, size, obstacles, LABEL_CLEARANCE_PX)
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
    rule="Follow one of two tangled lines from S, and list its lettered dots in order.",
    answers={difficulty: level.walk for difficulty, level in LEVELS.items()},
    build=build,
    photo=(
        "Turn the two black lines into identical climbing ropes on a wooden deck, seen "
        "from straight above. At every crossing one passes over the other and both carry straight "
        "on. The red dots and the green dot become round beads of those colours on the rope. Keep "
        "each letter sharp and beside its bead, and add no rope, knot or bead."
    ),
)
