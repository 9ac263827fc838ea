"""Spatial: where objects on a table are, from the camera, from each other and from a chair."""

import math
from itertools import product

from agentvqa.curation.collect.collector import Capture, Sampler, Source, others, require
from agentvqa.curation.collect.scene import furniture
from agentvqa.curation.collect.scene.props import COLOURS, SHAPES, Prop, distinct_looks
from agentvqa.curation.collect.scene.tabletop import front_camera, named, photograph, scatter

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


def relation(sampler: Sampler) -> Capture:
    answer = sampler.balanced_choice(list(RELATIONS))
    across, away = RELATIONS[answer]
    props = scatter(sampler.rng, distinct_looks(sampler.rng, 6))
    thing, landmark = props[:2]
    offsets = across * (thing.at[0] - landmark.at[0]), away * (thing.at[1] - landmark.at[1])
    require(min(offsets) >= MIN_OFFSET_M)
    picture, masks = photograph(props, front_camera(sampler.rng, 1.25, -35))
    # Perspective can undo in the picture what holds on the table.
    columns = [mask.nonzero()[1].mean() for mask in masks[:2]]
    require(across * (columns[0] - columns[1]) >= MIN_OFFSET_PX)
    question = f"As the camera sees it, where is the {thing.name} relative to the {landmark.name}?"
    return Capture([picture], question, answer, list(RELATIONS))


def nearest(sampler: Sampler) -> Capture:
    props = scatter(sampler.rng, distinct_looks(sampler.rng, 6))
    landmark = props[0]
    ranked = sorted(props[1:], key=landmark.distance)
    first, second = (landmark.distance(prop) for prop in ranked[:2])
    require(second >= max(first * MIN_DISTANCE_RATIO, first + MIN_LEAD_M))
    picture, _ = photograph(props, front_camera(sampler.rng, 1.25, -35))
    question = f"Measured along the table, which object is nearest to the {landmark.name}?"
    return Capture([picture], question, named(ranked)[0], named(ranked)[:4])


def viewpoint(sampler: Sampler) -> Capture:
    (seat, heading), side = sampler.balanced_choice(list(product(SEATS, ("left", "right"))))
    props = scatter(sampler.rng, distinct_looks(sampler.rng, 4))
    outward = math.radians(heading + (90 if side == "left" else -90))

    def sideways(prop: Prop) -> float:
        x, y = prop.at[0] - seat[0], prop.at[1] - seat[1]
        return x * math.cos(outward) + y * math.sin(outward)

    ranked = sorted(props, key=sideways, reverse=True)
    # "Furthest to the left" may mean by distance or by angle, so both must agree.
    widest = max(props, key=lambda prop: sideways(prop) / math.dist(prop.at[:2], seat))
    lead = sideways(ranked[0]) - max(0, sideways(ranked[1]))
    require(widest == ranked[0] and lead >= MIN_OFFSET_M)
    chair = furniture.chair((*seat, -furniture.TABLE_HEIGHT_M), heading)
    picture, _ = photograph(props, front_camera(sampler.rng, 2.05, -40), chair)
    question = f"You sit on the chair, facing the table. Which object is furthest to your {side}?"
    return Capture([picture], question, named(ranked)[0], named(ranked))


def count_shape(sampler: Sampler) -> Capture:
    answer = sampler.balanced_choice(COUNTS)
    shape = sampler.rng.choice(SHAPES)
    shapes = [shape] * int(answer)
    shapes += sampler.rng.choices(others(SHAPES, shape), k=sampler.rng.randint(8, 10) - len(shapes))
    props = scatter(sampler.rng, [(sampler.rng.choice(list(COLOURS)), each) for each in shapes])
    picture, _ = photograph(props, front_camera(sampler.rng, 1.3, -44))
    return Capture([picture], f"How many {shape}s are on the table?", answer, COUNTS)


SPATIAL = Source(
    "mujoco_table",
    "spatial",
    {"relation": relation, "nearest": nearest, "viewpoint": viewpoint, "count": count_shape},
)
