from itertools import combinations

import numpy as np
import pytest
import shapely
from scipy import ndimage

from activevision.scene import Area, Label, Line, Role
from activevision.tasks.visual_attribute_transfer.field_difference_spotting import PALETTE
from tests.activevision.tasks.comparing import (
    assert_legible_when_shrunk,
    assert_shifted_apart,
    every_level,
    items,
    numbered_cells,
    numbers_in,
    tagged_numbers,
)

TASK = "field_difference_spotting"

# On linear RGB. The three dichromats are those of Machado, Oliveira and Fernandes (2009).
EYES = {
    "typical": np.eye(3),
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
RGB_TO_XYZ = np.array(
    [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]]
)


def cielab(colour, eye="typical"):
    rgb = np.array(colour) / 255
    linear = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    x, y, z = np.cbrt(RGB_TO_XYZ @ np.clip(EYES[eye] @ linear, 0, 1) / RGB_TO_XYZ.sum(1))
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


def has_index(scene):
    return "Index" in [label.text for label in scene.select(Label)]


def cell_boxes(scene):
    """Each number's cell in the index, in A and in B, from the faces of the drawn grids."""
    if not has_index(scene):
        return numbered_cells(scene)
    lines = [shapely.LineString(line.points) for line in scene.select(Line, Role.GUIDE)]
    faces = shapely.get_parts(shapely.polygonize([shapely.union_all(lines)]))
    panels = sorted(shapely.get_parts(shapely.union_all(faces)), key=lambda panel: panel.bounds)
    index, first, second = (
        sorted(faces[shapely.covers(panel, faces)], key=lambda face: face.bounds[1::-1])
        for panel in panels
    )
    labels = {label.text: shapely.box(*label.box) for label in scene.select(Label)}
    assert all(cell.contains(labels[str(number)]) for number, cell in enumerate(index, 1))
    return dict(enumerate(zip(first, second, strict=True), 1))


def patchwork_boxes(scene):
    """The box around each number's patchwork, in A and in B."""
    patches = np.array([shapely.Polygon(area.points) for area in scene.select(Area, Role.FIELD)])
    spots = shapely.STRtree(shapely.point_on_surface(patches))
    boxes = {}
    for number, cells in cell_boxes(scene).items():
        bounds = [shapely.total_bounds(patches[spots.query(cell, "contains")]) for cell in cells]
        boxes[number] = [shapely.box(*sides) for sides in bounds]
        for cell, box in zip(cells, boxes[number], strict=True):
            # Where there is an index, a patchwork fills its cell.
            assert cell.buffer(0.05).contains(box)
            assert box.area == pytest.approx(cell.area, rel=0.002 if has_index(scene) else 0.3)
    return boxes


@every_level
def test_the_answer_lists_the_cells_that_differ_and_each_does_even_in_grey(difficulty, seeds):
    for item in items(TASK, difficulty, seeds):
        areas = item.scene.select(Area, Role.FIELD)
        patches = np.array([shapely.Polygon(area.points) for area in areas])
        assert shapely.is_valid(patches).all()
        spots, tree = shapely.point_on_surface(patches), shapely.STRtree(patches)
        plates = shapely.STRtree([shapely.box(*label.box) for label in item.scene.select(Label)])
        changed, shifts = [], []
        for number, (first, second) in patchwork_boxes(item.scene).items():
            inside = np.flatnonzero(shapely.contains(first, spots))
            assert shapely.area(patches[inside]).sum() == pytest.approx(first.area, rel=0.002)
            shift = np.subtract(second.bounds[:2], first.bounds[:2])
            shifts.append(shift - (item.scene.width / 2, 0))
            across = shapely.points(shapely.get_coordinates(spots[inside]) + shift)
            pairs = list(zip(inside, tree.query(across, "within")[1], strict=True))
            for one, other in pairs:
                assert np.abs(areas[one].points + shift - areas[other].points).max() < 0.05
            recoloured = [(a, b) for a, b in pairs if areas[a].colour != areas[b].colour]
            for one, other in recoloured:
                assert abs(cielab(areas[one].colour)[0] - cielab(areas[other].colour)[0]) > 25
                assert not patches[one].buffer(-10).is_empty
                assert len(pairs) == 1 or not plates.query(patches[[one, other]], "intersects").size
            assert len(pairs) == 1 or sorted(areas[a].colour for a, _ in pairs) == sorted(
                areas[b].colour for _, b in pairs
            )
            changed += [number] * bool(recoloured)
        assert changed == numbers_in(item.answer) == tagged_numbers(item)
        assert_shifted_apart(item, shifts)
        assert_legible_when_shrunk(item, 20 if difficulty else 200)


@pytest.mark.parametrize("eye", EYES)
def test_every_two_colours_are_far_apart_for_colour_blind_people(eye):
    for one, other in combinations(PALETTE, 2):
        assert np.linalg.norm(cielab(one, eye) - cielab(other, eye)) > 20


@pytest.mark.parametrize(
    ("difficulty", "seeds"),
    [
        (5, range(1)),
        pytest.param(5, range(1, 16), marks=pytest.mark.slow),
        pytest.param(7, range(3), marks=pytest.mark.slow),
    ],
)
def test_the_differences_outweigh_the_texture_of_a_material_picture(difficulty, seeds):
    for item in items(TASK, difficulty, seeds):
        pixels = np.asarray(item.render("material"), dtype=np.float32)
        contrast = {}
        for number, boxes in patchwork_boxes(item.scene).items():
            corners = [np.int_(box.bounds[:2]) + 6 for box in boxes]
            width, height = np.int_(np.subtract(boxes[0].bounds[2:], boxes[0].bounds[:2])) - 12
            first, second = (pixels[y : y + height, x : x + width] for x, y in corners)
            # By hue alone, as light and shade fall differently on the two panels.
            hues = [part / part.sum(2, keepdims=True) for part in (first + 1, second + 1)]
            change = ndimage.uniform_filter(hues[0] - hues[1], (14, 14, 1))
            if not has_index(item.scene):
                change[:36, :48] = 0  # under the cell's number
            contrast[number] = np.linalg.norm(change, axis=2).max()
        changed = [contrast.pop(number) for number in numbers_in(item.answer)]
        assert min(changed, default=np.inf) > 2 * max(contrast.values())
