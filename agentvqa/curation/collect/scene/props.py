"""The objects that questions are about."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, product

from agentvqa.curation.collect.scene.shapes import body, geom, lathe, rod

COLOURS = {
    "red": (0.85, 0.13, 0.12),
    "green": (0.13, 0.62, 0.24),
    "blue": (0.12, 0.38, 0.9),
    "yellow": (0.98, 0.83, 0.1),
    "purple": (0.58, 0.22, 0.74),
}
SHAPES = ("cube", "ball", "cone", "mug", "bottle", "ring")
# Half the width of a cube or a ball at scale 1. No prop reaches further than twice this.
RADIUS_M = 0.035
# Not 0, where the mesh's faces would have no area.
_AXIS = 0.0002
# Points near a corner keep it sharp, as shading is smoothed from one point to the next.
_PROFILES = {
    "cone": [(_AXIS, 0), (0.042, 0), (0.042, 0.002), (0.041, 0.004), (0.002, 0.1), (_AXIS, 0.101)],
    "mug": [
        *[(_AXIS, 0), (0.033, 0), (0.036, 0.004), (0.037, 0.078), (0.0365, 0.081)],
        *[(0.033, 0.081), (0.032, 0.078), (0.031, 0.01), (_AXIS, 0.008)],
    ],
    "bottle": [
        *[(_AXIS, 0), (0.026, 0), (0.029, 0.004), (0.029, 0.075), (0.027, 0.087), (0.02, 0.099)],
        *[(0.012, 0.109), (0.0105, 0.118), (0.0105, 0.135), (0.013, 0.136), (0.013, 0.147)],
        (_AXIS, 0.148),
    ],
    "ring": [
        (0.04 + 0.014 * math.sin(step * math.pi / 8), 0.014 - 0.014 * math.cos(step * math.pi / 8))
        for step in range(17)
    ],
}
_HANDLE = [
    (0.036 + 0.027 * math.sin(step * math.pi / 8), 0, 0.042 + 0.024 * math.cos(step * math.pi / 8))
    for step in range(9)
]

Look = tuple[str, str]


@dataclass(frozen=True)
class Prop:
    """An object, with the middle of its underside at `at`."""

    colour: str
    shape: str
    at: tuple[float, float, float]
    heading: float = 0
    scale: float = 1

    @property
    def name(self) -> str:
        return f"{self.colour} {self.shape}"

    def distance(self, other: "Prop") -> float:
        return math.dist(self.at[:2], other.at[:2])

    def mesh(self, label: str) -> str:
        return lathe(label, _PROFILES[self.shape], self.scale) if self.shape in _PROFILES else ""

    def body(self, label: str) -> str:
        radius = RADIUS_M * self.scale
        if self.shape in _PROFILES:
            parts = [f'<geom type="mesh" mesh="{label}" material="{self.colour}"/>']
        else:
            kind = "box" if self.shape == "cube" else "sphere"
            parts = [geom(kind, [radius] * 3, (0, 0, radius), self.colour)]
        if self.shape == "mug":
            bend = [[self.scale * value for value in point] for point in _HANDLE]
            parts += [rod(a, b, 0.006 * self.scale, self.colour) for a, b in pairwise(bend)]
        return body(self.at, self.heading, *parts, name=label)


def distinct_looks(rng: random.Random, count: int, shapes: Sequence[str] = SHAPES) -> list[Look]:
    """Colours and shapes, no two pairs alike."""
    return rng.sample(list(product(COLOURS, shapes)), count)


def side_on(rng: random.Random, view_heading: float) -> float:
    """A heading that shows a mug's handle and two sides of a cube to someone who looks that way."""
    return view_heading + rng.choice((90, -90)) + rng.choice((1, -1)) * rng.uniform(12, 35)
