"""From calls to the one action that they make."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from agentvqa.scoring.actions.action import (
    CLICKS,
    IMPOSSIBLE,
    OPPOSITE,
    Action,
    direction_of,
    swipe,
)
from agentvqa.scoring.actions.calls import Call, Value, parse
from agentvqa.scoring.actions.vocabulary import MODIFIERS, key_combination, meaning_of
from vqa_harness.core.views import Point

NUMBER = r"[-+]?(?:[0-9]{1,9}(?:\.[0-9]{0,20})?|\.[0-9]{1,20})(?![0-9])"

_NAME_FIELDS = ("action", "action_type", "type", "name", "function")
_WRAPPERS = (
    *("action", "function", "arguments", "args", "parameters", "params", "input"),
    *("action_inputs", "tool_call", "answer"),
)
_STARTS = (
    *("start_box", "start_point", "start_coordinate", "startcoordinate", "start", "from"),
    *("from_coord", "coordinate", "coordinates", "point", "point_2d", "position", "location"),
    *("box", "bbox", "bbox_2d", "box_2d", "element", "target"),
)
_ENDS = (
    *("end_box", "end_point", "end_coordinate", "endcoordinate", "end", "to", "to_coord"),
    "coordinate2",
)
_AXES = ("{}", "start_{}", "{}1", "end_{}", "{}2", "destination_{}")
_TEXTS = ("text", "content", "message", "value", "input_text")
_GIVES_UP = re.compile(r"fail(?:ed|ure)?|infeasible|impossible", re.IGNORECASE)


@dataclass(frozen=True)
class Prelude:
    """A call that is only part of an action: a move of the pointer, text put on the clipboard, a
    `key` that goes down or up, or with none of these a button that is let go.
    """

    point: Point | None = None
    text: str = ""
    key: str = ""


def named_call(call: Call) -> Call:
    """A tool call or an object under the name of its action, with its arguments laid flat."""
    if call.name and meaning_of(call.name) not in ("tool", None):
        return call
    layers = list(_layers(call.named, 0))
    names = [n for key in _NAME_FIELDS for layer in layers if isinstance(n := layer.get(key), str)]
    fields = {key: value for layer in layers for key, value in layer.items()}
    known = [name for name in names if meaning_of(name) not in ("tool", None)]
    stated = [n for key in _NAME_FIELDS[:2] if isinstance(n := fields.get(key), str)]
    return Call(next(iter(stated or known), call.name), call.positional, fields)


def _layers(fields: Mapping[str, Value], depth: int) -> Iterator[Mapping[str, Value]]:
    yield fields
    for key in _WRAPPERS if depth < len(_NAME_FIELDS) else ():
        value = fields.get(key)
        if isinstance(inner := parse(value) if isinstance(value, str) else value, dict):
            yield from _layers(inner, depth + 1)


def interpret(call: Call, y_first: bool) -> Action | Prelude | None:
    """What one call does, or None if it is no action of ours or lacks what its verb needs."""
    places = _places(call, y_first)
    point = places[0] if places else None
    meaning = meaning_of(call.name)
    for verb in CLICKS:
        if meaning == verb:
            return _click(Action(verb, point), call) if len(places) < 2 else None
    match meaning:
        case "drag" if 0 < len(places) < 3:
            return Action("drag", places[0] if len(places) > 1 else None, end=places[-1])
        case "scroll" | "hscroll" | "swipe":
            return _scroll(call, meaning, places, y_first)
        case "type" if text := "".join(_texts(call, *_TEXTS)[:1]):
            submits = "true" in map(str.lower, _named(call, "press_enter", "enter"))
            return Action("type", point, text + "\n" * (submits and not text.endswith("\n")))
        case "key":
            return _key(call, point)
        case "enter":
            return Action("key", text="enter")
        case "back" | "home" | "wait":
            return Action(meaning)
        case "done" | "impossible":
            gives_up = any(map(_GIVES_UP.fullmatch, _texts(call, "status", "goal_status")))
            return Action("done", text=IMPOSSIBLE if gives_up or meaning != "done" else "")
        case "move" if point:
            return Prelude(point)
        case "copy" if texts := _texts(call, *_TEXTS):
            return Prelude(text=texts[0])
        case "hold" if key := key_combination(_named(call, "key") or _strings(call.positional)):
            return Prelude(key=key)
        case "release":
            return Prelude()
    return None


def combine(parts: Sequence[Action | Prelude | None]) -> Action | None:
    """The one action that calls in a row make, if it is one. Pauses and repeats do not count."""
    parts = [part for part in parts if part != Action("wait")] or parts
    if any(isinstance(part, Prelude) and part.key for part in parts):
        return _held_together(parts)
    actions: list[Action] = []
    prelude = None
    for part in parts:
        if part is None:
            return None
        if part == Prelude() and actions and actions[-1].verb == "drag":
            continue
        if isinstance(part, Prelude):
            prelude = part
            continue
        if prelude and prelude.text and part.text in ("ctrl+v", "meta+v"):
            part = Action("type", text=prelude.text)
        elif prelude and part.verb not in (*CLICKS, "drag", "scroll"):
            return None
        elif prelude:
            part = replace(part, point=part.point or prelude.point)
        prelude = None
        if part == Action("key", text="enter") and actions and actions[-1].verb == "type":
            actions[-1] = replace(actions[-1], text=actions[-1].text.removesuffix("\n") + "\n")
        else:
            actions.append(part)
    if prelude or len(set(actions)) != 1:
        return None
    return None if actions[0].verb in CLICKS and not actions[0].point else actions[0]


def _held_together(parts: Sequence[Action | Prelude | None]) -> Action | None:
    """Keys that go down and up around one other key."""
    keys = [
        part.key if isinstance(part, Prelude) else part.text if part and part.verb == "key" else ""
        for part in parts
    ]
    is_one = all(keys) and len(set(keys) - set(MODIFIERS)) == 1
    is_let_go = len(parts) > 1 and isinstance(parts[-1], Prelude)
    return Action("key", text=key_combination(keys)) if is_one and is_let_go else None


def _click(action: Action, call: Call) -> Action | None:
    held = key_combination(_named(call, "keys", "key", "modifiers", "text")).split("+")
    if set(held) <= set(MODIFIERS):  # A shift-click is no click.
        return None
    button = next(iter(_texts(call, "button")), "left").lower()
    is_pyautogui = len(call.positional) > 2 and call.name.startswith("pyautogui.")
    counts = _numbers(call.positional[2]) if is_pyautogui and action.verb == "click" else []
    count = next(iter(_amounts(call, "clicks", "num_clicks", "click_count") or counts), 1)
    if button in ("middle", "wheel", "back", "forward") or count not in (1, 2):
        return None
    if button in ("right", "secondary"):
        is_single = count == 1 and action.verb in ("click", "right_click")
        return replace(action, verb="right_click") if is_single else None
    return replace(action, verb="double_click") if count == 2 else action


def _scroll(call: Call, meaning: str, places: Sequence[Point], y_first: bool) -> Action | None:
    point = places[0] if places else None
    words = [w.strip().lower() for w in _texts(call, "direction", "scroll_direction", *_TEXTS)]
    if direction := next((word for word in words if word in OPPOSITE), ""):
        direction = OPPOSITE[direction] if meaning == "swipe" else direction
    elif len(places) == 2:
        direction = swipe(*(p[::-1] if y_first else p for p in places)).direction
    elif meaning != "swipe":
        # A wheel's clicks count upwards, and a browser's pixels downwards.
        clicks = _amounts(call, "clicks", "amount", "pixels", "page", "dy")
        if call.positional and len(first := _numbers(call.positional[0])) == 1:
            clicks = first if len(call.positional) != 2 else []
        across = sum(_amounts(call, "scroll_x", "delta_x", "dx"))
        down = sum(_amounts(call, "scroll_y", "delta_y"))
        wheel = sum(clicks[:1])
        direction = direction_of(*((wheel, 0) if meaning == "hscroll" else (across, down - wheel)))
    return Action("scroll", point, direction=direction) if direction else None


def _key(call: Call, point: Point | None) -> Action | None:
    written = _texts(call, "keys", "key", "hotkey", "button", *_TEXTS)
    if call.name == "pyautogui.press" and len(set(written)) > 1:  # One after another.
        return None
    keys = key_combination(written)
    is_button = "button" in call.named
    if keys in ("back", "browserback"):
        return Action("back")
    if keys == "home" and is_button:
        return Action("home")
    if point:  # UI-TARS's `press` is a long one.
        return Action("long_press", point) if call.name.lower() == "press" else None
    return Action("key", text=keys) if keys else None


def _places(call: Call, y_first: bool) -> list[Point]:
    """The points that a call names, a drag's start before its end."""
    fields = call.named
    if isinstance(path := fields.get("path"), list) and path:
        return _points(path[0], y_first) + _points(path[-1], y_first)
    places = [p for key in _STARTS if key in fields for p in _points(fields[key], y_first)]
    if meaning_of(call.name) in ("drag", "swipe") and len(call.positional) == 4:
        places += _points(call.positional[:2], y_first) + _points(call.positional[2:], y_first)
    elif not places:
        places = _by_axis(fields, y_first) or _positional_places(call, y_first)
    places += [p for key in _ENDS if key in fields for p in _points(fields[key], y_first)]
    is_box = len(places) == 2 and meaning_of(call.name) in CLICKS and "x1" in fields
    return [_centre([*places[0], *places[1]])] if is_box else list(dict.fromkeys(places))


def _positional_places(call: Call, y_first: bool) -> list[Point]:
    values, meaning = call.positional, meaning_of(call.name)
    if meaning in ("type", "key", "copy"):
        values = [value for value in values if isinstance(value, list) and meaning != "key"]
    elif meaning in ("scroll", "hscroll") and len(values) == 3:
        values = values[:2] if not _numbers(values[2]) else values[1:]
    if places := [point for value in values for point in _points(value, y_first)]:
        return places
    # pyautogui's further numbers are counts and seconds.
    is_box = len(values) == 4 and "." not in call.name
    return _points(values if is_box else values[:2], y_first)


def _by_axis(fields: Mapping[str, Value], y_first: bool) -> list[Point]:
    pairs = ([fields.get(form.format(axis), "") for axis in "xy"] for form in _AXES)
    return [p for pair in pairs for p in _points(pair[::-1] if y_first else pair, y_first)]


def _points(value: Value, y_first: bool) -> list[Point]:
    if isinstance(value, dict):
        return _by_axis(value, y_first)
    numbers = _numbers(value)
    # Some models must always give a point, and write [-100, -100] for none.
    return [_centre(numbers)] if len(numbers) in (2, 4) and max(numbers) >= 0 else []


def _centre(numbers: Sequence[float]) -> Point:
    """Of a box, or the point itself."""
    return (numbers[0] + numbers[-2]) / 2, (numbers[1] + numbers[-1]) / 2


def _numbers(value: Value) -> list[float]:
    """Those of a value that holds nothing else but brackets and tags."""
    text = re.sub(r"<[^<>]*>|[\[\](),，]", " ", " ".join(_strings(value))).split()
    return [*map(float, text)] if all(re.fullmatch(NUMBER, part) for part in text) else []


def _amounts(call: Call, *keys: str) -> list[float]:
    return [number for key in keys for number in _numbers(call.named.get(key, []))]


def _strings(value: Value) -> list[str]:
    if isinstance(value, list):
        return [text for part in value for text in _strings(part)]
    return [value] if isinstance(value, str) else []


def _named(call: Call, *keys: str) -> list[str]:
    return next(filter(None, (_strings(call.named.get(key, [])) for key in keys)), [])


def _texts(call: Call, *keys: str) -> list[str]:
    """The first of these arguments that is given, or else the words among the unnamed ones."""
    unnamed = _strings(call.positional)
    if meaning_of(call.name) not in ("type", "key", "copy"):
        unnamed = [text for text in unnamed if not _numbers(text)]
    elif meaning_of(call.name) == "type":
        unnamed = [value for value in call.positional if isinstance(value, str)]
    return _named(call, *keys) or unnamed
