import pytest
from hypothesis import given
from hypothesis import strategies as st

from vqa_harness.core.errors import InputError
from vqa_harness.core.views import VIEWS, find_view, patch_size, points_in, view_for


@pytest.mark.parametrize(
    ("view", "text", "size", "expected"),
    [
        ("gemini", "[50, 150]", (200, 400), "[375, 250]"),
        ("qwen3", "[50, 150]", (200, 400), "[250, 375]"),
        ("unit-xy", "Tap: [50, 150]", (200, 400), "Tap: [0.250, 0.375]"),
        ("999-xy", "[50, 150]", (200, 400), "[250, 375]"),
        ("999-yx", "[200, 100]", (200, 400), "[250, 999]"),
        ("1000-yx", "[2982, 242]", (2560, 1440), "[168, 1165]"),
        ("qwen2.5", "[540, 2400]", (1080, 2400), "[336, 1484]"),
        ("1000-xy", "[ -20.5 ,40 ] to [1,1]", (100, 400), "[-205, 100] to [10, 2]"),
        ("1000-xy", "[1, 2, 3, 4] (5, 6) [a, 1]", (10, 10), "[1, 2, 3, 4] (5, 6) [a, 1]"),
        ("source", "[ 1.50,2]", (10, 10), "[ 1.50,2]"),
    ],
)
def test_points_are_written_as_the_protocol_says(view, text, size, expected):
    found = find_view(view)
    assert found.convert(text, size, found.image_size(size)) == expected


@pytest.mark.parametrize(
    ("size", "expected"),
    [((1080, 2400), (672, 1484)), ((640, 480), (644, 476)), ((10, 20), (56, 84))],
)
def test_qwen_images_are_whole_patches_within_the_budget(size, expected):
    assert patch_size(size) == expected


@pytest.mark.parametrize(
    ("model", "url", "view"),
    [
        ("google/gemini-3-pro", None, "1000-yx"),
        ("Qwen/Qwen2.5-VL-7B-Instruct", None, "pixel-xy"),
        ("qwen2.5vl:7b", None, "pixel-xy"),
        ("Qwen/Qwen3-VL-8B", None, "1000-xy"),
        ("qwen3-vl-plus", "https://dashscope.example/v1", "999-xy"),
        ("gpt-5", None, "unit-xy"),
    ],
)
def test_the_view_follows_the_models_name(model, url, view):
    assert view_for(model, url).name == view


@given(st.sampled_from(list(VIEWS.values())), st.integers(0, 1079), st.integers(0, 2399))
def test_a_written_point_reads_back_within_its_rounding(view, x, y):
    size = (1080, 2400)
    sent = view.image_size(size)
    (pair,) = points_in(view.write((x, y), size, sent))
    assert view.read(pair, size, sent) == pytest.approx((x, y), abs=1.3)


def test_a_wrong_view_gets_the_nearest():
    with pytest.raises(InputError, match="Did you mean gemini"):
        find_view("gemeni")
