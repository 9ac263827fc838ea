"""The registry of tasks: a folder here is a family, and each file in it declares one `TASK`."""

import pkgutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vqa_harness.system import lazy

if TYPE_CHECKING:
    from activevision.task import Task


def _modules(folder: Path, packages: bool) -> tuple[str, ...]:
    found = pkgutil.iter_modules([str(folder)])
    return tuple(sorted(m.name for m in found if m.ispkg == packages and m.name[0] != "_"))


_HERE = Path(__file__).parent
FAMILIES = {family: _modules(_HERE / family, False) for family in _modules(_HERE, True)}
FAMILY_OF = {task: family for family, tasks in FAMILIES.items() for task in tasks}


class _Registry(Mapping[str, "Task[Any]"]):
    """Imports a task when it is asked for, so that listing names costs nothing."""

    def __getitem__(self, name: str) -> "Task[Any]":
        task: Task[Any] = lazy.load(f"{__name__}.{FAMILY_OF[name]}.{name}").TASK
        return task

    def __contains__(self, name: object) -> bool:
        return name in FAMILY_OF

    def __iter__(self) -> Iterator[str]:
        return iter(FAMILY_OF)

    def __len__(self) -> int:
        return len(FAMILY_OF)

    def __repr__(self) -> str:
        return f"<tasks {', '.join(self)}>"


TASKS: Mapping[str, "Task[Any]"] = _Registry()
