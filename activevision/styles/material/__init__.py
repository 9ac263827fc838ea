"""The material style: a scene as lit, textured things, with every outline where the scene has it.

The ground and then each role's material write colour and height, and one pass lights the result.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import nullcontext

import numpy as np
from numpy.random import Generator
from PIL import Image

from activevision.scene import ANNOTATIONS, Area, Disc, Ground, Label, Line, Role, Scene, Shape
from activevision.styles.material.annotations import annotate
from activevision.styles.material.colours import base_colours, is_dark
from activevision.styles.material.coverage import Coverage, of_lines, of_solids
from activevision.styles.material.fields import lay_fields
from activevision.styles.material.grounds import GROUNDS, planks, scaled_ground
from activevision.styles.material.lighting import light
from activevision.styles.material.noise import Floats
from activevision.styles.material.surface import Surface
from activevision.styles.material.things import MATERIALS

# How uneven the light is on paper, which shows shade most, and where colours must be compared.
PAPER_DAPPLE = 0.75
COMPARED_DAPPLE = 0.45
# Painting takes some 50 bytes a pixel, so threads paint pictures above this size one at a time.
MAX_PARALLEL_PIXELS = 8_000_000

_large_picture = threading.Lock()


def paint(scene: Scene, texture_seed: int = 0, width: int | None = None) -> Image.Image:
    """The same scene and `texture_seed` give the same picture. Another seed moves no outline.

    With a `width`, the scene is scaled first, and its ground with it.
    """
    rng = np.random.default_rng([int(scene.digest(), 16), texture_seed])
    scaled = scene.at_width(width or scene.width)
    with _large_picture if scaled.width * scaled.height > MAX_PARALLEL_PIXELS else nullcontext():
        return _paint(rng, scaled, scaled.width / scene.width)


def _paint(rng: Generator, scene: Scene, scale: float) -> Image.Image:
    roles = {shape.role for shape in scene.shapes}
    only_rope = roles <= {Role.ROPE, Role.MARKER, Role.LABEL}
    ground = planks if scene.ground is Ground.WOOD and only_rope else GROUNDS[scene.ground]
    size = (scene.height, scene.width)
    surface = ground(rng, size) if scale == 1 else scaled_ground(rng, ground, size, scale)
    dark_ground = is_dark(_mean_colour(surface))
    fields: list[Shape] = [s for s in scene.shapes if s.role is Role.FIELD and not _is_flat(s)]
    if fields:
        lay_fields(rng, surface, scene.ground, fields, scale)
    beneath = _mean_colour(surface)
    for role, material in MATERIALS.items():
        for shapes, at in _layers(rng, scene, role, material.woven):
            if len(at.pixel):
                colours = base_colours(rng, material, shapes, at, beneath)
                _lay(surface, material.finish(rng, at, colours), at)
    picture = light(rng, surface, _dapple(scene.ground, roles))
    return annotate(picture, [shape for shape in scene.shapes if _is_flat(shape)], dark_ground)


def _dapple(ground: Ground, roles: set[Role]) -> float:
    # Guides divide a picture into panels, and fields in panels are there to be compared.
    if {Role.FIELD, Role.GUIDE} <= roles:
        return COMPARED_DAPPLE
    return PAPER_DAPPLE if ground is Ground.PAPER else 1


def _is_flat(shape: Shape) -> bool:
    return shape.role in ANNOTATIONS or isinstance(shape, Label)


def _mean_colour(surface: Surface) -> Floats:
    return np.asarray(surface.albedo[:, ::8, ::8].mean(axis=(1, 2)))


def _layers(
    rng: Generator, scene: Scene, role: Role, woven: bool
) -> Iterator[tuple[Sequence[Area | Line | Disc], Coverage]]:
    size = (scene.height, scene.width)
    if lines := scene.select(Line, role):
        for layer in of_lines(rng, lines, size, woven):
            yield lines, layer
    if solids := [s for s in scene.shapes if s.role is role and isinstance(s, Area | Disc)]:
        yield solids, of_solids(solids, size)


def _lay(surface: Surface, top: Surface, at: Coverage) -> None:
    planes = (*surface.albedo, surface.relief, surface.height)
    for plane, values in zip(planes, (*top.albedo, top.relief, top.height), strict=True):
        under = plane.take(at.pixel)
        plane.put(at.pixel, under + (values - under) * at.cover)
