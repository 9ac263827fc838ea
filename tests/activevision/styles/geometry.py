"""Shapes to paint, and where Shapely says that they lie."""

import numpy as np
import shapely

from activevision.geometry.outlines import fourier_outline
from activevision.scene import ANNOTATIONS, BLACK, Area, Disc, Line, Role, Scene

WIDTH, HEIGHT = 320, 200
PAINTED = [role for role in Role if role not in ANNOTATIONS]


def scene_of(ground, *shapes):
    return Scene(ground, shapes, WIDTH, HEIGHT)


def one_of_each(role, colour=BLACK):
    """A curve, a ring, a zigzag that leaves the picture, a disc and a blob."""
    t = np.linspace(0, 2 * np.pi, 60, endpoint=False)
    blob = fourier_outline(np.random.default_rng(0), 26) + np.array([250.4, 140.7])
    return [
        Line(role, np.column_stack([20 + 24 * t, 40 + 18 * np.sin(t)]), 7, colour),
        Line(role, np.column_stack([60 + 35 * np.cos(t), 140 + 30 * np.sin(t)]), 10, colour, True),
        Line(role, np.array([[200, 70], [230, 20], [240, 70.5], [340, 30]]), 9, colour),
        Disc(role, (150.3, 130.6), 14, colour),
        Area(role, blob, colour),
    ]


def depth(shapes, width=WIDTH, height=HEIGHT):
    """How far each pixel's centre is inside the shapes. It is negative outside."""
    pixels = shapely.points(*np.meshgrid(np.arange(width) + 0.5, np.arange(height) + 0.5))
    return np.max([_depth(shape, pixels) for shape in shapes], axis=0)


def _depth(shape, pixels):
    if isinstance(shape, Disc):
        return shape.radius - shapely.distance(pixels, shapely.Point(shape.centre))
    if isinstance(shape, Line):
        path = (shapely.LinearRing if shape.closed else shapely.LineString)(shape.points)
        return shape.width / 2 - shapely.distance(pixels, path)
    polygon = shapely.Polygon(shape.points)
    return np.where(polygon.contains(pixels), 1, -1) * shapely.distance(pixels, polygon.exterior)
