"""One action of a GUI agent, and the one way in which it is written."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, Self

from vqa_harness.core.views import Point

Verb = Literal[
    "click",
    "double_click",
    "right_click",
    "long_press",
    "drag",
    "scroll",
    "type",
    "key",
    "back",
    "home",
    "wait",
    "done",
]
CLICKS: tuple[Verb, ...] = ("click", "double_click", "right_click", "long_press")
POINTING: tuple[Verb, ...] = (*CLICKS, "drag")
OPPOSITE = {"up": "down", "down": "up", "left": "right", "right": "left"}
IMPOSSIBLE = "impossible"


@dataclass(frozen=True)
class Action:
    """A verb with what it needs. `str` gives a line that `extract_action` reads back.

    A drag runs from `point` to `end`. A scroll's `direction` is where the view goes: "down" shows
    what lies below. `text` is what is typed, with a line break for Enter; or a key, as in
    "ctrl+c"; or "impossible", for a `done` that gives up.
    """

    verb: Verb
    point: Point | None = None
    text: str = ""
    direction: str = ""
    end: Point | None = None

    def __str__(self) -> str:
        if self.verb == "done":
            return self.text or self.verb
        text = self.text
        if self.verb == "type":
            # Or typed text such as "[1, 2]" would be converted like a point.
            text = re.sub(r"\[(?=\s*-?\d)", r"\\u005b", json.dumps(text, ensure_ascii=False))
        at = "at" if self.point and (text or self.direction) else ""
        places = [_pair(self.point), self.end and "to", _pair(self.end)]
        return " ".join(filter(None, [self.verb, text, self.direction, at, *places]))

    def moved(self, move: Callable[[Point], Point]) -> Self:
        """The action with its points in other coordinates."""
        return replace(self, point=self.point and move(self.point), end=self.end and move(self.end))


def _pair(point: Point | None) -> str:
    numbers = (f"{value:.4f}".rstrip("0").removesuffix(".") for value in point or ())
    return f"[{', '.join(numbers)}]" if point else ""


def swipe(start: Point, end: Point) -> Action:
    """A finger that moves up scrolls down."""
    across, down = start[0] - end[0], start[1] - end[1]
    return Action("scroll", start, direction=direction_of(across, down))


def direction_of(across: float, down: float) -> str:
    if abs(across) > abs(down):
        return "right" if across > 0 else "left"
    return "down" if down > 0 else "up" if down else ""
