import pytest
from scipy import ndimage

from activevision import generate
from activevision.scene import Disc, Label, Line
from tests.activevision.items import extended_levels, pinned_item
from tests.activevision.tasks import networks
from tests.activevision.tasks.comparing import every_level, items

TASK = "bounded_face_counting"
MIN_FACE_AREA_PX2 = 900


@every_level
def test_eulers_formula_and_the_pixels_both_give_the_answer(difficulty, seeds):
    for item in items(TASK, difficulty, seeds):
        scene, answer = item.scene, int(item.answer)
        assert len(scene.select(Line)) - len(scene.select(Disc)) + networks.pieces(scene) == answer

        _outside, *faces = networks.blob_sizes(~networks.ink(item))
        assert len(faces) == answer
        assert min(faces) >= MIN_FACE_AREA_PX2
        networks.assert_nothing_nearly_touches(scene)


@pytest.mark.parametrize(("task", "difficulty"), [(TASK, 3), *extended_levels(TASK)])
def test_the_evidence_puts_one_number_in_each_face(task, difficulty):
    item = pinned_item(task, difficulty)
    areas = ndimage.label(~networks.ink(item))[0]
    tags = [mark for mark in item.evidence.marks if isinstance(mark, Label)]
    tagged = sorted(areas[round(tag.centre[1]), round(tag.centre[0])] for tag in tags)
    assert tagged == list(range(2, int(item.answer) + 2))


def test_some_rings_are_left_just_open():
    assert all(networks.narrow_gaps(generate(TASK, seed).scene, 25) for seed in range(5))


@pytest.mark.slow
def test_totals_do_not_follow_the_answer():
    networks.assert_totals_ignore_the_answer([generate(TASK, 0, index) for index in range(150)])
