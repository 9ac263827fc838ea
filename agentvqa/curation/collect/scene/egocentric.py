"""Egocentric: clips from the eyes of someone who turns and walks in a room."""

import math
import random
from collections.abc import Sequence
from itertools import permutations, product

import numpy as np
from PIL import Image

from agentvqa.curation.collect.collector import Capture, Sampler, Source, others, require
from agentvqa.curation.collect.scene import furniture
from agentvqa.curation.collect.scene.props import SHAPES, Look, Prop, distinct_looks, side_on
from agentvqa.curation.collect.scene.stage import Camera, Lens, is_whole, staged

LENS = Lens(width=512, height=384, fovy=55, reach=5)
FPS = 8
EYE_HEIGHT_M = 1.5
PITCH = -15
PROP_SCALE = 4
ROOM_HALF_M = 3
HALL_HALF_M = 4.5
PAN_FRAMES = 40
LEG_M = 1.6
LEG_FRAMES = 8
TURN_FRAMES = 8
MIN_FRAMES_IN_VIEW = 3
MIN_FRAMES_APART = 4
# With the lens's own width this stays short of a full circle, so nothing is seen twice.
PAN = 270
COUNTS = ("1", "2", "3", "4")
# From the last heading of the clip.
BEARINGS = {"In front of me": 0, "To my left": 90, "Behind me": 180, "To my right": -90}
SIDES = {"left": 1, "right": -1}
# A ring lies flat, and is hard to make out from across a room.
UPRIGHT = others(SHAPES, "ring")


def order_seen(sampler: Sampler) -> Capture:
    rng = sampler.rng
    cameras, (start, sweep) = _pan(rng)
    headings = [start + sweep * share + rng.uniform(-10, 10) for share in (0.2, 0.46, 0.72, 0.98)]
    props = _around(rng, distinct_looks(rng, len(headings), UPRIGHT), headings)
    frames = _film_in_order(props, cameras)
    right, *wrong = [", ".join(order) for order in permutations(prop.name for prop in props)]
    question = "In which order do the objects on the stands come into my view?"
    return Capture(frames, question, right, rng.sample(wrong, 3), FPS)


def where_now(sampler: Sampler) -> Capture:
    rng, answer = sampler.rng, sampler.balanced_choice(list(BEARINGS))
    cameras, (start, sweep) = _pan(rng)
    headings = [start + sweep * third / 3 for third in range(4)]
    props = _around(rng, distinct_looks(rng, len(headings), UPRIGHT), headings)
    frames = _film_in_order(props, cameras)
    bearings = [round(heading - cameras[-1].heading) % 360 for heading in headings]
    asked = props[bearings.index(BEARINGS[answer] % 360)]
    question = f"I turn on the spot. At the end of the clip, where is the {asked.name}?"
    return Capture(frames, question, answer, list(BEARINGS), FPS)


def count_seen(sampler: Sampler) -> Capture:
    rng, answer = sampler.rng, sampler.balanced_choice(COUNTS)
    cameras, (start, sweep) = _pan(rng)
    shape = rng.choice(UPRIGHT)
    looks = distinct_looks(rng, int(answer), [shape])
    looks += distinct_looks(rng, 6 - len(looks), others(UPRIGHT, shape))
    rng.shuffle(looks)
    headings = [start + sweep * fifth / 5 + rng.uniform(-5, 5) for fifth in range(6)]
    props = _around(rng, looks, headings)
    frames = _film_in_order(props, cameras)
    question = f"How many {shape}s do I see in all as I look around the room?"
    return Capture(frames, question, answer, COUNTS, FPS)


def route(sampler: Sampler) -> Capture:
    rng, routes = sampler.rng, list(product(SIDES, repeat=2))
    turns = sampler.balanced_choice(routes)
    heading = rng.choice((0.0, 90.0, 180.0, 270.0))
    at, cameras = -_step(heading, LEG_M), []
    for side in (*turns, None):
        for share in _eased(LEG_FRAMES):
            x, y = at + _step(heading, LEG_M * share)
            cameras.append(Camera((x, y, EYE_HEIGHT_M), heading, PITCH))
        at += _step(heading, LEG_M)
        if side:
            eye = cameras[-1].at
            swing = 90 * SIDES[side]
            cameras += [Camera(eye, heading + swing * s, PITCH) for s in _eased(TURN_FRAMES)]
            heading += swing
    # Landmarks, outside every route.
    headings = [45 * place + rng.uniform(-8, 8) for place in range(8)]
    props = _around(rng, distinct_looks(rng, len(headings), UPRIGHT), headings, (3.4, 3.9))
    with staged(_furnished(HALL_HALF_M, props), props, LENS) as stage:
        frames = [stage.picture(camera) for camera in cameras]
    wording = {pair: f"First {pair[0]}, then {pair[1]}" for pair in routes}
    question = "I make two turns on this walk. Which way do I turn?"
    return Capture(frames, question, wording[turns], list(wording.values()), FPS)


def _pan(rng: random.Random) -> tuple[list[Camera], tuple[float, float]]:
    """A turn in the middle of the room, with its first heading and its signed sweep."""
    start, sweep = rng.choice((0, 90, 180, 270)), rng.choice((PAN, -PAN))
    shares = [0, 0, *np.linspace(0, 1, PAN_FRAMES - 4), 1, 1]
    return [Camera((0, 0, EYE_HEIGHT_M), start + sweep * s, PITCH) for s in shares], (start, sweep)


def _eased(count: int) -> list[float]:
    return [(1 - math.cos(math.pi * (frame + 1) / count)) / 2 for frame in range(count)]


def _step(heading: float, length: float) -> np.ndarray:
    return length * Camera((0, 0, 0), heading, 0).forward[:2]


def _around(
    rng: random.Random,
    looks: Sequence[Look],
    headings: Sequence[float],
    distances: tuple[float, float] = (1.9, 2.4),
) -> list[Prop]:
    props = []
    for look, heading in zip(looks, headings, strict=True):
        x, y = _step(heading, rng.uniform(*distances))
        at = (x, y, furniture.STAND_HEIGHT_M)
        props.append(Prop(*look, at, side_on(rng, heading), PROP_SCALE))
    return props


def _furnished(half: float, props: Sequence[Prop]) -> str:
    return furniture.room(half) + "".join(furniture.stand(*prop.at[:2]) for prop in props)


def _film_in_order(props: Sequence[Prop], cameras: Sequence[Camera]) -> list[Image.Image]:
    """The clip. The props must come into view in their order, well apart, and be seen whole."""
    with staged(_furnished(ROOM_HALF_M, props), props, LENS) as stage:
        glimpsed, whole = np.array(
            [[(m.any(), is_whole(m)) for m in stage.masks(camera)] for camera in cameras]
        ).T
        firsts = glimpsed.argmax(axis=1)
        require(whole.sum(axis=1).min() >= MIN_FRAMES_IN_VIEW)
        require(np.diff(firsts).min() >= MIN_FRAMES_APART)
        return [stage.picture(camera) for camera in cameras]


EGOCENTRIC = Source(
    "mujoco_walk",
    "egocentric",
    {"order": order_seen, "where_now": where_now, "count": count_seen, "route": route},
)
