"""Fields: crops seen from the air on soil, and dye on any other ground.

A field's texture depends on its colour and on nothing else about it. So a border shows exactly
where the colour changes, and fields of one colour look alike all over the picture.
"""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image
from scipy.spatial import cKDTree

from activevision.scene import WHITE, Colour, Ground, Shape
from activevision.styles.material.noise import (
    MOTTLE,
    Floats,
    Size,
    heap,
    resized,
    sheet,
    step,
    swell,
    tile,
)
from activevision.styles.material.surface import Surface, lightness, mix
from activevision.styles.scaffold import draw_over

PLANT_RADIUS_PX = 2.2
ROW_SPACING_PX = (7.0, 13.0)
ROW_BEND_PX = 14
FURROW: Colour = (122, 104, 70)
# Colours are hashed to this many crops, each with rows of its own direction and spacing.
CROPS = 251
# The ground's changes of tone show through dye only where they are finer than this.
GRAIN_PX = 16


def lay_fields(rng: Generator, surface: Surface, ground: Ground, fields: list[Shape]) -> None:
    size = surface.relief.shape
    # The scaffold's own drawing on black and on white gives each pixel's colour and cover.
    on_black, on_white = (_drawn(fields, size, paper) for paper in ((0, 0, 0), WHITE))
    cover = 1 - (on_white[0] - on_black[0].astype(np.float32)) / 255
    # Two soft edges that meet cover only three quarters of a pixel, which would show as a line.
    share = step(cover, 0.3, 0.7)
    dye = on_black / np.maximum(cover, 0.01)
    if ground is Ground.SOIL:
        crop = _crop_numbers(fields, on_black, dye, cover)
        dye, plants = _crops(rng, dye, crop)
        surface.relief[:] += share * (0.9 * plants - 0.5 * surface.relief)
    else:
        tone = lightness(surface.albedo)
        dye *= tone / resized(np.asarray(Image.fromarray(tone).reduce(GRAIN_PX)), size)
    dye -= surface.albedo
    dye *= share
    surface.albedo[:] += dye


def _crop_numbers(
    fields: list[Shape], drawn: NDArray[np.uint8], dye: Floats, cover: Floats
) -> NDArray[np.int32]:
    """A number under `CROPS` for each pixel's colour. Soft edges count as their field."""
    colours = np.array(sorted({field.colour for field in fields}))
    exact = drawn.astype(np.int32).reshape(3, -1)
    soft = np.flatnonzero((cover > 0) & (cover < 1))
    exact[:, soft] = colours[cKDTree(colours).query(dye.reshape(3, -1)[:, soft].T)[1]].T
    red, green, blue = exact.reshape(drawn.shape)
    return np.asarray((red << 16 | green << 8 | blue) % CROPS)


def _crops(rng: Generator, dye: Floats, crop: NDArray[np.int32]) -> tuple[Floats, Floats]:
    """Rows of plants in a field's colour, and how thickly they stand, from 0 to 1."""
    size = crop.shape
    turns = rng.uniform(0, np.pi, CROPS)
    waves = 2 * np.pi / rng.uniform(*ROW_SPACING_PX, CROPS) * [np.cos(turns), np.sin(turns)]
    across, down = waves.astype(np.float32).take(crop, axis=1)
    y, x = (np.arange(side, dtype=np.float32) for side in size)
    bend = ROW_BEND_PX * swell(rng, size, 330)
    rows = np.sin(across * (x + bend) + down * (y[:, None] - bend))
    leaves, plant = sheet(rng, heap(PLANT_RADIUS_PX), size)
    vigour = sheet(rng, tile(MOTTLE), size)
    plants = step(0.62 * rows + 1.3 * leaves + 0.2 * vigour, -0.2, 1.4)
    dye *= 0.9 + 0.16 * plant + 0.035 * vigour
    return mix(FURROW, dye, 0.34 + 0.46 * plants), plants


def _drawn(fields: list[Shape], size: Size, paper: Colour) -> NDArray[np.uint8]:
    picture = draw_over(Image.new("RGB", size[::-1], paper), fields)
    return np.array([np.asarray(band) for band in picture.split()])
