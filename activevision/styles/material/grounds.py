"""The grounds. Their features are soft or tiny, so that none passes for a line or a dot."""

from collections.abc import Callable
from functools import lru_cache
from typing import TypeAlias

import numpy as np
from numpy.random import Generator

from activevision.scene import Ground
from activevision.styles.material.noise import (
    CLOUD,
    GRAIN,
    GRIT,
    MOTTLE,
    Band,
    Floats,
    Size,
    heap,
    resized,
    sheet,
    step,
    stretched,
    swell,
    tile,
)
from activevision.styles.material.surface import Surface, mix, strips

PLANK_PX = (130, 190)
PEBBLE_RADIUS_PX = 3.0
# A quarter more than the usual canvas each way, so that each cut from it lies somewhere new.
SWATCH_PX: Size = (1280, 1920)

GroundPainter: TypeAlias = Callable[[Generator, Size], Surface]
_Finished: TypeAlias = tuple[Floats, Floats]  # albedo and relief


def scaled_ground(rng: Generator, ground: GroundPainter, size: Size, scale: float) -> Surface:
    """The ground of a smaller picture: a random cut from a swatch whose features are to scale."""
    down, across = rng.choice((-1, 1), 2)
    swatch = _swatch(ground, scale)[:, ::down, ::across]
    spare = np.subtract(swatch.shape[1:], size)
    top, left = rng.integers(np.maximum(spare, 0) + 1)
    cut = swatch[:, top : top + size[0], left : left + size[1]]
    # A large canvas outgrows the swatch, whose mirror image goes on without a seam.
    return _ground(np.pad(cut, [(0, 0), *((0, max(-more, 0)) for more in spare)], "symmetric"))


@lru_cache(maxsize=8)
def _swatch(ground: GroundPainter, scale: float) -> Floats:
    """Red, green, blue and relief."""
    surface = ground(np.random.default_rng(0), SWATCH_PX)
    size = (round(scale * SWATCH_PX[0]), round(scale * SWATCH_PX[1]))
    return np.array([resized(plane, size) for plane in (*surface.albedo, scale * surface.relief)])


def planks(rng: Generator, size: Size) -> Surface:
    """Wood with seams and knots, for scenes that hold nothing they could be taken for."""
    rows, columns = size
    boards, top = [], -int(rng.integers(PLANK_PX[0] - 20))
    while top < rows:
        width = int(rng.integers(*PLANK_PX))
        board = _wood(rng, (width, columns), knots=int(rng.integers(3)))
        edge = np.minimum(np.arange(width), np.arange(width)[::-1]).astype(np.float32)[:, None]
        gap = edge + 0.35 * sheet(rng, tile(MOTTLE), (1, columns))
        albedo = board.albedo * (rng.uniform(0.88, 1.12) * (0.3 + 0.7 * step(gap, -0.5, 2.5)))
        relief = board.relief + 1.2 * step(gap, 0, 5)
        boards.append(np.concatenate([albedo, relief[None]])[:, max(-top, 0) : rows - top])
        top += width
    return _ground(np.concatenate(boards, axis=1))


def _wood(rng: Generator, size: Size, knots: int = 0) -> Surface:
    rows, columns = size
    y = np.arange(rows, dtype=np.float32)[:, None]
    flow: Floats = y + 9 * stretched(rng, MOTTLE, size, 7, 40)
    core = np.zeros(size, np.float32)
    for _ in range(knots):
        dx = np.arange(columns, dtype=np.float32) - rng.uniform(0, columns)
        dy = y - rng.uniform(0.25, 0.75) * rows
        pull = 1 / (1 + (dx / rng.uniform(30, 55)) ** 2 + (dy / rng.uniform(13, 20)) ** 2)
        flow += (46 - 1.2 * dy) * pull
        core += pull**3
    # Fibres are noise that is drawn out along the board, and bent with its growth rings.
    margin = 100
    straight = stretched(rng, GRIT, (rows + 2 * margin, columns), 0.7, 22)
    weather, pores = stretched(rng, MOTTLE, size, 1.6, 9), stretched(rng, GRAIN, size, 1, 5)

    def finish(flow: Floats, core: Floats, weather: Floats, pores: Floats) -> _Finished:
        row = np.clip(flow + margin, 0, rows + 2 * margin - 2)
        index = np.asarray(row, np.intp) * columns + np.arange(columns)
        above = straight.take(index)
        fibres = above + (straight.take(index + columns) - above) * (row - np.floor(row))
        rings = np.sin(0.55 * flow + 2 * np.sin(0.13 * flow)) ** 4
        albedo = mix((104, 84, 66), (120, 113, 104), step(weather, -2, 2))
        checks = step(fibres, -1.7, -2.7)
        albedo *= 1.03 + 0.05 * fibres + 0.05 * pores - 0.13 * rings - 0.1 * checks - 0.45 * core
        return albedo, 0.13 * fibres - 0.22 * rings

    return _by_strips(finish, flow, core, weather, pores)


def _sand(rng: Generator, size: Size) -> Surface:
    def finish(
        cloud: Floats, mottle: Floats, grain: Floats, dunes: Floats, grit: Floats
    ) -> _Finished:
        albedo = mix((170, 149, 120), (200, 184, 156), step(cloud + 0.25 * mottle, -1.8, 1.4))
        albedo *= 1 + 0.055 * grain - 0.2 * step(grain, -1.9, -2.8)
        return albedo, 0.9 * dunes + 0.3 * mottle + 0.12 * grit

    noises = _noises(rng, size, CLOUD, MOTTLE, GRAIN)
    return _by_strips(finish, *noises, swell(rng, size, 24), *_noises(rng, size, GRIT))


def _soil(rng: Generator, size: Size) -> Surface:
    def finish(
        cloud: Floats, mottle: Floats, grit: Floats, grain: Floats, damp: Floats
    ) -> _Finished:
        albedo = mix((150, 124, 94), (182, 160, 124), step(cloud + 0.4 * mottle, -2, 2))
        grass = step(damp + 0.5 * grit + 0.4 * grain, -0.6, 2.2)
        albedo = mix(albedo, (140, 142, 92), 0.85 * grass)
        albedo *= 1 + 0.06 * grain + 0.025 * grit
        return albedo, 0.4 * mottle + 0.2 * grit

    return _by_strips(finish, *_noises(rng, size, CLOUD, MOTTLE, GRIT, GRAIN, CLOUD))


def _gravel(rng: Generator, size: Size) -> Surface:
    def finish(height: Floats, pebble: Floats, cloud: Floats, damp: Floats) -> _Finished:
        # Grit fills the holes between pebbles, which would pass for dots.
        height = np.maximum(height, 0.45)
        albedo = mix((186, 184, 180), (198, 182, 156), step(cloud + 5 * pebble, 0, 5))
        moss = step(damp - 2 * height, -1.2, 1.2)
        albedo = mix(albedo, (146, 156, 114), 0.85 * moss)
        shade = 7 * pebble
        albedo *= (0.7 + 0.44 * height) * (1.08 - 0.2 * (shade - np.floor(shade)))
        return albedo, 1.9 * height

    pebbles = sheet(rng, heap(PEBBLE_RADIUS_PX), size)
    return _by_strips(finish, *pebbles, *_noises(rng, size, CLOUD, CLOUD))


def _slate(rng: Generator, size: Size) -> Surface:
    def finish(mottle: Floats, grain: Floats, beds: Floats, cloud: Floats) -> _Finished:
        albedo = mix((68, 75, 86), (104, 111, 117), step(beds + 0.3 * mottle, -2.2, 2.2))
        rust = step(cloud + 0.45 * mottle, 0.6, 2.8)
        albedo = mix(albedo, (108, 100, 88), 0.7 * rust)
        albedo *= 1 + 0.05 * grain + 0.03 * mottle
        layers = 1.6 * beds + 0.06 * mottle
        clefts = np.floor(layers) + step(layers - np.floor(layers), 0.35, 0.65)
        return albedo, 0.7 * clefts + 0.22 * mottle

    noises, beds = _noises(rng, size, MOTTLE, GRAIN), stretched(rng, CLOUD, size, 0.8, 1.8)
    return _by_strips(finish, *noises, beds, *_noises(rng, size, CLOUD))


def _paper(rng: Generator, size: Size) -> Surface:
    def finish(
        cloud: Floats, mottle: Floats, grain: Floats, folds: Floats, waves: Floats, grit: Floats
    ) -> _Finished:
        albedo = mix((218, 214, 202), (206, 194, 168), step(cloud + 0.2 * mottle, -1, 3))
        albedo *= 1 + 0.018 * grain
        wrinkles = 3.2 * np.abs(folds + 0.04 * mottle) + 3 * waves
        return albedo, wrinkles + 0.1 * mottle + 0.07 * grit

    noises = _noises(rng, size, CLOUD, MOTTLE, GRAIN)
    swells = swell(rng, size, 150), swell(rng, size, 90)
    return _by_strips(finish, *noises, *swells, *_noises(rng, size, GRIT))


def _noises(rng: Generator, size: Size, *bands: Band) -> list[Floats]:
    return [sheet(rng, tile(band), size) for band in bands]


def _by_strips(finish: Callable[..., _Finished], *noises: Floats) -> Surface:
    """The ground that `finish` makes of some planes of noise, pixel by pixel."""
    size = noises[0].shape
    planes = np.empty((4, *size), np.float32)
    for rows in strips(size):
        planes[:3, rows], planes[3, rows] = finish(*(noise[rows] for noise in noises))
    return _ground(planes)


def _ground(planes: Floats) -> Surface:
    """`planes` are red, green, blue and relief."""
    return Surface(planes[:3], planes[3], np.zeros(planes.shape[1:], np.float32))


GROUNDS: dict[Ground, GroundPainter] = {
    Ground.WOOD: _wood,
    Ground.SAND: _sand,
    Ground.SOIL: _soil,
    Ground.GRAVEL: _gravel,
    Ground.SLATE: _slate,
    Ground.PAPER: _paper,
}
