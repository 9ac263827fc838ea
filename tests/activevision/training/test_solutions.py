"""Each solution is parsed back from its text, and checked against the scene's shapes alone."""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

import activevision
from activevision import TASKS, training
from activevision.evidence import Evidence, numbered
from activevision.scene import Area, Disc, Label, Line, Role
from activevision.training.solutions import worked_solution
from tests.activevision.items import extended_levels, pinned_item
from tests.activevision.tasks.comparing import things, twins
from tests.activevision.tasks.networks import links
from vqa_harness.core.views import SOURCE, VIEWS

# A place is written in whole pixels.
NEAR_PX = 1.5
LEVELS = [
    *((task, level) for task in TASKS for level in (1, 3)),
    *(pytest.param(task, level, marks=pytest.mark.slow) for task in TASKS for level in (2, 4, 5)),
    *extended_levels(),
]


def points_of(text):
    return np.array(re.findall(r"\[([\d.]+), ([\d.]+)\]", text), dtype=float).reshape(-1, 2)


def solution(item, view=SOURCE, sent=None):
    return worked_solution(item, view, sent or (item.scene.width, item.scene.height))


def outline(shape):
    if isinstance(shape, Disc):
        return shapely.Point(shape.centre)
    if isinstance(shape, Area):
        return shapely.Polygon(shape.points)
    return (shapely.LinearRing if shape.closed else shapely.LineString)(shape.points)


def under(shapes, place):
    """The one shape at a place."""
    distances = shapely.distance([outline(shape) for shape in shapes], shapely.Point(place))
    assert distances.min() < NEAR_PX
    return shapes[distances.argmin()]


def nearest_label(scene, place):
    return min(scene.select(Label), key=lambda label: np.hypot(*(place - label.centre))).text


def followed(scene, places):
    """The rope that runs through the places from end to end."""
    rope = under(scene.select(Line, Role.ROPE), places[0])
    assert shapely.distance(outline(rope), shapely.points(places)).max() < NEAR_PX
    assert cdist(places[[0, -1]], rope.points[[0, -1]]).min(axis=0).max() < NEAR_PX
    return rope


# Each of these checks the places of the steps, and gives the answer that they add up to.


def faces(scene, places, lines):
    drawn = shapely.union_all([outline(line) for line in scene.select(Line)])
    found = shapely.STRtree(shapely.get_parts(shapely.polygonize([drawn])))
    return len(set(found.query(shapely.points(places), "within")[1]))


def groups(scene, places, lines):
    dots, ends = scene.select(Disc), links(scene)
    graph = coo_array((np.ones(len(ends)), ends.T), shape=(len(dots),) * 2)
    group = connected_components(graph, directed=False)[1]
    return len({group[dots.index(under(dots, place))] for place in places})


def regions(scene, places, lines):
    borders = [outline(shape) for shape in things(scene) if shape.role != Role.FIELD]
    assert not shapely.STRtree(borders).query(shapely.points(places), "dwithin", 6).size
    return len({tuple(place) for place in places})


def singles(scene, places, lines):
    found = {under(things(scene), place) for place in places}
    for single in found:
        alike = [other for other in things(scene) if len(other.points) == len(single.points)]
        assert sum(np.ptp(other.points - single.points, axis=0).max() < 0.1 for other in alike) == 1
    return len(found)


def loops(scene, places, lines):
    return len({under(scene.select(Line, Role.ROPE), place) for place in places})


def arrows(scene, places, lines):
    discs = [under(scene.select(Disc), place) for place in places]
    under([Disc(Role.MARKER, scene.select(Line, Role.MARKER)[0].points.mean(0), 1)], places[0])
    for here, there in pairwise(discs):
        arrow = under(scene.select(Area), here.centre).points - here.centre
        onward = np.subtract(there.centre, here.centre)
        # An arrow's tip is its corner that lies farthest along it, and on its axis.
        tip = arrow[(arrow @ onward).argmax()]
        assert abs(np.linalg.det([tip / np.hypot(*tip), onward])) < there.radius
    assert lines[-1].endswith(f" {nearest_label(scene, places[-1])}")
    return lines[-1][-1]


def zones(scene, places, lines):
    followed(scene, places)
    letters = [label for label in scene.select(Label) if len(label.text) == 1]
    for place, line in zip(places[1:-1], lines[1:-1], strict=True):
        zone = outline(under(scene.select(Area, Role.FIELD), place))
        assert [each.text for each in letters if shapely.contains_xy(zone, *each.centre)] == [
            line[-1]
        ]
    return ", ".join(line[-1] for line in lines[1:-1])


def crossings(scene, places, lines):
    rope = followed(scene, places)
    assert nearest_label(scene, places[0]) == "A"
    others = [other for other in scene.select(Line, Role.ROPE) if other is not rope]
    for place, line in zip(places[1:-1], lines[1:-1], strict=True):
        crossed = rope if line[-1] == "A" else under(others, place)
        assert nearest_label(scene, crossed.points[0]) == line[-1]
    return ", ".join(line[-1] for line in lines[1:-1])


def maze(scene, places, lines):
    walls = shapely.STRtree([outline(wall) for wall in scene.select(Line, Role.HEDGE)])
    assert not walls.query(shapely.points(places), "dwithin", 4).size
    ends = [nearest_label(scene, place) for place in places[[0, -1]]]
    assert ends == [lines[0][-1], lines[-1][-1]]
    hops = np.hypot(*np.diff(places, axis=0).T)
    assert hops.max() < 3 * np.median(hops)
    return "-".join(ends)


def dots_in_order(scene, places, lines):
    rope = outline(under(scene.select(Line, Role.ROPE), places[0]))
    assert shapely.distance(rope, shapely.points(places)).max() < NEAR_PX
    assert (np.diff(shapely.line_locate_point(rope, shapely.points(places))) > 0).all()
    for place, line in zip(places[1:-1], lines[1:-1], strict=True):
        assert nearest_label(scene, np.array(under(scene.select(Disc), place).centre)) == line[-1]
    return ", ".join(line[-1] for line in lines[1:-1])


def constellations(scene, places, lines):
    dots = scene.select(Disc)
    assert len({under(dots, place) for place in places}) == len(places)
    sides = np.array([cdist(copy, copy) for copy in places.reshape(len(lines), -1, 2)])
    assert np.ptp(sides, axis=0).max() < 0.25 * sides.max()
    return len(lines)


def copies(scene, places, lines):
    template = min(things(scene), key=lambda shape: shape.points[:, 0].min())
    found = {under(things(scene), place) for place in places} - {template}
    return sum(twins(copy.points, template.points) for copy in found)


def changed_pairs(scene, places, lines):
    found = [under(things(scene), place) for place in places]
    assert len(set(found)) == len(found)
    assert np.abs(places[1::2] - places[::2] - (scene.width / 2, 0)).max() < 0.1 * scene.width
    return sum(not twins(a.points, b.points) for a, b in zip(found[::2], found[1::2], strict=True))


def changed_cells(scene, places, lines):
    colours = [under(scene.select(Area, Role.FIELD), place).colour for place in places]
    assert all(a != b for a, b in zip(colours[::2], colours[1::2], strict=True))
    return ", ".join(line.split()[2] for line in lines) or "none"


def changed_segments(scene, places, lines):
    for place in places:
        under(scene.select(Line, Role.INK), place)
    assert (places[::2, 0] < scene.width / 2).all() and (places[1::2, 0] > scene.width / 2).all()
    return ", ".join(line.split()[2] for line in lines) or "none"


CHECKS = {
    "bounded_face_counting": faces,
    "connected_component_counting": groups,
    "region_counting": regions,
    "singleton_shape_counting": singles,
    "tangled_loop_counting": loops,
    "arrow_chain_following": arrows,
    "color_zone_sequencing": zones,
    "line_intersection_sequencing": crossings,
    "maze_path_tracing": maze,
    "traversal_point_ordering": dots_in_order,
    "constellation_match_counting": constellations,
    "contour_difference_spotting": changed_pairs,
    "field_difference_spotting": changed_cells,
    "signal_difference_spotting": changed_segments,
    "silhouette_match_counting": copies,
    "stroke_difference_spotting": changed_pairs,
    "stroke_match_counting": copies,
}


@pytest.mark.parametrize(("task", "level"), LEVELS)
def test_a_solutions_places_are_on_the_shapes_and_add_up_to_the_key(task, level):
    item = pinned_item(task, level)
    text = solution(item)
    *lines, conclusion = text.splitlines()
    assert item.evidence.steps or item.answer in ("none", "0")
    assert [line.split()[0] for line in lines] == [f"{n + 1}." for n in range(len(lines))]
    assert str(CHECKS[task](item.scene, points_of(text), lines)) == item.answer
    assert conclusion == f"<answer>{item.answer}</answer>"
    assert activevision.extract_answer(text, task) == item.answer
    assert training.reward([text], [item.answer], [task]) == [1.0]


@pytest.mark.parametrize(
    ("view", "across", "down"),
    [
        ("source", 768, 512),
        ("pixel-xy", 768, 512),
        ("1000-xy", 1000, 1000),
        ("1000-yx", 1000, 1000),
        ("999-xy", 999, 999),
        ("999-yx", 999, 999),
        ("unit-xy", 1, 1),
    ],
)
@pytest.mark.parametrize("task", TASKS)
def test_every_view_names_the_same_places(task, view, across, down):
    item = pinned_item(task, 1)
    written = points_of(solution(item, VIEWS[view], (768, 512)))
    places = (written[:, ::-1] if view.endswith("yx") else written) / (across, down) * (1536, 1024)
    assert places == pytest.approx(points_of(solution(item)), abs=2)


def test_a_task_without_steps_is_solved_by_its_tags():
    tags = Evidence(tuple(numbered([(100, 200), (300, 400)])))
    item = replace(pinned_item("region_counting", 1), answer="2", evidence=tags)
    assert solution(item) == "1. At [100, 200]\n2. At [300, 400]\n<answer>2</answer>"
