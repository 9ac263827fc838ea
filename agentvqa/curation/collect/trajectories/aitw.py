"""Android in the Wild, as AITZ's JSON: a list of steps, with y before x."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from agentvqa.curation.collect.trajectories import files
from agentvqa.curation.collect.trajectories.logged import (
    FRACTIONS,
    MISSHAPEN,
    Box,
    LoggedAction,
    LoggedStep,
    Trajectory,
    box_at,
    read_steps,
    reason,
)
from agentvqa.scoring.actions.action import IMPOSSIBLE, Action, swipe
from vqa_harness.core.errors import InputError
from vqa_harness.core.views import Point
from vqa_harness.data.tables import parse_json
from vqa_harness.media import pictures

TYPE, TOUCH = 3, 4
_FIXED = {
    5: Action("back"),
    6: Action("home"),
    7: Action("key", text="enter"),
    10: Action("done"),
    11: Action("done", text=IMPOSSIBLE),
}
# The authors' own figures. Distances are shares of the screen. Their boxes are around words and
# icons, not around buttons, so they enlarge them.
MAX_TAP_TRAVEL = 0.04
SAME_TAP_DISTANCE = 0.14
BOX_ENLARGEMENT = 2.4

NAVIGATION_BAR_TOP = 0.92


def read(path: Path) -> Iterator[Trajectory]:
    return files.read_records(files.log_files(path, "*.json"), _trajectories)


def _trajectories(file: Path, entries: Any) -> Iterator[Trajectory]:
    if not isinstance(entries, list):
        raise InputError("it is not a list of steps")
    # `image_path` starts two folders above the file.
    folders = [*files.picture_folders(file), *file.resolve().parents[1:3]]
    for name, group in groupby(entries, key=lambda entry: entry.get("episode_id", file.stem)):
        steps = sorted(group, key=lambda entry: int(entry.get("step_id", 0)))
        goal = steps[0].get("instruction") or ""
        yield Trajectory(str(name), read_steps(steps, partial(_step, folders)), goal, content=steps)


def _step(folders: Sequence[Path], entry: Any) -> LoggedStep:
    action = _action(entry)
    picture = files.picture_in(folders, entry["image_path"])
    step = LoggedStep([LoggedAction(action)], picture, FRACTIONS)
    try:
        boxes = _boxes(_list(entry.get("ui_positions") or []), pictures.size_of(picture()))
    except MISSHAPEN as error:
        return replace(step, fault=reason(error))
    if action.verb in ("back", "home"):  # A tap on the navigation bar may do the same.
        boxes = [box for box in boxes if box[1] < NAVIGATION_BAR_TOP]
    if action.verb != "click" or not (tap := action.point):
        return replace(step, elements=boxes)
    under = [b for b in boxes if _holds(b, tap)] or [
        box for box in map(_enlarged, boxes) if _holds(box, tap)
    ]
    smallest = sorted(under, key=lambda box: (box[2] - box[0]) * (box[3] - box[1]))[:1]
    # A box close by may be the label of the icon that was tapped.
    far = [box for box in boxes if math.dist(_centre(box), tap) > SAME_TAP_DISTANCE]
    return replace(step, actions=[LoggedAction(action, smallest)], elements=far)


def _action(entry: Any) -> Action:
    kind = int(entry["result_action_type"])
    if kind == TYPE and entry["result_action_text"]:
        return Action("type", text=str(entry["result_action_text"]))
    if kind == TOUCH:
        (y, x), (v, u) = (_list(entry[f"result_{end}_yx"]) for end in ("touch", "lift"))
        is_tap = math.dist((x, y), (u, v)) <= MAX_TAP_TRAVEL
        return Action("click", (x, y)) if is_tap else swipe((x, y), (u, v))
    if kind not in _FIXED:
        raise InputError("it types nothing" if kind == TYPE else f"{kind} is no known action type")
    return _FIXED[kind]


def _list(value: Any) -> Any:
    return parse_json(value) if isinstance(value, str) else value


def _boxes(positions: Sequence[Sequence[float]], size: pictures.Size) -> list[Box]:
    """AITZ has them in pixels, and the original on 0 to 1."""
    across, down = size if any(max(position) > 1 for position in positions) else (1, 1)
    return [box_at(x / across, y / down, w / across, h / down) for y, x, h, w in positions]


def _holds(box: Box, point: Point) -> bool:
    return box[0] <= point[0] <= box[2] and box[1] <= point[1] <= box[3]


def _centre(box: Box) -> Point:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def _enlarged(box: Box) -> Box:
    x, y = _centre(box)
    width, height = BOX_ENLARGEMENT * (box[2] - box[0]), BOX_ENLARGEMENT * (box[3] - box[1])
    return box_at(x - width / 2, y - height / 2, width, height)
