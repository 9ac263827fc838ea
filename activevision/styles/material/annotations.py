"""Guides, markers and labels. They stay flat and crisp, and must show on any ground."""

from dataclasses import replace

from PIL import Image

from activevision.scene import BLACK, WHITE, Area, Disc, Label, Line, Role, Shape
from activevision.styles.material.surface import lightness
from activevision.styles.scaffold import draw_over

CASING_PX = 1.5
# A shape at least this light gets a black casing, and any other a white one.
MIN_PALE_LIGHTNESS = 175
# Darker than a light ground is in the deepest shade.
MAX_RULE_LIGHTNESS = 80


def annotate(picture: Image.Image, shapes: list[Shape], dark_ground: bool) -> Image.Image:
    casings: list[Shape] = []
    drawn: list[Shape] = []
    for shape in shapes:
        if isinstance(shape, Line) and shape.role is Role.GUIDE and not dark_ground:
            # A chart's rules run over its trace, of which a casing would hide too much.
            drawn.append(_darkened(shape))
        else:
            casings += [] if isinstance(shape, Label) else [_casing(shape)]
            drawn.append(shape)
    return draw_over(picture, casings + drawn)


def _darkened(rule: Line) -> Line:
    scale = MAX_RULE_LIGHTNESS / max(float(lightness(rule.colour)), MAX_RULE_LIGHTNESS)
    red, green, blue = (round(scale * channel) for channel in rule.colour)
    return replace(rule, colour=(red, green, blue))


def _casing(shape: Area | Line | Disc) -> Shape:
    """A slightly larger shape in a contrasting colour, to go underneath."""
    colour = WHITE if lightness(shape.colour) < MIN_PALE_LIGHTNESS else BLACK
    match shape:
        case Area():
            return Line(shape.role, shape.points, 2 * CASING_PX, colour, closed=True)
        case Line():
            return replace(shape, width=shape.width + 2 * CASING_PX, colour=colour)
        case Disc():
            return replace(shape, radius=shape.radius + CASING_PX, colour=colour)
