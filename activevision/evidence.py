"""Why an answer is right: marks to draw over the picture, and the steps of a worked solution."""

from collections.abc import Iterable
from dataclasses import dataclass

from activevision.geometry.outlines import circle
from activevision.scene import WHITE, Colour, Label, Line, Point, Points, Role, Shape

HIGHLIGHT: Colour = (225, 0, 135)
# For telling counted things apart. Each is dark enough to carry white text.
PALETTE: tuple[Colour, ...] = (
    HIGHLIGHT,
    (0, 105, 225),
    (0, 140, 70),
    (230, 100, 0),
    (125, 50, 205),
    (0, 140, 155),
    (200, 30, 30),
    (135, 115, 0),
    (45, 55, 140),
    (120, 70, 35),
)


@dataclass(frozen=True)
class Step:
    """One line of a worked solution. Each `{}` in its text stands for one of its places."""

    text: str
    places: tuple[Point, ...]

    @classmethod
    def at(cls, text: str, *places: Point | Points) -> "Step":
        return cls(text, tuple((float(x), float(y)) for x, y in places))


@dataclass(frozen=True)
class Evidence:
    marks: tuple[Shape, ...]
    steps: tuple[Step, ...] = ()


def counted(text: str, *places: Iterable[Point | Points]) -> tuple[Step, ...]:
    """A step for each thing counted, from the top down. Give a list of places for each `{}`."""
    steps = (Step.at(text, *row) for row in zip(*places, strict=True))
    return tuple(sorted(steps, key=lambda step: step.places[0][::-1]))


def tint(index: int) -> Colour:
    return PALETTE[index % len(PALETTE)]


def tag(text: str, centre: Point | Points, colour: Colour = HIGHLIGHT) -> Label:
    return Label(text, (centre[0], centre[1]), 20, WHITE, colour)


def numbered(centres: Iterable[Point | Points]) -> list[Label]:
    """Tags that count from 1."""
    return [tag(str(number), centre) for number, centre in enumerate(centres, 1)]


def traced(points: Points, colour: Colour = HIGHLIGHT, closed: bool = False) -> Line:
    return Line(Role.MARKER, points, 4, colour, closed)


def ringed(centre: Point | Points, radius: float, colour: Colour = HIGHLIGHT) -> Line:
    return traced(circle(centre, radius), colour, closed=True)
