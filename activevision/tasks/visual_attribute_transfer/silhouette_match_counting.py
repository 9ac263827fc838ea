"""Count the exact copies of a silhouette among turned, mirrored and bent ones."""

from numpy.random import Generator

from activevision.answer_spaces import Count
from activevision.geometry.forms import Blobs
from activevision.scene import Ground, Role
from activevision.task import Puzzle, Task
from activevision.tasks.visual_attribute_transfer._matching import Level, count_copies
from activevision.tasks.visual_attribute_transfer._panels import BOLD, template_and_field

QUESTION = (
    'Left of the vertical line, under "Template", is one shape. Right of it, under "Field", are '
    "many shapes at the same scale. A shape is a copy if the template could be slid onto it, "
    "without turning or flipping, so that their outlines coincide. A shape that is turned, "
    "mirrored, or has a bulge or a dent that the template lacks is not a copy. Go by outline "
    "alone, and ignore colour, texture and shadow. How many copies are in the field? Do not count "
    "the template itself."
)
FOOTHOLD_QUESTION = (
    "One shape is left of the vertical line. How many of the shapes right of the line have "
    "exactly the same outline as that one?"
)

CLEARANCE_PX, DENSE_CLEARANCE_PX = 20, 16
LARGE, SMALL = Blobs(118, Role.CUTOUT, BOLD), Blobs(32, Role.CUTOUT)

LEVELS = {
    0: Level(Count(1, 3), Count(4, 4), LARGE, gap_px=50, posed=0, bent=False),
    1: Level(Count(1, 5), Count(8, 10), Blobs(78, Role.CUTOUT), gap_px=18, posed=2, bent=False),
    2: Level(Count(3, 9), Count(18, 22), Blobs(62, Role.CUTOUT), gap_px=11, posed=7),
    3: Level(Count(5, 15), Count(34, 40), Blobs(48, Role.CUTOUT), gap_px=8, posed=11),
    4: Level(Count(8, 20), Count(46, 52), Blobs(42, Role.CUTOUT), gap_px=6.5, posed=12),
    5: Level(Count(10, 26), Count(58, 62), Blobs(36, Role.CUTOUT), gap_px=5.5, posed=14),
    6: Level(Count(8, 22), Count(70, 74), SMALL, gap_px=6, posed=8, dense=True),
    7: Level(Count(12, 30), Count(106, 110), SMALL, gap_px=5.5, posed=2, dense=True),
    8: Level(Count(16, 40), Count(450, 460), SMALL, gap_px=5.5, posed=20, dense=True),
    9: Level(Count(30, 70), Count(1050, 1070), SMALL, gap_px=5.5, posed=45, dense=True),
}


def build(rng: Generator, difficulty: int, answer: int) -> Puzzle[int] | None:
    question = QUESTION if difficulty else FOOTHOLD_QUESTION
    level, panels = LEVELS[difficulty], template_and_field(difficulty)
    clearance_px = DENSE_CLEARANCE_PX if level.dense else CLEARANCE_PX
    return count_copies(rng, level, answer, question, panels, Ground.SLATE, clearance_px)


TASK = Task(
    name="silhouette_match_counting",
    category="visual_attribute_transfer",
    rule="Count the copies of a silhouette that are moved but not turned, mirrored or bent.",
    answers={difficulty: level.copies for difficulty, level in LEVELS.items()},
    legible_widths={0: 512},
    build=build,
    photo=(
        "Turn each dark shape into a piece cut from pale card, lying flat on dark slate and seen "
        "from straight above. Each piece keeps its outline and its orientation exactly, with "
        "every lobe and notch: do not make similar pieces more alike."
    ),
)
