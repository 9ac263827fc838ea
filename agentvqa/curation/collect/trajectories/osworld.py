"""OSWorld: a folder a task, in pixels, whose `traj.jsonl` names the picture after each action."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from agentvqa.curation.collect.trajectories import files
from agentvqa.curation.collect.trajectories.logged import (
    MISSHAPEN,
    LoggedAction,
    LoggedStep,
    Trajectory,
    action_in,
    read_steps,
    unreadable,
)
from agentvqa.scoring.actions import read_action
from vqa_harness.core.errors import InputError
from vqa_harness.data.tables import parse_json

_FIRST_PICTURES = ("step_0.*", "step_0_*", "step_reset*", "initial*")


@dataclass(frozen=True)
class _Command:
    """`number` is the model's turn, which can hold several. `before` names a picture."""

    number: object
    code: str
    before: str | None


def read(path: Path, tasks: Path | None = None) -> Iterator[Trajectory]:
    """The tasks' own JSON files are looked for in `tasks`, in `path`, and in OSWorld's checkout."""
    examples = (folder / "evaluation_examples" for folder in path.resolve().parents)
    places = [*filter(Path.is_dir, examples), path, *filter(None, [tasks])]
    task_files = {file.stem: file for place in places for file in place.rglob("*.json")}
    for file in files.log_files(path, "traj.jsonl"):
        try:
            yield _trajectory(file.resolve(), task_files)
        except (*MISSHAPEN, OSError) as error:
            yield unreadable(str(file), error)


def _trajectory(file: Path, task_files: Mapping[str, Path]) -> Trajectory:
    folder, entries = file.parent, list(_entries(file))
    if not (commands := _joined(_commands(entries, folder))):
        raise InputError("it holds no action")
    steps = read_steps(commands, partial(_step, folder))
    goal = _goal(entries, folder, task_files.get(folder.name))
    return Trajectory(folder.name, steps, goal, _succeeded(folder / "result.txt"), entries)


def _entries(file: Path) -> Iterator[Any]:
    """Without stray messages. A damaged line stays, as its step did change the screen."""
    for line in files.lines_of(file):
        if line.startswith("{"):
            try:
                yield parse_json(line)
            except InputError:
                yield {"action": line[:30]}


def _commands(entries: Sequence[Any], folder: Path) -> list[_Command]:
    found = (file for pattern in _FIRST_PICTURES for file in sorted(folder.glob(pattern))[-1:])
    first = next((f.name for f in found if f.suffix.lower() in (".png", ".jpg", ".jpeg")), None)
    commands: list[_Command] = []
    before, last = first, 0
    for entry in entries:
        number = entry.get("step_num")
        if isinstance(number, int):
            if number < last:  # The task was run again, and the result is of that attempt.
                commands, before = [], first
            last = number
        picture = entry.get("screenshot_file") or entry.get("initial_state")
        if entry.get("action") and (number != 0 or entry["action"] != "__init__"):
            commands.append(_Command(number, _code(entry["action"]), before))
            before = None
        before = picture or before
    return commands


def _code(action: Any) -> str:
    if isinstance(action, list):
        return "\n".join(map(_code, action))
    if not isinstance(action, dict):
        return str(action)
    # Claude's call is in the pixels of a smaller picture, and its `command` in the screen's. But
    # that one types key by key.
    if "command" in action and isinstance(call := action.get("input"), dict):
        is_placed = call.get("action") not in ("type", "key", "screenshot")
        return str(action["command"]) if is_placed else json.dumps(call)
    is_code = "action_space" in action and isinstance(action.get("action"), str)
    return str(action["action"]) if is_code else json.dumps(action)


def _joined(commands: Sequence[_Command]) -> list[_Command]:
    """A move and its drag have a line each, and are one step."""
    joined: list[_Command] = []
    for command in commands:
        if joined:
            last, code = joined[-1], f"{joined[-1].code}\n{command.code}"
            is_move = "move" in last.code.lower() and not read_action(last.code)
            if (is_move or last.number == command.number is not None) and read_action(code):
                joined[-1] = replace(last, code=code)
                continue
        joined.append(command)
    return joined


def _step(folder: Path, command: _Command) -> LoggedStep:
    picture = files.picture_in([folder], command.before) if command.before else None
    return LoggedStep([LoggedAction(action_in(command.code))], picture)


def _goal(entries: Sequence[Any], folder: Path, task_file: Path | None) -> str:
    if (text := folder / "instruction.txt").is_file():
        return files.text_of(text)
    records = list(entries)
    for file in filter(None, [task_file, *sorted(folder.glob("*.json"))]):
        with suppress(InputError):
            records.append(parse_json(files.text_of(file)))
    goals = (record.get("instruction") for record in records if isinstance(record, dict))
    return str(next(filter(None, goals), ""))


def _succeeded(result: Path) -> bool | None:
    if not result.is_file() or not (score := "".join(files.lines_of(result)).lower()):
        return None
    return score == "true" or (score != "false" and float(score) >= 1)
