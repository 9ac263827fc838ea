"""Two panels hold silhouettes at the same places. Count the pairs whose outlines differ."""

from numpy.random import Generator

from activevision.answer_spaces import Count
from activevision.geometry.forms import Blobs
from activevision.scene import Ground, Role
from activevision.task import Puzzle, Task
from activevision.tasks.visual_attribute_transfer._differences import Level, count_changes
from activevision.tasks.visual_attribute_transfer._panels import BOLD, left_and_right

QUESTION = (
    "A vertical line divides the picture into panels A and B. Every shape in A has a partner at "
    "the same place in B. In some pairs the two outlines are exactly alike. In the others they "
    "differ: one has a bulge or a dent that its partner lacks. Go by outline alone, and ignore "
    "colour, texture and shadow. In how many pairs do the outlines differ?"
)
SHIFTED_QUESTION = (
    "A vertical line divides the picture into panels A and B. Every shape in A has a partner at "
    "nearly the same place in B: each partner is shifted a little in a direction of its own, but "
    "never turned, and a shift is not a difference. In some pairs the two outlines are exactly "
    "alike. In the others they differ: one has a bulge or a dent that its partner lacks. Go by "
    "outline alone, and ignore colour, texture and shadow. In how many pairs do the outlines "
    "differ?"
)
FOOTHOLD_QUESTION = (
    "Each shape in panel A has a partner at the same place in panel B. How many shapes in A have "
    "a different outline from their partner?"
)

CLEARANCE_PX = 16
SMALL = Blobs(30, Role.CUTOUT)

LEVELS = {
    0: Level(Count(1, 3), Count(3, 3), Blobs(118, Role.CUTOUT, BOLD), gap_px=50, bent=False),
    1: Level(Count(1, 4), Count(5, 6), Blobs(80, Role.CUTOUT), gap_px=19),
    2: Level(Count(2, 8), Count(11, 13), Blobs(61, Role.CUTOUT), gap_px=11),
    3: Level(Count(5, 15), Count(22, 26), Blobs(45, Role.CUTOUT), gap_px=7.5),
    4: Level(Count(7, 20), Count(30, 34), Blobs(39, Role.CUTOUT), gap_px=6),
    5: Level(Count(10, 26), Count(40, 44), Blobs(34, Role.CUTOUT), gap_px=5),
    6: Level(Count(8, 22), Count(44, 46), SMALL, gap_px=5.5, shift_px=10),
    7: Level(Count(12, 30), Count(60, 62), SMALL, gap_px=5, shift_px=10),
    8: Level(Count(16, 40), Count(255, 260), SMALL, gap_px=5, shift_px=10),
    9: Level(Count(30, 70), Count(590, 600), SMALL, gap_px=5, shift_px=10),
}


def build(rng: Generator, difficulty: int, answer: int) -> Puzzle[int] | None:
    level, panels = LEVELS[difficulty], left_and_right(difficulty)
    question = SHIFTED_QUESTION if level.shift_px else QUESTION if difficulty else FOOTHOLD_QUESTION
    return count_changes(rng, level, answer, question, panels, Ground.SLATE, CLEARANCE_PX)


TASK = Task(
    name="contour_difference_spotting",
    category="visual_attribute_transfer",
    rule="Two panels hold silhouettes at the same places. Count the pairs that differ.",
    answers={difficulty: level.changes for difficulty, level in LEVELS.items()},
    legible_widths={0: 512},
    build=build,
    photo=(
        "Turn each dark shape into a piece of lightly creased pale paper, lying flat on dark "
        "slate and seen from straight above. Each piece keeps its own outline exactly. Some "
        "pieces differ slightly between the two halves: never copy one half onto the other."
    ),
)
