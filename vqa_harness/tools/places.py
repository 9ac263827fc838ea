"""Reading the boxes and points that a model gives, with messages that it can act on."""

import json
import reprlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vqa_harness.core.errors import InputError
from vqa_harness.core.views import Point, Size, View

Box = tuple[int, int, int, int]

MAX_POINTS = 200
# A place may overshoot the picture by this share of a side. More means another coordinate view.
SLACK = 0.1
# Providers refuse slivers, so a box is widened to these.
MIN_SIDE_PX = 16
MAX_ASPECT = 20


@dataclass(frozen=True)
class Axes:
    """How places on a picture of `size` are written, for a model that got it at `sent`."""

    view: View
    size: Size
    sent: Size

    @property
    def box_form(self) -> str:
        return "[y0, x0, y1, x1]" if self.view.y_first else "[x0, y0, x1, y1]"

    @property
    def point_form(self) -> str:
        return "[y, x]" if self.view.y_first else "[x, y]"

    @property
    def units(self) -> str:
        if self.view.scale is None:
            return f"in pixels of the {self.sent[0]}×{self.sent[1]} picture"
        return f"from 0 to {self.view.scale} along each side of the picture"

    def box(self, value: object) -> Box:
        """In pixels of the original, and within it."""
        corners = self._read(value, f"A box is four numbers, {self.box_form}", 2, 2, SLACK)
        low, high = corners.min(0).clip(0, self.size), corners.max(0).clip(0, self.size)
        if (high - low).min() < 1:
            raise InputError(
                f"The box {reprlib.repr(value)} holds no pixel. Give two opposite corners, "
                f"{self.box_form}, {self.units}."
            )
        sides = np.maximum(high - low, max(MIN_SIDE_PX, (high - low).max() / MAX_ASPECT))
        sides = np.minimum(sides, self.size)
        low = ((low + high - sides) / 2).clip(0, self.size - sides)
        left, top, right, bottom = (round(float(side)) for side in (*low, *(low + sides)))
        return left, top, right, bottom

    def points(self, value: object, least: int = 1, slack: float = SLACK) -> list[Point]:
        form = f"Give a list of {least} to {MAX_POINTS} points, each {self.point_form}"
        return [(float(x), float(y)) for x, y in self._read(value, form, least, MAX_POINTS, slack)]

    def write(self, box: Box) -> str:
        corners = (self.view.write(corner, self.size, self.sent) for corner in (box[:2], box[2:]))
        return "".join(corners).replace("][", ", ")

    def quarters(self, box: Box) -> str:
        """The points at each quarter of the box's diagonal, as a ruler in words."""
        points = np.linspace(box[:2], box[2:], 5)[1:-1].tolist()
        return ", ".join(self.view.write((x, y), self.size, self.sent) for x, y in points)

    def _read(
        self, value: object, form: str, least: int, most: int, slack: float
    ) -> NDArray[np.float64]:
        try:
            numbers = np.array(json.loads(value) if isinstance(value, str) else value, dtype=float)
            pairs = numbers.reshape(-1, 2)
        except (TypeError, ValueError, OverflowError, RecursionError):
            numbers = pairs = np.empty((0, 2))
        is_ragged = numbers.ndim > 1 and numbers.shape[-1] not in (2, 2 * most)
        if is_ragged or not (least <= len(pairs) <= most and np.isfinite(pairs).all()):
            raise InputError(f"{form}, not {reprlib.repr(value)}.")
        places = np.array([self.view.read((a, b), self.size, self.sent) for a, b in pairs.tolist()])
        if (abs(places / self.size - 0.5) > 0.5 + slack).any():
            raise InputError(f"{reprlib.repr(value)} is off the picture. {form}, {self.units}.")
        return places
