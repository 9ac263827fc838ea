"""The looking tools as plain functions of a picture.

Boxes and points are written in the view `coordinates`: by default, pixels of the picture given.
A bad box or point raises `InputError`, a `ValueError`.
"""

import os
from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from vqa_harness.core.views import find_view
from vqa_harness.media.frames import frame_at
from vqa_harness.media.pictures import as_rgb
from vqa_harness.tools.drawing import Marks, enlargement, side_by_side, view_of
from vqa_harness.tools.places import Axes

Places = Sequence[Sequence[float]]


def zoom(image: Image.Image, box: Sequence[float], coordinates: str = "source") -> Image.Image:
    """The part between two corners, enlarged until its longer side has 1,024 pixels or more."""
    part = _axes(image, coordinates).box(box)
    return view_of(as_rgb(image), part, enlargement(part), Marks())


def mark(image: Image.Image, points: Places, coordinates: str = "source") -> Image.Image:
    """A copy with a ring on each point, numbered from 1."""
    marks = Marks(points=_axes(image, coordinates).points(points))
    return view_of(as_rgb(image), (0, 0, *image.size), 1, marks)


def line(image: Image.Image, points: Places, coordinates: str = "source") -> Image.Image:
    """A copy with straight lines from point to point."""
    marks = Marks(lines=[_axes(image, coordinates).points(points, least=2, slack=1)])
    return view_of(as_rgb(image), (0, 0, *image.size), 1, marks)


def compare(
    image: Image.Image, box_a: Sequence[float], box_b: Sequence[float], coordinates: str = "source"
) -> Image.Image:
    """Two parts side by side, enlarged by one factor."""
    parts = [_axes(image, coordinates).box(box) for box in (box_a, box_b)]
    return side_by_side(*(view_of(as_rgb(image), p, enlargement(*parts), Marks()) for p in parts))


def frame(video: str | os.PathLike[str], seconds: float) -> Image.Image:
    """The frame of a video file that is nearest to this time."""
    return frame_at(Path(video), seconds).image


def _axes(image: Image.Image, coordinates: str) -> Axes:
    view = find_view(coordinates)
    return Axes(view, image.size, view.image_size(image.size))
