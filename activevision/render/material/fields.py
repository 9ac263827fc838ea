"""Fields: areas of the ground that take a colour."""

import numpy as np
from numpy.random import Generator
from PIL import Image

from activevision.render.material.noise import GRAIN, MOTTLE, sheet, step, swell, tile
from activevision.render.material.surface import Surface, lightness
from activevision.render.scaffold import draw_over
from activevision.scene import WHITE, Ground, Shape

ROW_SPACING_PX = 7.0


def lay_fields(rng: Generator, surface: Surface, ground: Ground, fields: list[Shape]) -> None:
    """Dye the ground. One texture runs through all fields, so only colour makes a border."""
    size = rows, columns = surface.relief.shape
    on_black, on_white = (
        draw_over(Image.new("RGB", (columns, rows), paper), fields) for paper in ((0, 0, 0), WHITE)
    )
    dye = np.array([np.asarray(band) for band in on_black.split()], np.float32)
    cover = 1 - (np.asarray(on_white.getchannel(0)) - dye[0]) / 255
    # Two soft edges that meet cover only three quarters of a pixel, which would show as a line.
    share = step(cover, 0.3, 0.7)
    tone = lightness(surface.albedo)
    tone = 0.35 + 0.6 * tone / tone.mean()
    if ground is Ground.SOIL:
        crops = _crop_rows(rng, size)
        tone += 0.05 * crops
        surface.relief[:] += 0.3 * crops * share
    dye *= tone * share / np.maximum(cover, 0.01)
    surface.albedo[:] *= 1 - share
    surface.albedo[:] += dye


def _crop_rows(rng, size):
    turn = rng.uniform(0, np.pi)
    y, x = (np.arange(side, dtype=np.float32) for side in size)
    offset = x * float(np.cos(turn)) + y[:, None] * float(np.sin(turn)) + 22 * swell(rng, size, 330)
    rows = np.sin(2 * np.pi / ROW_SPACING_PX * offset)
    return rows * (1 + 0.3 * sheet(rng, tile(MOTTLE), size)) + 0.4 * sheet(rng, tile(GRAIN), size)
