"""The registry of tasks: the 17 published ones, and those that were added to them.

A folder here is a family, and each file in it declares one `TASK`.
"""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from vqa_harness.system import lazy

if TYPE_CHECKING:
    from activevision.task import Task
    from activevision.tasks._added import AddedTasks

# What `all` and the families mean, whichever tasks are added.
FAMILIES = {
    "distributed_scanning": (
        "bounded_face_counting",
        "connected_component_counting",
        "region_counting",
        "singleton_shape_counting",
        "tangled_loop_counting",
    ),
    "sequential_traversal": (
        "arrow_chain_following",
        "color_zone_sequencing",
        "line_intersection_sequencing",
        "maze_path_tracing",
        "traversal_point_ordering",
    ),
    "visual_attribute_transfer": (
        "constellation_match_counting",
        "contour_difference_spotting",
        "field_difference_spotting",
        "signal_difference_spotting",
        "silhouette_match_counting",
        "stroke_difference_spotting",
        "stroke_match_counting",
    ),
}
FAMILY_OF = {task: family for family, tasks in FAMILIES.items() for task in tasks}


def added_tasks() -> "AddedTasks":
    """Imports other packages' code, so the published tasks never wait for it."""
    found: AddedTasks = lazy.load(f"{__name__}._added").discover()
    return found


def find_task(name: str) -> "Task[Any] | None":
    """The task of a name, if this process has it: built in, installed or passed in Python."""
    return TASKS[name] if name in FAMILY_OF else added_tasks().find(name)


def get_task(name: str) -> "Task[Any]":
    """The same, or an error that says why there is none."""
    if task := find_task(name):
        return task
    raise added_tasks().missing("task", name, FAMILY_OF)


class _Registry(Mapping[str, "Task[Any]"]):
    """Imports a published task when it is asked for, so that listing names costs nothing."""

    def __getitem__(self, name: str) -> "Task[Any]":
        if name not in FAMILY_OF:
            return added_tasks().installed[name]
        task: Task[Any] = lazy.load(f"{__name__}.{FAMILY_OF[name]}.{name}").TASK
        return task

    def __contains__(self, name: object) -> bool:
        return name in FAMILY_OF or name in added_tasks().installed

    def __iter__(self) -> Iterator[str]:
        yield from FAMILY_OF
        yield from added_tasks().installed

    def __len__(self) -> int:
        return len(FAMILY_OF) + len(added_tasks().installed)

    def __repr__(self) -> str:
        return f"<tasks {', '.join(self)}>"


TASKS: Mapping[str, "Task[Any]"] = _Registry()
