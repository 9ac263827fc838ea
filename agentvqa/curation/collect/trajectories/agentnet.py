"""AgentNet: a trajectory a line, with pyautogui calls on 0 to 1 and no boxes."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from agentvqa.curation.collect.trajectories import files
from agentvqa.curation.collect.trajectories.logged import (
    FRACTIONS,
    LoggedAction,
    LoggedStep,
    Trajectory,
    action_in,
    read_steps,
)

_GOALS = ("instruction", "natural_language_task", "actual_task")


def read(path: Path) -> Iterator[Trajectory]:
    folders = cache(files.picture_folders)

    def trajectories(file: Path, value: Any) -> Iterator[Trajectory]:
        for record in value if isinstance(value, list) else [value]:
            yield Trajectory(
                str(record.get("task_id") or file.stem),
                read_steps(record["traj"], partial(_step, folders(file))),
                next((str(record[name]) for name in _GOALS if record.get(name)), ""),
                _flag(record.get("task_completed")),
                record,
            )

    # The dataset's own table of metadata lies beside its trajectories.
    found = files.log_files(path, "*.jsonl", "*.json")
    logs = [file for file in found if not file.name.startswith("meta_data")]
    return files.read_records(logs, trajectories)


def _step(folders: Sequence[Path], entry: Any) -> LoggedStep:
    value = entry["value"]
    return LoggedStep(
        [LoggedAction(action_in(value["code"]))],
        files.picture_in(folders, entry["image"]),
        FRACTIONS,
        # Despite their names, these judge the step that holds them.
        is_mistake=_flag(value.get("last_step_correct")) is False
        or _flag(value.get("last_step_redundant")) is True,
    )


def _flag(value: object) -> bool | None:
    return {"true": True, "false": False}.get(str(value).lower())
