"""Coordinate views: the ways in which models expect a point to be written."""

import math
import re
from dataclasses import dataclass

from vqa_harness.core.errors import unknown_name

Point = tuple[float, float]
Size = tuple[int, int]

PATCH_PX = 28
MIN_AREA_PX = 3136
MAX_AREA_PX = 1_003_520

_NUMBER = r"\s*(-?[0-9]{1,30}(?:\.[0-9]+)?)\s*"
POINT = re.compile(rf"\[{_NUMBER},{_NUMBER}\]")


@dataclass(frozen=True)
class View:
    """Points run from 0 to `scale` along each side, or are pixels of the image as sent."""

    name: str
    scale: int | None = None
    y_first: bool = False

    def write(self, point: Point, size: Size, sent: Size) -> str:
        """A point in pixels of an image of `size`, for a model that gets it at `sent`."""
        if self.scale is None:
            axes = zip(point, sent, size, strict=True)
            values = [str(round(value * new / side)) for value, new, side in axes]
        else:
            shares = [value / side for value, side in zip(point, size, strict=True)]
            values = [f"{s:.3f}" if self.scale == 1 else str(round(s * self.scale)) for s in shares]
        return f"[{', '.join(reversed(values) if self.y_first else values)}]"

    def read(self, pair: Point, size: Size, sent: Size) -> Point:
        """Back from this view to pixels of an image of `size`."""
        x, y = reversed(pair) if self.y_first else pair
        return x * size[0] / (self.scale or sent[0]), y * size[1] / (self.scale or sent[1])

    def convert(self, text: str, size: Size, sent: Size) -> str:
        """The text with each of its points written in this view."""
        if self == SOURCE and size == sent:
            return text
        return POINT.sub(
            lambda pair: self.write((float(pair[1]), float(pair[2])), size, sent), text
        )

    def image_size(self, size: Size) -> Size:
        """The size at which this view's models get an image."""
        return patch_size(size) if self == PIXEL_XY else size


SOURCE = View("source")
PIXEL_XY = View("pixel-xy")
VIEWS = {
    view.name: view
    for view in (
        SOURCE,
        View("1000-yx", 1000, y_first=True),
        PIXEL_XY,
        View("1000-xy", 1000),
        View("999-xy", 999),
        View("999-yx", 999, y_first=True),
        View("unit-xy", 1),
    )
}
ALIASES = {"gemini": "1000-yx", "qwen2.5": "pixel-xy", "qwen3": "1000-xy"}
VIEWS_HELP = f"How points are written: {', '.join([*VIEWS, *ALIASES])}."


def find_view(name: str) -> View:
    spelling = str(name).strip().lower().replace("_", "-")
    if view := VIEWS.get(ALIASES.get(spelling, spelling)):
        return view
    raise unknown_name("coordinate view", name, [*VIEWS, *ALIASES])


def view_for(model: str, base_url: str | None = None) -> View:
    """The view that the paper's protocol gives a model of this name."""
    name = model.lower()
    if "gemini" in name:
        return VIEWS["1000-yx"]
    if re.search(r"qwen[-_/ ]?2[._]5(?![0-9])", name):
        return PIXEL_XY
    if "qwen" in name:
        return VIEWS["999-xy" if "dashscope" in (base_url or "").lower() else "1000-xy"]
    return VIEWS["unit-xy"]


def points_in(text: str) -> tuple[Point, ...]:
    return tuple((float(a), float(b)) for a, b in POINT.findall(text))


def patch_size(size: Size) -> Size:
    """The size to which Qwen2.5-VL's images are brought: whole patches, within a pixel budget."""
    area = size[0] * size[1]
    patches = [max(round(side / PATCH_PX), 1) for side in size]
    if math.prod(patches) * PATCH_PX**2 > MAX_AREA_PX:
        factor = math.sqrt(area / MAX_AREA_PX)
        patches = [max(math.floor(side / factor / PATCH_PX), 1) for side in size]
    elif math.prod(patches) * PATCH_PX**2 < MIN_AREA_PX:
        factor = math.sqrt(MIN_AREA_PX / area)
        patches = [math.ceil(side * factor / PATCH_PX) for side in size]
    return patches[0] * PATCH_PX, patches[1] * PATCH_PX
