"""Count the exact copies of a silhouette among turned, mirrored and bent ones."""

from numpy.random import Generator

from activevision.answer_spaces import Count
from activevision.geometry.forms import Blobs
from activevision.scene import Ground, Role
from activevision.task import Puzzle, Task
from activevision.tasks.visual_attribute_transfer._matching import Level, count_copies

QUESTION = (
    'Left of the vertical line, under "Template", is one shape. Right of it, under "Field", are '
    "many shapes at the same scale. A shape is a copy if the template could be slid onto it, "
    "without turning or flipping, so that their outlines coincide. A shape that is turned, "
    "mirrored, or has a bulge or a dent that the template lacks is not a copy. Go by outline "
    "alone, and ignore colour, texture and shadow. How many copies are in the field? Do not count "
    "the template itself."
)

CLEARANCE_PX = 20

LEVELS = {
    1: Level(Count(1, 5), Count(8, 10), Blobs(78, Role.CUTOUT), gap_px=18, posed=2, bent=False),
    2: Level(Count(3, 9), Count(18, 22), Blobs(62, Role.CUTOUT), gap_px=11, posed=7),
    3: Level(Count(5, 15), Count(34, 40), Blobs(48, Role.CUTOUT), gap_px=8, posed=11),
    4: Level(Count(8, 20), Count(46, 52), Blobs(42, Role.CUTOUT), gap_px=6.5, posed=12),
    5: Level(Count(10, 26), Count(58, 62), Blobs(36, Role.CUTOUT), gap_px=5.5, posed=14),
}


def build(rng: Generator, difficulty: int, answer: int) -> Puzzle[int] | None:
    return count_copies(rng, LEVELS[difficulty], answer, QUESTION, Ground.SLATE, CLEARANCE_PX)


TASK = Task(
    name="silhouette_match_counting",
    category="visual_attribute_transfer",
    rule="Count the copies of a silhouette that are moved but not turned, mirrored or bent.",
    answers={difficulty: level.copies for difficulty, level in LEVELS.items()},
    build=build,
    photo=(
        "Turn each dark shape into a piece cut from pale card, lying flat on dark slate and seen "
        "from straight above. Each piece keeps its outline and its orientation exactly, with "
        "every lobe and notch: do not make similar pieces more alike."
    ),
)
