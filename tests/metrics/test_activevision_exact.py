import pandas as pd
import pytest
from scipy.stats import binomtest

from activevision import TASKS
from tests.support.cases import cases
from tests.support.published import published_rows
from vqa_harness.core.errors import InputError


@pytest.mark.parametrize("protocol", ["default", "official"])
def test_the_published_replies_score_7_of_85(exact, protocol):
    items = published_rows("activevision_items.jsonl")
    reply_to = {row["id"]: row["reply"] for row in published_rows("activevision_replies.jsonl")}
    replies = [reply_to[item["id"]] for item in items]
    interval = binomtest(7, 85).proportion_ci(method="wilson")
    expected = {"exact_match": 7 / 85, "ci_low": interval.low, "ci_high": interval.high}

    plain = exact.compute(
        predictions=replies, references=[item["answer"] for item in items], protocol=protocol
    )
    with_rows = exact.compute(predictions=replies, references=items, protocol=protocol)

    assert plain == pytest.approx(expected | {"n": 85, "unanswered": 0})
    assert {key: with_rows[key] for key in plain} == plain
    assert [entry["n"] for entry in with_rows["by_task"].values()] == [5] * 17


def test_the_labelled_replies_get_their_verdicts_with_or_without_tasks(exact):
    for expected in (True, False):
        chosen = [case for case in cases("exact") if case["expected"] is expected]
        replies = [case["reply"] for case in chosen]
        for references in (chosen, [case["answer"] for case in chosen]):
            result = exact.compute(predictions=replies, references=references)
            assert result["exact_match"] == float(expected)


def test_tasks_bring_chance_and_the_breakdowns(exact):
    tasks = ["region_counting", "region_counting", "maze_path_tracing"]
    result = exact.compute(
        predictions=["14", "3", None], references=["14", "9", "E-F"], tasks=tasks
    )

    assert result["chance"] == pytest.approx(sum(TASKS[task].chance() for task in tasks) / 3)
    interval = binomtest(1, 2).proportion_ci(method="wilson")
    counting = {"exact_match": 0.5, "ci_low": interval.low, "ci_high": interval.high, "n": 2}
    # Its counts run from 10 to 20.
    counting |= {"unanswered": 0, "chance": 1 / 11}
    assert result["by_task"]["region_counting"] == pytest.approx(counting)
    assert result["by_category"]["distributed_scanning"] == pytest.approx(counting)
    assert result["by_category"]["sequential_traversal"]["unanswered"] == 1


def test_chance_follows_a_row_s_difficulty(exact):
    row = {"answer": "4", "task": "region_counting", "difficulty": 1}
    chance = exact.compute(predictions=["4"], references=[row])["chance"]
    assert chance == TASKS["region_counting"].chance(1) != TASKS["region_counting"].chance(3)


def test_the_task_says_that_one_number_is_a_set(exact):
    call = {"predictions": ["<answer>3, 6</answer>"], "references": ["6"]}
    assert exact.compute(**call)["unanswered"] == 1
    assert exact.compute(**call, tasks=["signal_difference_spotting"])["unanswered"] == 0


def test_the_other_protocol_is_shown_only_when_it_differs(exact):
    call = {
        "predictions": ["<answer>F-E</answer>", "<answer>2</answer>"],
        "references": ["E-F", "2"],
    }
    ours, official = exact.compute(**call), exact.compute(**call, protocol="official")
    assert (ours["exact_match"], ours["exact_match_official"]) == (1.0, 0.5)
    assert (official["exact_match"], official["exact_match_default"]) == (0.5, 1.0)
    assert "exact_match_official" not in exact.compute(predictions=["2"], references=["2"])


def test_counts_may_be_integers_also_in_a_column_with_a_gap(exact):
    result = exact.compute(predictions=pd.Series([14, None]), references=[14, 3])
    assert (result["exact_match"], result["unanswered"]) == (0.5, 1)
    assert "exact_match_official" not in result


@pytest.mark.parametrize("protocol", ["default", "official"])
@pytest.mark.parametrize("count", [3.0, "3.0"])
def test_a_count_may_be_written_as_pandas_writes_it(exact, count, protocol):
    result = exact.compute(predictions=["3", "30"], references=[count] * 2, protocol=protocol)
    assert result["exact_match"] == 0.5
    assert exact.compute(predictions=["3"], references=[count], protocol=protocol)["exact_match"]


def test_a_row_of_an_own_task_is_read_by_its_type(exact):
    row = {"answer": "6", "task": "own", "category": "mine", "answer_type": "set"}
    result = exact.compute(predictions=["6"], references=[row])
    assert result["by_category"]["mine"]["exact_match"] == 1.0
    assert "chance" not in result


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ({"tasks": ["region_count"]}, "Did you mean region_counting"),
        ({"tasks": ["maze_path_tracing"]}, "Item 0: The reference '3' is not of the type pair"),
        ({"tasks": ["region_counting"], "difficulties": [10]}, "Use 0 to 9"),
        ({"protocol": "oficial"}, "Did you mean official"),
        ({"references": [None]}, "reference is missing"),
        ({"references": ["a red ball"]}, "no ActiveVision answer"),
        ({"predictions": [True]}, "not bool"),
    ],
)
def test_a_wrong_call_is_refused_with_its_cause(exact, call, message):
    with pytest.raises(InputError, match=message):
        exact.compute(**{"predictions": ["3"], "references": ["3"]} | call)
