import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from activevision.geometry.outlines import circle
from activevision.scene import Line, Role
from activevision.styles.material import coverage
from tests.activevision.styles.geometry import HEIGHT, WIDTH, depth, one_of_each

SIZE = (HEIGHT, WIDTH)


def rope(*points, closed=False):
    return Line(Role.ROPE, np.array(points), 10, closed=closed)


def layers(lines, seed=0, size=SIZE):
    return coverage.of_lines(np.random.default_rng(seed), lines, size, woven=True)


def plane(layer, name, size=SIZE, empty=0.0):
    values = np.full(size, empty)
    values.flat[layer.pixel] = getattr(layer, name)
    return values


@settings(max_examples=40)
@given(
    points=st.lists(st.tuples(st.floats(-20, 100), st.floats(-20, 80)), min_size=3, max_size=7),
    width=st.floats(1, 24),
    closed=st.booleans(),
)
def test_a_line_covers_exactly_the_pixels_within_half_its_width(points, width, closed):
    line, size = Line(Role.ROPE, np.array(points), width, closed=closed), (60, 80)
    cover = np.max([plane(layer, "cover", size) for layer in layers([line], size=size)], axis=0)
    assert cover == pytest.approx(np.clip(depth([line], 80, 60) + 0.5, 0, 1), abs=0.02)


def test_solids_cover_the_pixels_inside_their_outlines():
    solids = [shape for shape in one_of_each(Role.STONE) if not isinstance(shape, Line)]
    layer = coverage.of_solids(solids, SIZE)
    assert np.abs(plane(layer, "cover") - np.clip(depth(solids) + 0.5, 0, 1)).max() < 0.25


def test_either_of_two_crossing_strands_may_lie_on_top():
    lines = [rope((20, 100), (300, 100)), rope((160, 20), (160, 180))]
    on_top = set()
    for seed in range(12):
        under, over = (plane(layer, "owner", empty=-1)[100, 160] for layer in layers(lines, seed))
        assert {under, over} == {0, 1}
        on_top.add(over)
    assert on_top == {0, 1}


def test_a_loop_passes_over_and_under_itself():
    t = np.linspace(0, 2 * np.pi, 120, endpoint=False)
    eight = rope(*np.column_stack([160 + 120 * np.sin(t), 100 + 60 * np.sin(2 * t)]), closed=True)
    lifts = [plane(layer, "lift")[100, 160] for layer in layers([eight])]
    assert lifts == pytest.approx([-1, 1], abs=0.05)


def test_a_line_that_ends_on_another_joins_it():
    joined = [rope((20, 100), (300, 100)), rope((160, 20), (160, 101)), rope((20, 100), (60, 180))]
    assert not any(layer.lift.any() for layer in layers(joined))


@pytest.mark.parametrize("radius", [61, 62, 63, 64])
def test_a_closed_rope_has_no_seam_by_which_to_count_it(radius):
    ground, _ = layers([rope(*circle((160, 100), radius, 200), closed=True)])
    # The loop starts at its rightmost point and runs down.
    twist = np.exp(2j * np.pi * plane(ground, "along")[94:106, 160 + radius])
    advance = np.angle(twist[1:] / twist[:-1])
    assert np.ptp(advance) < 0.05 < advance.min()
