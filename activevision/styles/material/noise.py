"""Tiles of noise that wrap around. They are made once, and each use cuts them somewhere new."""

from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image
from scipy import fft

# Single precision throughout, which NumPy's annotations cannot follow through arithmetic.
Floats: TypeAlias = NDArray[np.floating[Any]]
Size: TypeAlias = tuple[int, int]  # rows and columns
Band: TypeAlias = tuple[float, float]  # the finest and the coarsest features, in pixels

GRAIN: Band = (1.5, 2)
GRIT: Band = (3, 9)
MOTTLE: Band = (4, 60)
CLOUD: Band = (14, 420)

# Neither divides the distance between two panels, so no panel repeats another's texture.
TILE_PX = 1000
HEAP_TILE_PX = 600


@lru_cache(maxsize=4)
def tile(band: Band) -> Floats:
    """Fractal noise with a mean of 0 and a deviation of 1."""
    finest, coarsest = band
    white = np.random.default_rng(round(coarsest)).standard_normal((TILE_PX, TILE_PX), np.float32)
    squared = (fft.fftfreq(TILE_PX)[:, None] ** 2 + fft.rfftfreq(TILE_PX) ** 2).astype(np.float32)
    gain = np.exp(-squared * finest**2) / (squared + coarsest**-2) ** 0.75
    noise = fft.irfft2(fft.rfft2(white) * gain)
    return _frozen((noise - noise.mean()) / noise.std())


@lru_cache(maxsize=4)
def heap(radius_px: float) -> Floats:
    """Oval lumps piled on each other, as two tiles: the height, and a number for each lump.

    Both run from 0 to 1.
    """
    rng = np.random.default_rng(round(10 * radius_px))
    count = round(HEAP_TILE_PX**2 / radius_px**2)
    reach = np.arange(-round(1.7 * radius_px), round(1.7 * radius_px) + 1, dtype=np.int32)
    column, row = rng.integers(0, HEAP_TILE_PX, (2, count, 1, 1), np.int32)
    turn, size, base, number = rng.random((4, count, 1, 1), np.float32)
    dx, dy = reach.astype(np.float32), reach.astype(np.float32)[:, None]
    cos, sin = np.cos(np.pi * turn), np.sin(np.pi * turn)
    spread = ((dx * cos + dy * sin) / 1.3) ** 2 + ((dy * cos - dx * sin) / 0.85) ** 2
    dome = 1 - spread / (radius_px * (0.6 + 0.7 * size)) ** 2
    inside = dome > 0
    pixels = (row + reach[:, None]) % HEAP_TILE_PX * HEAP_TILE_PX + (column + reach) % HEAP_TILE_PX
    pixels, lumps = pixels[inside], np.nonzero(inside)[0]
    heights = 0.45 * base.ravel()[lumps] + 0.55 * np.sqrt(dome[inside])
    tiles = np.zeros((2, HEAP_TILE_PX**2), np.float32)
    np.maximum.at(tiles[0], pixels, heights)
    on_top = heights == tiles[0, pixels]
    tiles[1, pixels[on_top]] = number.ravel()[lumps[on_top]]
    return _frozen(tiles.reshape(2, HEAP_TILE_PX, HEAP_TILE_PX))


def sheet(rng: Generator, tiles: Floats, size: Size) -> Floats:
    """A tile, or a stack of them, repeated over a picture from a random corner."""
    rows, columns = size
    side = tiles.shape[-1]
    left, top = rng.integers(0, side, 2)
    strip = tiles.take(np.arange(top, top + rows), axis=-2, mode="wrap")
    starts = range(-left, columns, side)
    return np.concatenate([strip[..., max(-x, 0) : columns - x] for x in starts], axis=-1)


def stretched(rng: Generator, band: Band, size: Size, down: float, across: float) -> Floats:
    """A sheet of noise that is magnified by one factor down the picture and another across."""
    small = (int(size[0] / down) + 2, int(size[1] / across) + 2)
    return resized(sheet(rng, tile(band), small), size)


def sample(rng: Generator, tiles: Floats, x: Floats, y: Floats) -> Floats:
    """The values of a tile, or of a stack of them, at some points from a random corner."""
    side = tiles.shape[-1]
    # Far from zero, where the cast would round the other way.
    left, top = (100 * side + int(offset) for offset in rng.integers(0, side, 2))
    index = (y + top).astype(np.int32) % side * side + (x + left).astype(np.int32) % side
    return np.asarray(tiles.reshape(*tiles.shape[:-2], -1).take(index, axis=-1))


def swell(rng: Generator, size: Size, spacing_px: float) -> Floats:
    """Smooth noise with no fine detail."""
    coarse = (int(size[0] / spacing_px) + 2, int(size[1] / spacing_px) + 2)
    knots = Image.fromarray(rng.standard_normal(coarse, np.float32))
    return np.asarray(knots.resize(size[::-1], Image.Resampling.BICUBIC))


def resized(plane: Floats, size: Size) -> Floats:
    return np.asarray(Image.fromarray(plane).resize(size[::-1], Image.Resampling.BILINEAR))


def step(values: Floats, low: float, high: float) -> Floats:
    """0 at `low`, 1 at `high`, and a smooth rise between."""
    share = np.clip((values - low) / (high - low), 0, 1)
    return np.asarray(share * share * (3 - 2 * share))


def _frozen(values: Floats) -> Floats:
    """Threads share a cached tile, so none may write to it."""
    frozen = values.astype(np.float32)
    frozen.flags.writeable = False
    return frozen
