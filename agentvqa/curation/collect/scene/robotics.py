"""Robotics: what an arm should grasp, what it should do next, and what it has done."""

import random
from dataclasses import replace

from agentvqa.curation.collect.collector import Capture, Sampler, Source, others
from agentvqa.curation.collect.scene import furniture
from agentvqa.curation.collect.scene.arm import ARM, BASE, BASE_CLEARANCE_M, reaching
from agentvqa.curation.collect.scene.props import COLOURS, RADIUS_M, SHAPES, Look, distinct_looks
from agentvqa.curation.collect.scene.stage import Camera
from agentvqa.curation.collect.scene.tabletop import (
    SPACING_M,
    front_camera,
    named,
    photograph,
    scatter,
)
from agentvqa.curation.draft import Answer
from vqa_harness.core.target import Target

DEPTH_M = (-0.33, 0.2)
MIN_MOVE_M = 0.25
TRAY_CLEARANCE_M = 0.22
# Fingers and the tray's rim hide a little of what they hold.
MIN_HELD_SHARE = 0.75
GRIPPABLE = ("cube", "ball")
FETCH = "Pick up the {} from the table"
CARRY = "Carry what the gripper holds to the tray"
RETURN = "Put down what the gripper holds: it is the wrong object"
STOP = "Stop: the goal is reached"
STEPS = (FETCH, CARRY, RETURN, STOP)

_BASE = (BASE, BASE_CLEARANCE_M)


def grasp(sampler: Sampler) -> Capture:
    rng = sampler.rng
    colours, shapes = rng.sample(list(COLOURS), 3), rng.sample(SHAPES, 2)
    looks = [(colour, shape) for colour in colours for shape in shapes]
    props = scatter(rng, looks, DEPTH_M, [_BASE])
    picture, masks = photograph(props, _camera(rng), ARM, reaching(_hovering(rng)))
    regions = [Answer(p.name, Target.from_mask(m)) for p, m in zip(props, masks, strict=True)]
    question = "Which point lies on the object that the robot must grasp?"
    goal = f"Pick up the {props[0].name}."
    return Capture([picture], question, goal=goal, target=regions[0].target, elements=regions[1:])


def next_step(sampler: Sampler) -> Capture:
    rng, step = sampler.rng, sampler.balanced_choice(STEPS)
    side = rng.choice((1, -1))
    tray = side * rng.uniform(0.25, 0.36), rng.uniform(-0.22, -0.05)
    props = scatter(rng, _lookalikes(rng), DEPTH_M, [_BASE, (tray, TRAY_CLEARANCE_M)])
    wanted = props[0].name
    hand = -side * rng.uniform(0.1, 0.3), rng.uniform(-0.12, 0.1), rng.uniform(0.17, 0.24)
    # The tray always holds something, so that a full tray alone does not mean success.
    in_tray = 0 if step == STOP else rng.choice((1, 2))
    props[in_tray] = replace(props[in_tray], at=(*tray, furniture.TRAY_FLOOR_M))
    holding = step in (CARRY, RETURN)
    if holding:
        held = 0 if step == CARRY else 3 - in_tray
        props[held] = replace(props[held], at=(hand[0], hand[1], hand[2] - RADIUS_M), heading=0)
    extra, joints = ARM + furniture.tray(*tray), reaching(hand, holding=holding)
    picture, _ = photograph(props, _camera(rng), extra, joints, MIN_HELD_SHARE)
    goal = f"Put the {wanted} in the grey tray. Other objects may stay where they are."
    question, choices = "What should the robot do next?", [each.format(wanted) for each in STEPS]
    return Capture([picture], question, step.format(wanted), choices, goal=goal)


def _lookalikes(rng: random.Random) -> list[Look]:
    """Something to grip, one of its colour, one of its shape, and two things more."""
    (colour, other_colour), (shape, other_shape) = (
        rng.sample(names, 2) for names in (list(COLOURS), GRIPPABLE)
    )
    rest = distinct_looks(rng, 2, others(SHAPES, *GRIPPABLE))
    return [(colour, shape), (colour, other_shape), (other_colour, shape), *rest]


def what_moved(sampler: Sampler) -> Capture:
    rng = sampler.rng
    before = scatter(rng, distinct_looks(rng, 6), DEPTH_M, [_BASE])
    moved, *still = before
    taken = [_BASE, (moved.at[:2], MIN_MOVE_M), *((prop.at[:2], SPACING_M) for prop in still)]
    placed = scatter(rng, [(moved.colour, moved.shape)], DEPTH_M, taken)
    camera, states = _camera(rng), (before, placed + still)
    frames = [photograph(props, camera, ARM, reaching(_hovering(rng)))[0] for props in states]
    question = (
        "The first picture was taken before the robot acted, and the second after. "
        "Which object did it move?"
    )
    return Capture(frames, question, named(before)[0], named(before)[:4])


def _hovering(rng: random.Random) -> tuple[float, float, float]:
    return rng.choice((1, -1)) * rng.uniform(0.2, 0.38), rng.uniform(0, 0.2), rng.uniform(0.2, 0.26)


def _camera(rng: random.Random) -> Camera:
    return front_camera(rng, 1.42, -33, height=0.14)


ROBOTICS = Source(
    "mujoco_arm", "robotics", {"grasp": grasp, "next_step": next_step, "what_moved": what_moved}
)
