"""Two panels hold silhouettes at the same places. Count the pairs whose outlines differ."""

from numpy.random import Generator

from activevision.answer_spaces import Count
from activevision.geometry.forms import Blobs
from activevision.scene import Ground, Role
from activevision.task import Puzzle, Task
from activevision.tasks.visual_attribute_transfer._differences import Level, count_changes

QUESTION = (
    "A vertical line divides the picture into panels A and B. Every shape in A has a partner at "
    "the same place in B. In some pairs the two outlines are exactly alike. In the others they "
    "differ: one has a bulge or a dent that its partner lacks. Go by outline alone, and ignore "
    "colour, texture and shadow. In how many pairs do the outlines differ?"
)

CLEARANCE_PX = 16

LEVELS = {
    1: Level(Count(1, 4), Count(5, 6), Blobs(80, Role.CUTOUT), gap_px=19),
    2: Level(Count(2, 8), Count(11, 13), Blobs(61, Role.CUTOUT), gap_px=11),
    3: Level(Count(5, 15), Count(22, 26), Blobs(45, Role.CUTOUT), gap_px=7.5),
    4: Level(Count(7, 20), Count(30, 34), Blobs(39, Role.CUTOUT), gap_px=6),
    5: Level(Count(10, 26), Count(40, 44), Blobs(34, Role.CUTOUT), gap_px=5),
}


def build(rng: Generator, difficulty: int, answer: int) -> Puzzle[int] | None:
    return count_changes(rng, LEVELS[difficulty], answer, QUESTION, Ground.SLATE, CLEARANCE_PX)


TASK = Task(
    name="contour_difference_spotting",
    category="visual_attribute_transfer",
    rule="Two panels hold silhouettes at the same places. Count the pairs that differ.",
    answers={difficulty: level.changes for difficulty, level in LEVELS.items()},
    build=build,
    photo=(
        "Turn each dark shape into a piece of lightly creased pale paper, lying flat on dark "
        "slate and seen from straight above. Each piece keeps its own outline exactly. Some "
        "pieces differ slightly between the two halves: never copy one half onto the other."
    ),
)
