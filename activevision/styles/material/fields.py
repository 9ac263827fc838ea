"""Fields: crops seen from the air on soil, and dye on any other ground.

A field's texture depends on its colour and on nothing else about it. So a border shows exactly
where the colour changes, and fields of one colour look alike all over the picture.
"""

from collections.abc import Callable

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
from activevision.styles.material.surface import Surface, lightness, mix, strips
from activevision.styles.scaffold import draw_over

PLANT_RADIUS_PX = 2.2
ROW_SPACING_PX = (7.0, 13.0)
ROW_BEND_PX = 14
# Closer rows would beat against the pixels.
MIN_ROW_SCALE = 0.5
MEAN_THICKNESS = 0.65
FURROW: Colour = (122, 104, 70)
# Colours are hashed to this many crops, each with rows of its own direction and spacing.
CROPS = 251
# The ground's changes of tone show through dye only where they are finer than this.
GRAIN_PX = 16


def lay_fields(
    rng: Generator, surface: Surface, ground: Ground, fields: list[Shape], scale: float = 1
) -> None:
    """`scale` is that of the picture. Rows that did not shrink with it would pass for borders."""
    size = surface.relief.shape
    # The scaffold's own drawing on black and on white gives each pixel's colour and cover.
    on_black, on_white = (_drawn(fields, size, paper) for paper in ((0, 0, 0), WHITE))
    if ground is Ground.SOIL:
        sow = _sower(rng, size, max(scale, MIN_ROW_SCALE))
        palette = cKDTree(sorted({field.colour for field in fields}))
    else:
        tone = lightness(surface.albedo)
        tone /= resized(np.asarray(Image.fromarray(tone).reduce(GRAIN_PX)), size)
    for rows in strips(size):
        drawn, albedo, relief = on_black[:, rows], surface.albedo[:, rows], surface.relief[rows]
        cover = 1 - (on_white[0, rows] - drawn[0].astype(np.float32)) / 255
        # Two soft edges that meet cover three quarters of a pixel, which would show as a line.
        share = step(cover, 0.3, 0.7)
        dye = drawn / np.maximum(cover, 0.01)
        if ground is Ground.SOIL:
            dye, plants = sow(rows, dye, _crop_numbers(palette, drawn, dye, cover))
            relief += share * (0.9 * plants - 0.5 * relief)
        else:
            dye *= tone[rows]
        albedo += (dye - albedo) * share


def _crop_numbers(
    palette: cKDTree, drawn: NDArray[np.uint8], dye: Floats, cover: Floats
) -> NDArray[np.int32]:
    """A number under `CROPS` for each pixel's colour. Soft edges count as their field."""
    exact = drawn.astype(np.int32).reshape(3, -1)
    soft = np.flatnonzero((cover > 0) & (cover < 1))
    exact[:, soft] = palette.data[palette.query(dye.reshape(3, -1)[:, soft].T)[1]].T
    red, green, blue = exact.reshape(drawn.shape)
    return np.asarray((red << 16 | green << 8 | blue) % CROPS)


def _sower(
    rng: Generator, size: Size, scale: float
) -> Callable[[slice, Floats, NDArray[np.int32]], tuple[Floats, Floats]]:
    turns = rng.uniform(0, np.pi, CROPS)
    waves = 2 * np.pi / rng.uniform(*ROW_SPACING_PX, CROPS) * [np.cos(turns), np.sin(turns)]
    y, x = (np.arange(side, dtype=np.float32) for side in size)
    bends = swell(rng, size, scale * 330)
    leaves, plant = sheet(rng, heap(PLANT_RADIUS_PX), size)
    vigour = sheet(rng, tile(MOTTLE), size)

    def sow(strip: slice, dye: Floats, crop: NDArray[np.int32]) -> tuple[Floats, Floats]:
        """Rows of plants in a field's colour, and how thickly they stand, from 0 to 1."""
        across, down = (waves / scale).astype(np.float32).take(crop, axis=1)
        bend = scale * ROW_BEND_PX * bends[strip]
        rows = np.sin(across * (x + bend) + down * (y[strip, None] - bend))
        plants = step(0.62 * rows + 1.3 * leaves[strip] + 0.2 * vigour[strip], -0.2, 1.4)
        # In a smaller picture several plants share a pixel, and even out.
        plants += (1 - scale) * (MEAN_THICKNESS - plants)
        dye *= 0.9 + 0.16 * plant[strip] + 0.035 * vigour[strip]
        return mix(FURROW, dye, 0.34 + 0.46 * plants), plants

    return sow


def _drawn(fields: list[Shape], size: Size, paper: Colour) -> NDArray[np.uint8]:
    picture = draw_over(Image.new("RGB", size[::-1], paper), fields)
    return np.array([np.asarray(band) for band in picture.split()])
