"""The answers that a task can have at one difficulty, and how one is drawn."""

import math
from dataclasses import dataclass
from string import ascii_uppercase
from typing import ClassVar, Literal, Protocol, TypeAlias, TypeVar

from numpy.random import Generator

AnswerType: TypeAlias = Literal["integer", "letter", "sequence", "pair", "set"]
A = TypeVar("A")

EMPTY_SET_SHARE = 1 / 20


class AnswerSpace(Protocol[A]):
    answer_type: ClassVar[AnswerType]

    @property
    def chance(self) -> float:
        """How often a guess drawn from this space is right."""

    def draw(self, rng: Generator) -> A: ...

    def text(self, answer: A) -> str: ...


@dataclass(frozen=True)
class Count:
    """A whole number from `low` to `high`, both included."""

    low: int
    high: int
    answer_type: ClassVar[AnswerType] = "integer"

    @property
    def chance(self) -> float:
        return 1 / (self.high - self.low + 1)

    def draw(self, rng: Generator) -> int:
        return int(rng.integers(self.low, self.high + 1))

    def text(self, answer: int) -> str:
        return str(answer)


@dataclass(frozen=True)
class Letter:
    """One of the first `letters` letters."""

    letters: int
    answer_type: ClassVar[AnswerType] = "letter"

    @property
    def chance(self) -> float:
        return 1 / self.letters

    def draw(self, rng: Generator) -> str:
        return ascii_uppercase[rng.integers(self.letters)]

    def text(self, answer: str) -> str:
        return answer


@dataclass(frozen=True)
class Pair:
    """Two of the first `letters` letters, in alphabetical order."""

    letters: int
    answer_type: ClassVar[AnswerType] = "pair"

    @property
    def chance(self) -> float:
        return 1 / math.comb(self.letters, 2)

    def draw(self, rng: Generator) -> tuple[str, str]:
        first, second = sorted(rng.choice(self.letters, 2, replace=False))
        return ascii_uppercase[first], ascii_uppercase[second]

    def text(self, answer: tuple[str, str]) -> str:
        return "-".join(answer)


@dataclass(frozen=True)
class Walk:
    """From `shortest` to `longest` letters of an alphabet, in order.

    `repeats` says where a letter may come again: anywhere, not twice in a row, or nowhere.
    """

    alphabet: str
    shortest: int
    longest: int
    repeats: Literal["anywhere", "apart", "nowhere"]
    answer_type: ClassVar[AnswerType] = "sequence"

    @property
    def chance(self) -> float:
        lengths = range(self.shortest, self.longest + 1)
        return sum(1 / self._walks(length) for length in lengths) / len(lengths) ** 2

    def _walks(self, length: int) -> int:
        letters = len(self.alphabet)
        if self.repeats == "nowhere":
            return math.perm(letters, length)
        onward = letters - 1 if self.repeats == "apart" else letters
        return int(letters * onward ** (length - 1))

    def draw(self, rng: Generator) -> tuple[str, ...]:
        walk: list[str] = []
        for _ in range(rng.integers(self.shortest, self.longest + 1)):
            barred = {"anywhere": [], "apart": walk[-1:], "nowhere": walk}[self.repeats]
            allowed = [letter for letter in self.alphabet if letter not in barred]
            walk.append(allowed[rng.integers(len(allowed))])
        return tuple(walk)

    def text(self, answer: tuple[str, ...]) -> str:
        return ", ".join(answer)


@dataclass(frozen=True)
class Subset:
    """Some of the numbers 1 to `cells`: none 1 time in 20, else from `fewest` to `most`."""

    cells: int
    fewest: int
    most: int
    answer_type: ClassVar[AnswerType] = "set"

    @property
    def chance(self) -> float:
        sizes = range(self.fewest, self.most + 1)
        share = (1 - EMPTY_SET_SHARE) / len(sizes)
        return EMPTY_SET_SHARE**2 + sum(share**2 / math.comb(self.cells, size) for size in sizes)

    def draw(self, rng: Generator) -> tuple[int, ...]:
        if rng.random() < EMPTY_SET_SHARE:
            return ()
        size = int(rng.integers(self.fewest, self.most + 1))
        return tuple(sorted(int(cell) + 1 for cell in rng.choice(self.cells, size, replace=False)))

    def text(self, answer: tuple[int, ...]) -> str:
        return ", ".join(map(str, answer)) or "none"
