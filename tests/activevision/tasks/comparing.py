"""Reading shapes back from a finished scene, with none of the generators' geometry."""

from itertools import product

import numpy as np
import pytest
import shapely
from scipy.spatial.distance import cdist

from activevision.generation import generate
from activevision.scene import ANNOTATIONS, Area, Label, Line, Role
from activevision.task import DIFFICULTIES

ROUNDING_PX = 0.05

every_level = pytest.mark.parametrize(
    ("difficulty", "seeds"),
    [
        *(pytest.param(level, range(3), id=f"{level}") for level in DIFFICULTIES),
        *(
            pytest.param(level, range(100, 160), id=f"{level}-sweep", marks=pytest.mark.slow)
            for level in DIFFICULTIES
        ),
    ],
)


def items(task, difficulty, seeds):
    return (generate(task, seed, difficulty=difficulty) for seed in seeds)


def numbers_in(answer):
    return [] if answer == "none" else [int(number) for number in answer.split(",")]


def things(scene):
    return [shape for shape in scene.shapes if shape.role not in ANNOTATIONS]


def divider_x(scene):
    (divider,) = scene.select(Line, Role.GUIDE)
    return divider.points[0, 0]


def tagged_numbers(item):
    tags = [mark.text for mark in item.evidence.marks if isinstance(mark, Label)]
    return sorted({int(text) for text in tags if text.isdigit()})


def centred(points):
    return points - points.mean(0)


def hausdorff(first, second):
    distances = cdist(first, second)
    return max(distances.min(0).max(), distances.min(1).max())


def twins(first, second):
    return hausdorff(centred(first), centred(second)) < ROUNDING_PX


def assert_visibly_different(first, second, gap_px):
    """A pattern search finds no shift that brings the curves within `gap_px`."""
    first, second = centred(first), centred(second)
    best = hausdorff(first, second)
    for step in (4, 2, 1, 0.5) if best < 2.5 * gap_px else ():
        trials = [second + shift for shift in product((-step, 0, step), repeat=2)]
        distances = [hausdorff(first, trial) for trial in trials]
        best, second = min(distances), trials[np.argmin(distances)]
    assert best >= gap_px


def assert_clear_and_of_one_size(scene, clearance_px):
    """Shapes keep away from each other, the annotations and the edge, and measure the same."""
    shapes = things(scene)
    assert len({(shape.colour, getattr(shape, "width", None)) for shape in shapes}) == 1
    kind = shapely.Polygon if isinstance(shapes[0], Area) else shapely.LineString
    figures = np.array([kind(shape.points) for shape in shapes])
    assert shapely.is_simple(figures).all()
    for measure in (shapely.area(figures), shapely.length(figures)):
        assert measure == pytest.approx(measure[0], rel=0.005)

    reach = clearance_px + getattr(shapes[0], "width", 0)
    tree = shapely.STRtree(figures)
    one, other = tree.query(figures, "dwithin", reach)
    assert (one == other).all()
    obstacles = [
        shapely.box(0, 0, scene.width, scene.height).boundary,
        *(shapely.LineString(line.points) for line in scene.select(Line, Role.GUIDE)),
        *(shapely.box(*label.box) for label in scene.select(Label)),
    ]
    assert not tree.query(obstacles, "dwithin", 20).size
