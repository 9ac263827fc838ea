"""What materials write and the light falls on."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from activevision.scene import Colour
from activevision.styles.material.noise import Floats, Size

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
# Arithmetic on this many pixels at a time stays in the processor's cache, and takes little memory.
STRIP_PIXELS = 50_000


@dataclass(frozen=True)
class Surface:
    """Planes over a whole picture, or rows over a list of pixels."""

    albedo: Floats  # red, green and blue along the first axis, from 0 to 255
    relief: Floats  # in pixels; its slope catches the light
    height: Floats  # in pixels; it casts the shadows


def strips(size: Size) -> Iterator[slice]:
    """The rows of a picture, a few at a time."""
    rows = STRIP_PIXELS // size[1] + 1
    return (slice(top, top + rows) for top in range(0, size[0], rows))


def flat(colour: Colour, like: Floats) -> Floats:
    """A colour that broadcasts over a plane or a row of pixels."""
    return np.array(colour, np.float32).reshape(3, *[1] * like.ndim)


def mix(under: Colour | Floats, over: Colour | Floats, share: Floats) -> Floats:
    start, end = (flat(c, share) if isinstance(c, tuple) else c for c in (under, over))
    mixed = (end - start) * share
    mixed += start
    return mixed


def lightness(colours: Colour | Floats) -> Floats:
    red, green, blue = np.asarray(colours, np.float32)
    return np.asarray(LUMA[0] * red + LUMA[1] * green + LUMA[2] * blue)
