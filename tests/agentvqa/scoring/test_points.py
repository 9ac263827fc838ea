import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentvqa.scoring.points import read_point
from tests.support.cases import cases, reading_of


@pytest.mark.parametrize("case", cases("points"), ids=lambda case: case["id"])
def test_a_labelled_reply_is_read_as_labelled(case):
    point = read_point(case["reply"])
    assert (point and list(point)) == reading_of(case)


@pytest.mark.parametrize(
    "reply",
    [
        "[120, 860]",
        "[120,860]",
        "(120, 860)",
        "120, 860",
        "[ 120.0 , 860 ]",
        "［１２０，８６０］",
        "**Tap: [120, 860]**",
        "click(120, 860)",
        "click(start_box='<|box_start|>(120,860)<|box_end|>')",
        '```json\n[{"point_2d": [120, 860], "label": "the cup"}]\n```',
        '{"point": [\n        120,\n        860\n    ]}',
        '{"answer": [120, 860], "other": [1, 2]}',
        '{"answer": "the cup", "point": [120, 860]}',
        "[[120, 860]]",
        "<point>120 860</point>",
        "<point>[120, 860]</point>",
        "<|begin_of_box|>[120, 860]<|end_of_box|>",
        r"\boxed{(120, 860)}",
        "<think>Perhaps [5, 5].</think>[120, 860]",
        "The icon spans [100, 840, 140, 880], so I tap [120, 860].",
        "It is at [120, 860]. I tap [120, 860].",
        "Not [5, 5] but further down. <answer>[120, 860]</answer>",
        "The corners are [100, 840] and [140, 880].\nAnswer: [120, 860]",
        "The corners are [100, 840] and [140, 880].\n\n[120, 860]",
        "Answer: [120, 860]\nIf the menu were open, the answer would be [5, 5].",
        "The logo is at [5, 5], so I would tap [120, 860].",
        "Answer: [120, 860]\nThe other icon is at [5, 5].",
    ],
)
def test_a_plain_pair_is_read_in_the_order_written(reply):
    assert read_point(reply) == (120, 860)
    assert read_point(reply, y_first=True) == (120, 860)


@pytest.mark.parametrize(
    "reply",
    [
        "pyautogui.click(x=120, y=860)",
        "click(y=860, x=120)",
        '{"x": 120, "y": 860}',
        '{"answer": {"y": 860,\n   "x": 120}}',
        '<point x="120" y="860" alt="cup">cup</point>',
        "X: 120px, Y: 860px",
        "x = 120 and y = 860",
    ],
)
def test_a_named_pair_is_put_in_the_order_of_the_view(reply):
    assert read_point(reply) == (120, 860)
    assert read_point(reply, y_first=True) == (860, 120)


@pytest.mark.parametrize(
    "reply",
    [
        None,
        "",
        "B",
        "[a, b]",
        "[120]",
        "[120, 860",
        "[120, 860, 3]",
        "[100, 840, 140, 880]",
        "<|box_start|>(100,840),(140,880)<|box_end|>",
        '{"x1": 100, "y1": 840, "x2": 140, "y2": 880}',
        '{"x": 100, "y": 840, "width": 40, "height": 40}',
        "[120, 860] or [5, 5]",
        "[120, 860]\n[5, 5]",
        "Answer: [120, 860] or [5, 5]",
        "Candidates:\n[120, 860]\n[5, 5]",
        "<think>[120, 860]",
        "Maybe [120, 860]. <answer>unknown</answer>",
        "[120, 860]. Wait, that's wrong.",
        "It is not at [120, 860].",
        "The origin is (0, 0), but I cannot see the icon.",
        "I see 2, 3 icons.",
        "[nan, inf]",
        "[" + "9" * 400 + ", 1]",
    ],
)
def test_a_box_two_candidates_or_no_pair_is_no_point(reply):
    assert read_point(reply) is None


@given(st.integers(-(10**7), 10**7), st.integers(-(10**7), 10**7))
def test_any_pair_with_three_decimals_reads_back(a, b):
    assert read_point(f"I tap [{a / 1000:.3f}, {b / 1000:.3f}].") == (a / 1000, b / 1000)


@pytest.mark.parametrize("unit", ["[", "[1, ", "x=1 ", "7"])
def test_a_long_hostile_reply_does_not_hide_its_point(unit):
    assert read_point(unit * (50_000 // len(unit)) + "\nAnswer: [3, 4]") == (3, 4)
