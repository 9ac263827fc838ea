"""Blobs of one colour and size, most with exact twins. Count those that have none."""

from dataclasses import dataclass
from itertools import chain
from string import ascii_letters

from numpy.random import Generator

from activevision.answer_spaces import Count
from activevision.evidence import Evidence, tag
from activevision.geometry.forms import Blobs, first_unlike
from activevision.geometry.packing import pack
from activevision.scene import HEIGHT_PX, WIDTH_PX, Colour, Ground, Points, Role, Scene
from activevision.task import Puzzle, Task
from activevision.tasks._lassos import lassoed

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


LEVELS = {
    1: Level(Count(1, 4), Count(9, 11), 84, 18, 1),
    2: Level(Count(1, 7), Count(18, 22), 68, 13, 2),
    3: Level(Count(1, 10), Count(34, 40), 53, 9.5, 2),
    4: Level(Count(3, 14), Count(48, 54), 46, 7.5, 3),
    5: Level(Count(5, 18), Count(64, 72), 39, 6, 4),
}


def build(rng: Generator, difficulty: int, answer: int) -> Puzzle[int] | None:
    level = LEVELS[difficulty]
    blobs = Blobs(level.radius_px, Role.STONE)
    sizes = [1] * answer + _twin_groups(rng, level.blobs.draw(rng) - answer)
    outlines = _outlines(rng, blobs, level, len(sizes))
    if outlines is None:
        return None
    # Dealt at random, so that a single is no likelier than a twin to be the bent one of a family.
    dealt = rng.permutation(len(sizes))
    groups = [group for group, size in enumerate(sizes) for _ in range(size)]
    figures = [outlines[dealt[group]] for group in groups]
    box = (MARGIN_PX, MARGIN_PX, WIDTH_PX - MARGIN_PX, HEIGHT_PX - MARGIN_PX)
    centres = pack(rng, figures, box, CLEARANCE_PX)
    if centres is None:
        return None

    placed = [figure + centre for figure, centre in zip(figures, centres, strict=True)]
    twins = [
        tag(ascii_letters[group - answer].swapcase(), centre, TWIN_TAG)
        for group, centre in zip(groups[answer:], centres[answer:], strict=True)
    ]
    singles = sorted(placed[:answer], key=lambda outline: outline[:, 1].min())
    evidence = Evidence((*lassoed(singles, placed, CLEARANCE_PX / 2), *twins))
    return Puzzle(QUESTION, answer, Scene(Ground.SAND, tuple(map(blobs.shape, placed))), evidence)


def _twin_groups(rng: Generator, total: int) -> list[int]:
    """Groups of two to four that add up to `total`, whose parity then tells nothing."""
    sizes = []
    while total:
        sizes.append(int(rng.choice([n for n in (2, 2, 3, 3, 4) if n == total or n <= total - 2])))
        total -= sizes[-1]
    return sizes


def _outlines(rng: Generator, blobs: Blobs, level: Level, count: int) -> list[Points] | None:
    """Families of similar outlines, of which every two differ visibly."""
    outlines: list[Points] = []
    for index in range(count):
        rank = index % level.family
        relatives = blobs.bent(rng, outlines[-rank], level.gap_px) if rank else ()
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
