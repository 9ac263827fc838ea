"""Fresh items, as a set."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from activevision.data.records import RECIPE_COLUMNS, Recipe, Record, content_digest
from activevision.generation import MAX_SEED, generate
from activevision.styles import DEFAULT_STYLE, check_style
from activevision.task import PUBLISHED_DIFFICULTY
from activevision.tasks import TASKS
from vqa_harness.core.errors import whole_number
from vqa_harness.core.itemset import ItemSet, NumberedIds

DEFAULT_PER_TASK = 5

FRESH_ID = re.compile(r"(?P<task>\w+)-s(?P<seed>\d{1,19})-d(?P<difficulty>\d)-(?P<index>\d{1,6})")


@dataclass(frozen=True)
class FreshPart:
    seed: int
    per_task: int
    difficulty: int
    style: str
    task: str

    @classmethod
    def of(cls, items: ItemSet[Record], task: str) -> "FreshPart":
        recipe = items.identity
        return cls(recipe["seed"], recipe["per_task"], recipe["difficulty"], recipe["style"], task)

    @property
    def ids(self) -> Sequence[str]:
        return NumberedIds(f"{self.task}-s{self.seed}-d{self.difficulty}-", range(self.per_task))

    def read(self, indices: Sequence[int]) -> Iterator[Callable[[], Record]]:
        return (partial(self.record, index) for index in indices)

    def record(self, index: int) -> Record:
        item = generate(self.task, self.seed, index, self.difficulty)
        recipe = Recipe(self.seed, index, self.difficulty, self.style, item.generator_version)
        # The recipe stands for the picture, whose last bits may differ between machines.
        digest = content_digest(self.task, item.question, item.answer, repr(recipe))
        return Record(
            self.ids[index],
            self.task,
            item.question,
            item.answer,
            "generated",
            digest,
            item,
            recipe,
        )


def open_fresh(
    config: str,
    groups: Mapping[str, str],
    seed: int,
    per_task: int | None = None,
    difficulty: int | None = None,
    style: str | None = None,
) -> ItemSet[Record]:
    seed = whole_number("seed", seed, 0, MAX_SEED)
    per_task = whole_number(
        "per_task", DEFAULT_PER_TASK if per_task is None else per_task, 1, 10**9
    )
    difficulty = PUBLISHED_DIFFICULTY if difficulty is None else difficulty
    for task in groups:
        difficulty = TASKS[task].check_difficulty(difficulty)
    style = check_style(DEFAULT_STYLE if style is None else style)
    identity = {
        "seed": seed,
        "per_task": per_task,
        "difficulty": difficulty,
        "style": style,
        "generator_versions": {task: TASKS[task].version_at(difficulty) for task in groups},
    }
    return ItemSet(
        config,
        "generated",
        identity,
        groups,
        dict.fromkeys(groups, per_task),
        partial(FreshPart, seed, per_task, difficulty, style),
        extra_columns=RECIPE_COLUMNS,
    )
