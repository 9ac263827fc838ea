"""A robot arm of primitives at the back of the table, whose gripper always points down."""

import math

from agentvqa.curation.collect.scene.props import RADIUS_M
from agentvqa.curation.collect.scene.shapes import Vector, body, geom, rod

BASE = (0.0, 0.34)
BASE_CLEARANCE_M = 0.2
SHOULDER_HEIGHT_M = 0.17
LINK_M = 0.36
# From the wrist to the point between the fingertips.
HAND_M = 0.165
FINGER_HALF_M = 0.006
OPEN_M = 0.055


def _joint(name: str, axis: str, kind: str = "hinge") -> str:
    return f'<joint name="{name}" type="{kind}" axis="{axis}"/>'


def _motor(radius: float) -> str:
    return "".join(
        geom("cylinder", size, (0, 0, 0), paint, (90, 0, 0))
        for size, paint in (((radius, radius), "dark"), ((0.7 * radius, 1.12 * radius), "steel"))
    )


def _finger(name: str, side: int) -> str:
    at = (side * FINGER_HALF_M, 0, 0.028 - HAND_M)
    pad = geom("box", (FINGER_HALF_M, 0.011, 0.038), at, "steel")
    return body((0, 0, 0), 0, _joint(name, f"{side} 0 0", "slide"), pad)


def _link(joint: str, at: Vector, radius: float, child: str) -> str:
    bone = rod((0, 0, 0), (LINK_M, 0, 0), radius, "white")
    return body(at, 0, _joint(joint, "0 -1 0"), _motor(1.35 * radius), bone, child)


_GRIPPER = body(
    (0, 0, 0),
    0,
    _joint("twist", "0 0 1"),
    geom("cylinder", (0.026, 0.04), (0, 0, -0.045), "white"),
    geom("box", (0.07, 0.02, 0.013), (0, 0, -0.092), "dark"),
    _finger("left", -1),
    _finger("right", 1),
)
_HAND = body((LINK_M, 0, 0), 0, _joint("wrist", "0 -1 0"), _motor(0.033), _GRIPPER)
ARM = body(
    (*BASE, 0),
    0,
    geom("cylinder", (0.08, 0.012), (0, 0, 0.012), "dark"),
    body(
        (0, 0, 0),
        0,
        _joint("waist", "0 0 1"),
        geom("cylinder", (0.052, SHOULDER_HEIGHT_M / 2), (0, 0, SHOULDER_HEIGHT_M / 2), "white"),
        _link(
            "shoulder",
            (0, 0, SHOULDER_HEIGHT_M),
            0.036,
            _link("elbow", (LINK_M, 0, 0), 0.029, _HAND),
        ),
    ),
)


def reaching(point: Vector, *, holding: bool = False) -> dict[str, float]:
    """The joints' positions that put a point between the fingertips, which open along x."""
    x, y = point[0] - BASE[0], point[1] - BASE[1]
    out, up = math.hypot(x, y), point[2] + HAND_M - SHOULDER_HEIGHT_M
    bend = math.acos(math.hypot(out, up) / (2 * LINK_M))
    waist, shoulder = math.atan2(y, x), math.atan2(up, out) + bend
    grip = RADIUS_M if holding else OPEN_M
    return {
        "waist": waist,
        "shoulder": shoulder,
        "elbow": -2 * bend,
        "wrist": 2 * bend - shoulder,
        "twist": -waist,
        "left": grip,
        "right": grip,
    }
