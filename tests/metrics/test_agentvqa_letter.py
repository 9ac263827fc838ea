import numpy as np
import pytest
from scipy.stats import binomtest

from vqa_harness.core.errors import InputError


def test_an_unanswered_item_is_wrong_and_counted_apart(letter):
    result = letter.compute(predictions=["A", "Answer: c", "B", "B or C"], references=list("ACDb"))
    interval = binomtest(2, 4).proportion_ci(method="wilson")
    assert result == pytest.approx(
        {
            "accuracy": 2 / 4,
            "accuracy_answered": 2 / 3,
            "ci_low": interval.low,
            "ci_high": interval.high,
            "n": 4,
            "unanswered": 1,
        }
    )


def test_with_nothing_answered_there_is_no_accuracy_among_the_answered(letter):
    result = letter.compute(predictions=[""], references=["A"])
    assert (result["accuracy"], result["accuracy_answered"]) == (0.0, None)


def test_options_sharpen_the_reading_and_give_chance(letter):
    call = {"predictions": ["No", "E"], "references": ["B", "A"]}
    assert letter.compute(**call)["accuracy"] == 0.0
    result = letter.compute(**call, options=[["Yes", "No"], ["1", "2", "3", "4"]])
    assert (result["accuracy"], result["unanswered"], result["chance"]) == (0.5, 1, 0.375)


def test_chance_needs_the_options_of_every_item(letter):
    options = [["Yes", "No"], None]
    assert "chance" not in letter.compute(
        predictions=["A"] * 2, references=["A"] * 2, options=options
    )


def test_sources_in_any_spelling_give_their_domains(letter):
    sources = ["Screenspot-Pro", "screenspot_pro", "AitW", "atari"]
    result = letter.compute(predictions=list("ABAA"), references=list("AAAA"), sources=sources)
    assert {name: entry["accuracy"] for name, entry in result["by_source"].items()} == {
        "screenspot_pro": 0.5,
        "aitw": 1.0,
        "atari": 1.0,
    }
    assert {name: entry["n"] for name, entry in result["by_domain"].items()} == {
        "web": 3,
        "games": 1,
    }


def test_an_own_source_keeps_its_name_and_the_domain_given(letter):
    result = letter.compute(predictions=["A"], references=["A"], sources=["mine"], domains=["web"])
    assert (list(result["by_source"]), list(result["by_domain"])) == (["mine"], ["web"])


def test_options_given_beside_a_row_replace_the_row_s(letter):
    row = {"answer": "B", "options": ["[10, 20]", "[30, 40]"]}
    result = letter.compute(
        predictions=["[4, 3]"], references=[row], options=[["[2, 1]", "[4, 3]"]]
    )
    assert result["accuracy"] == 1.0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ({"references": [1]}, "ambiguous"),
        ({"references": np.array([1])}, "ambiguous"),
        ({"references": [{"answer": 1}]}, "ambiguous"),
        ({"predictions": [1]}, "ambiguous"),
        ({"references": ["1"]}, "no option's letter"),
        ({"references": [None]}, "no option's letter"),
        ({"references": ["C"], "options": [["Yes", "No"]]}, "Give one of A to B"),
        ({"options": ["Yes"]}, "list of texts"),
        ({"predictions": [["A"]]}, "not list"),
        ({"sources": [3]}, "source must be text"),
    ],
)
def test_a_wrong_call_is_refused_with_its_cause(letter, call, message):
    with pytest.raises(InputError, match=message):
        letter.compute(**{"predictions": ["A"], "references": ["A"]} | call)
