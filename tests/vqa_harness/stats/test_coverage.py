import numpy as np
import pytest

from vqa_harness.stats.coverage import covered, covered_at_random

POINTS = [(0.05, 0.5), (0.5, 0.5), (0.7, 0.98)]


def test_a_point_in_two_boxes_counts_once():
    assert covered(POINTS, [(0.4, 0.4, 0.6, 0.6), (0.3, 0.3, 0.6, 0.6)]) == pytest.approx(1 / 3)
    assert covered(POINTS, []) == covered_at_random(POINTS, []) == 0


@pytest.mark.parametrize("sides", [[(0.2, 0.3)], [(1, 0.25), (0.6, 0.6)], [(1, 1)]])
def test_the_expected_share_is_that_of_boxes_thrown_at_random(sides):
    rng, sides = np.random.default_rng(0), np.array(sides, float)
    corners = rng.random((4000, *sides.shape)) * (1 - sides)
    thrown = [np.hstack([corner, corner + sides]) for corner in corners]
    mean = np.mean([covered(POINTS, boxes) for boxes in thrown])
    assert covered_at_random(POINTS, thrown[0]) == pytest.approx(mean, abs=0.015)
