"""The one lighting pass: slopes, shadows, and sunlight that comes through leaves."""

import numpy as np
from numpy.random import Generator
from PIL import Image
from scipy import ndimage

from activevision.styles.material.noise import Floats, Size, heap, resized, sheet, step, swell
from activevision.styles.material.surface import Surface, strips

SUN_ELEVATION_RAD = 0.8
# The share of the light that comes from the whole sky, whatever the slope.
SKY = 0.34
# A shadow's top falls by this much for each pixel that it runs along a diagonal.
SHADOW_FALL_PX = 2.0
SHADOW_DEPTH = 0.52
LEAF_RADIUS_PX = 24.0
# What full sun and full shade do to red, green and blue.
SUNLIT = (1.16, 1.14, 1.1)
SHADED = (0.56, 0.565, 0.59)


def light(rng: Generator, surface: Surface, dapple: float) -> Image.Image:
    """`dapple` runs from 0, for even light, to 1."""
    size = surface.relief.shape
    side = int(rng.choice((-1, 1)))
    padded, shadow_tops = np.pad(surface.relief, 1, mode="edge"), _shadow_tops(surface.height, side)
    sun, bands = _sun(rng, size), np.empty((3, *size), np.uint8)
    for rows in strips(size):
        shade = _slopes(padded[rows.start : rows.stop + 2], side)
        depth = np.maximum(shadow_tops[rows] - surface.height[rows], 0)
        shade *= 1 - SHADOW_DEPTH * np.tanh(depth / 2.2)
        for channel, (sunlit, shaded) in enumerate(zip(SUNLIT, SHADED, strict=True)):
            band = sun[rows] * (dapple * (sunlit - shaded))
            band += 1 + dapple * (shaded - 1)
            band *= shade
            band *= surface.albedo[channel, rows]
            bands[channel, rows] = np.clip(band, 0, 255, out=band)
    return Image.merge("RGB", [Image.fromarray(band) for band in bands])


def _slopes(padded: Floats, side: int) -> Floats:
    """Lambert's law under a sun at the top left (`side` 1) or right (-1). Level ground gets 1."""
    across, down = padded[1:-1, 2:] - padded[1:-1, :-2], padded[2:, 1:-1] - padded[:-2, 1:-1]
    # The differences span two pixels, so the normal is (-across, -down, 2).
    facing = (side * across + down) * float(np.sqrt(0.5) / np.tan(SUN_ELEVATION_RAD)) + 2
    facing /= np.sqrt(across * across + down * down + 4)
    return np.asarray(SKY + (1 - SKY) * np.maximum(facing, 0))


def _shadow_tops(height: Floats, side: int) -> Floats:
    """How high cast and contact shadows reach. They are soft, so half the resolution will do."""
    half = np.asarray(Image.fromarray(height).reduce(2))
    horizon = half[:, ::side].copy()
    for reach in (1, 2):
        fallen = horizon[:-reach, :-reach] - 2 * reach * SHADOW_FALL_PX
        np.maximum(horizon[reach:, reach:], fallen, out=horizon[reach:, reach:])
    cast = ndimage.gaussian_filter(horizon[:, ::side], 1.1, truncate=2.5)
    contact = ndimage.uniform_filter(cast, 5)
    return resized(0.75 * cast + 0.25 * contact, height.shape)


def _sun(rng: Generator, size: Size) -> Floats:
    """How much sun reaches each pixel. The patches are too broad and soft to pass for shapes."""
    small = (size[0] // 4 + 1, size[1] // 4 + 1)
    _, leaf = sheet(rng, heap(LEAF_RADIUS_PX / 4), small)
    boughs = swell(rng, small, 90) + 0.6 * swell(rng, small, 30)
    leaves = boughs + 1.9 * ndimage.gaussian_filter(leaf, 2)
    # The same share of every picture is in the sun, so that its brightness says nothing.
    return resized(step((leaves - leaves.mean()) / (leaves.std() + 1e-6), -2.1, 0.9), size)
