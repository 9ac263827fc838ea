"""Reading shapes back from a finished scene, with none of the generators' geometry."""

from itertools import product

import numpy as np
import pytest
import shapely
from scipy.spatial.distance import cdist

from activevision import TASKS, generate
from activevision.scene import ANNOTATIONS, Area, Label, Line, Role
from activevision.task import DIFFICULTIES
from tests.activevision.items import SLOW_LEVELS, pinned_item

ROUNDING_PX = 0.05
PINNED = [None]  # in place of seeds: the one item that other tests make anyway

every_level = pytest.mark.parametrize(
    ("difficulty", "seeds"),
    [
        *(pytest.param(level, range(3), id=f"{level}") for level in DIFFICULTIES),
        *(
            pytest.param(level, range(100, 160), id=f"{level}-sweep", marks=pytest.mark.slow)
            for level in DIFFICULTIES
        ),
        pytest.param(0, range(3), id="0"),
        pytest.param(7, PINNED, id="7"),
        *(pytest.param(n, PINNED, id=f"{n}", marks=pytest.mark.slow) for n in SLOW_LEVELS),
        pytest.param(0, range(100, 108), id="0-sweep", marks=pytest.mark.slow),
        pytest.param(7, range(100, 103), id="7-sweep", marks=pytest.mark.slow),
    ],
)


def items(task, difficulty, seeds):
    if seeds is PINNED:
        return [pinned_item(task, difficulty)]
    return (generate(task, seed, difficulty=difficulty) for seed in seeds)


def assert_legible_when_shrunk(item, gap_px):
    """At the width that the task declares, the least difference and all text can be made out."""
    scale = TASKS[item.task].legible_width(item.difficulty) / item.scene.width
    assert scale * gap_px >= (3 if item.difficulty else 10)
    assert scale * min(label.size for label in item.scene.select(Label)) >= 12


def assert_shifted_apart(item, shifts):
    """From level 6 no partners line up, and no one shift of a panel lines many of them up."""
    shifts = np.array(shifts)
    assert ("a shift is not a difference" in item.question) == (item.difficulty >= 6)
    if item.difficulty >= 6:
        assert np.hypot(*shifts.T).min() > 5
        assert (cdist(shifts, shifts) < 2).mean(1).max() < 0.4


def numbered_cells(scene):
    """Each number's cell in A and in B, where cells carry their own numbers."""
    lines = [shapely.LineString(line.points) for line in scene.select(Line, Role.GUIDE)]
    faces = shapely.STRtree(shapely.get_parts(shapely.polygonize([shapely.union_all(lines)])))
    cells = {}
    for label in sorted(scene.select(Label), key=lambda label: label.centre):
        if label.text.isdigit():
            (face,) = faces.query(shapely.box(*label.box), "within")
            cells.setdefault(int(label.text), []).append(faces.geometries[face])
    assert sorted(cells) == list(range(1, len(faces) // 2 + 1))
    return dict(sorted(cells.items()))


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
