"""A table in a room, objects on it, and a camera in front."""

import math
import random
from collections.abc import Mapping, Sequence

from PIL import Image

from agentvqa.curation.collect.collector import UnclearSceneError
from agentvqa.curation.collect.scene import furniture
from agentvqa.curation.collect.scene.props import Look, Prop, side_on
from agentvqa.curation.collect.scene.stage import Camera, Lens, Mask, staged

Spot = tuple[float, float]

LENS = Lens(width=800, height=600, fovy=42, reach=1.6)
TABLE = furniture.room(2.2, -furniture.TABLE_HEIGHT_M) + furniture.table()
# The camera looks along y, give or take a few degrees, so x runs to the right of the picture.
VIEW_HEADING = 90
SPACING_M = 0.16
PLACING_TRIES = 200
MIN_VISIBLE_SHARE = 0.9


def front_camera(rng: random.Random, distance: float, pitch: float, height: float = 0) -> Camera:
    """Aimed at a point so high above the middle of the table."""
    aim = Camera((0, 0, 0), VIEW_HEADING + rng.uniform(-6, 6), pitch + rng.uniform(-3, 3))
    x, y, z = -distance * aim.forward
    return Camera((x, y, z + height), aim.heading, aim.pitch)


def scatter(
    rng: random.Random,
    looks: Sequence[Look],
    depth: tuple[float, float] = (-0.3, 0.34),
    taken: Sequence[tuple[Spot, float]] = (),
) -> list[Prop]:
    """Put props on the table, apart, and outside the circles (centre, radius) that are taken."""
    props: list[Prop] = []
    circles = list(taken)
    for _ in range(PLACING_TRIES):
        spot = rng.uniform(-0.44, 0.44), rng.uniform(*depth)
        if all(math.dist(spot, centre) >= radius for centre, radius in circles):
            props.append(Prop(*looks[len(props)], (*spot, 0), side_on(rng, VIEW_HEADING)))
            circles.append((spot, SPACING_M))
            if len(props) == len(looks):
                return props
    raise UnclearSceneError


def photograph(
    props: Sequence[Prop],
    camera: Camera,
    extra: str = "",
    joints: Mapping[str, float] | None = None,
    visible_share: float = MIN_VISIBLE_SHARE,
) -> tuple[Image.Image, list[Mask]]:
    """The table with the props and the `extra` MJCF, and the pixels of each prop."""
    with staged(TABLE + extra, props, LENS, joints) as stage:
        masks = stage.clear_masks(camera, visible_share)
        return stage.picture(camera), masks


def named(props: Sequence[Prop]) -> list[str]:
    return [f"The {prop.name}" for prop in props]
