"""Two panels hold curved strokes at the same places. Count the pairs that are bent differently."""

from numpy.random import Generator

from activevision.answer_spaces import Count
from activevision.geometry.forms import Strokes
from activevision.scene import Ground
from activevision.task import Puzzle, Task
from activevision.tasks.visual_attribute_transfer._differences import Level, count_changes
from activevision.tasks.visual_attribute_transfer._panels import left_and_right

QUESTION = (
    "A vertical divider splits the picture into panels A and B. Every curved line in A has a "
    "partner at the same place in B. In some pairs the two lines take exactly the same course. "
    "In the others they differ: some part of one is bent differently from its partner. Go by the "
    "course of each line alone, and ignore colour, texture and shadow. In how many pairs do the "
    "lines differ?"
)
SHIFTED_QUESTION = (
    "A vertical divider splits the picture into panels A and B. Every curved line in A has a "
    "partner at nearly the same place in B: each partner is shifted a little in a direction of "
    "its own, but never turned, and a shift is not a difference. In some pairs the two lines take "
    "exactly the same course. In the others they differ: some part of one is bent differently "
    "from its partner. Go by the course of each line alone, and ignore colour, texture and "
    "shadow. In how many pairs do the lines differ?"
)
FOOTHOLD_QUESTION = (
    "Each curved line in panel A has a partner at the same place in panel B. How many curved "
    "lines in A look different from their partner?"
)

CLEARANCE_PX = 28  # between centre lines
SHORT = Strokes(125, 6)

LEVELS = {
    0: Level(Count(1, 3), Count(3, 3), Strokes(420, 22), gap_px=70, bent=False),
    1: Level(Count(1, 4), Count(5, 6), Strokes(330, 8), gap_px=22),
    2: Level(Count(2, 8), Count(11, 13), Strokes(255, 8), gap_px=13),
    3: Level(Count(5, 15), Count(22, 26), Strokes(185, 7), gap_px=8.5),
    4: Level(Count(7, 20), Count(30, 34), Strokes(160, 6.5), gap_px=7.5),
    5: Level(Count(10, 26), Count(40, 44), Strokes(140, 6), gap_px=6.5),
    6: Level(Count(8, 22), Count(44, 46), SHORT, gap_px=7, shift_px=10),
    7: Level(Count(12, 30), Count(60, 62), SHORT, gap_px=6.5, shift_px=10),
    8: Level(Count(16, 40), Count(255, 260), SHORT, gap_px=6.5, shift_px=10),
    9: Level(Count(30, 70), Count(590, 600), SHORT, gap_px=6.5, shift_px=10),
}


def build(rng: Generator, difficulty: int, answer: int) -> Puzzle[int] | None:
    level, panels = LEVELS[difficulty], left_and_right(difficulty)
    question = SHIFTED_QUESTION if level.shift_px else QUESTION if difficulty else FOOTHOLD_QUESTION
    return count_changes(rng, level, answer, question, panels, Ground.SAND, CLEARANCE_PX)


TASK = Task(
    name="stroke_difference_spotting",
    category="visual_attribute_transfer",
    rule="Two panels hold curved strokes at the same places. Count the pairs that differ.",
    answers={difficulty: level.changes for difficulty, level in LEVELS.items()},
    legible_widths={0: 512},
    build=build,
    photo=(
        "Turn each curved line into a thin dark twig without side shoots, lying on smooth pale "
        "sand and seen from straight above. Each twig follows its own line exactly. Some twigs "
        "differ slightly between the two halves: never copy one half onto the other."
    ),
)
