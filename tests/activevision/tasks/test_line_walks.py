"""The three tasks in which a line is followed from one end to the other."""

from itertools import combinations, groupby, pairwise

import numpy as np
import pytest
import shapely
from scipy import ndimage
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from activevision.scene import GREEN, RED, Area, Disc, Label, Line, Role
from activevision.tasks import TASKS
from tests.activevision.items import pinned_item
from tests.activevision.tasks.strands import (
    Drawing,
    assert_labels_cover_nothing,
    legible_drawing,
    trace,
)
from tests.activevision.tasks.traversal import EVERY_LEVEL, assert_ranges_widely, items_of

LINE_TASKS = ["traversal_point_ordering", "line_intersection_sequencing", "color_zone_sequencing"]


def items(task, difficulty, seeds):
    """Legible scenes, each with its drawing and its answer's letters."""
    space = TASKS[task].answers[difficulty]
    for item in items_of(task, difficulty, seeds):
        letters = item.answer.split(", ")
        assert space.shortest <= len(letters) <= space.longest
        assert set(letters) <= set(space.alphabet)
        assert sum(isinstance(mark, Label) for mark in item.evidence.marks) >= 0.75 * len(letters)
        assert_labels_cover_nothing(item.scene)
        yield item.scene, legible_drawing(item.scene), letters


def path_from_green_dot(scene, drawing):
    (start,) = (disc for disc in scene.select(Disc) if disc.colour == GREEN)
    path = drawing.path(drawing.walk_from(start.centre))
    assert path.coords[0] == pytest.approx(start.centre, abs=0.02)
    return path


@pytest.mark.parametrize(("difficulty", "seeds"), EVERY_LEVEL)
def test_the_line_from_s_runs_through_the_answers_dots_in_order(difficulty, seeds):
    for scene, drawing, letters in items("traversal_point_ordering", difficulty, seeds):
        discs, labels = scene.select(Disc), scene.select(Label)
        distances = cdist([label.centre for label in labels], [disc.centre for disc in discs])
        nearest, next_nearest = np.sort(distances, axis=1)[:, :2].T
        assert (next_nearest > 2 * nearest).all()
        names = {discs[i]: label.text for label, i in zip(labels, distances.argmin(1), strict=True)}
        assert len(names) == len(discs) == len(labels)
        assert all(dot.colour == (GREEN if name == "S" else RED) for dot, name in names.items())
        dots = [dot for dot in discs if names[dot] != "S"]
        assert len(dots) == len(discs) - 1
        if difficulty < 6:
            assert len({names[dot] for dot in dots}) == len(dots) == 2 * len(letters)

        path = path_from_green_dot(scene, drawing)
        places = {dot: shapely.Point(dot.centre) for dot in dots}
        on_path = [dot for dot, place in places.items() if path.distance(place) < 1]
        on_path.sort(key=lambda dot: path.project(places[dot]))
        assert [names[dot] for dot in on_path] == letters
        if difficulty >= 6:
            assert_ranges_widely(path.coords, scene)
            assert len(dots) > 1.3 * len(letters)

        for place in places.values():
            own, other = np.sort(shapely.distance(place, drawing.stretches))[:2]
            assert own < 0.1
            assert other > 32


@pytest.mark.parametrize(("difficulty", "seeds"), EVERY_LEVEL)
def test_line_a_crosses_the_answers_lines_in_order(difficulty, seeds):
    for scene, drawing, letters in items("line_intersection_sequencing", difficulty, seeds):
        walks = {}
        for label in scene.select(Label):
            x, y = label.centre
            assert min(x, y, scene.width - x, scene.height - y) < 50
            own, other = np.sort(cdist([label.centre], drawing.tips)[0])[:2]
            assert own < 30
            assert other > 60
            walks[label.text] = drawing.walk_from(label.centre)
        names = {stretch: letter for letter, walk in walks.items() for stretch, _ in walk}
        assert len(names) == len(drawing.stretches) == sum(map(len, walks.values()))

        met = []
        for (stretch, end), onward in pairwise(walks["A"]):
            across = set(drawing.exits[drawing.node(onward)]) - {onward, (stretch, -1 - end)}
            (letter,) = {names[other] for other, _ in across}
            met.append(letter)
        assert met == letters
        if difficulty >= 6:
            assert_ranges_widely(drawing.path(walks["A"]).coords, scene)


@pytest.mark.parametrize(("difficulty", "seeds"), EVERY_LEVEL)
def test_the_line_from_start_visits_the_answers_zones_clearly(difficulty, seeds):
    for scene, drawing, letters in items("color_zone_sequencing", difficulty, seeds):
        areas = scene.select(Area)
        zones = [shapely.Polygon(area.points) for area in areas]
        assert len({area.colour for area in areas}) == min(len(areas), 14)
        for (one, area), (other, twin) in combinations(zip(zones, areas, strict=True), 2):
            assert area.colour != twin.colour or one.distance(other) > 30
        assert sum(zone.area for zone in zones) == pytest.approx(scene.width * scene.height)
        names = []
        for zone in zones:
            inside = [x.text for x in scene.select(Label) if shapely.contains_xy(zone, *x.centre)]
            (name,) = set(inside) - {"Start"}
            assert "Start" not in inside or name == letters[0]
            names.append(name)

        path = path_from_green_dot(scene, drawing)
        steps = shapely.get_coordinates(path.segmentize(3))
        owners = np.argmax([shapely.intersects_xy(zone, *steps.T) for zone in zones], axis=0)
        assert [names[owner] for owner, _ in groupby(owners)] == letters
        assert len(set(names)) == len(names)
        if difficulty >= 6:
            assert_ranges_widely(steps, scene)
            assert len(drawing.tips) >= 4

        # Every visit goes well into its zone, and the line keeps away from where zones meet.
        borders = [trace(line) for line in scene.select(Line, Role.INK)]
        visits = np.cumsum(np.diff(owners, prepend=-1) != 0)
        depths = KDTree(shapely.get_coordinates(shapely.segmentize(borders, 2))).query(steps)[0]
        assert min(ndimage.maximum(depths, visits, np.unique(visits))) > 12
        assert min(depths[0], depths[-1]) > 24
        assert shapely.distance(path, shapely.boundary(borders)).min() > 27
        crossed = Drawing([path, *borders])
        assert all(crossed.shallowest_deg(node) >= 36 for node in crossed.crossings)


@pytest.mark.parametrize("task", LINE_TASKS)
def test_walks_are_longer_at_each_level(task):
    spaces = [TASKS[task].answers[difficulty] for difficulty in range(1, 10)]
    assert all(easier.longest < harder.shortest for easier, harder in pairwise(spaces[:7]))
    # On the larger canvases each step is longer too, so the ranges may overlap.
    for easier, harder in pairwise(spaces[6:]):
        assert easier.shortest < harder.shortest and easier.longest < harder.longest


def share_in_company(scene):
    """The share of rope that has another stretch within 40 px, at less than 15 degrees to it."""
    lines = [line.points @ (1, 1j) for line in scene.select(Line, Role.ROPE)]
    places, moves = np.concatenate(lines), np.concatenate([np.gradient(line) for line in lines])
    tree = KDTree(np.column_stack([places.real, places.imag]))
    one, other = tree.query_pairs(40, output_type="ndarray").T
    alongside = (other - one > 20) & (abs(np.sin(np.angle(moves[one] / moves[other]))) < 0.26)
    return len({*one[alongside], *other[alongside]}) / len(places)


@pytest.mark.slow
@pytest.mark.parametrize("task", LINE_TASKS)
def test_lines_run_close_beside_each_other_at_the_last_levels(task):
    usual, *last = (share_in_company(pinned_item(task, level).scene) for level in (5, 8, 9))
    assert min(last) > max(0.1, 1.5 * usual)
