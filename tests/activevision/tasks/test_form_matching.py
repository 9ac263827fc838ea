import numpy as np
import pytest

from tests.activevision.items import pinned_item
from tests.activevision.tasks.comparing import (
    assert_clear_and_of_one_size,
    assert_legible_when_shrunk,
    assert_visibly_different,
    centred,
    divider_x,
    every_level,
    items,
    tagged_numbers,
    things,
    twins,
)

GAPS_PX = {
    "silhouette_match_counting": [50, 18, 11, 8, 6.5, 5.5, 6, 5.5, 5.5, 5.5],
    "stroke_match_counting": [70, 22, 13, 9.5, 8, 7, 7.5, 7, 7, 7],
}


def template_and_field(scene):
    curves = [shape.points for shape in things(scene)]
    (template,) = [curve for curve in curves if curve[0, 0] < divider_x(scene)]
    return template, [curve for curve in curves if curve is not template]


@every_level
@pytest.mark.parametrize("task", GAPS_PX)
def test_the_answer_counts_exact_copies_and_the_rest_visibly_differ(task, difficulty, seeds):
    for item in items(task, difficulty, seeds):
        template, field = template_and_field(item.scene)
        others = [curve for curve in field if not twins(template, curve)]
        assert len(field) - len(others) == int(item.answer)
        assert tagged_numbers(item) == list(range(1, int(item.answer) + 1))
        for curve in others:
            assert_visibly_different(template, curve, GAPS_PX[task][difficulty])
        assert_clear_and_of_one_size(item.scene, 18 if difficulty < 6 else 15)
        assert_legible_when_shrunk(item, GAPS_PX[task][difficulty])


@pytest.mark.parametrize("task", GAPS_PX)
def test_near_misses_at_a_dense_level_differ_all_along_the_template(task):
    template, field = template_and_field(pinned_item(task, 7).scene)
    places = set()
    for curve in field:
        if not twins(template, curve):
            changes = np.hypot(*np.diff(centred(curve) - centred(template), axis=0).T)
            places.add(np.argmax(np.convolve(changes, np.ones(5), "same")) / len(changes))
    assert np.diff([0, *sorted(places), 1]).max() < 0.2


@pytest.mark.parametrize("task", GAPS_PX)
def test_the_template_is_often_not_the_commonest_form(task):
    outnumbered = []
    for item in items(task, 3, range(12)):
        _, field = template_and_field(item.scene)
        chords = np.array([curve[len(curve) // 2] - curve[0] for curve in field])
        commonest = (np.abs(chords[:, None] - chords).max(2) < 0.03).sum(1).max()
        outnumbered.append(commonest > int(item.answer))
    assert 2 <= sum(outnumbered) <= 10
