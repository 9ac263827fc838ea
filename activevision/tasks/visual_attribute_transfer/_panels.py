"""How this family's pictures are divided."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from activevision.geometry.scatter import Box
from activevision.scene import Colour, Ground, Label, Line, Point, Points, Role, Scene, Shape
from activevision.task import canvas

GUIDE: Colour = (135, 135, 140)  # shows on white, and on light and dark grounds
BOLD: Colour = (240, 150, 40)  # for level 0, where shapes in mixed colours would distract
MARGIN_PX = 26
TITLE_PX = 26
TOP_PX = 80
TEMPLATE_WIDTH_PX = 300
FOOTHOLD_ZOOM = 1.6  # how much larger these lengths and the clearances are at level 0
# A whole number of pixels would repeat the bytes of equal pairs, which PNG then stores once:
# the size of the file would count the differences.
OFF_GRID_PX = 0.5


@dataclass(frozen=True)
class Panels:
    """A canvas with a titled panel on each side of a vertical divider."""

    width: int
    height: int
    divider_x: float
    titles: tuple[str, str]
    zoom: float

    @property
    def left_box(self) -> Box:
        return self._box(0, self.divider_x)

    @property
    def right_box(self) -> Box:
        return self._box(self.divider_x, self.width)

    @property
    def left_centre(self) -> Points:
        return np.array([self.divider_x / 2, self.height / 2])

    @property
    def to_right(self) -> Points:
        """From a place in the left panel to the same place in the right one."""
        return np.array([self.divider_x + OFF_GRID_PX, OFF_GRID_PX])

    def scene(self, ground: Ground, shapes: Iterable[Shape]) -> Scene:
        x = self.divider_x
        divider = Line(Role.GUIDE, np.array([[x, 0], [x, self.height]]), 4 * self.zoom, GUIDE)
        left = title(self.titles[0], x / 2, self.zoom)
        right = title(self.titles[1], (x + self.width) / 2, self.zoom)
        return Scene(ground, (*shapes, divider, left, right), self.width, self.height)

    def _box(self, left: float, right: float) -> Box:
        margin = MARGIN_PX * self.zoom
        return left + margin, TOP_PX * self.zoom, right - margin, self.height - margin


def template_and_field(difficulty: int) -> Panels:
    zoom = 1 if difficulty else FOOTHOLD_ZOOM
    return Panels(*canvas(difficulty), TEMPLATE_WIDTH_PX * zoom, ("Template", "Field"), zoom)


def left_and_right(difficulty: int) -> Panels:
    width, height = canvas(difficulty)
    return Panels(width, height, width / 2, ("A", "B"), 1 if difficulty else FOOTHOLD_ZOOM)


def nudge(rng: Generator, most_px: float | Point) -> Points:
    """A shift along both axes, by half to all of `most_px`, so that partners never line up."""
    return np.asarray(rng.choice([-1, 1], 2) * rng.uniform(0.5, 1, 2) * most_px)


def title(text: str, x: float, zoom: float = 1) -> Label:
    return Label(text, (x, TOP_PX / 2 * zoom), TITLE_PX * zoom)


def grid_lines(box: Box, columns: int, rows: int, width_px: float, colour: Colour) -> list[Line]:
    left, top, right, bottom = box
    ends = [[[x, top], [x, bottom]] for x in np.linspace(left, right, columns + 1)]
    ends += [[[left, y], [right, y]] for y in np.linspace(top, bottom, rows + 1)]
    return [Line(Role.GUIDE, np.array(pair), width_px, colour) for pair in ends]


def numbered_grids(
    panels: Panels, columns: int, cells: int, number_px: float
) -> tuple[Points, Points, list[Shape]]:
    """The same grid in both panels, with a number in the top left corner of each cell.

    Gives the size of a cell, each cell's corner in the left panel, and the shapes to draw.
    """
    rows = cells // columns
    start, stop = np.reshape(panels.left_box, (2, 2))
    size = (stop - start) / (columns, rows)
    corners = start + size * np.column_stack(np.divmod(np.arange(cells), columns)[::-1])
    shapes: list[Shape] = []
    for shift in (np.zeros(2), panels.to_right):
        (left, top), (right, bottom) = start + shift, stop + shift
        shapes += grid_lines((left, top, right, bottom), columns, rows, 2 * panels.zoom, GUIDE)
        for number, corner in enumerate(corners, 1):
            x, y = corner + shift + Label(str(number), (0, 0), number_px).box[2:] + 2
            shapes.append(Label(str(number), (x, y), number_px))
    return size, corners, shapes


def frame(box: Box) -> Points:
    left, top, right, bottom = box
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]])


def inset(box: Box, by_px: float) -> Box:
    left, top, right, bottom = box
    return left + by_px, top + by_px, right - by_px, bottom - by_px
