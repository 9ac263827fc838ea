"""Fresh items, as a set."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from activevision.data.records import RECIPE_COLUMNS, Recipe, Record, TaskFacts, content_digest
from activevision.generation import MAX_SEED, generate
from activevision.styles import DEFAULT_STYLE, check_style
from activevision.task import PUBLISHED_DIFFICULTY, Task
from activevision.tasks import FAMILY_OF, get_task
from vqa_harness.core.errors import InputError, whole_number
from vqa_harness.core.itemset import ItemSet, NumberedIds
from vqa_harness.system.files import digest_of

DEFAULT_PER_TASK = 5

FRESH_ID = re.compile(r"(?P<task>\w+)-s(?P<seed>\d{1,19})-d(?P<difficulty>\d)-(?P<index>\d{1,6})")


@dataclass(frozen=True)
class FreshPart:
    seed: int
    per_task: int
    difficulty: int
    style: str
    task: Task[Any]

    @classmethod
    def of(cls, recipe: Mapping[str, Any], task: str) -> "FreshPart":
        """`recipe` is the identity of a set of fresh items."""
        seed, per_task, style = recipe["seed"], recipe["per_task"], recipe["style"]
        return cls(seed, per_task, recipe["difficulty"], style, get_task(task))

    @property
    def ids(self) -> Sequence[str]:
        prefix = f"{self.task.name}-s{self.seed}-d{self.difficulty}-"
        return NumberedIds(prefix, range(self.per_task))

    def read(self, indices: Sequence[int]) -> Iterator[Callable[[], Record]]:
        return (partial(self.record, index) for index in indices)

    def record(self, index: int) -> Record:
        item = generate(self.task, self.seed, index, self.difficulty)
        recipe = Recipe(self.seed, index, self.difficulty, self.style, item.generator_version)
        # The recipe stands for the picture, whose last bits may differ between machines. No pin
        # holds an added task to its version, so its scene counts too.
        picture = repr(recipe) + ("" if item.task in FAMILY_OF else item.scene.digest())
        return Record(
            self.ids[index],
            item.task,
            item.question,
            item.answer,
            "generated",
            content_digest(item.task, item.question, item.answer, picture),
            item,
            TaskFacts.of(self.task, self.difficulty),
            recipe,
        )


def open_fresh(
    config: str,
    tasks: Mapping[str, Task[Any]],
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
    for task in tasks.values():
        difficulty = task.check_difficulty(difficulty)
    style = check_style(DEFAULT_STYLE if style is None else style)
    identity = {
        "seed": seed,
        "per_task": per_task,
        "difficulty": difficulty,
        "style": style,
        "generator_versions": {name: task.version_at(difficulty) for name, task in tasks.items()},
    }
    parts = {name: FreshPart(seed, per_task, difficulty, style, tasks[name]) for name in tasks}
    # An edit to an added task must not find the caches and runs of its earlier form.
    if added := {name: _fingerprint(parts[name]) for name in tasks if name not in FAMILY_OF}:
        identity["added_tasks"] = added
    return ItemSet(
        config,
        "generated",
        identity,
        {name: task.category for name, task in tasks.items()},
        dict.fromkeys(tasks, per_task),
        parts.__getitem__,
        extra_columns=(*RECIPE_COLUMNS, "chance") if added else RECIPE_COLUMNS,
    )


def _fingerprint(part: FreshPart) -> str:
    try:
        first = part.record(0)
    except Exception as error:
        raise InputError(f"The task {part.task.name} cannot make an item: {error!r}") from error
    return digest_of([first.digest, vars(first.facts)])[:16]
