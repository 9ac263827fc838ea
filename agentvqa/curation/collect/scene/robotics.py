"""Robotics: what an arm should grasp, what it should do next, and what it has done."""

import random
from dataclasses import replace

from agentvqa.curation.collect.collector import Shot, Source, Turn, others
from agentvqa.curation.collect.scene import furniture
from agentvqa.curation.collect.scene.arm import ARM, BASE, BASE_CLEARANCE_M, reaching
from agentvqa.curation.collect.scene.props import (
    COLOURS,
    RADIUS_M,
    SHAPES,
    Look,
    Prop,
    distinct_looks,
)
from agentvqa.curation.collect.scene.stage import Camera, staged
from agentvqa.curation.collect.scene.tabletop import (
    LENS,
    SPACING_M,
    TABLE,
    front_camera,
    named,
    scatter,
)
from agentvqa.curation.draft import Action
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


def grasp(turn: Turn) -> Shot | None:
    rng = turn.rng
    colours, shapes = rng.sample(list(COLOURS), 3), rng.sample(SHAPES, 2)
    looks = [(colour, shape) for colour in colours for shape in shapes]
    if not (props := scatter(rng, looks, DEPTH_M, [_BASE])):
        return None
    camera = _camera(rng)
    with staged(TABLE + ARM, props, LENS, reaching(_hovering(rng))) as stage:
        if not (masks := stage.clear_masks(camera)):
            return None
        regions = [Action(p.name, Target.from_mask(m)) for p, m in zip(props, masks, strict=True)]
        return Shot(
            frames=[stage.picture(camera)],
            goal=f"Pick up the {props[0].name}.",
            question="Which point lies on the object that the robot must grasp?",
            target=regions[0].target,
            elements=regions[1:],
        )


def next_step(turn: Turn) -> Shot | None:
    rng, step = turn.rng, turn.deal(STEPS)
    side = rng.choice((1, -1))
    tray = side * rng.uniform(0.25, 0.36), rng.uniform(-0.22, -0.05)
    props = scatter(rng, _lookalikes(rng), DEPTH_M, [_BASE, (tray, TRAY_CLEARANCE_M)])
    if not props:
        return None
    wanted = props[0].name
    hand = -side * rng.uniform(0.1, 0.3), rng.uniform(-0.12, 0.1), rng.uniform(0.17, 0.24)
    # The tray always holds something, so that a full tray alone does not mean success.
    in_tray = 0 if step == STOP else rng.choice((1, 2))
    props[in_tray] = replace(props[in_tray], at=(*tray, furniture.TRAY_FLOOR_M))
    holding = step in (CARRY, RETURN)
    if holding:
        held = 0 if step == CARRY else 3 - in_tray
        props[held] = replace(props[held], at=(hand[0], hand[1], hand[2] - RADIUS_M), heading=0)
    camera = _camera(rng)
    setting = TABLE + ARM + furniture.tray(*tray)
    with staged(setting, props, LENS, reaching(hand, holding=holding)) as stage:
        if not stage.clear_masks(camera, MIN_HELD_SHARE):
            return None
        return Shot(
            frames=[stage.picture(camera)],
            goal=f"Put the {wanted} in the grey tray. Other objects may stay where they are.",
            question="What should the robot do next?",
            answer=step.format(wanted),
            wrong_answers=[other.format(wanted) for other in others(STEPS, step)],
        )


def _lookalikes(rng: random.Random) -> list[Look]:
    """Something to grip, one of its colour, one of its shape, and two things more."""
    (colour, other_colour), (shape, other_shape) = (
        rng.sample(names, 2) for names in (list(COLOURS), GRIPPABLE)
    )
    rest = distinct_looks(rng, 2, others(SHAPES, *GRIPPABLE))
    return [(colour, shape), (colour, other_shape), (other_colour, shape), *rest]


def what_moved(turn: Turn) -> Shot | None:
    rng = turn.rng
    if not (before := scatter(rng, distinct_looks(rng, 6), DEPTH_M, [_BASE])):
        return None
    moved, *still = before
    taken = [_BASE, (moved.at[:2], MIN_MOVE_M), *((prop.at[:2], SPACING_M) for prop in still)]
    if not (placed := scatter(rng, [(moved.colour, moved.shape)], DEPTH_M, taken)):
        return None
    camera, frames = _camera(rng), []
    after: list[Prop] = [*placed, *still]
    for props in (before, after):
        with staged(TABLE + ARM, props, LENS, reaching(_hovering(rng))) as stage:
            if not stage.clear_masks(camera):
                return None
            frames.append(stage.picture(camera))
    return Shot(
        frames=frames,
        question="The first picture was taken before the robot acted, and the second after. "
        "Which object did it move?",
        answer=named(before)[0],
        wrong_answers=named(before)[1:4],
    )


def _hovering(rng: random.Random) -> tuple[float, float, float]:
    return rng.choice((1, -1)) * rng.uniform(0.2, 0.38), rng.uniform(0, 0.2), rng.uniform(0.2, 0.26)


def _camera(rng: random.Random) -> Camera:
    return front_camera(rng, 1.42, -33, height=0.14)


ROBOTICS = Source(
    "mujoco_arm", "robotics", {"grasp": grasp, "next_step": next_step, "what_moved": what_moved}
)
