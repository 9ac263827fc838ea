"""How this family's pictures are divided."""

import numpy as np

from activevision.geometry.scatter import Box
from activevision.scene import HEIGHT_PX, WIDTH_PX, Colour, Label, Line, Points, Role, Shape

GUIDE: Colour = (135, 135, 140)  # shows on white, and on light and dark grounds
MARGIN_PX = 26
TITLE_Y_PX = 40
TOP_PX = 80

DIVIDER_X_PX = 300
TEMPLATE_CENTRE = np.array([DIVIDER_X_PX / 2, HEIGHT_PX / 2])
FIELD_BOX = (DIVIDER_X_PX + MARGIN_PX, TOP_PX, WIDTH_PX - MARGIN_PX, HEIGHT_PX - MARGIN_PX)

LEFT_BOX = (MARGIN_PX, TOP_PX, WIDTH_PX / 2 - MARGIN_PX, HEIGHT_PX - MARGIN_PX)
# A whole number of pixels would repeat the bytes of equal pairs, which PNG then stores once:
# the size of the file would count the differences.
OFF_GRID_PX = 0.5
TO_RIGHT_PANEL = np.array([WIDTH_PX / 2 + OFF_GRID_PX, OFF_GRID_PX])


def title(text: str, x: float) -> Label:
    return Label(text, (x, TITLE_Y_PX))


def frame(box: Box) -> Points:
    left, top, right, bottom = box
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]])


def inset(box: Box, by_px: float) -> Box:
    left, top, right, bottom = box
    return left + by_px, top + by_px, right - by_px, bottom - by_px


def template_and_field() -> list[Shape]:
    return _divided(DIVIDER_X_PX, "Template", "Field")


def left_and_right() -> list[Shape]:
    return _divided(WIDTH_PX / 2, "A", "B")


def _divided(x: float, left: str, right: str) -> list[Shape]:
    divider = Line(Role.GUIDE, np.array([[x, 0], [x, HEIGHT_PX]]), 4, GUIDE)
    return [divider, title(left, x / 2), title(right, (x + WIDTH_PX) / 2)]
