"""What colour a shape is before it is textured.

A line's colour depends on where in the picture it lies, never on which line it is, so that it
cannot tell two loops apart. A solid draws its colour by lot, so twins look no more alike than
strangers do.
"""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from activevision.scene import Area, Colour, Disc, Line
from activevision.styles.material.coverage import Coverage
from activevision.styles.material.noise import CLOUD, Floats, step
from activevision.styles.material.surface import lightness
from activevision.styles.material.things import Material, noise_at

# A shape with no channel above this has no colour of its own, and takes its material's.
MAX_BLACK_LEVEL = 70
MAX_DARK_LIGHTNESS = 112
# A solid differs from the ground by this factor in red, green or blue.
MIN_CONTRAST = 1.45


def is_dark(ground: Floats) -> bool:
    return bool(lightness(ground) < MAX_DARK_LIGHTNESS)


def base_colours(
    rng: Generator,
    material: Material,
    shapes: Sequence[Area | Line | Disc],
    at: Coverage,
    ground: Floats,
) -> Floats:
    """The colour at each covered pixel. `ground` is the mean colour that the shapes lie on."""
    palette = material.on_dark if is_dark(ground) else material.on_light
    if not material.by_lot:
        natural = _drifting(rng, palette, at)
    elif isinstance(shapes[0], Line):
        natural = _drifting(rng, palette[:1], at)
    else:
        choices = _contrasting(palette, ground)
        drawn = rng.choice(choices, len(shapes), axis=1) * rng.uniform(0.92, 1.06, len(shapes))
        natural = drawn.astype(np.float32)[:, at.owner]
    own = np.array([shape.colour for shape in shapes], np.float32).T
    coloured = own.max(axis=0) > MAX_BLACK_LEVEL
    return np.where(coloured[at.owner], own[:, at.owner], natural) if coloured.any() else natural


def _drifting(rng: Generator, palette: tuple[Colour, ...], at: Coverage) -> Floats:
    share = step(noise_at(rng, CLOUD, at, zoom=2), -2, 2)
    stops = np.linspace(0, 1, len(palette))
    channels = zip(*palette, strict=True)
    return np.array([np.interp(share, stops, channel) for channel in channels], np.float32)


def _contrasting(palette: tuple[Colour, ...], ground: Floats) -> Floats:
    """The colours that stand out from the ground, or else the one that comes closest."""
    colours = np.array(palette, np.float32).T
    contrast = np.abs(np.log(colours / np.maximum(ground, 1)[:, None])).max(axis=0)
    return colours[:, contrast >= min(np.log(MIN_CONTRAST), contrast.max())]
