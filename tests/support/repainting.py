"""Stand-ins for an image model's photographs: faithful ones, and ones with one element wrong."""

from dataclasses import replace

import numpy as np
from PIL import Image
from scipy import ndimage

from activevision.photo.check import elements_of
from activevision.scene import Disc, Role
from activevision.styles import material, scaffold

CHANGES = ("added", "removed", "moved")
MAX_WARP_PX = 4
MOVE_PX = (25, 60)
# A change that hides under or over other elements is drawn again.
MIN_VISIBLE_PX = 60


def photographed(scene, rng):
    """The scene with another texture, a colour shift and a smooth warp."""
    pixels = np.asarray(material.paint(scene, texture_seed=int(rng.integers(1, 2**31))), "f")
    pixels = 255 * (pixels / 255) ** np.float32(rng.uniform(0.85, 1.15))
    pixels = pixels * rng.uniform(0.88, 1.12, 3).astype("f") + rng.uniform(-8, 8, 3).astype("f")
    warp = rng.normal(size=(2, 4, 6)).astype("f")
    warp = np.array(
        [Image.fromarray(w).resize((scene.width, scene.height), Image.BICUBIC) for w in warp]
    )
    places = np.indices(warp.shape[1:], "f") + warp * (MAX_WARP_PX / np.hypot(*warp).max())
    channels = [
        ndimage.map_coordinates(c, places, order=1, mode="nearest")
        for c in pixels.transpose(2, 0, 1)
    ]
    return Image.fromarray(np.stack(channels, axis=-1).clip(0, 255).astype(np.uint8))


def changed(scene, change, rng):
    """The scene with one element added, removed or moved."""
    elements, before = elements_of(scene), np.asarray(scaffold.paint(scene), np.int16)
    while True:
        shape = elements[rng.integers(len(elements))]
        others = [other for other in scene.shapes if change == "added" or other is not shape]
        centre = np.array(shape.centre) if isinstance(shape, Disc) else shape.points.mean(0)
        angle = rng.uniform(0, 2 * np.pi)
        step = rng.uniform(*MOVE_PX) * np.array([np.cos(angle), np.sin(angle)])
        if change == "added":
            step = rng.uniform((60, 60), (scene.width - 60, scene.height - 60)) - centre
        if change != "removed":
            where = (
                {"centre": centre + step}
                if isinstance(shape, Disc)
                else {"points": shape.points + step}
            )
            others.append(replace(shape, **where))
        new = replace(scene, shapes=tuple(sorted(others, key=lambda s: list(Role).index(s.role))))
        if (np.abs(np.asarray(scaffold.paint(new)) - before).max(2) > 40).sum() >= MIN_VISIBLE_PX:
            return new
