import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import activevision
import agentvqa
from agentvqa.tools import compare, frame, line, mark, zoom
from tests.support.videos import decode_all, make_video
from vqa_harness.tools import Toolbox
from vqa_harness.tools.drawing import INK

RED, BLUE = (255, 0, 0), (0, 0, 255)


@pytest.fixture(scope="module")
def image():
    image = Image.new("RGB", (800, 400), "white")
    image.paste(RED, (400, 100, 600, 200))
    image.paste(BLUE, (0, 300, 100, 400))
    return image


def colours(image):
    return {colour for _, colour in image.getcolors(10**6)}


def inked(image):
    """The box around all ink."""
    ys, xs = np.nonzero((np.asarray(image) == INK).all(-1))
    return xs.min(), ys.min(), xs.max(), ys.max()


def test_both_packages_export_the_tools():
    assert agentvqa.tools.zoom is activevision.tools.zoom is zoom


@pytest.mark.parametrize(
    ("view", "box"),
    [
        ("source", [400, 100, 600, 200]),
        ("source", [[600, 200], [400, 100]]),
        ("source", "[400, 200, 600, 100]"),
        ("unit-xy", [0.5, 0.25, 0.75, 0.5]),
        ("qwen3", [500, 250, 750, 500]),
        ("gemini", [250, 500, 500, 750]),
        ("999-yx", [249.75, 499.5, 499.5, 749.25]),
        ("pixel-xy", [406, 98, 609, 196]),
    ],
)
def test_zoom_enlarges_exactly_the_box(image, view, box):
    part = zoom(image, box, view)
    assert (part.size, colours(part)) == ((1024, 512), {RED})


def test_a_large_part_keeps_every_pixel():
    noise = Image.effect_noise((1500, 300), 60).convert("RGB")
    assert zoom(noise, [100, 0, 1400, 300]).tobytes() == noise.crop((100, 0, 1400, 300)).tobytes()


def test_a_sliver_is_widened_and_an_overshoot_cut(image):
    assert zoom(image, [0, 200, 800, 202]).size == (1024, 51)
    assert colours(zoom(image, [-20, 300, 100, 420])) == {BLUE}


def test_compare_shows_both_parts_at_one_scale(image):
    pixels = np.asarray(compare(image, [400, 100, 600, 200], [0, 300, 100, 400]))
    assert [(pixels == colour).all(-1).sum() for colour in (RED, BLUE)] == [1024 * 512, 512 * 512]


def test_mark_and_line_draw_on_a_copy(image):
    assert inked(line(image, [[100, 50], [300, 50]])) == pytest.approx((100, 50, 300, 50), abs=1)
    assert inked(mark(image, [[200, 100]]))[:2] == (191, 91)
    assert INK not in colours(image)


def test_marks_stay_on_later_views_of_their_own_picture(image):
    tools = Toolbox([image, image])
    assert "from 1 to 2" in tools.call("mark", {"points": [[50, 50], [700, 50]]}).text
    assert "from 3 to 3" in tools.call("mark", {"points": [700, 300]}).text
    tools.call("line", {"points": [[0, 150], [900, 150]], "image": 1.0})
    corner = {"box": [0, 0, 200, 200]}
    assert inked(tools.call("zoom", corner).picture)[:2] == (247, 247)
    other = tools.call("zoom", corner | {"image": 1}).picture
    assert inked(other) == pytest.approx((0, 768, 1023, 768), abs=1)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("pan", {}, "The tools are zoom, mark, line, compare."),
        ("frame", {"seconds": 1}, "no tool 'frame'"),
        ("zoom", '{"box": [1, ', "with the keys box, image"),
        ("zoom", {"bbox_2d": [0, 0, 9, 9]}, "with the keys box, image"),
        ("zoom", {"box": [1, 2, 3]}, "four numbers, [y0, x0, y1, x1]"),
        ("zoom", {"box": [0, 0, 1800, 900]}, "from 0 to 1000"),
        ("zoom", {"box": [0.1, 0.1, 0.5, 0.5]}, "from 0 to 1000"),
        ("zoom", {"box": [0, 0, 9, 9], "image": 1}, "from 0 to 0"),
        ("mark", {"points": [[1, 2, 3], [4, 5, 6]]}, "each [y, x]"),
        ("line", {"points": [[1, 2]]}, "2 to 200 points"),
    ],
)
def test_a_bad_call_says_what_to_mend(image, name, arguments, message):
    look = Toolbox([image], coordinates="gemini").call(name, arguments)
    assert (look.picture, message in look.text) == (None, True), look.text


_NUMBERS = st.floats() | st.integers() | st.integers(0, 60)
_JSON = st.recursive(
    st.none() | _NUMBERS | st.text(max_size=5), lambda inner: st.lists(inner, max_size=4)
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.sampled_from([("zoom", "box"), ("mark", "points"), ("line", "points")]),
    _JSON | st.lists(_NUMBERS, min_size=4, max_size=4),
    st.none() | _JSON,
)
def test_no_call_raises(tool, value, number):
    look = Toolbox([Image.new("P", (60, 9))]).call(tool[0], {tool[1]: value, "image": number})
    assert 0 < len(look.text) <= 500


def test_frame_gives_the_nearest_frame(tmp_path):
    video = make_video(tmp_path / "clip.mp4", frames=20, fps=10)
    assert np.array_equal(frame(video, 1.26), decode_all(video)[13][0])
    tools = Toolbox([], video)
    assert [tool.name for tool in tools.definitions] == ["frame"]
    assert "ends at 1.90" in tools.call("frame", {"seconds": 30}).text
    assert "must be a number" in tools.call("frame", {"seconds": "late"}).text


def test_a_zoom_says_where_it_is_in_the_models_own_numbers(image):
    toolbox = Toolbox([image], coordinates="gemini")
    assert "original has 800×400 pixels" in toolbox.instructions
    text = toolbox.call("zoom", {"box": [0, 200, 400, 1000]}).text
    assert text.endswith("lie [100, 400], [200, 600], [300, 800].")
