"""A scene: typed vector shapes with roles. Tasks make scenes, and renderers paint them.

Units are pixels, with the origin at the top left corner and y pointing down.
"""

import hashlib
from dataclasses import dataclass, fields, replace
from enum import StrEnum
from typing import Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

WIDTH_PX = 1536
HEIGHT_PX = 1024

Points: TypeAlias = NDArray[np.float64]
Point: TypeAlias = tuple[float, float]
Colour: TypeAlias = tuple[int, int, int]

BLACK: Colour = (24, 24, 28)
WHITE: Colour = (255, 255, 255)
GREEN: Colour = (0, 150, 60)
RED: Colour = (205, 30, 35)


class Ground(StrEnum):
    """What the shapes lie on. The scaffold draws every ground as plain white."""

    WOOD = "wood"
    SAND = "sand"
    SOIL = "soil"
    GRAVEL = "gravel"
    SLATE = "slate"
    PAPER = "paper"


class Role(StrEnum):
    """What a shape stands for. Roles are painted in this order, each over those before it."""

    FIELD = "field"  # an area of ground; fields do not overlap
    PRINT = "print"  # a small flat mark: a dash, a footprint
    INK = "ink"  # a thin flat line
    TWIG = "twig"  # a stiff line: the edge of a graph, a stroke
    ROPE = "rope"  # a long line that may cross others and itself
    HEDGE = "hedge"  # a wall or a border
    CUTOUT = "cutout"  # a flat silhouette
    STONE = "stone"  # a solid thing
    GUIDE = "guide"  # a divider, frame or grid line, the same in every style
    MARKER = "marker"  # a ring or dot that the question names, the same in every style
    LABEL = "label"  # text, the same in every style


@dataclass(frozen=True, eq=False)
class _Figure:
    """Shapes hold arrays, so they compare by value through a key."""

    def __post_init__(self) -> None:
        # Rounding keeps a scene the same where the last bits of a sine or a sum differ.
        for field in fields(self):
            value = getattr(self, field.name)
            if field.name == "points":
                value = np.round(np.asarray(value, dtype=np.float64), 2) + 0.0
                value.flags.writeable = False
            elif field.name == "centre":
                value = (round(float(value[0]), 2), round(float(value[1]), 2))
            elif field.name in ("radius", "width", "size"):
                value = round(float(value), 2)
            elif field.name in ("colour", "plate") and value is not None:
                value = tuple(int(channel) for channel in value)
            object.__setattr__(self, field.name, value)

    def scaled(self, factor: float) -> Self:
        lengths = vars(self).keys() & {"points", "centre", "radius", "width", "size"}
        return replace(self, **{name: np.multiply(getattr(self, name), factor) for name in lengths})

    def key(self) -> bytes:
        values = [getattr(self, field.name) for field in fields(self)]
        parts = [
            value.astype("<f8").tobytes() if isinstance(value, np.ndarray) else str(value).encode()
            for value in values
        ]
        return b"|".join([type(self).__name__.encode(), *parts])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Figure) and self.key() == other.key()

    def __hash__(self) -> int:
        return hash(self.key())


@dataclass(frozen=True, eq=False)
class Area(_Figure):
    """A filled simple polygon. The last point joins the first."""

    role: Role
    points: Points
    colour: Colour = BLACK


@dataclass(frozen=True, eq=False)
class Line(_Figure):
    """A polyline with round ends and joins. If it is closed, the last point joins the first."""

    role: Role
    points: Points
    width: float
    colour: Colour = BLACK
    closed: bool = False


@dataclass(frozen=True, eq=False)
class Disc(_Figure):
    role: Role
    centre: Point
    radius: float
    colour: Colour = BLACK


@dataclass(frozen=True, eq=False)
class Label(_Figure):
    """Text of a height `size`, centred on a plate that hides whatever is under it."""

    text: str
    centre: Point
    size: float = 26
    colour: Colour = BLACK
    plate: Colour = WHITE
    role: Role = Role.LABEL

    @property
    def box(self) -> tuple[float, float, float, float]:
        """The plate's left, top, right and bottom. It does not depend on the font."""
        half_height = 0.65 * self.size
        half_width = max(half_height, (0.3 * len(self.text) + 0.25) * self.size)
        x, y = self.centre
        return x - half_width, y - half_height, x + half_width, y + half_height


Shape: TypeAlias = Area | Line | Disc | Label
S = TypeVar("S", Area, Line, Disc, Label)

ANNOTATIONS = (Role.GUIDE, Role.MARKER, Role.LABEL)


@dataclass(frozen=True)
class Scene:
    ground: Ground
    shapes: tuple[Shape, ...]
    width: int = WIDTH_PX
    height: int = HEIGHT_PX

    def select(self, kind: type[S], role: Role | None = None) -> list[S]:
        """The shapes of one type, and of one role if it is given."""
        return [s for s in self.shapes if isinstance(s, kind) and role in (None, s.role)]

    def at_width(self, width: int) -> "Scene":
        """The same scene with every length scaled, so that it is this wide."""
        if width == self.width:
            return self
        factor = width / self.width
        shapes = tuple(shape.scaled(factor) for shape in self.shapes)
        return Scene(self.ground, shapes, width, round(factor * self.height))

    def digest(self) -> str:
        digest = hashlib.sha256(f"{self.ground} {self.width} {self.height}".encode())
        for shape in self.shapes:
            digest.update(shape.key())
        return digest.hexdigest()
