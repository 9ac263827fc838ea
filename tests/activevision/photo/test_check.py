import math
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import activevision
from activevision.photo.check import compare
from activevision.scene import Disc, Role
from tests.support.repainting import CHANGES, changed, photographed


@pytest.fixture(scope="module")
def scene():
    return activevision.generate("constellation_match_counting", 0).scene


def test_a_dropped_stone_and_a_new_one_are_found_where_they_are(scene):
    stones = scene.select(Disc, Role.STONE)
    spots = [(x, y) for x in range(500, 1400, 60) for y in range(200, 900, 60)]
    spot = max(spots, key=lambda at: min(math.dist(at, stone.centre) for stone in stones))
    shapes = [replace(s, centre=spot) if s is stones[0] else s for s in scene.shapes]
    photo = photographed(replace(scene, shapes=tuple(shapes)), np.random.default_rng(0))
    found = {finding.kind: finding.centre for finding in compare(scene, photo)}
    assert math.dist(found["missing"], stones[0].centre) < 10
    assert math.dist(found["extra"], spot) < 10


def test_a_blank_picture_and_another_scene_do_not_pass(scene):
    other = activevision.generate("constellation_match_counting", 1).render()
    assert compare(scene, other)
    assert compare(scene, Image.new("RGB", other.size, "tan"))


@pytest.mark.slow
def test_most_faithful_pictures_pass_and_most_changed_ones_are_caught():
    rng, passed, caught = np.random.default_rng(5), 0, 0
    for number, task in enumerate(activevision.TASKS):
        scene = activevision.generate(task, 5).scene
        passed += not compare(scene, photographed(scene, rng))
        caught += bool(compare(scene, photographed(changed(scene, CHANGES[number % 3], rng), rng)))
    assert passed >= 16 and caught >= 14
