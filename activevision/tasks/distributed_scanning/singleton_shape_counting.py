"""Blobs of one colour and size, most with exact twins. Count those that have none.

From level 6 the families of look-alikes are large, and each outline is bent from any earlier one,
so no one place on an outline tells a family's members apart.
"""

from dataclasses import dataclass
from itertools import chain
from string import ascii_letters

from numpy.random import Generator

from activevision.answer_spaces import Count
from activevision.evidence import Evidence, counted, tag
from activevision.geometry.forms import Blobs, first_unlike
from activevision.geometry.packing import pack
from activevision.geometry.scatter import inner_box
from activevision.scene import Colour, Ground, Points, Role, Scene
from activevision.task import Puzzle, Task, canvas
from activevision.tasks._lassos import lassoed, middle

QUESTION = (
    "Irregular shapes of one size are scattered over the picture. Two of them are twins if one "
    "could be slid onto the other, without turning or flipping it, so that their outlines "
    "coincide. Most shapes have one twin or several. Shapes that are not twins may look alike, "
    "but some part of their outlines plainly differs. Go by outline alone, and ignore colour, "
    "texture and shadow. How many shapes have no twin anywhere in the picture?"
)

MARGIN_PX = 26
CLEARANCE_PX = 22
TWIN_TAG: Colour = (90, 95, 105)


@dataclass(frozen=True)
class Level:
    singles: Count
    blobs: Count  # drawn apart from the answer, so that ink says nothing about it
    radius_px: float
    gap_px: float  # the least Hausdorff distance between two outlines that are not twins
    family: int  # how many outlines are bent from one another
    twin_groups: tuple[int, ...] = (2, 2, 3, 3, 4)  # the sizes that a group of twins is drawn from
    branching: bool = False  # whether an outline is bent from any relative, or from the first


LEVELS = {
    0: Level(Count(1, 3), Count(7, 7), 125, 36, 1),
    1: Level(Count(1, 4), Count(9, 11), 84, 18, 1),
    2: Level(Count(1, 7), Count(18, 22), 68, 13, 2),
    3: Level(Count(1, 10), Count(34, 40), 53, 9.5, 2),
    4: Level(Count(3, 14), Count(48, 54), 46, 7.5, 3),
    5: Level(Count(5, 18), Count(64, 72), 39, 6, 4),
    6: Level(Count(4, 16), Count(66, 72), 38, 6.5, 6, branching=True),
    7: Level(Count(6, 20), Count(76, 82), 35, 6.5, 8, branching=True),
    8: Level(Count(6, 20), Count(235, 250), 42, 8, 6, (2, 3, 5, 7, 9, 11), branching=True),
    9: Level(Count(10, 26), Count(550, 580), 42, 8, 8, (2, 3, 6, 10, 14, 18), branching=True),
}


def build(rng: Generator, difficulty: int, answer: int) -> Puzzle[int] | None:
    level = LEVELS[difficulty]
    blobs = Blobs(level.radius_px, Role.STONE)
    sizes = [1] * answer + _twin_groups(rng, level.blobs.draw(rng) - answer, level.twin_groups)
    outlines = _outlines(rng, blobs, level, len(sizes))
    if outlines is None:
        return None
    # Dealt at random, so that a single is no likelier than a twin to be the bent one of a family.
    dealt = rng.permutation(len(sizes))
    groups = [group for group, size in enumerate(sizes) for _ in range(size)]
    figures = [outlines[dealt[group]] for group in groups]
    centres = pack(rng, figures, inner_box(canvas(difficulty), MARGIN_PX), CLEARANCE_PX)
    if centres is None:
        return None

    placed = [figure + centre for figure, centre in zip(figures, centres, strict=True)]
    twins = [
        tag(_letters(group - answer), centre, TWIN_TAG)
        for group, centre in zip(groups[answer:], centres[answer:], strict=True)
    ]
    singles = sorted(placed[:answer], key=lambda outline: outline[:, 1].min())
    steps = counted("A shape with no twin at {}", [middle(blobs.shape(each)) for each in singles])
    evidence = Evidence((*lassoed(singles, placed, CLEARANCE_PX / 2), *twins), steps)
    scene = Scene(Ground.SAND, tuple(map(blobs.shape, placed)), *canvas(difficulty))
    return Puzzle(QUESTION, answer, scene, evidence)


def _letters(number: int) -> str:
    """A to Z, a to z, then AA to ZZ, and so on."""
    rounds, letter = divmod(number, len(ascii_letters))
    return ascii_letters[letter].swapcase() * (rounds + 1)


def _twin_groups(rng: Generator, total: int, choices: tuple[int, ...]) -> list[int]:
    """Groups of these sizes that add up to `total`, whose parity then tells nothing."""
    sizes = []
    while total:
        sizes.append(int(rng.choice([n for n in choices if n == total or n <= total - 2])))
        total -= sizes[-1]
    return sizes


def _outlines(rng: Generator, blobs: Blobs, level: Level, count: int) -> list[Points] | None:
    """Families of similar outlines, of which every two differ visibly."""
    outlines: list[Points] = []
    for index in range(count):
        rank = index % level.family
        parent = rng.integers(rank) + 1 if rank and level.branching else rank
        relatives = blobs.bent(rng, outlines[-parent], level.gap_px) if rank else ()
        outline = first_unlike(chain(relatives, blobs.fresh(rng)), outlines[::-1], level.gap_px)
        if outline is None:
            return None
        outlines.append(outline)
    return outlines


TASK = Task(
    name="singleton_shape_counting",
    category="distributed_scanning",
    rule="Most blobs have exact twins. Count those that have none.",
    answers={difficulty: level.singles for difficulty, level in LEVELS.items()},
    build=build,
    photo=(
        "Turn each dark shape into a flat stone of one kind of rock, lying on fine sand and seen "
        "from straight above in soft light. Each stone keeps its outline exactly, with every lobe "
        "and notch, so that equal shapes stay equal and similar ones stay different."
    ),
)
