import inspect

import pytest
from PIL import Image

from activevision import training
from vqa_harness.tools import Toolbox

RED, BLUE = (255, 0, 0), (0, 0, 255)


def begun(**options):
    """On a picture whose top right quarter is red."""
    picture = Image.new("RGB", (300, 200), BLUE)
    picture.paste(RED, (150, 0, 300, 100))
    rollout = training.environment(**options)()
    return rollout, rollout.reset(images=[picture], prompt=[], answer="4")


def tools_of(rollout):
    names = [name for name, _ in inspect.getmembers(type(rollout), inspect.isfunction)]
    return [name for name in names if name != "reset" and not name.startswith("_")]


@pytest.mark.parametrize(
    ("coordinates", "box", "told"),
    [
        ("source", [150, 0, 300, 100], "pixels of the 300×200 picture"),
        ("qwen3", [500, 0, 1000, 500], "[x0, y0, x1, y1], from 0 to 1000"),
        ("gemini", [0, 500, 500, 1000], "[y0, x0, y1, x1], from 0 to 1000"),
    ],
)
def test_a_zoom_shows_the_box_in_the_view_that_the_model_is_told(coordinates, box, told):
    rollout, note = begun(coordinates=coordinates)
    picture, _ = rollout.zoom(box=box)
    assert told in note
    assert [colour for _, colour in picture["image"].getcolors()] == [RED]


def test_only_the_chosen_tools_are_offered():
    assert tools_of(begun()[0]) == ["zoom"]
    assert tools_of(begun(tools="all")[0]) == ["compare", "line", "mark", "zoom"]


def test_a_bad_call_is_explained_and_counts_against_the_budget():
    rollout, _ = begun(max_tool_calls=2)
    (wrong,), (unknown,) = rollout.zoom(box="here"), rollout.zoom(self=1)
    assert "A box is four numbers" in wrong["text"] and "No calls are left" in unknown["text"]
    assert [part["type"] for part in rollout.zoom(box=[0, 0, 50, 50])] == ["text"]


def test_the_next_rollout_has_no_marks_and_a_full_budget():
    rollout, _ = begun(tools="mark", max_tool_calls=1)
    rollout.mark(points=[[10, 10]])
    rollout.reset(images=[Image.new("RGB", (300, 200))])
    assert "from 1 to 1" in rollout.mark(points=[[20, 20]])[-1]["text"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tools": "zom"}, "Did you mean zoom"),
        ({"tools": "frame"}, "no tool for pictures"),
        ({"coordinates": "gemeni"}, "Did you mean gemini"),
        ({"max_tool_calls": 0}, "max_tool_calls must be"),
    ],
)
def test_a_wrong_option_is_refused_before_training(options, message):
    with pytest.raises(ValueError, match=message):
        training.environment(**options)


@pytest.mark.slow
def test_a_chat_template_gets_the_tools_as_a_run_sends_them():
    schema_of = pytest.importorskip("transformers.utils").get_json_schema
    rollout, _ = begun(tools="all")
    for tool in Toolbox([Image.new("RGB", (300, 200))]).definitions:
        assert schema_of(getattr(rollout, tool.name))["function"] == vars(tool)
