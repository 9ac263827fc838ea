"""A Playwright trace: a zip of calls, with the boxes that they acted on and frames of the page."""

import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from agentvqa.curation.collect.trajectories import files
from agentvqa.curation.collect.trajectories.logged import (
    MISSHAPEN,
    Box,
    LoggedAction,
    LoggedStep,
    Trajectory,
    box_at,
    read_steps,
    unreadable,
)
from agentvqa.scoring.actions import Action, read_action
from vqa_harness.core.errors import InputError
from vqa_harness.core.limits import MAX_FILE_BYTES
from vqa_harness.media import pictures

_NAMES = {
    **dict.fromkeys(("click", "tap", "check", "uncheck", "mouseClick", "touchscreenTap"), "click"),
    **dict.fromkeys(("fill", "type", "keyboardType", "keyboardInsertText"), "type"),
    **dict.fromkeys(("press", "keyboardPress"), "key"),
    "dblclick": "double_click",
    "dragAndDrop": "drag",
    "mouseWheel": "scroll",
    "goBack": "back",
}
_NAVIGATIONS = ("goto", "setContent", "reload", "goBack", "goForward")
_FIELDS = {"clickCount": "clicks", "deltaX": "delta_x", "deltaY": "delta_y"} | {
    name: name for name in ("button", "key", "text", "value")
}
_PASSWORD = re.compile(r"""resolved to <input[^>]*type=["']?password""")
# Compression leaves an empty part of a frame within so many grey levels.
BLANK_LEVELS = 8
_DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError)


@dataclass
class _Call:
    """`time` is the last known moment before its input reached the page."""

    method: str
    params: dict[str, Any]
    time: float
    page: str | None
    inputs: list[Any] = field(default_factory=list)
    screenshot: str | None = None
    fault: str = ""


@dataclass(frozen=True)
class _Frame:
    time: float
    page: str
    file: str
    viewport: tuple[float, float]


@dataclass
class _Trace:
    calls: dict[str, _Call] = field(default_factory=dict)
    frames: list[_Frame] = field(default_factory=list)
    succeeded: bool | None = None
    # What turns the wall clock's milliseconds into the trace's own.
    offset: float | None = None


def read(path: Path) -> Iterator[Trajectory]:
    for file in files.log_files(path, "*.zip"):
        try:
            with zipfile.ZipFile(file) as archive:
                yield _trajectory(file, archive)
        except (*MISSHAPEN, *_DAMAGED) as error:
            yield unreadable(str(file), error)


def _trajectory(file: Path, archive: zipfile.ZipFile) -> Trajectory:
    trace = _Trace()
    for name in sorted(name for name in archive.namelist() if name.endswith(".trace")):
        with io.TextIOWrapper(archive.open(name), "utf-8-sig") as lines:
            for line in filter(str.strip, lines):
                _enter(trace, json.loads(line))
    calls = sorted(trace.calls.values(), key=lambda call: call.time)
    acts = [c for c in calls if (c.inputs or c.method in _NAMES) and c.method != "mouseMove"]
    if not acts:
        raise InputError("it holds no action. Is it a trace from `context.tracing`?")
    # Opening the first page is no step, but a later jump belongs in the history.
    acts += [c for c in calls if c.method == "goto" and c.time > acts[0].time]
    acts.sort(key=lambda call: call.time)
    steps = read_steps(acts, partial(_step, archive, trace))
    return Trajectory(file.stem, steps, "", trace.succeeded, [trace.offset, [c.time for c in acts]])


def _enter(trace: _Trace, event: Any) -> None:
    snapshot = event.get("snapshot") or {}
    call = trace.calls.get(event.get("callId") or snapshot.get("callId", ""))
    match event["type"]:
        case "context-options" if "monotonicTime" in event and event.get("origin") != "testRunner":
            trace.offset = event["monotonicTime"] - event["wallTime"]
        case "before" if event.get("class") != "Test":
            facts = event["method"], event.get("params") or {}, event["startTime"]
            trace.calls[event["callId"]] = _Call(*facts, event.get("pageId"))
        case "screencast-frame":
            # A frame arrives well after it was painted.
            time, painted = event["timestamp"], event.get("frameSwapWallTime")
            time = min(time, painted + trace.offset) if painted and trace.offset else time
            file = event.get("file") or f"resources/{event['sha1']}"
            trace.frames.append(
                _Frame(time, event["pageId"], file, (event["width"], event["height"]))
            )
        case "error":
            trace.succeeded = False
        case "input" if call:
            call.inputs.append(event)
        case "frame-snapshot" if call:
            call.page = call.page or snapshot.get("pageId")
        case "screenshot" if call and event["phase"] != "after" and len(call.inputs) < 2:
            call.screenshot = event["file"]
        case "log" if (
            call and _PASSWORD.search(event["message"]) and _NAMES.get(call.method) == "type"
        ):
            call.fault = "it types a password"
        case "log" if (
            call and len(call.inputs) < 2 and re.match(r"\s*(performing|fill\()", event["message"])
        ):
            call.time = event["time"]
        case "after" if call and event.get("error"):
            call.fault = call.fault or f"its {call.method} failed"


def _step(archive: zipfile.ZipFile, trace: _Trace, call: _Call) -> LoggedStep:
    if call.fault:
        return LoggedStep(fault=call.fault)
    boxes = [
        [box_at(*map(i["box"].get, ("x", "y", "width", "height")))] if i.get("box") else []
        for i in call.inputs
    ] or [[]]
    action = _action(call)
    logged = LoggedAction(action, *((boxes[0], boxes[-1]) if action.end else (boxes[-1],)))
    if call.screenshot:
        return LoggedStep([logged], partial(_member, archive, call.screenshot))
    loads = (
        c.time for c in trace.calls.values() if c.method in _NAVIGATIONS and c.time < call.time
    )
    frames = [f for f in trace.frames if f.time <= call.time and call.page in (None, f.page)]
    if len({frame.page for frame in frames}) > 1:
        return LoggedStep([logged], fault="its page is unknown. Record with snapshots=True")
    frame = max(frames, key=lambda frame: frame.time, default=None)
    if not frame or frame.time < max(loads, default=0) or _is_blank(archive, frame, logged.boxes):
        fault = "no frame shows the page before it. Record with screen_snapshots=True"
        return LoggedStep([logged], extent=frame.viewport if frame else None, fault=fault)
    return LoggedStep([logged], partial(_member, archive, frame.file), frame.viewport)


def _action(call: _Call) -> Action:
    params, name = call.params, _NAMES.get(call.method, "")
    written = {ours: params[theirs] for theirs, ours in _FIELDS.items() if theirs in params}
    points = [event["point"] for event in call.inputs if event.get("point")]
    points = points or ([{"x": params["x"], "y": params["y"]}] if "x" in params else [])
    if points and name != "key":
        written |= {"path": points} if name == "drag" else {"point": points[-1]}
    action = read_action(json.dumps({"action": name, **written})) if name else None
    if not action or params.get("modifiers") or params.get("trial"):
        raise InputError(f"its {call.method} is not one action of a known verb")
    return action


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    try:
        with archive.open(name) as member:
            return member.read(MAX_FILE_BYTES)
    except (KeyError, *_DAMAGED):
        raise InputError(f"its picture {name!r} is missing from the trace, or damaged") from None


def _is_blank(archive: zipfile.ZipFile, frame: _Frame, boxes: Sequence[Box]) -> bool:
    """A frame with nothing in the element's box is from before it appeared or scrolled in."""
    if not boxes:
        return False
    image = pictures.decode(_member(archive, frame.file)).convert("L")
    scale = image.width / frame.viewport[0]
    left, top, right, bottom = (round(side * scale) for side in boxes[0])
    # With its border, as the inside of a field is empty.
    around = (
        max(left - 1, 0),
        max(top - 1, 0),
        min(right + 1, image.width),
        min(bottom + 1, image.height),
    )
    levels = [level for level, count in enumerate(image.crop(around).histogram()) if count]
    return not levels or levels[-1] - levels[0] < BLANK_LEVELS
