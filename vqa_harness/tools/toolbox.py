"""The looking tools as a model is offered them, for one item."""

import inspect
import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from PIL import Image

from vqa_harness.core.benchmark import tool_names
from vqa_harness.core.errors import InputError
from vqa_harness.core.message import Tool
from vqa_harness.core.options import whole
from vqa_harness.core.views import Point, Size, find_view
from vqa_harness.media.frames import frame_at
from vqa_harness.media.pictures import as_rgb
from vqa_harness.tools.drawing import Marks, enlargement, side_by_side, view_of
from vqa_harness.tools.places import Axes, Box

# The longer side of the whole picture as `mark` and `line` show it.
OVERVIEW_SIDE_PX = 1536

_DESCRIPTIONS = {
    "zoom": "Show a part of the picture, cut from the original at full resolution and enlarged.",
    "mark": "Put numbered rings on points, as when ticking off what you have counted. They stay on "
    "later views.",
    "line": "Draw straight lines from point to point, as when following a ray. They stay on later "
    "views.",
    "compare": "Show two parts of the picture side by side, at one scale.",
    "frame": "Show the frame of the video at a time.",
}


@dataclass(frozen=True)
class Look:
    """What a call gives back. After a bad call, `picture` is None and `text` says what to mend.

    `boxes` and `points` are where it looked, in pixels of the original number `image`.
    """

    text: str
    picture: Image.Image | None = field(default=None, repr=False)
    image: int = 0
    boxes: Sequence[Box] = ()
    points: Sequence[Point] = ()


class Toolbox:
    """Give a model `definitions` and `instructions`, and each of its calls to `call`.

    `images` are the originals, or functions that load them. `tools` is "all", or names joined by
    "+". In a view of pixels, `sent_sizes` are the sizes at which the model got the images.
    """

    def __init__(
        self,
        images: Sequence[Image.Image | Callable[[], Image.Image]],
        video: str | os.PathLike[str] | None = None,
        coordinates: str = "source",
        tools: str = "all",
        sent_sizes: Sequence[Size] | None = None,
    ) -> None:
        self._images, self._video, self._sent_sizes = images, video, sent_sizes
        self._view = find_view(coordinates)
        self._names = [name for name in tool_names(tools) if (video if name == "frame" else images)]
        self._marks: dict[int, Marks] = defaultdict(Marks)
        self.original = lru_cache(maxsize=1)(self._load)

    @property
    def definitions(self) -> tuple[Tool, ...]:
        """Each with a `name`, a `description` and the JSON Schema of its `parameters`."""
        return tuple(map(self._definition, self._names))

    @property
    def instructions(self) -> str:
        if self._names in ([], ["frame"]):
            return ""
        axes, count = self._axes(0), len(self._images)
        units = axes.units
        if self._view.scale is None and len(set(self._sent_sizes or ())) > 1:
            sizes = ", ".join(f"{width}×{height}" for width, height in self._sent_sizes or ())
            units = f"in pixels of the picture, whose sizes are {sizes}"
        elif self._view.scale and count == 1:
            units += ", whose original has {}×{} pixels".format(*axes.size)
        return (
            f"For the tools, a point is {axes.point_form} and a box is two corners, "
            f"{axes.box_form}, {units}, with the origin at the top left. They always refer to the "
            "whole picture, never to a view that a tool gave."
        ) + (count > 1) * (
            f" `image` counts this question's {count} pictures or frames from 0. Where they are "
            "tiled, each tile is one."
        )

    def call(self, name: str, arguments: Mapping[str, Any] | str) -> Look:
        """Never raises on what a model wrote."""
        if name not in self._names:
            return Look(f"There is no tool {name[:50]!r}. The tools are {', '.join(self._names)}.")
        tool: Callable[..., Look] = getattr(self, f"_{name}")
        try:
            given = {k: v for k, v in dict(arguments).items() if v is not None}  # type: ignore[arg-type]
            inspect.signature(tool).bind(**given)
        except (TypeError, ValueError):
            names = ", ".join(self._definition(name).parameters["properties"])
            return Look(f"The arguments of {name} are a JSON object with the keys {names}.")
        try:
            if "image" in given:
                given["image"] = self._number(given["image"])
            return tool(**given)
        except InputError as error:
            return Look(str(error)[:500])

    def _zoom(self, box: object, image: int = 0) -> Look:
        axes = self._axes(image)
        part = axes.box(box)
        view = view_of(self.original(image), part, enlargement(part), self._marks[image])
        ruler = f"A quarter, half and three quarters along its diagonal lie {axes.quarters(part)}."
        return Look(f"This is {axes.write(part)}. {ruler}", view, image, [part])

    def _compare(self, box_a: object, box_b: object, image: int = 0) -> Look:
        axes = self._axes(image)
        parts = axes.box(box_a), axes.box(box_b)
        scale, marks = enlargement(*parts), self._marks[image]
        both = side_by_side(*(view_of(self.original(image), p, scale, marks) for p in parts))
        return Look(
            "Left is {}, and right is {}.".format(*map(axes.write, parts)), both, image, parts
        )

    def _mark(self, points: object, image: int = 0) -> Look:
        places, marked = self._axes(image).points(points), self._marks[image].points
        text = f"The new marks are numbered from {len(marked) + 1} to {len(marked) + len(places)}."
        marked += places
        return Look(text, self._overview(image), image, points=places)

    def _line(self, points: object, image: int = 0) -> Look:
        places = self._axes(image).points(points, least=2, slack=1)
        self._marks[image].lines.append(places)
        return Look("The line is drawn.", self._overview(image), image, points=places)

    def _frame(self, seconds: Any) -> Look:
        found = frame_at(Path(self._video or ""), seconds)
        return Look(f"This is the frame at {found.time:.2f} seconds.", found.image)

    def _overview(self, number: int) -> Image.Image:
        image = self.original(number)
        scale = min(OVERVIEW_SIDE_PX / max(image.size), 1)
        return view_of(image, (0, 0, *image.size), scale, self._marks[number])

    def _load(self, number: int) -> Image.Image:
        image = self._images[number]
        return as_rgb(image() if callable(image) else image)

    def _number(self, value: object) -> int:
        # Some APIs hand over every number as a float.
        value = int(value) if isinstance(value, float) and value.is_integer() else value
        return int(whole(0, len(self._images) - 1)("image", value))

    def _axes(self, number: int) -> Axes:
        size = self.original(number).size
        sent = self._sent_sizes[number] if self._sent_sizes else self._view.image_size(size)
        return Axes(self._view, size, sent)

    def _definition(self, name: str) -> Tool:
        order = "[y0, x0, y1, x1]" if self._view.y_first else "[x0, y0, x1, y1]"
        numbers = {"type": "array", "items": {"type": "number"}}
        box = numbers | {"description": f"Two corners: {order}."}
        pair = "[y, x]" if self._view.y_first else "[x, y]"
        schemas: dict[str, Any] = {
            **dict.fromkeys(("box", "box_a", "box_b"), box),
            "points": {"type": "array", "items": numbers, "description": f"Each is {pair}."},
            "seconds": {"type": "number", "description": "From the start of the video."},
            "image": {
                "type": "integer",
                "description": "Which of the question's pictures, from 0.",
            },
        }
        names = list(inspect.signature(getattr(self, f"_{name}")).parameters)
        parameters = {
            "type": "object",
            "properties": {each: schemas[each] for each in names},
            "required": [each for each in names if each != "image"],
        }
        return Tool(name, _DESCRIPTIONS[name], parameters)
