"""The material style: a scene as lit, textured things, with every outline where the scene has it.

A ground and then each role's material write colour and height, and one pass lights the result.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from PIL import Image

from activevision.render.material import coverage
from activevision.render.material.fields import lay_fields
from activevision.render.material.grounds import GROUNDS, planks
from activevision.render.material.lighting import light
from activevision.render.material.surface import Surface, lightness
from activevision.render.material.things import MATERIALS, Material, natural_colours
from activevision.render.scaffold import draw_over
from activevision.scene import (
    ANNOTATIONS,
    BLACK,
    WHITE,
    Area,
    Disc,
    Ground,
    Label,
    Line,
    Role,
    Scene,
    Shape,
)

# A shape with no channel above this has no colour of its own, and takes its material's.
MAX_BLACK_LEVEL = 70
# On a ground darker than this, materials take their pale colours.
MAX_DARK_LIGHTNESS = 118
MIN_PALE_LIGHTNESS = 175
CASING_PX = 1.5
FIELD_DAPPLE = 0.25


def paint(scene: Scene, texture_seed: int = 0) -> Image.Image:
    """The same scene and `texture_seed` give the same picture. Another seed moves no outline."""
    rng = np.random.default_rng([int(scene.digest(), 16), texture_seed])
    size = (scene.height, scene.width)
    crisp = [s for s in scene.shapes if s.role in ANNOTATIONS or isinstance(s, Label)]
    things = [s for s in scene.shapes if s.role not in ANNOTATIONS and not isinstance(s, Label)]
    only_rope = {s.role for s in scene.shapes} <= {Role.ROPE, Role.MARKER, Role.LABEL}
    ground = planks if scene.ground is Ground.WOOD and only_rope else GROUNDS[scene.ground]
    surface = ground(rng, size)
    fields: list[Shape] = [s for s in things if s.role is Role.FIELD]
    if fields:
        lay_fields(rng, surface, scene.ground, fields)
    dark = bool(lightness(surface.albedo[:, ::8, ::8]).mean() < MAX_DARK_LIGHTNESS)
    for role, material in MATERIALS.items():
        if lines := [s for s in things if s.role is role and isinstance(s, Line)]:
            for layer in coverage.of_lines(rng, lines, size, material.woven):
                _lay(rng, surface, material, lines, layer, dark)
        if solids := [s for s in things if s.role is role and not isinstance(s, Line)]:
            for layer in coverage.of_solids(solids, size):
                _lay(rng, surface, material, solids, layer, dark)
    picture = light(rng, surface, FIELD_DAPPLE if fields else 1)
    return draw_over(picture, [*(_casing(s) for s in crisp if not isinstance(s, Label)), *crisp])


def _lay(
    rng: Generator,
    surface: Surface,
    material: Material,
    shapes: Sequence[Area | Line | Disc],
    at: coverage.Coverage,
    dark: bool,
) -> None:
    if not len(at.pixel):
        return
    own = np.array([shape.colour for shape in shapes], np.float32).T
    by_lot = material.by_lot and not isinstance(shapes[0], Line)
    colour = natural_colours(rng, material.on_dark if dark else material.on_light, at, by_lot)
    if (coloured := own.max(axis=0) > MAX_BLACK_LEVEL).any():
        colour = np.where(coloured[at.owner], own[:, at.owner], colour)
    top = material.finish(rng, at, colour)
    planes = (*surface.albedo, surface.relief, surface.height)
    for plane, values in zip(planes, (*top.albedo, top.relief, top.height), strict=True):
        under = plane.take(at.pixel)
        plane.put(at.pixel, under + (values - under) * at.cover)


def _casing(shape: Area | Line | Disc) -> Shape:
    """A slightly larger shape to go under a flat one, which then shows on any ground."""
    colour = WHITE if lightness(shape.colour) < MIN_PALE_LIGHTNESS else BLACK
    match shape:
        case Area():
            return Line(shape.role, shape.points, 2 * CASING_PX, colour, closed=True)
        case Line():
            return replace(shape, width=shape.width + 2 * CASING_PX, colour=colour)
        case Disc():
            return replace(shape, radius=shape.radius + CASING_PX, colour=colour)
