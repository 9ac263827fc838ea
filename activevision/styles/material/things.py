"""The materials that shapes are made of."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from activevision.scene import Colour, Role
from activevision.styles.material.coverage import Coverage
from activevision.styles.material.noise import (
    GRAIN,
    GRIT,
    MOTTLE,
    Band,
    Floats,
    heap,
    sample,
    step,
    tile,
)
from activevision.styles.material.surface import Surface, flat, mix

LEAF_RADIUS_PX = 2.2
BUSH_RADIUS_PX = 5.0
CREASE_SPACINGS_PX = (47, 60, 75, 95, 120)
# What is added to the colour of bark where it has peeled off.
BARE_WOOD: Colour = (124, 84, 44)


@dataclass(frozen=True)
class Material:
    """`finish` textures pixels of a given colour. The natural colours are listed by ground.

    They drift from one to the next across the picture, or with `by_lot` each solid draws its own.
    """

    finish: Callable[[Generator, Coverage, Floats], Surface]
    on_light: tuple[Colour, ...]
    on_dark: tuple[Colour, ...]
    woven: bool = False
    by_lot: bool = False


def noise_at(rng: Generator, band: Band, at: Coverage, zoom: float = 1) -> Floats:
    return sample(rng, tile(band), at.x / zoom, at.y / zoom)


def lots(rng: Generator, at: Coverage) -> Floats:
    """A number from 0 to 1 for each shape, at each of its pixels."""
    return rng.random(int(at.owner.max()) + 1, np.float32)[at.owner]


def _rope(rng: Generator, at: Coverage, colour: Floats) -> Surface:
    around = np.arcsin(at.across)
    twist = at.along + 0.55 * around + 0.04 * noise_at(rng, MOTTLE, at)
    ridge = np.abs(np.sin(np.pi * twist)) ** 0.7
    fibres = np.sin(2 * np.pi * (2 * at.along + 1.9 * around) + 1.2 * noise_at(rng, GRIT, at))
    wear = 0.06 * noise_at(rng, GRAIN, at) + 0.05 * noise_at(rng, MOTTLE, at)
    tone = (0.62 + 0.46 * ridge) * (0.72 + 0.32 * at.dome) * (1 + 0.07 * fibres + wear)
    relief = at.radius * at.dome * (0.62 + 0.2 * ridge)
    return _strand(at, colour * tone, relief)


def _twig(rng: Generator, at: Coverage, colour: Floats) -> Surface:
    length = at.along * at.radius + 997 * lots(rng, at)
    bark = sample(rng, tile(GRAIN), 0.3 * length, 1.1 * at.radius * at.across + length / 23)
    knots = step(sample(rng, tile(GRIT), 0.8 * length, 0.4 * at.across), 1.1, 1.9)
    peeled = step(noise_at(rng, MOTTLE, at, zoom=2) + 0.25 * bark, 0.4, 0.9)
    # Bark stays along the edges, so that a bare stretch cannot pass for a gap.
    bare = colour + (1 - colour / 255) * flat(BARE_WOOD, bark)
    colour = mix(colour, bare, peeled * step(at.dome, 0.55, 0.85))
    tone = (1 + (0.26 - 0.14 * peeled) * bark) * (1 - 0.3 * knots) * (0.62 + 0.42 * at.dome)
    relief = at.dome * (at.radius * (0.45 + 0.35 * knots) + 0.45 * bark)
    return _strand(at, colour * tone, relief)


def _hedge(rng: Generator, at: Coverage, colour: Floats) -> Surface:
    leaves, leaf = sample(rng, heap(LEAF_RADIUS_PX), at.x, at.y)
    bushes, bush = sample(rng, heap(BUSH_RADIUS_PX), at.x, at.y)
    young = step(0.6 * leaf + 0.4 * bush, 0.5, 0.95)
    colour = mix(colour, 1.2 * colour + flat((34, 28, 16), young), young)
    tone = (0.4 + 0.8 * leaves) * (0.5 + 0.7 * bushes)
    body = np.minimum(at.radius, 7) * at.dome
    relief = 0.15 * body + 1.5 * leaves + 4.5 * bushes * at.dome
    return Surface(colour * tone, relief, 1.5 + 1.7 * body * bushes**2)


def _stone(rng: Generator, at: Coverage, colour: Floats) -> Surface:
    mottle, grit = noise_at(rng, MOTTLE, at), noise_at(rng, GRIT, at)
    flecks = noise_at(rng, GRAIN, at) * (0.03 + 0.14 * lots(rng, at) ** 2)
    turn = np.pi * lots(rng, at)
    beds = np.sin((at.x * np.cos(turn) + at.y * np.sin(turn)) / 2.6 + 1.3 * mottle)
    tone = 1 + 0.09 * mottle + 0.03 * grit + flecks + 0.12 * beds * step(lots(rng, at), 0.5, 1)
    body = np.minimum(at.radius, 22) * np.sqrt(1 - np.abs(at.across**3))
    relief = 0.55 * body + 0.45 * mottle + 0.1 * grit
    return Surface(colour * tone * (0.8 + 0.26 * at.dome), relief, 1.5 + np.minimum(0.8 * body, 8))


def _cutout(rng: Generator, at: Coverage, colour: Floats) -> Surface:
    folds = np.zeros_like(at.x)
    for spacing in CREASE_SPACINGS_PX:
        turn = np.pi * lots(rng, at)
        phase = (at.x * np.cos(turn) + at.y * np.sin(turn)) / spacing
        folds += 0.15 * spacing * (np.abs(phase - np.rint(phase)) - 0.25)
    mottle = noise_at(rng, MOTTLE, at)
    tone = 1 + 0.025 * noise_at(rng, GRAIN, at) + 0.035 * mottle
    return Surface(colour * tone, folds + 0.2 * mottle, np.clip(3.5 + 0.3 * folds, 2, 5))


def _ink(rng: Generator, at: Coverage, colour: Floats) -> Surface:
    dry = step(noise_at(rng, MOTTLE, at) + 0.6 * noise_at(rng, GRAIN, at), -0.5, 2.5) * at.dome
    level = np.zeros_like(dry)
    return Surface(mix(colour, (150, 145, 140), 0.5 * dry), level, level)


def _print(rng: Generator, at: Coverage, colour: Floats) -> Surface:
    grit = noise_at(rng, GRIT, at)
    tone = 1 + 0.1 * grit + 0.1 * noise_at(rng, GRAIN, at)
    relief = 0.2 * grit - 0.4 * np.minimum(at.radius, 4) * at.dome
    return Surface(colour * tone, relief, -0.7 * at.dome)


def _strand(at: Coverage, albedo: Floats, relief: Floats) -> Surface:
    """Raise a strand where it passes over another, and darken it where it passes under."""
    over, under = np.maximum(at.lift, 0), np.maximum(-at.lift, 0)
    height = np.minimum(at.radius, 7) * (0.7 + 0.55 * at.dome + 1.2 * over - 0.4 * under)
    return Surface(albedo * (1 + 0.06 * over - 0.3 * under), relief, height)


MATERIALS: dict[Role, Material] = {
    Role.PRINT: Material(
        _print, on_light=((72, 54, 42), (116, 84, 56)), on_dark=((214, 204, 184), (236, 230, 214))
    ),
    Role.INK: Material(
        _ink, on_light=((28, 34, 66), (78, 58, 50)), on_dark=((196, 204, 210), (240, 236, 222))
    ),
    Role.TWIG: Material(
        _twig,
        on_light=((66, 48, 36), (100, 66, 42), (84, 72, 58)),
        on_dark=((176, 138, 96), (206, 180, 140), (196, 190, 176)),
        woven=True,
    ),
    Role.ROPE: Material(
        _rope,
        on_light=((112, 70, 38), (146, 98, 54)),
        on_dark=((200, 160, 108), (222, 188, 134), (222, 202, 164)),
        woven=True,
    ),
    Role.HEDGE: Material(
        _hedge,
        on_light=((58, 88, 58), (92, 118, 62), (124, 134, 70), (136, 110, 68)),
        on_dark=((108, 146, 90), (146, 166, 92)),
    ),
    Role.CUTOUT: Material(
        _cutout,
        on_light=((64, 82, 120), (78, 78, 84), (150, 72, 58), (70, 118, 112)),
        on_dark=(
            (186, 146, 102),
            (214, 204, 184),
            (176, 102, 84),
            (122, 156, 160),
            (190, 168, 108),
        ),
        by_lot=True,
    ),
    Role.STONE: Material(
        _stone,
        on_light=((70, 73, 80), (116, 124, 132), (104, 94, 88), (140, 96, 78), (222, 224, 228)),
        on_dark=((160, 170, 180), (226, 222, 212), (200, 166, 136)),
        by_lot=True,
    ),
}
