"""What a task file declares."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from numpy.random import Generator

from activevision.answer_spaces import AnswerSpace, AnswerType
from activevision.evidence import Evidence
from activevision.scene import HEIGHT_PX, WIDTH_PX, Scene
from vqa_harness.core.errors import InputError, whole_number

A = TypeVar("A")

DIFFICULTIES = (1, 2, 3, 4, 5)
PUBLISHED_DIFFICULTY = 3
# The extended levels lie on both sides of the standard difficulties, and are versioned apart.
EXTENDED_LEVELS = (0, 6, 7, 8, 9)
LEVELS = tuple(sorted(DIFFICULTIES + EXTENDED_LEVELS))

_CANVAS_SCALES = {8: 2, 9: 3}
# Half the canvas up to level 2, two thirds up to level 5, and three quarters from there.
_LEGIBLE_WIDTHS_PX = (768, 768, 768, 1024, 1024, 1024, 1152, 1152, 2304, 3456)


def canvas(difficulty: int) -> tuple[int, int]:
    """The width and height of a level's scenes, in pixels."""
    scale = _CANVAS_SCALES.get(difficulty, 1)
    return scale * WIDTH_PX, scale * HEIGHT_PX


@dataclass(frozen=True)
class Puzzle(Generic[A]):
    """A scene with its question. `generate` adds how the answer is to be written."""

    question: str
    answer: A
    scene: Scene
    evidence: Evidence


@dataclass(frozen=True)
class Task(Generic[A]):
    """One kind of puzzle.

    `answers` maps each level that the task offers to its answer space. An answer is drawn from it
    first, and `build(rng, difficulty, answer)` lays out a scene that has it, or returns None to be
    called again with the same answer. A walk may keep only the drawn length, if its letters are
    then dealt at random. `photo` tells an image model what the shapes should become.

    `version` rises whenever a seed's scene or question changes at levels 1 to 5, and
    `extended_version` when it does at another level. `legible_widths` maps a level to the least
    picture width, in pixels, at which it can still be solved, where the default does not suit.
    """

    name: str
    category: str
    rule: str
    answers: Mapping[int, AnswerSpace[A]] = field(repr=False, hash=False)
    build: Callable[[Generator, int, A], Puzzle[A] | None] = field(repr=False)
    photo: str = field(repr=False)
    version: int = 1
    extended_version: int = 1
    legible_widths: Mapping[int, int] = field(default_factory=dict, repr=False, hash=False)

    @property
    def levels(self) -> tuple[int, ...]:
        return tuple(sorted(self.answers))

    @property
    def answer_type(self) -> AnswerType:
        return self.answers[self.levels[0]].answer_type

    def check_difficulty(self, difficulty: int) -> int:
        """The difficulty as a plain integer, if the task offers that level."""
        difficulty = whole_number("difficulty", difficulty, LEVELS[0], LEVELS[-1])
        if difficulty not in self.answers:
            offered = ", ".join(map(str, self.levels))
            raise InputError(f"{self.name} has no difficulty {difficulty}. It has {offered}.")
        return difficulty

    def version_at(self, difficulty: int) -> int:
        """The version that seeds this level's items."""
        return self.version if difficulty in DIFFICULTIES else self.extended_version

    def legible_width(self, difficulty: int) -> int:
        """The least width, in pixels, at which a picture of this level can be solved."""
        return self.legible_widths.get(difficulty, _LEGIBLE_WIDTHS_PX[difficulty])

    def chance(self, difficulty: int = PUBLISHED_DIFFICULTY) -> float:
        """How often a blind guess among this difficulty's answers is right."""
        return self.answers[self.check_difficulty(difficulty)].chance
