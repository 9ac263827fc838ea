"""Spatial: where objects on a table are, from the camera, from each other and from a chair."""

import math
from collections.abc import Sequence
from itertools import product

from PIL import Image

from agentvqa.curation.collect.collector import Shot, Source, Turn, others
from agentvqa.curation.collect.scene import furniture
from agentvqa.curation.collect.scene.props import COLOURS, SHAPES, Prop, distinct_looks
from agentvqa.curation.collect.scene.stage import Camera, staged
from agentvqa.curation.collect.scene.tabletop import LENS, TABLE, front_camera, named, scatter

# How far a relation must hold along each axis.
MIN_OFFSET_M = 0.17
MIN_OFFSET_PX = 60
# The runner-up must be this much further than the nearest object, and by this distance.
MIN_DISTANCE_RATIO = 1.5
MIN_LEAD_M = 0.12
RELATIONS = {
    "To its left, and nearer the camera": (-1, -1),
    "To its right, and nearer the camera": (1, -1),
    "To its left, and further from the camera": (-1, 1),
    "To its right, and further from the camera": (1, 1),
}
# Where a chair stands, and the heading of someone who sits on it.
SEATS = (((0, 0.66), -90), ((-0.68, 0.05), 0), ((0.68, 0.05), 180))
COUNTS = ("2", "3", "4", "5")


def relation(turn: Turn) -> Shot | None:
    answer = turn.deal(list(RELATIONS))
    across, away = RELATIONS[answer]
    if not (props := scatter(turn.rng, distinct_looks(turn.rng, 6))):
        return None
    thing, landmark = props[:2]
    offsets = across * (thing.at[0] - landmark.at[0]), away * (thing.at[1] - landmark.at[1])
    if min(offsets) < MIN_OFFSET_M:
        return None
    camera = front_camera(turn.rng, 1.25, -35)
    with staged(TABLE, props, LENS) as stage:
        if not (masks := stage.clear_masks(camera)):
            return None
        # Perspective can undo in the picture what holds on the table.
        columns = [mask.nonzero()[1].mean() for mask in masks[:2]]
        if across * (columns[0] - columns[1]) < MIN_OFFSET_PX:
            return None
        return Shot(
            frames=[stage.picture(camera)],
            question=f"As the camera sees it, where is the {thing.name} relative to the "
            f"{landmark.name}?",
            answer=answer,
            wrong_answers=others(list(RELATIONS), answer),
        )


def nearest(turn: Turn) -> Shot | None:
    if not (props := scatter(turn.rng, distinct_looks(turn.rng, 6))):
        return None
    landmark = props[0]
    ranked = sorted(props[1:], key=landmark.distance)
    first, second = (landmark.distance(prop) for prop in ranked[:2])
    if second < max(first * MIN_DISTANCE_RATIO, first + MIN_LEAD_M):
        return None
    if not (picture := _picture(TABLE, props, front_camera(turn.rng, 1.25, -35))):
        return None
    return Shot(
        frames=[picture],
        question=f"Measured along the table, which object is nearest to the {landmark.name}?",
        answer=named(ranked)[0],
        wrong_answers=named(ranked)[1:4],
    )


def viewpoint(turn: Turn) -> Shot | None:
    (seat, heading), side = turn.deal(list(product(SEATS, ("left", "right"))))
    if not (props := scatter(turn.rng, distinct_looks(turn.rng, 4))):
        return None
    outward = math.radians(heading + (90 if side == "left" else -90))

    def sideways(prop: Prop) -> float:
        x, y = prop.at[0] - seat[0], prop.at[1] - seat[1]
        return x * math.cos(outward) + y * math.sin(outward)

    ranked = sorted(props, key=sideways, reverse=True)
    # "Furthest to the left" may mean by distance or by angle, so both must agree.
    widest = max(props, key=lambda prop: sideways(prop) / math.dist(prop.at[:2], seat))
    lead = sideways(ranked[0]) - max(0, sideways(ranked[1]))
    if widest != ranked[0] or lead < MIN_OFFSET_M:
        return None
    chair = furniture.chair((*seat, -furniture.TABLE_HEIGHT_M), heading)
    if not (picture := _picture(TABLE + chair, props, front_camera(turn.rng, 2.05, -40))):
        return None
    return Shot(
        frames=[picture],
        question="You sit on the chair, facing the table. "
        f"Which object is furthest to your {side}?",
        answer=named(ranked)[0],
        wrong_answers=named(ranked)[1:],
    )


def count_shape(turn: Turn) -> Shot | None:
    answer = turn.deal(COUNTS)
    shape = turn.rng.choice(SHAPES)
    shapes = [shape] * int(answer)
    shapes += turn.rng.choices(others(SHAPES, shape), k=turn.rng.randint(8, 10) - len(shapes))
    props = scatter(turn.rng, [(turn.rng.choice(list(COLOURS)), each) for each in shapes])
    if not props or not (picture := _picture(TABLE, props, front_camera(turn.rng, 1.3, -44))):
        return None
    return Shot(
        frames=[picture],
        question=f"How many {shape}s are on the table?",
        answer=answer,
        wrong_answers=others(COUNTS, answer),
    )


def _picture(setting: str, props: Sequence[Prop], camera: Camera) -> Image.Image | None:
    with staged(setting, props, LENS) as stage:
        return stage.picture(camera) if stage.clear_masks(camera) else None


SPATIAL = Source(
    "mujoco_table",
    "spatial",
    {"relation": relation, "nearest": nearest, "viewpoint": viewpoint, "count": count_shape},
)
