from string import ascii_uppercase

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentvqa.scoring.letters import extract_letter, read_letter
from tests.support.cases import cases, reading_of
from tests.support.published import published_rows
from vqa_harness.core.errors import InputError
from vqa_harness.core.limits import MAX_REPLY_BYTES

MOVES = ["Move forward", "Turn left", "Turn right", "Stop"]
CASES = cases("letters") + cases("more_letters") + cases("fresh_letters")
TRICKY_OPTIONS = [
    "Type: 'where is it?'",
    "Both A and C",
    "A or B",
    "The right choice is C.",
    "Wait, that's wrong",
    "Incorrect",
    "Not sure",
    "None of the above",
    "Press (A)",
    "Is it open?",
    "Go left.\nThen go up.",
    "-3",
    "50%",
    "→",
    "$5 * 2",
    "the",
    "A",
    "向左转",
    "(2, 3) -> (4, 5)",
]
PHRASINGS = ["{}", "**{}**", "{}.", "Answer: {}", "The answer is {}.", "<answer>{}</answer>"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_a_labelled_reply_is_read_as_labelled(case):
    assert extract_letter(case["reply"], case["options"]) == reading_of(case)


def test_thinking_and_line_endings_change_no_reading():
    for case in cases("letters"):
        reply = "<think>Answer: A</think>\n" + case["reply"].replace("\n", "\r\n") + "\n"
        assert extract_letter(reply, case["options"]) == case["expected"], case["id"]


def test_real_replies_of_three_models_get_no_wrong_letter():
    rows = published_rows("mmmu_replies.jsonl")
    read = [(extract_letter(row["reply"], row["options"]), row["expected"]) for row in rows]
    assert all(letter in (expected, None) for letter, expected in read)
    assert sum(letter == expected for letter, expected in read) >= 60


def test_each_option_of_the_published_items_is_read_from_its_text_and_its_letter():
    for row in published_rows("agentvqa_examples.jsonl"):
        for letter, option in zip(ascii_uppercase, row["options"], strict=False):
            replies = [option, f"{letter}. {option}", f"The answer is ({letter}) {option}"]
            for reply in [*replies, f"Answer: {option}", f"**{letter}: {option}**\n\nIt fits."]:
                assert extract_letter(reply, row["options"]) == letter, reply


@given(st.lists(st.text(), min_size=2, max_size=26), st.sampled_from(PHRASINGS), st.data())
def test_a_letter_given_plainly_is_read_whatever_the_options_say(options, phrasing, data):
    letter = data.draw(st.sampled_from(ascii_uppercase[: len(options)]))
    assert extract_letter(phrasing.format(letter), options) == letter


@pytest.mark.parametrize("options", [MOVES, TRICKY_OPTIONS])
@pytest.mark.parametrize("phrasing", PHRASINGS)
def test_a_letter_with_its_own_text_is_read_whatever_that_text_says(options, phrasing):
    for letter, option in zip(ascii_uppercase, options, strict=False):
        for label in (
            f"{letter}.",
            f"{letter})",
            f"({letter})",
            f"{letter}:",
            f"Option {letter} -",
        ):
            assert extract_letter(phrasing.format(f"{label} {option}"), options) == letter, option


@given(st.permutations(MOVES), st.sampled_from(MOVES), st.sampled_from(PHRASINGS))
def test_a_quoted_text_follows_its_option_through_any_order(options, move, phrasing):
    assert extract_letter(phrasing.format(move), options) == "ABCD"[options.index(move)]


@given(st.lists(st.sampled_from([case["reply"] for case in CASES]) | st.text(), max_size=4))
def test_any_reply_gives_an_offered_letter_or_none_and_a_rule(parts):
    reading = read_letter(" ".join(parts), MOVES[:3])
    assert reading.value in ("A", "B", "C", None)
    assert reading.rule


def test_a_text_that_two_options_share_names_neither():
    options = ["left", "right", "left"]
    assert extract_letter("left", options) is None
    assert extract_letter("C. left", options) == "C"


@pytest.mark.parametrize("unit", ["{", " ", "<answer>", "\\boxed{", "7", "Answer: ", "word "])
def test_a_long_hostile_reply_does_not_hide_its_answer(unit):
    noise = unit * (50_000 // len(unit))
    assert extract_letter(f"{noise}\nThe answer is C.", MOVES) == "C"
    assert extract_letter(f"The answer is C.\n{noise}", MOVES) == "C"
    assert extract_letter(noise, MOVES) is None


def test_an_answer_stated_in_the_middle_of_a_runaway_reply_is_found():
    noise = "The hall goes on. " * 2000
    assert extract_letter(f"{noise}The answer is C. {noise}", MOVES) == "C"


@pytest.mark.parametrize(
    ("reply", "rule"),
    [
        ("<answer>B</answer>", "answer tag"),
        ("The answer is B.", "stated answer"),
        ("B or C", "more than one option"),
        ("F", "letter beyond the last option"),
        ("<think>B", "cut off while thinking"),
        ("I cannot tell.", "declines to choose"),
        (None, "empty reply"),
    ],
)
def test_a_reading_says_how_it_was_made(reply, rule):
    assert read_letter(reply, MOVES).rule == rule


def test_an_oversized_reply_is_not_read():
    reading = read_letter("B" + " " * MAX_REPLY_BYTES, MOVES)
    assert (reading.value, reading.rule) == (None, "reply over the size limit")


@pytest.mark.parametrize(
    ("reply", "options", "message"),
    [
        (1, MOVES, "must be text"),
        ("B", "ABCD", "list of texts"),
        ("B", {"A": "left", "B": "right"}, "list of texts"),
        ("B", ["left", None], "list of texts"),
        ("B", ["x"] * 27, "The limit is 26"),
    ],
)
def test_a_wrong_call_is_refused(reply, options, message):
    with pytest.raises(InputError, match=message):
        extract_letter(reply, options)
