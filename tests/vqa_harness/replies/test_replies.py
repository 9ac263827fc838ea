import pytest

from vqa_harness.replies import Reading
from vqa_harness.replies.marks import last_mark
from vqa_harness.replies.markup import plain
from vqa_harness.replies.numbers import with_digits
from vqa_harness.replies.thinking import spoken


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("<think>no</think>yes", "yes"),
        ("no</think>yes", "yes"),
        ("yes<think>no", "yes"),
        ("<think>no<think>no</think>yes", "yes"),
        ("<think>no</think>no</think>yes", "yes"),
        ("<think>no</think>yes</think>", "yes"),
        ("<|channel>thought\nno<channel|>yes", "yes"),
        ("Analysis shows yes", "Analysis shows yes"),
        ("<think>no", Reading(None, "cut off while thinking")),
        ("<think>no</think> ", Reading(None, "nothing but thinking")),
        (" \n", Reading(None, "empty reply")),
    ],
)
def test_only_what_stands_outside_thinking_is_spoken(reply, expected):
    assert spoken(reply) == expected


@pytest.mark.parametrize(
    ("marked_up", "expected"),
    [
        ("## **Bold** and _slanted_ snake_case", "Bold and slanted snake_case"),
        (r"\(\boxed{\textbf{(D)}\ \text{a cup}}\)", "(D) a cup"),
        ("<b>one</b><br>- two &amp; <B>", "one\ntwo & <B>"),
        ("（Ｂ）：１４\u200b", "(B):14"),
        ("```json\r\n7\r\n```<|im_end|>", "7"),
        ("~~old~~ new", "new"),
        ("-3", "-3"),
        ("\ud800", "\ud800"),
    ],
)
def test_markup_is_reduced_to_what_a_person_sees(marked_up, expected):
    assert plain(marked_up) == expected


@pytest.mark.parametrize(
    ("text", "content"),
    [
        ("<answer>1</answer><answer>2</answer><answer>3", "2"),
        ("<answer>1<answer>2</answer></answer>", "2"),
        (r"<answer>1</answer> \boxed{2}", "1"),
        (r"\boxed{\text{1}} \boxed{2", r"\text{1}"),
        (r'{"answer": "say \"1\""}', r"say \"1\""),
        ('[{"option": "A"}, {"option": "B"}]', None),
        ("</answer>1<answer>", None),
    ],
)
def test_the_last_complete_mark_is_found(text, content):
    mark = last_mark(text)
    assert (mark.content if mark else None) == content


def test_number_words_become_digits_but_not_inside_other_words():
    assert with_digits("Twenty-one, sixteen, ninety, often none") == "21, 16, 90, often none"
