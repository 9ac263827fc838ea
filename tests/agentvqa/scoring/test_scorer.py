import pytest

from agentvqa.benchmark import AGENTVQA
from vqa_harness.core.item import Item
from vqa_harness.core.target import Target


def asked_in(view):
    frame = {"width": 2000, "height": 500, "sent_size": (2000, 500), "coordinates": view}
    target = Target.from_json({"box": [1500, 50, 1700, 150], "runs": None})
    return Item("a", "a", "custom", {}, "?", "?", "", "point", 0.02, target=target, **frame)


@pytest.mark.parametrize(
    ("view", "point", "fitting"),
    [
        ("unit-xy", "[800, 200]", "1000-xy"),
        ("unit-xy", "[200, 800]", "1000-yx"),
        ("1000-xy", "[1600, 100]", "source"),
        ("1000-xy", "[0.8, 0.2]", "unit-xy"),
    ],
)
def test_points_out_of_range_get_the_view_that_fits(view, point, fitting):
    [warning] = AGENTVQA.scorer.warnings([(asked_in(view), point)] * 3)
    assert f"--coordinates {fitting}" in warning


def test_plain_misses_get_no_warning():
    assert AGENTVQA.scorer.warnings([(asked_in("1000-xy"), "[100, 900]")] * 3) == []
