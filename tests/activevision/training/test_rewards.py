from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from statistics import fmean

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from activevision import TASKS, extract_answer, training
from activevision.answer_spaces import Subset, Walk
from activevision.training.partial_credit import BLIND_ALLOWANCE, partial_credit

COUNT, LETTER, PAIR = "region_counting", "arrow_chain_following", "maze_path_tracing"
WALK, SET = "color_zone_sequencing", "field_difference_spotting"
RIGHT = "<answer>14</answer>"
CALL = [{"type": "function", "function": {"name": "zoom", "arguments": {}}}]
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)


def paid(completion, answer="14", task=COUNT, **options):
    (score,) = training.reward(completions=[completion], answer=[answer], task=[task], **options)
    assert type(score) is float
    return score


def says(text, **more):
    return {"role": "assistant", "content": text, **more}


@pytest.mark.parametrize(
    ("task", "key", "reply"),
    [
        (COUNT, "14", RIGHT),
        (COUNT, "14", "13 or 14? I recount.\n<answer> **14** </answer>\nHope that helps."),
        (COUNT, "14", f"<think><answer>13</answer>, no.</think>{RIGHT}"),
        (COUNT, "14", f"<answer>13</answer>, no.</think>{RIGHT}<|im_end|>"),
        (COUNT, "14", f"<tool_call>{{}}</tool_call><tool_response>ok</tool_response>{RIGHT}"),
        (LETTER, "H", "<answer>h</answer>"),
        (PAIR, "E-F", "<answer>F - E</answer>"),
        (WALK, "C, A, F", "<answer>C -> A -> F</answer>"),
        (SET, "2, 7", "<answer>7,2</answer>"),
        (SET, "none", "<answer>None</answer>"),
    ],
)
def test_one_right_tag_earns_one_in_every_trainers_form(task, key, reply):
    for form in (reply, [says(reply)], [says([{"type": "text", "text": reply}])]):
        assert paid(form, key, task, prompts=["?"], trainer_state=None) == 1
    assert training.reward(completions=[reply], answer=[key]) == [1]
    for source in (f"activevision/{task}", task, "activevision"):
        assert training.compute_score(data_source=source, solution_str=reply, ground_truth=key) == 1


@pytest.mark.parametrize(
    "reply",
    [
        *(None, "", "14", "The answer is 14.", r"\boxed{14}", '{"answer": 14}', "<answer>14"),
        *(f"<answer>{each}</answer>" for each in ("", "114", "-14", "14.5", "13 or 14", "13, 14")),
        *(f"<answer>{each}</answer>" for each in ("13-14", "not 14", "14 (or 15)", "at least 14")),
        RIGHT * 2,
        f"<answer>13</answer>{RIGHT}",
        f"<answer>13 {RIGHT}",
        f"{RIGHT} <answer>13",
        f"<answer>{RIGHT}</answer>",
        f"{RIGHT} or 13",
        f"{RIGHT} Wait, that is wrong.",
        f"<think>{RIGHT}</think>",
        f"<think>{RIGHT}</think>14",
        f"<think>{RIGHT}",
        f"{RIGHT}</think>",
        f'<tool_call>{{"note": "{RIGHT}"}}</tool_call>',
        f"{RIGHT}<tool_call>{{}}</tool_call>",
        f"<tool_response>{RIGHT}</tool_response>",
        f"<tool_response>{RIGHT}",
        [],
        [says(None)],
        [says("", reasoning_content=RIGHT)],
        [says([{"type": "thinking", "text": RIGHT}])],
        [says(RIGHT, tool_calls=CALL)],
        [says("I zoom."), {"role": "tool", "content": RIGHT}],
        [says(RIGHT, tool_calls=CALL), {"role": "tool", "content": "ok"}, says("I cannot tell.")],
    ],
    ids=str,
)
def test_a_reply_that_does_not_commit_to_the_key_earns_nothing(reply):
    assert paid(reply) == paid(reply, partial=True, difficulty=[3]) == 0


def test_only_the_last_turn_of_a_conversation_is_read():
    turns = [says("<answer>13</answer>", tool_calls=CALL), {"role": "tool", "content": "ok"}]
    assert (paid([*turns, says(RIGHT)]), paid([*turns, says(RIGHT)], "13")) == (1, 0)


def test_thinking_that_the_template_opened_must_be_closed():
    replies = [
        f"So far {RIGHT}, and on",
        f"Hm.</think>{RIGHT}",
        [says(RIGHT, reasoning_content="")],
    ]
    assert [paid(reply, thinking=True) for reply in replies] == [0, 1, 1]
    assert training.compute_score(COUNT, replies[0], "14", thinking=True) == 0


PIECES = ["<answer>", "</answer>", "<think>", "</think>", " or ", ", ", " ", "\n", "-", "(", ")"]
KEYS = {
    COUNT: ["1", "2", "12"],
    LETTER: ["A", "B"],
    PAIR: ["A-B", "A-C", "B-C"],
    WALK: ["A", "A, B", "B, A", "A, B, C"],
    SET: ["1", "2", "1, 2", "12", "none"],
}
fragments = st.lists(st.sampled_from([*PIECES, *"12ABC", "none"]), max_size=4).map("".join)


@seeded
@given(fragments, fragments, fragments)
def test_no_reply_is_paid_for_two_keys_or_for_one_that_the_exam_would_not_read(
    before, inner, after
):
    reply = f"{before}<answer>{inner}</answer>{after}"
    for task, keys in KEYS.items():
        assert [key for key in keys if paid(reply, key, task)] in (
            [],
            [extract_answer(reply, task)],
        )


@seeded
@given(st.sampled_from(list(KEYS)), st.data())
def test_no_way_to_offer_two_answers_is_paid(task, data):
    key, other = data.draw(st.permutations(KEYS[task]))[:2]
    one, two = data.draw(st.permutations([key, other]))
    joint = data.draw(st.sampled_from([" or ", " OR ", ", or maybe ", "</answer> <answer>"]))
    reply = f"<answer>{one}{joint}{two}</answer>"
    assert paid(reply, key, task, partial=True, difficulty=[3]) == 0


@seeded
@given(st.text(st.characters(exclude_categories=())), st.sampled_from(list(KEYS)))
def test_no_text_raises_and_none_is_paid_inside_thinking(text, task):
    key = KEYS[task][0]
    assert 0 <= paid(f"<answer>{text}</answer>", key, task, partial=True, difficulty=[3]) <= 1
    assert paid(f"<think>{text}<answer>{key}</answer>", key, task) == 0


@pytest.mark.parametrize("task", KEYS)
@pytest.mark.parametrize(
    "inner", ["9" * 5000, "9" * 2000, "1-9999", "²", "٣", "\ud800", "A" * 2999]
)
def test_odd_tags_earn_nothing(task, inner):
    assert paid(f"<answer>{inner}</answer>", KEYS[task][0], task, partial=True, difficulty=[3]) == 0


def test_threads_get_the_same_rewards():
    with ThreadPoolExecutor(8) as pool:
        scores = list(pool.map(paid, [RIGHT, "<answer>13</answer>"] * 200))
    assert scores == [1, 0] * 200


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"answer": ["14", "15"]}, "same length"),
        ({"answer": "7"}, "answer must be a list"),
        ({"answer": ["H"]}, "not of the type integer"),
        ({"task": ["region_countng"]}, "Did you mean region_counting"),
        ({"partial": True}, "task and difficulty"),
    ],
)
def test_a_wrong_column_is_an_error_and_not_a_zero(columns, message):
    with pytest.raises(ValueError, match=message):
        training.reward(**{"completions": [RIGHT], "answer": ["14"], "task": [COUNT]} | columns)


@pytest.mark.parametrize(
    ("task", "key", "guesses"),
    [
        (SET, "2, 5, 7, 9", ["1, 3", "2, 3", "2, 5, 3", "2, 5, 7"]),
        (
            WALK,
            "A, B, C, D, E, F, G, H, I, J, A",
            ["B, B, C", "A, C", "A, B, C, E", "A, B, C, D, E"],
        ),
    ],
)
def test_partial_credit_is_an_option_and_grows_with_what_is_right(task, key, guesses):
    replies = [f"<answer>{guess}</answer>" for guess in [*guesses, key]]
    scores = [paid(reply, key, task, partial=True, difficulty=[3]) for reply in replies]
    assert 0 == scores[0] < scores[1] < scores[2] < scores[3] < 0.5 and scores[4] == 1
    assert [paid(reply, key, task) for reply in replies] == [0, 0, 0, 0, 1]
    info = {"task": task, "difficulty": 3}
    assert training.compute_score("mine", replies[3], key, info, partial=True) == scores[3]


@pytest.mark.parametrize("task", TASKS)
def test_every_cell_and_an_overlong_walk_earn_nothing_at_any_level(task):
    rng = np.random.default_rng(0)
    for level, space in TASKS[task].answers.items():
        key = space.text(space.draw(rng))
        if isinstance(space, Subset):
            guess = f"1-{space.cells}"
        elif isinstance(space, Walk):
            guess = ", ".join([key, *space.alphabet[0] * space.longest])
        else:
            guess = f"{key} or {key}"
        assert paid(f"<answer>{guess}</answer>", key, task, partial=True, difficulty=[level]) == 0


@pytest.mark.parametrize(("cells", "differing"), [(4, 1), (9, 2), (9, 4), (12, 3)])
def test_no_blind_set_gains_more_than_the_allowance(cells, differing):
    space = Subset(cells, differing, differing)
    keys = [space.text(key) for key in combinations(range(1, cells + 1), differing)]
    for size in range(1, cells + 1):
        guess = space.text(tuple(range(1, size + 1)))
        credit = fmean(partial_credit(guess, key, space) * (key != guess) for key in keys)
        assert credit < BLIND_ALLOWANCE


@pytest.mark.parametrize("task", [WALK, "line_intersection_sequencing", "traversal_point_ordering"])
def test_no_blind_walk_gains_more_than_the_allowance(task):
    rng = np.random.default_rng(0)
    for space in (TASKS[task].answers[level] for level in (0, 1, 3)):
        keys = [space.text(space.draw(rng)) for _ in range(300)]
        back_and_forth = (space.alphabet[-2:] * space.longest)[: space.longest]
        for guess in (space.alphabet[-1], ", ".join(back_and_forth), *keys[:5]):
            credit = fmean(partial_credit(guess, key, space) * (key != guess) for key in keys)
            assert credit < BLIND_ALLOWANCE
