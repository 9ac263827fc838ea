"""Count the exact copies of a curved stroke among turned, mirrored and bent ones."""

from numpy.random import Generator

from activevision.answer_spaces import Count
from activevision.geometry.forms import Strokes
from activevision.scene import Ground
from activevision.task import Puzzle, Task
from activevision.tasks.visual_attribute_transfer._matching import Level, count_copies
from activevision.tasks.visual_attribute_transfer._panels import template_and_field

QUESTION = (
    'Left of the vertical divider, under "Template", is one curved line. Right of it, under '
    '"Field", are many curved lines at the same scale. A line is a copy if the template could be '
    "slid onto it, without turning or flipping, so that they coincide from end to end. A line "
    "that is turned, mirrored, or bent differently in any part is not a copy. Go by the course of "
    "each line alone, and ignore colour, texture and shadow. How many copies are in the field? Do "
    "not count the template itself."
)
FOOTHOLD_QUESTION = (
    "One curved line is left of the vertical divider. How many of the curved lines right of the "
    "divider look exactly like that one, and point the same way?"
)

CLEARANCE_PX, DENSE_CLEARANCE_PX = 34, 25  # between centre lines
SHORT = Strokes(145, 6)

LEVELS = {
    0: Level(Count(1, 3), Count(4, 4), Strokes(440, 22), gap_px=70, posed=0, bent=False),
    1: Level(Count(1, 5), Count(8, 10), Strokes(280, 8), gap_px=22, posed=2, bent=False),
    2: Level(Count(3, 9), Count(18, 22), Strokes(255, 8), gap_px=13, posed=7),
    3: Level(Count(5, 15), Count(34, 40), Strokes(215, 7.5), gap_px=9.5, posed=11),
    4: Level(Count(8, 20), Count(46, 52), Strokes(185, 7), gap_px=8, posed=12),
    5: Level(Count(10, 26), Count(60, 66), Strokes(160, 6.5), gap_px=7, posed=14),
    6: Level(Count(8, 22), Count(78, 82), SHORT, gap_px=7.5, posed=8, dense=True),
    7: Level(Count(12, 30), Count(120, 124), SHORT, gap_px=7, posed=2, dense=True),
    8: Level(Count(16, 40), Count(500, 510), SHORT, gap_px=7, posed=20, dense=True),
    9: Level(Count(30, 70), Count(1170, 1190), SHORT, gap_px=7, posed=45, dense=True),
}


def build(rng: Generator, difficulty: int, answer: int) -> Puzzle[int] | None:
    question = QUESTION if difficulty else FOOTHOLD_QUESTION
    level, panels = LEVELS[difficulty], template_and_field(difficulty)
    clearance_px = DENSE_CLEARANCE_PX if level.dense else CLEARANCE_PX
    return count_copies(rng, level, answer, question, panels, Ground.SAND, clearance_px)


TASK = Task(
    name="stroke_match_counting",
    category="visual_attribute_transfer",
    rule="Count the copies of a curved stroke that are moved but not turned, mirrored or bent.",
    answers={difficulty: level.copies for difficulty, level in LEVELS.items()},
    legible_widths={0: 512},
    build=build,
    photo=(
        "Turn each curved line into a thin dark twig without side shoots, lying on smooth pale "
        "sand and seen from straight above. Each twig follows its line exactly, with every bend "
        "and both ends: do not make similar twigs more alike."
    ),
)
