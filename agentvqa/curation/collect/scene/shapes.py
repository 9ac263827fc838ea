"""Small pieces of MJCF, MuJoCo's scene format, and the meshes and textures that they use."""

import io
import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from PIL import Image

Vector = Sequence[float]

LATHE_SEGMENTS = 40
TEXTURE_PX = 512


def numbers(values: Vector) -> str:
    return " ".join(f"{value:.5g}" for value in values)


def geom(kind: str, size: Vector, at: Vector, material: str, euler: Vector = (0, 0, 0)) -> str:
    return (
        f'<geom type="{kind}" size="{numbers(size)}" pos="{numbers(at)}" '
        f'euler="{numbers(euler)}" material="{material}"/>'
    )


def rod(start: Vector, end: Vector, radius: float, material: str) -> str:
    return (
        f'<geom type="capsule" size="{radius:.5g}" fromto="{numbers([*start, *end])}" '
        f'material="{material}"/>'
    )


def body(at: Vector, heading: float, *parts: str, name: str | None = None) -> str:
    named = f' name="{name}"' if name else ""
    return f'<body{named} pos="{numbers(at)}" euler="0 0 {heading:.5g}">{"".join(parts)}</body>'


def lathe(name: str, profile: Sequence[tuple[float, float]], scale: float) -> str:
    """The mesh that a line of (radius, height) points sweeps around the upright axis."""
    turns = [2 * math.pi * step / LATHE_SEGMENTS for step in range(LATHE_SEGMENTS)]
    vertices = [
        scale * value
        for radius, height in profile
        for turn in turns
        for value in (radius * math.cos(turn), radius * math.sin(turn), height)
    ]
    faces = []
    for low in range(0, (len(profile) - 1) * LATHE_SEGMENTS, LATHE_SEGMENTS):
        for step in range(LATHE_SEGMENTS):
            a, b = low + step, low + (step + 1) % LATHE_SEGMENTS
            faces += [a, b, b + LATHE_SEGMENTS, a, b + LATHE_SEGMENTS, a + LATHE_SEGMENTS]
    return f'<mesh name="{name}" vertex="{numbers(vertices)}" face="{" ".join(map(str, faces))}"/>'


@cache
def planks(rgb: tuple[int, int, int], count: int, contrast: float) -> bytes:
    """A wooden texture that tiles, as PNG."""
    rng = np.random.default_rng(count)

    def noise(across: int, along: int) -> Image.Image:
        coarse = Image.fromarray(rng.normal(size=(across, along)).astype(np.float32))
        return coarse.resize((TEXTURE_PX, TEXTURE_PX), Image.Resampling.BICUBIC)

    grain = 0.03 * np.asarray(noise(90, 3)) + 0.018 * np.asarray(noise(300, 8))
    plank, within = np.divmod(np.arange(TEXTURE_PX), TEXTURE_PX // count)
    tone = rng.uniform(-contrast, contrast, count)[plank] - 0.14 * (within == 0)
    pixels = (1 + grain + tone[:, None])[..., None] * rgb
    buffer = io.BytesIO()
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()
