"""Rooms and what stands in them, as MJCF. All of it is pale or dark: colour is for the props."""

import math
from itertools import product

from agentvqa.curation.collect.scene.shapes import Vector, body, geom, rod

WALL_HEIGHT_M = 2.8
TABLE_HEIGHT_M = 0.72
TABLE_HALF_M = (0.6, 0.45)
STAND_HEIGHT_M = 0.7
TRAY_HALF_M = 0.1
TRAY_FLOOR_M = 0.006


def room(half: float, floor: float = 0) -> str:
    """A square room. Each wall has something of its own, so that a view shows where it looks."""
    fittings = (_window(-half / 2) + _window(half / 2), _door(half / 2), _prints(), _shelves(half))
    walls = [
        body((0, 0, floor), heading, body((0, half, 0), 0, _wall(half), fitting))
        for heading, fitting in zip((0, 90, 180, 270), fittings, strict=True)
    ]
    return geom("plane", (half, half, 0.25), (0, 0, floor), "floor") + "".join(walls)


def _slab(x: float, z: float, half_width: float, half_height: float, out: float, paint: str) -> str:
    """A flat thing on a wall, which stands `out` from it."""
    return geom("box", (half_width, out / 2, half_height), (x, -out / 2, z), paint)


def _wall(half: float) -> str:
    middle = WALL_HEIGHT_M / 2
    return (
        geom("plane", (half, middle, 0.25), (0, 0, middle), "plaster", (90, 0, 0))
        + _slab(0, 0.45, half, 0.45, 0.01, "panel")
        + _slab(0, 0.91, half, 0.015, 0.025, "trim")
        + _slab(0, 0.05, half, 0.05, 0.025, "trim")
    )


def _window(x: float) -> str:
    panes = product((x - 0.26, x + 0.26), (1.42, 1.98))
    return _slab(x, 1.7, 0.56, 0.6, 0.03, "trim") + "".join(
        _slab(pane_x, pane_z, 0.24, 0.26, 0.035, "sky") for pane_x, pane_z in panes
    )


def _door(x: float) -> str:
    return (
        _slab(x, 1.05, 0.52, 1.05, 0.03, "trim")
        + _slab(x, 1.01, 0.44, 1.01, 0.04, "timber")
        + rod((x - 0.37, -0.08, 1), (x - 0.25, -0.08, 1), 0.012, "steel")
    )


def _prints() -> str:
    return "".join(
        _slab(x, 1.7, 0.3, 0.38, 0.02, "dark")
        + _slab(x, 1.7, 0.28, 0.36, 0.025, "trim")
        + _slab(x, 1.7 + lift, 0.19, 0.16, 0.03, paint)
        for x, lift, paint in ((-1.2, 0.1, "cloth"), (1.2, -0.1, "sand"))
    )


def _shelves(half: float) -> str:
    paints = ("cloth", "sand", "white", "dark", "panel")
    parts = []
    for level in (1.25, 1.7):
        parts.append(_slab(-half / 2, level, 0.5, 0.015, 0.22, "timber"))
        for book in range(12):
            height = 0.11 + 0.025 * math.sin(book * 2.3 + level * 9)
            x, paint = -half / 2 - 0.4 + book * 0.058, paints[int(book * 2 + level * 7) % 5]
            parts.append(_slab(x, level + 0.015 + height, 0.026, height, 0.17, paint))
    return "".join(parts)


def table() -> str:
    """Its top is the plane z = 0."""
    x, y = TABLE_HALF_M
    drop = TABLE_HEIGHT_M / 2
    legs = [
        geom("box", (0.025, 0.025, drop - 0.01), (leg_x, leg_y, -drop - 0.01), "dark")
        for leg_x, leg_y in product((0.06 - x, x - 0.06), (0.06 - y, y - 0.06))
    ]
    return geom("box", (x, y, 0.018), (0, 0, -0.018), "oak") + "".join(legs)


def chair(at: Vector, heading: float) -> str:
    """Someone who sits on it looks along the heading."""
    legs = [
        rod((x, y, 0), (x, y, 0.92 if x < 0 else 0.44), 0.017, "timber")
        for x, y in product((-0.19, 0.19), repeat=2)
    ]
    seat = geom("box", (0.21, 0.21, 0.025), (0, 0, 0.46), "cloth")
    back = geom("box", (0.02, 0.2, 0.11), (-0.17, 0, 0.8), "cloth")
    return body(at, heading, seat, back, *legs)


def stand(x: float, y: float) -> str:
    return body(
        (x, y, 0),
        0,
        geom("cylinder", (0.3, 0.015), (0, 0, STAND_HEIGHT_M - 0.015), "white"),
        geom("cylinder", (0.03, STAND_HEIGHT_M / 2 - 0.01), (0, 0, STAND_HEIGHT_M / 2), "dark"),
        geom("cylinder", (0.19, 0.012), (0, 0, 0.012), "dark"),
    )


def tray(x: float, y: float) -> str:
    rim = geom("box", (0.005, TRAY_HALF_M + 0.005, 0.011), (TRAY_HALF_M, 0, 0.011), "cloth")
    base = geom("box", (TRAY_HALF_M, TRAY_HALF_M, TRAY_FLOOR_M), (0, 0, 0), "cloth")
    return body((x, y, 0), 0, base, *(body((0, 0, 0), turn, rim) for turn in (0, 90, 180, 270)))
