"""Cutting a view out of a picture, and drawing marks on it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from PIL import Image, ImageDraw, ImageFont

from vqa_harness.core.views import Point
from vqa_harness.tools.places import Box

# A part is enlarged until its longer side is this long.
VIEW_SIDE_PX = 1024
INK = (255, 0, 200)
RING_RADIUS_PX = 9
NUMBER_SIZE_PX = 18
LINE_WIDTH_PX = 2
GUTTER_PX = 16


@dataclass
class Marks:
    """What has been drawn on one picture, in its own pixels."""

    points: list[Point] = field(default_factory=list)
    lines: list[list[Point]] = field(default_factory=list)


def enlargement(*boxes: Box) -> float:
    """One scale for these parts, never below their own."""
    longest = max(max(right - left, bottom - top) for left, top, right, bottom in boxes)
    return max(VIEW_SIDE_PX / longest, 1.0)


def view_of(image: Image.Image, box: Box, scale: float, marks: Marks) -> Image.Image:
    """Marks are drawn after scaling, so that they stay thin and hide little."""
    left, top, right, bottom = box
    size = max(round((right - left) * scale), 1), max(round((bottom - top) * scale), 1)
    view = image.crop(box).resize(size, Image.Resampling.LANCZOS)
    pen = ImageDraw.Draw(view)

    def placed(points: Sequence[Point]) -> list[Point]:
        return [((x - left) * scale, (y - top) * scale) for x, y in points]

    for colour, extra_px in (("white", 2), (INK, 0)):
        for points in marks.lines:
            pen.line(placed(points), colour, LINE_WIDTH_PX + extra_px, "curve")
        for centre in placed(marks.points):
            pen.circle(centre, RING_RADIUS_PX + extra_px / 2, None, colour, 2 + extra_px)
    font = ImageFont.load_default(NUMBER_SIZE_PX)
    for number, (x, y) in enumerate(placed(marks.points), 1):
        if 0 <= x <= view.width and 0 <= y <= view.height:
            # Towards the middle, so that the number is never cut off.
            across, down = (1 if x < view.width / 2 else -1), (1 if y < view.height / 2 else -1)
            place = x + across * RING_RADIUS_PX, y + down * RING_RADIUS_PX
            anchor = ("l" if across > 0 else "r") + ("t" if down > 0 else "b")
            pen.text(place, str(number), INK, font, anchor, stroke_width=2, stroke_fill="white")
    return view


def side_by_side(first: Image.Image, second: Image.Image) -> Image.Image:
    size = first.width + GUTTER_PX + second.width, max(first.height, second.height)
    both = Image.new("RGB", size, "grey")
    both.paste(first, (0, 0))
    both.paste(second, (first.width + GUTTER_PX, 0))
    return both
