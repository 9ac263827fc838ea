from dataclasses import replace

import numpy as np
import pytest
import shapely
from scipy import ndimage

from activevision import generate
from activevision.scene import Area, Disc, Label, Line, Role
from activevision.tasks import TASKS
from activevision.tasks.distributed_scanning import region_counting
from tests.activevision.tasks.comparing import every_level, items
from tests.activevision.tasks.networks import SWEEPS

TASK = "region_counting"


def open_ground(item):
    return np.asarray(item.render("scaffold").convert("L")) > 100


def rooms(clearances, radius_px):
    """The places that a disc can roll between without touching a mark."""
    labels, _ = ndimage.label(clearances > radius_px)
    # A pixel or two can be cut off in the notch between two marks.
    large = np.bincount(labels.ravel()) > 8
    return ((np.cumsum(large) - 1) * large)[labels], large.sum() - 1


@every_level
def test_discs_of_quite_different_sizes_find_that_many_regions_in_the_pixels(difficulty, seeds):
    """So the gaps in a chain are far narrower than any neck or the way round any dead end."""
    for item in items(TASK, difficulty, seeds):
        clearances = 2 * ndimage.distance_transform_edt(open_ground(item)[::2, ::2])
        for radius_px in (13, 18):
            labels, count = rooms(clearances, radius_px)
            assert count == int(item.answer), (item.seed, radius_px)
        assert np.bincount(labels.ravel()).min() * 2**2 > 40**2

        tags = [mark.centre for mark in item.evidence.marks if isinstance(mark, Label)]
        tagged = [labels[int(y / 2), int(x / 2)] for x, y in tags]
        assert sorted(tagged) == list(range(1, count + 1))


@pytest.mark.parametrize(("difficulty", "seeds"), SWEEPS)
def test_a_flood_fill_counts_the_regions_when_borders_are_solid(difficulty, seeds, monkeypatch):
    solid = replace(region_counting.LEVELS[difficulty], solid_share=1.0)
    monkeypatch.setitem(region_counting.LEVELS, difficulty, solid)
    for seed in seeds[::3]:
        item = generate(TASK, seed, difficulty=difficulty)
        assert ndimage.label(open_ground(item))[1] == int(item.answer)


def test_fills_cover_the_picture_and_are_fewer_than_any_count():
    for seed in range(4):
        scene = generate(TASK, seed).scene
        fills = [shapely.Polygon(area.points) for area in scene.select(Area, Role.FIELD)]
        assert shapely.area(fills).sum() == pytest.approx(scene.width * scene.height)
        assert shapely.union_all(fills).area == pytest.approx(scene.width * scene.height)
        assert len(fills) < 10


def test_borders_come_as_lines_dots_dashes_and_footprints():
    kinds = {(type(shape), shape.role) for shape in generate(TASK, 0).scene.shapes}
    assert kinds >= {(Line, Role.HEDGE), (Disc, Role.STONE), (Line, Role.PRINT), (Area, Role.PRINT)}


def test_twice_the_regions_take_no_more_border():
    rng = np.random.default_rng(0)

    def border_px(count):
        while (puzzle := TASKS[TASK].build(rng, 3, count)) is None:
            pass
        lines = [mark for mark in puzzle.evidence.marks if isinstance(mark, Line)]
        return sum(shapely.LineString(line.points).length for line in lines)

    few, many = (np.mean([border_px(count) for _ in range(5)]) for count in (10, 20))
    assert many == pytest.approx(few, rel=0.05)
