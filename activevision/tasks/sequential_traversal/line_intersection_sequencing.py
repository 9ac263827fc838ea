"""Follow line A through a tangle, and name the line that it meets at each crossing.

Lines look alike and are named only at the picture's edge, so each crossing means a second walk,
along the other line and back to its letter. From level 6 the lines rove over the whole picture,
and run close beside each other for long stretches.

Only the drawn answer's length is kept, since most sequences cannot be drawn on a plane: a line
that crosses itself passes that crossing twice. The other lines' letters are dealt at random.
"""

from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np
from numpy.random import Generator

from activevision.answer_spaces import Walk
from activevision.evidence import Evidence, Step, tag, tint, traced
from activevision.geometry.strand_board import StrandBoard
from activevision.geometry.tangles import STEP_PX, Tangle
from activevision.geometry.wandering import wander
from activevision.geometry.weaving import add_strand, spans
from activevision.scene import Ground, Label, Line, Points, Role, Scene, Shape
from activevision.task import Puzzle, Task
from activevision.tasks.sequential_traversal._foothold import layout_size, with_foothold

QUESTION = (
    "Several lines wind across the picture. Each is named by the letter at one of its ends, near "
    "the picture's edge; its other end has no letter. At a crossing both lines carry straight on, "
    "and it does not matter which lies on top. Follow line A from its letter to its far end, and "
    "at every crossing on the way note the letter of the line that you cross. Where line A crosses "
    "itself, note A each of the two times that you pass that crossing. Ignore the background, "
    "texture and shadows. Which letters do you note, from first to last, repeats included?"
)


@dataclass(frozen=True)
class Level:
    lines: int
    line_px: int
    # Line A may cross itself where its letter is in the walk's alphabet.
    walk: Walk
    min_lines_met: int
    woven: bool = False


LEVELS = {
    0: Level(3, 600, Walk("BC", 2, 3, "anywhere"), 1),
    1: Level(3, 1_500, Walk("BC", 3, 4, "anywhere"), 1),
    2: Level(4, 1_900, Walk("BCD", 5, 7, "anywhere"), 2),
    3: Level(4, 2_900, Walk("ABCD", 9, 11, "anywhere"), 2),
    4: Level(5, 3_200, Walk("ABCDE", 14, 17, "anywhere"), 3),
    5: Level(6, 3_500, Walk("ABCDEF", 20, 24, "anywhere"), 4),
    6: Level(6, 3_900, Walk("ABCDEF", 28, 32, "anywhere"), 4, woven=True),
    7: Level(7, 3_900, Walk("ABCDEFG", 34, 39, "anywhere"), 5, woven=True),
    8: Level(10, 8_600, Walk("ABCDEFGHIJ", 44, 52, "anywhere"), 7, woven=True),
    9: Level(13, 13_000, Walk("ABCDEFGHIJKLM", 62, 72, "anywhere"), 9, woven=True),
}

ROPE_WIDTH_PX = 10
GAP_PX = 28
# Lines stay inside the margin, but for a straight lead out to their letters.
MARGIN_PX = 84
LEAD_STEPS = 4
LABEL_SIZE_PX = 28
LABEL_OFFSET_PX = 27
CORNER_PX = 130
START_SPACING_PX = 260
STARTS_TRIED = 12
WOVEN_STARTS_TRIED = 40
MAX_ENTRY_SLANT_RAD = 0.3
TAIL_CLEARANCE_PX = 40
# Line A is cut to its number of crossings, but not so short that it stands out.
MIN_KEPT_SHARE = 0.6


def build(
    rng: Generator, difficulty: int, answer: tuple[str, ...]
) -> Puzzle[tuple[str, ...]] | None:
    level, size = LEVELS[difficulty], layout_size(difficulty)
    lines = _lay_lines(rng, level, size)
    if lines is None:
        return None
    uncut = Tangle(lines)
    for index in rng.permutation(level.lines):
        line = _cut(lines[index], int(index), uncut, len(answer))
        if line is None or (level.woven and not spans(line, size)):
            continue
        others = [lines[other] for other in rng.permutation(level.lines) if other != index]
        tangle = Tangle([line, *others])
        rows, met, _ = tangle.crossings.along(0)
        letters = tuple(ascii_uppercase[other] for other in met)
        if _is_varied(letters, level) and tangle.is_legible():
            evidence = _evidence([line, *others], tangle.crossings.points[rows], letters)
            return Puzzle(QUESTION, letters, _scene([line, *others], size), evidence)
    return None


def _lay_lines(rng: Generator, level: Level, size: tuple[int, int]) -> list[Points] | None:
    board = StrandBoard(GAP_PX, MARGIN_PX, size)
    lines: list[Points] = []
    for _ in range((WOVEN_STARTS_TRIED if level.woven else STARTS_TRIED) * level.lines):
        start, heading = _entry(rng, *size)
        crowded = any(abs(start - complex(*line[0])) < START_SPACING_PX for line in lines)
        if crowded or not board.is_empty(np.array([start])).all():
            continue
        if level.woven:
            line = add_strand(rng, board, (start, heading), level.line_px, lines)
        else:
            line = wander(rng, board, start, heading, level.line_px)
        if line is not None:
            back = np.arange(LEAD_STEPS, 0, -1)[:, None] * STEP_PX
            lines.append(np.vstack([line[0] - back * [np.cos(heading), np.sin(heading)], line]))
        if len(lines) == level.lines:
            return lines
    return None


def _entry(rng: Generator, width: int, height: int) -> tuple[complex, float]:
    """A place just inside the margin, and a heading into the picture."""
    inset = MARGIN_PX + 2
    x, y = rng.uniform(inset + CORNER_PX, np.subtract((width, height), inset + CORNER_PX))
    sides = [(inset, y), (x, inset), (width - inset, y), (x, height - inset)]
    side = rng.integers(4)
    slant = rng.uniform(-MAX_ENTRY_SLANT_RAD, MAX_ENTRY_SLANT_RAD)
    return complex(*sides[side]), float(side * np.pi / 2 + slant)


def _cut(line: Points, index: int, tangle: Tangle, crossings: int) -> Points | None:
    """The longest start of a line that passes this many crossings and ends in the open."""
    rows, met, steps = tangle.crossings.along(index)
    # A crossing with itself is there only once the line has come round to it again.
    since = np.where(met == index, tangle.crossings.steps[rows].max(axis=1), steps)
    ends = tangle.free_steps(TAIL_CLEARANCE_PX)[index]
    ends = ends[np.searchsorted(np.sort(since), ends) == crossings]
    return line[: ends[-1] + 1] if len(ends) and ends[-1] >= MIN_KEPT_SHARE * len(line) else None


def _is_varied(letters: tuple[str, ...], level: Level) -> bool:
    """Line A meets most of the other lines, and itself no more than them."""
    return (
        set(letters) <= set(level.walk.alphabet)
        and len(set(letters) - {"A"}) >= level.min_lines_met
        and letters.count("A") <= len(letters) / 2
    )


def _scene(lines: list[Points], size: tuple[int, int]) -> Scene:
    shapes: list[Shape] = []
    for letter, line in zip(ascii_uppercase, lines, strict=False):
        x, y = line[0] + (line[0] - line[1]) * LABEL_OFFSET_PX / STEP_PX
        shapes += [Line(Role.ROPE, line, ROPE_WIDTH_PX), Label(letter, (x, y), LABEL_SIZE_PX)]
    return Scene(Ground.SLATE, tuple(shapes), *size)


def _evidence(lines: list[Points], crossings: Points, letters: tuple[str, ...]) -> Evidence:
    """Each line in its own colour, and each crossing tagged with its steps and its letter."""
    marks: list[Shape] = [traced(line, tint(index)) for index, line in enumerate(lines)]
    marks.reverse()
    for step, (point, letter) in enumerate(zip(crossings, letters, strict=True)):
        passes = np.flatnonzero((crossings == point).all(axis=1))
        if step == passes[0]:
            text = ",".join(str(number + 1) for number in passes) + letter
            marks.append(tag(text, point, tint(ascii_uppercase.index(letter))))
    steps = (
        Step.at(f"At {{}} it crosses line {letter}", point)
        for point, letter in zip(crossings, letters, strict=True)
    )
    start, end = Step.at("Line A starts at {}", lines[0][0]), Step.at("It ends at {}", lines[0][-1])
    return Evidence(tuple(marks), (start, *steps, end))


TASK = Task(
    name="line_intersection_sequencing",
    category="sequential_traversal",
    rule="Follow line A, and name the line that it crosses at each crossing.",
    answers={difficulty: level.walk for difficulty, level in LEVELS.items()},
    build=with_foothold(build),
    photo=(
        "Turn the black lines into identical pale cords on dark slate, seen from straight "
        "above. At every crossing one cord passes over the other and both carry straight on. Keep "
        "each letter sharp and at the end of its cord. Add no cord, knot or crossing, and let no "
        "cords touch where the lines do not."
    ),
)
