"""AgentNetBench: a trajectory a file, with boxes and alternatives, all on 0 to 1."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from agentvqa.curation.collect.trajectories import files
from agentvqa.curation.collect.trajectories.logged import (
    FRACTIONS,
    LoggedAction,
    LoggedStep,
    Trajectory,
    box_at,
    read_steps,
)
from agentvqa.scoring.actions import read_action
from vqa_harness.core.errors import InputError


def read(path: Path) -> Iterator[Trajectory]:
    folders = cache(files.picture_folders)

    def trajectories(file: Path, record: Any) -> Iterator[Trajectory]:
        steps = read_steps(record["steps"], partial(_step, folders(file)))
        goal = record.get("high_level_task_description") or record.get("user_task_description")
        yield Trajectory(str(record.get("task_id") or file.stem), steps, goal or "", content=record)

    return files.read_records(files.log_files(path, "*.json"), trajectories)


def _step(folders: Sequence[Path], entry: Any) -> LoggedStep:
    actions = [_action(entry["ground_truth_actions"])]
    for calls in entry.get("alternative_options") or ():
        # No reply is read as an action that this alternative could match.
        with suppress(InputError):
            actions.append(_action(calls))
    return LoggedStep(actions, files.picture_in(folders, entry["image"]), FRACTIONS)


def _action(calls: Sequence[Any]) -> LoggedAction:
    written = [{"action": call["type"], **(call.get("params") or {})} for call in calls]
    if not (action := read_action(json.dumps(written))):
        names = " and ".join(call["type"] for call in calls) or "nothing"
        raise InputError(f"{names} is not one action of a known verb")
    boxes = [
        [box_at(*box["rel_bbox"]) for box in (call.get("metadata") or {}).get("bboxes") or ()]
        for call in calls
    ]
    if action.verb == "drag":
        return LoggedAction(action, boxes[0] if len(boxes) > 1 else (), boxes[-1])
    return LoggedAction(action, next(filter(None, reversed(boxes)), ()))
