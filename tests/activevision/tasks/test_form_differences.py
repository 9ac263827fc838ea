import numpy as np
import pytest
from scipy.spatial.distance import cdist

from activevision.generation import generate
from tests.activevision.tasks.comparing import (
    assert_clear_and_of_one_size,
    assert_legible_when_shrunk,
    assert_shifted_apart,
    assert_visibly_different,
    divider_x,
    every_level,
    items,
    tagged_numbers,
    things,
    twins,
)

GAPS_PX = {
    "contour_difference_spotting": [50, 19, 11, 7.5, 6, 5, 5.5, 5, 5, 5],
    "stroke_difference_spotting": [70, 22, 13, 8.5, 7.5, 6.5, 7, 6.5, 6.5, 6.5],
}


def partners(scene, margin):
    """Each curve on the left with the one on the right that is plainly nearest to its place."""
    middle = divider_x(scene)
    curves = [shape.points for shape in things(scene)]
    left = [curve for curve in curves if curve[0, 0] < middle]
    right = [curve - (middle, 0) for curve in curves if curve[0, 0] > middle]
    apart = cdist(*([curve.mean(0) for curve in panel] for panel in (left, right)))
    assert sorted(apart.argmin(1)) == list(range(len(right)))
    nearest, runner_up = np.sort(apart)[:, :2].T
    assert (runner_up > margin * nearest).all()
    return [(curve, right[index]) for curve, index in zip(left, apart.argmin(1), strict=True)]


@every_level
@pytest.mark.parametrize("task", GAPS_PX)
def test_the_answer_counts_the_pairs_that_differ_and_each_does_visibly(task, difficulty, seeds):
    for item in items(task, difficulty, seeds):
        pairs = partners(item.scene, 3 if difficulty < 6 else 2)
        changed = [pair for pair in pairs if not twins(*pair)]
        assert len(changed) == int(item.answer)
        assert tagged_numbers(item) == list(range(1, len(changed) + 1))
        for pair in changed:
            assert_visibly_different(*pair, GAPS_PX[task][difficulty])
        assert_clear_and_of_one_size(item.scene, 15)
        assert_legible_when_shrunk(item, GAPS_PX[task][difficulty])
        assert_shifted_apart(item, [b.mean(0) - a.mean(0) for a, b in pairs if twins(a, b)])


@pytest.mark.parametrize("task", GAPS_PX)
def test_equal_pairs_do_not_repeat_pixels_for_png_to_store_once(task):
    left, right = np.hsplit(np.asarray(generate(task, 0).render("scaffold"))[80:, :, 0], 2)
    edges = (left > 40) & (left < 240)
    assert (left == right)[edges].mean() < 0.15
