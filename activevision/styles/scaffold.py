"""The scaffold style: flat shapes on white."""

from collections.abc import Iterable
from functools import cache
from itertools import pairwise

import aggdraw
import numpy as np
import shapely
from PIL import Image, ImageDraw, ImageFont

from activevision.scene import BLACK, WHITE, Area, Colour, Disc, Label, Line, Point, Scene, Shape

PLATE_EDGE_PX = 1.5
# AGG's pen mitres its joins, which shows only at corners sharper than this.
MAX_MITRED_TURN_RAD = 0.5


def paint(scene: Scene, width: int | None = None) -> Image.Image:
    scene = scene.at_width(width or scene.width)
    return _draw(Image.new("RGB", (scene.width, scene.height), WHITE), scene.shapes)


def draw_over(image: Image.Image, shapes: Iterable[Shape]) -> Image.Image:
    """A copy of a picture with flat shapes on it. Labels go on top."""
    return _draw(image.convert("RGB"), shapes)


def _draw(image: Image.Image, shapes: Iterable[Shape]) -> Image.Image:
    canvas = aggdraw.Draw(image)
    labels = []
    for shape in shapes:
        match shape:
            case Area():
                _polygon(canvas, shape.points.ravel().tolist(), shape.colour)
            case Disc():
                _disc(canvas, shape.centre, shape.radius, shape.colour)
            case Line():
                _line(canvas, shape)
            case Label():
                labels.append(shape)
    for label in labels:
        _plate(canvas, label)
    canvas.flush()
    pen = ImageDraw.Draw(image)
    for label in labels:
        font = _font(label.size)
        pen.text(label.centre, label.text, label.colour, font, anchor="mm", stroke_width=0.4)
    return image


def _polygon(canvas: aggdraw.Draw, coordinates: list[float], colour: Colour) -> None:
    # Without a pen, aggdraw grows a filled shape by half a pixel.
    canvas.polygon(coordinates, aggdraw.Pen(colour, 0), aggdraw.Brush(colour))


def _disc(canvas: aggdraw.Draw, centre: Point, radius: float, colour: Colour) -> None:
    x, y = centre
    box = (x - radius, y - radius, x + radius, y + radius)
    canvas.ellipse(box, aggdraw.Pen(colour, 0), aggdraw.Brush(colour))


def _line(canvas: aggdraw.Draw, line: Line) -> None:
    """Draw smooth stretches with a pen, and put a disc at each end and corner."""
    points = np.vstack([line.points, line.points[:1]]) if line.closed else line.points
    steps = np.diff(points, axis=0)
    turns = np.diff(np.unwrap(np.arctan2(steps[:, 1], steps[:, 0])))
    breaks = [0, *(np.flatnonzero(np.abs(turns) > MAX_MITRED_TURN_RAD) + 1), len(points) - 1]
    pen = aggdraw.Pen(line.colour, line.width)
    for start, stop in pairwise(breaks):
        canvas.line(points[start : stop + 1].ravel().tolist(), pen)
    for index in breaks:
        _disc(canvas, (points[index, 0], points[index, 1]), line.width / 2, line.colour)


def _plate(canvas: aggdraw.Draw, label: Label) -> None:
    """A pill inside the label's box, with an edge so that it shows on any ground."""
    left, top, right, bottom = label.box
    radius = (bottom - top) / 2
    spine = shapely.LineString([(left + radius, top + radius), (right - radius, top + radius)])
    edge = BLACK if label.plate == WHITE else WHITE
    for inset, colour in ((0.0, edge), (PLATE_EDGE_PX, label.plate)):
        outline = shapely.get_coordinates(spine.buffer(radius - inset))
        _polygon(canvas, outline.ravel().tolist(), colour)


@cache
def _font(size: float) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Pillow's own font, so that pictures do not depend on what a machine has installed."""
    return ImageFont.load_default(size)
