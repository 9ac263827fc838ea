from itertools import permutations

import numpy as np
import pytest

from activevision.geometry.point_patterns import likenesses
from activevision.geometry.transforms import mirrored, turned

PATTERN = np.array([[0.0, 0], [90, 10], [70, 80], [-20, 45]])


@pytest.mark.parametrize(
    ("dots", "found"),
    [
        (turned(PATTERN, 0.3) + 500, [[0, 1, 2, 3]]),
        (PATTERN[::-1], [[3, 2, 1, 0]]),
        (turned(PATTERN, 1.0), []),
        (mirrored(PATTERN), []),
        (PATTERN * 1.3, []),
        (PATTERN[:3], []),
    ],
)
def test_only_a_moved_and_slightly_turned_pattern_is_found(dots, found):
    assert likenesses(PATTERN, dots, 0.35, 5).tolist() == found


def test_it_finds_what_trying_every_assignment_and_angle_finds():
    dots = np.random.default_rng(1).uniform(0, 150, (11, 2))
    rows = np.array(list(permutations(range(len(dots)), len(PATTERN))))
    groups = dots[rows] - dots[rows].mean(1, keepdims=True)
    poses = [turned(PATTERN - PATTERN.mean(0), angle) for angle in np.linspace(-0.5, 0.5, 101)]
    squares = np.min([((groups - pose) ** 2).sum(2).mean(1) for pose in poses], axis=0)
    expected = rows[squares < 20**2].tolist()
    assert len(expected) > 5
    assert sorted(likenesses(PATTERN, dots, 0.5, 20).tolist()) == expected
