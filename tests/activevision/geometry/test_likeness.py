import numpy as np
import pytest

from activevision.geometry.likeness import differ_by
from activevision.geometry.outlines import circle, fourier_outline
from tests.activevision.tasks.comparing import hausdorff


def test_a_moved_curve_does_not_differ():
    outline = fourier_outline(np.random.default_rng(0), 30, count=100)
    assert not differ_by(outline, outline + np.array([412.3, -77.7]), 0.5)


def test_circles_differ_by_the_difference_of_their_radii():
    small, large = circle((0, 0), 30, 100), circle((200, 50), 40, 100)
    assert differ_by(small, large, 8.5)
    assert not differ_by(small, large, 10.1)


def test_sliding_halves_a_change_at_one_end():
    short, long = (np.linspace((0, 0), (length, 0), 60) for length in (100, 120))
    assert differ_by(short, long, 8.5)
    assert not differ_by(short, long, 10.1)


@pytest.mark.parametrize("seed", range(6))
def test_it_agrees_with_trying_every_shift(seed):
    rng = np.random.default_rng(seed)
    first, second = (fourier_outline(rng, 20, count=60) for _ in range(2))
    shifts = np.mgrid[-10:10:0.5, -10:10:0.5].reshape(2, -1).T
    least = min(hausdorff(first, second + shift) for shift in shifts)
    assert differ_by(first, second, least - 1.5)
    assert not differ_by(first, second, least + 0.01)
