import pytest
from scipy import ndimage

from activevision import generate
from activevision.scene import Label
from tests.activevision.items import extended_levels, pinned_item
from tests.activevision.tasks import networks
from tests.activevision.tasks.comparing import every_level, items

TASK = "connected_component_counting"


@every_level
def test_the_graphs_spectrum_and_the_pixels_both_give_the_answer(difficulty, seeds):
    for item in items(TASK, difficulty, seeds):
        assert networks.pieces(item.scene) == int(item.answer)
        assert len(networks.blob_sizes(networks.ink(item))) == int(item.answer)
        networks.assert_nothing_nearly_touches(item.scene)


@pytest.mark.parametrize(("task", "difficulty"), [(TASK, 3), *extended_levels(TASK)])
def test_the_evidence_puts_one_number_on_each_group(task, difficulty):
    item = pinned_item(task, difficulty)
    groups = ndimage.label(networks.ink(item))[0]
    tags = [mark for mark in item.evidence.marks if isinstance(mark, Label)]
    tagged = sorted(groups[round(tag.centre[1]), round(tag.centre[0])] for tag in tags)
    assert tagged == list(range(1, int(item.answer) + 1))


def test_groups_nearly_touch_in_many_places():
    assert all(networks.narrow_gaps(generate(TASK, seed).scene, 23) >= 10 for seed in range(3))


@pytest.mark.slow
def test_totals_do_not_follow_the_answer():
    networks.assert_totals_ignore_the_answer([generate(TASK, 0, index) for index in range(150)])
