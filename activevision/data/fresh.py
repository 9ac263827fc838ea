"""Fresh items, as a set."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

from activevision.data.records import RECIPE_COLUMNS, Recipe, Record, TaskFacts, content_digest
from activevision.generation import MAX_SEED, FreshItem, generate
from activevision.styles import DEFAULT_STYLE, check_style
from activevision.task import LEVELS, PUBLISHED_DIFFICULTY, Task
from activevision.tasks import FAMILY_OF, get_task
from vqa_harness.core.errors import InputError, whole_number
from vqa_harness.core.itemset import ComputedIds, ItemSet
from vqa_harness.system.files import digest_of

DEFAULT_PER_TASK = 5
MAX_PER_TASK = 10**9

FRESH_ID = re.compile(r"(?P<task>\w+)-s(?P<seed>\d{1,19})-d(?P<difficulty>\d)-(?P<index>\d{1,6})")

# One level or several: 3, [1, 3, 5] or "1,3,5".
Difficulty: TypeAlias = int | str | Iterable[int]


def levels_of(difficulty: Difficulty | None) -> tuple[int, ...]:
    """The levels that a `difficulty` names, in rising order."""
    given: list[Any] = [PUBLISHED_DIFFICULTY if difficulty is None else difficulty]
    if isinstance(difficulty, str):
        given = [
            int(p) if re.fullmatch(r" *-?[0-9]{1,9} *", p) else p for p in difficulty.split(",")
        ]
    elif isinstance(difficulty, Iterable):
        given = list(difficulty) or [difficulty]
    return tuple(
        sorted({whole_number("difficulty", each, LEVELS[0], LEVELS[-1]) for each in given})
    )


def difficulty_option(difficulty: Difficulty) -> int | str:
    """The one spelling of a difficulty that a run stores: 3, or "1,3,5"."""
    levels = levels_of(difficulty)
    return levels[0] if len(levels) == 1 else ",".join(map(str, levels))


@dataclass(frozen=True)
class FreshPart:
    """The items of one task. Its `levels` take turns, and each has `per_task` items."""

    seed: int
    per_task: int
    levels: tuple[int, ...]
    style: str
    task: Task[Any]

    @classmethod
    def of(cls, recipe: Mapping[str, Any], task: Task[Any] | str) -> "FreshPart":
        """`recipe` is the identity of a set of fresh items."""
        task = get_task(task) if isinstance(task, str) else task
        levels = levels_of(recipe["difficulty"])
        # Each task begins at another level, so that one item of each is a fair sample of both.
        first = sorted(recipe["generator_versions"]).index(task.name) % len(levels)
        turns = levels[first:] + levels[:first]
        return cls(recipe["seed"], recipe["per_task"], turns, recipe["style"], task)

    @property
    def ids(self) -> Sequence[str]:
        return ComputedIds(self._id, range(self.per_task * len(self.levels)))

    def read(self, indices: Sequence[int]) -> Iterator[Callable[[], Record]]:
        return (partial(self.record, position) for position in indices)

    def item(self, position: int) -> FreshItem:
        return generate(self.task, self.seed, *self.place(position))

    def record(self, position: int) -> Record:
        item = self.item(position)
        return Record(
            self._id(position),
            item.task,
            item.question,
            item.answer,
            "generated",
            item_digest(item, self.style),
            item,
            TaskFacts.of(self.task, item.difficulty),
            Recipe.of(item, self.style),
        )

    def place(self, position: int) -> tuple[int, int]:
        """The index and the level of an item."""
        index, turn = divmod(position, len(self.levels))
        return index, self.levels[turn]

    def _id(self, position: int) -> str:
        index, level = self.place(position)
        return f"{self.task.name}-s{self.seed}-d{level}-{index}"


def item_digest(item: FreshItem, style: str) -> str:
    # The recipe stands for the picture, whose last bits may differ between machines. No pin
    # holds an added task to its version, so its scene counts too.
    picture = repr(Recipe.of(item, style)) + ("" if item.task in FAMILY_OF else item.scene.digest())
    return content_digest(item.task, item.question, item.answer, picture)


def open_fresh(
    config: str,
    tasks: Mapping[str, Task[Any]],
    seed: int,
    per_task: int | None = None,
    difficulty: Difficulty | None = None,
    style: str | None = None,
) -> ItemSet[Record]:
    seed = whole_number("seed", seed, 0, MAX_SEED)
    per_task = DEFAULT_PER_TASK if per_task is None else per_task
    per_task = whole_number("per_task", per_task, 1, MAX_PER_TASK)
    levels = levels_of(difficulty)
    identity: dict[str, Any] = {
        "seed": seed,
        "per_task": per_task,
        "difficulty": _one_or_list(levels),
        "style": check_style(DEFAULT_STYLE if style is None else style),
        "generator_versions": {name: versions_of(task, levels) for name, task in tasks.items()},
    }
    parts = {name: FreshPart.of(identity, task) for name, task in tasks.items()}
    # An edit to an added task must not find the caches and runs of its earlier form.
    if added := {name: _fingerprint(parts[name]) for name in tasks if name not in FAMILY_OF}:
        identity["added_tasks"] = added
    return ItemSet(
        config,
        "generated",
        identity,
        {name: task.category for name, task in tasks.items()},
        dict.fromkeys(tasks, per_task * len(levels)),
        parts.__getitem__,
        extra_columns=(*RECIPE_COLUMNS, "chance") if added else RECIPE_COLUMNS,
    )


def versions_of(task: Task[Any], levels: Iterable[int]) -> int | list[int]:
    """A task's generator versions, as the identity of a set holds them."""
    return _one_or_list([task.version_at(task.check_difficulty(each)) for each in sorted(levels)])


def _one_or_list(numbers: Sequence[int]) -> int | list[int]:
    return numbers[0] if len(numbers) == 1 else list(numbers)


def _fingerprint(part: FreshPart) -> str:
    """Of the first item at each level."""
    try:
        firsts = [part.record(position) for position in range(len(part.levels))]
    except Exception as error:
        raise InputError(f"The task {part.task.name} cannot make an item: {error!r}") from error
    return digest_of([fact for first in firsts for fact in (first.digest, vars(first.facts))])[:16]
