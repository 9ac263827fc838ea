from itertools import combinations

import numpy as np
from scipy.spatial.distance import cdist

from activevision.geometry.outlines import circle
from activevision.geometry.packing import pack

BOX = (10, 20, 400, 300)


def test_packed_figures_stay_in_the_box_and_apart():
    figures = [circle((500, -40), 15), np.linspace((0, 0), (70, 20), 30)] * 12
    shifts = pack(np.random.default_rng(0), figures, BOX, 14)
    placed = [figure + shift for figure, shift in zip(figures, shifts, strict=True)]
    assert (np.vstack(placed) >= BOX[:2]).all() and (np.vstack(placed) <= BOX[2:]).all()
    assert min(cdist(*pair).min() for pair in combinations(placed, 2)) >= 14


def test_spare_figures_fill_the_room_that_is_left_or_are_left_out():
    large, small = circle((0, 0), 130, 260), circle((0, 0), 10)
    shifts = pack(np.random.default_rng(0), [large, large, small], BOX, 14, spare=2)
    assert np.isnan(shifts).any(1).tolist() == [False, True, False]


def test_figures_that_cannot_fit_give_none():
    assert pack(np.random.default_rng(0), [circle((0, 0), 100, 200)] * 3, BOX, 14) is None
