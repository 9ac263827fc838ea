"""What a task file declares."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from numpy.random import Generator

from activevision.answer_spaces import AnswerSpace, AnswerType
from activevision.evidence import Evidence
from activevision.scene import Scene

A = TypeVar("A")

DIFFICULTIES = (1, 2, 3, 4, 5)
PUBLISHED_DIFFICULTY = 3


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

    `answers` maps each difficulty to its answer space. An answer is drawn from it first, and
    `build(rng, difficulty, answer)` lays out a scene that has it, or returns None to be called
    again with the same answer. A walk may keep only the drawn length, if its letters are then
    dealt at random. `photo` tells an image model what the shapes should become. `version` rises
    whenever a seed's scene or question changes.
    """

    name: str
    category: str
    rule: str
    answers: Mapping[int, AnswerSpace[A]] = field(repr=False, hash=False)
    build: Callable[[Generator, int, A], Puzzle[A] | None] = field(repr=False)
    photo: str = field(repr=False)
    version: int = 1

    @property
    def answer_type(self) -> AnswerType:
        return self.answers[PUBLISHED_DIFFICULTY].answer_type

    def chance(self, difficulty: int = PUBLISHED_DIFFICULTY) -> float:
        """How often a blind guess among this difficulty's answers is right."""
        return self.answers[difficulty].chance
