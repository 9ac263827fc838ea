"""Tasks beyond the published 17: entry points, further files here, and `Task`s passed in Python."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

from activevision.task import LEVELS, Task
from activevision.tasks import FAMILY_OF
from vqa_harness.core.errors import InputError, some, unknown_name
from vqa_harness.core.itemset import configs_of
from vqa_harness.system import lazy

GROUP = "activevision.tasks"
_SNAKE_CASE = re.compile(r"[a-z0-9]+(?:_[a-z0-9]+)*")


@dataclass
class AddedTasks:
    """`faults` says why each broken entry was left out, by the name that it would answer to."""

    installed: dict[str, Task[Any]] = field(default_factory=dict)
    passed: dict[str, Task[Any]] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)

    def find(self, name: str) -> Task[Any] | None:
        return self.installed.get(name) or self.passed.get(name)

    def admit(self, task: Task[Any]) -> None:
        """Let this process find a task by its name, in place of one that was passed before."""
        if self.installed.get(task.name, task) is not task:
            raise InputError(f"Another task named {task.name} is installed. Rename this one.")
        self.passed[task.name] = _checked(task)

    def missing(self, kind: str, name: str, published: Iterable[str]) -> InputError:
        if name in self.faults:
            return InputError(self.faults[name])
        unknown = unknown_name(kind, name, [*published, *self.installed])
        return InputError(" ".join([str(unknown), *self.faults.values()]))


@cache
def discover() -> AddedTasks:
    """Load every added task. One that is broken leaves a fault, and spoils no other."""
    added, homes = AddedTasks(), dict[str, list[str]]()
    for entry in (*_files(), *sorted(entry_points(group=GROUP), key=lambda entry: entry.value)):
        try:
            lazy.load(entry.module)
            task = _checked(entry.load())
        except (Exception, SystemExit) as error:
            cause = error if isinstance(error, InputError) else repr(error)
            added.faults[entry.name] = f"The task {entry.name} ({entry.value}) is broken: {cause}"
            continue
        homes.setdefault(task.name, []).append(entry.value)
        if added.installed.setdefault(task.name, task) is not task:
            clash = f"Several tasks are named {task.name}: {some(homes[task.name])}. Keep one."
            added.faults[task.name] = clash
    added.installed = {name: t for name, t in added.installed.items() if name not in added.faults}
    return added


def _files() -> list[EntryPoint]:
    return [
        EntryPoint(file.stem, f"{GROUP}.{file.parent.name}.{file.stem}:TASK", GROUP)
        for file in sorted(Path(__file__).parent.glob("[!_.]*/[!_.]*.py"))
        if FAMILY_OF.get(file.stem) != file.parent.name
    ]


def _checked(task: object) -> Task[Any]:
    if not isinstance(task, Task):
        raise InputError(f"It is a {type(task).__name__}, not an activevision.task.Task.")
    for name in (task.name, task.category):
        if not _SNAKE_CASE.fullmatch(str(name)):
            raise InputError(f"{name!r} cannot name a task or a category. Use snake case.")
    if task.name in configs_of(FAMILY_OF):
        raise InputError(f"The name {task.name} is taken by the published tasks. Rename it.")
    if task.category in ("all", *FAMILY_OF):
        raise InputError(f"{task.name} cannot have the category {task.category}. Rename that.")
    types = {space.answer_type for space in task.answers.values()}
    if len(types) != 1 or not set(task.answers) <= set(LEVELS):
        raise InputError(
            f"The answers of {task.name} must map levels from {LEVELS[0]} to "
            f"{LEVELS[-1]} to answer spaces of one type."
        )
    return task
