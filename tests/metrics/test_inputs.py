"""What both metrics take, and the ways of calling them."""

import doctest
import json

import datasets
import evaluate
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from huggingface_hub import RepoCard
from PIL import Image

from vqa_harness.core.errors import InputError
from vqa_harness.core.limits import MAX_REPLY_BYTES
from vqa_harness.system.package_data import data_folder

REPLIES = ["No", "A", None]
ROWS = [
    {"answer": "B", "options": ["Yes", "No"], "source": "atari"},
    {"answer": "C", "options": ["1", "2", "3", "4"], "source": "aitw"},
    {"answer": "A", "options": ["1", "2", "3", "4"], "source": "aitw"},
]
COLUMNS = {name: [row[name] for row in ROWS] for name in ROWS[0]}


def assert_scores_the_rows(result):
    assert (result["accuracy"], result["n"], result["unanswered"]) == (1 / 3, 3, 1)
    assert result["chance"] == pytest.approx(1 / 3)
    assert result["by_domain"]["web"]["n"] == 2


@pytest.mark.parametrize(
    "container",
    [
        tuple,
        iter,
        lambda values: np.array(values, dtype=object),
        lambda values: pd.Series(values, index=[7, 5, 6]),
        pa.array,
        lambda values: datasets.Dataset.from_dict({"x": values})["x"],
    ],
)
def test_columns_may_come_in_any_container(letter, container):
    result = letter.compute(
        predictions=container(REPLIES),
        references=container(COLUMNS["answer"]),
        options=container(COLUMNS["options"]),
        sources=container(COLUMNS["source"]),
    )
    assert_scores_the_rows(result)
    assert json.loads(json.dumps(result, allow_nan=False)) == result


@pytest.mark.parametrize(
    "table",
    [
        lambda: [row | {"images": [Image.new("RGB", (2, 2))]} for row in ROWS],
        lambda: COLUMNS,
        lambda: pd.DataFrame(ROWS),
        lambda: [row for _, row in pd.DataFrame(ROWS).iterrows()],
        lambda: pa.table(COLUMNS),
        lambda: datasets.Dataset.from_list(ROWS).with_format("numpy"),
        lambda: datasets.Dataset.from_list(ROWS).with_format("pandas"),
        lambda: datasets.Dataset.from_list(ROWS).to_iterable_dataset(),
    ],
)
def test_references_may_be_whole_rows(letter, table):
    assert_scores_the_rows(letter.compute(predictions=REPLIES, references=table()))


def test_a_dataset_s_images_are_not_decoded(letter):
    broken = [{"bytes": b"no image", "path": None}] * 3
    rows = datasets.Dataset.from_dict(COLUMNS | {"image": broken})
    rows = rows.cast_column("image", datasets.Image())
    assert_scores_the_rows(letter.compute(predictions=REPLIES, references=rows))


def test_items_may_be_added_one_by_one_and_in_batches(letter):
    letter.add(prediction="No", reference="B", options=["Yes", "No"], source="atari")
    letter.add_batch(predictions=[], references=[])
    letter.add_batch(predictions=["A"], references=["C"], options=[list("1234")], sources=["aitw"])
    letter.add(prediction=None, reference=ROWS[2])
    assert_scores_the_rows(letter.compute())
    assert letter.compute(predictions=["A"], references=["A"])["n"] == 1


def test_rows_bring_their_options_through_combine(letter):
    combined = evaluate.combine([letter])
    assert_scores_the_rows(combined.compute(predictions=REPLIES, references=ROWS))
    combined.add(prediction=REPLIES[0], reference=ROWS[0])
    combined.add_batch(predictions=REPLIES[1:], references=ROWS[1:])
    assert_scores_the_rows(combined.compute())


def test_the_two_metrics_combine(letter, exact):
    result = evaluate.combine([letter, exact]).compute(
        predictions=["B", "C"], references=["B", "D"]
    )
    assert (result["accuracy"], result["exact_match"], result["agentvqa_letter_n"]) == (0.5, 0.5, 2)


def test_a_missing_or_broken_reply_is_one_unanswered_item(letter, exact):
    replies = ["A", None, float("nan"), pd.NA, "", "\ud800", "\0"]
    for metric in (letter, exact):
        result = metric.compute(predictions=replies, references=["A"] * 7)
        assert (result["n"], result["unanswered"]) == (7, 6)
    assert letter.compute(predictions=["Answer: A \ud800"], references=["A"])["accuracy"] == 1.0


def test_an_oversized_reply_is_refused_alone(exact, caplog):
    replies = ["3", "3" + " " * MAX_REPLY_BYTES]
    result = exact.compute(predictions=replies, references=["3", "3"], protocol="official")
    assert (result["exact_match"], result["unanswered"]) == (0.5, 1)
    assert "Reply 1 is over 10 MB" in caplog.text


def test_no_items_give_no_score(letter):
    result = letter.compute(predictions=[], references=[])
    assert (result["accuracy"], result["n"], result["ci_low"], result["ci_high"]) == (None, 0, 0, 1)


def test_the_result_names_the_origin_of_its_rows_and_warns_of_a_mix(letter, caplog):
    demo, published = ({"answer": "A", "origin": origin} for origin in ("demo", "published"))
    assert letter.compute(predictions=["A"], references=[demo])["origin"] == "demo"
    assert not caplog.text
    mixed = letter.compute(predictions=["A", "A"], references=[published, demo])
    assert mixed["origin"] == "demo, published"
    assert "mixes demo and published" in caplog.text


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ({"predictions": ["A", "B"], "references": ["A"]}, "2 predictions but 1 references"),
        ({"predictions": ["A"], "references": ["A"], "sources": []}, "1 predictions but 0 sources"),
        ({"predictions": "AB", "references": "AB"}, "must be a list"),
        ({"predictions": {"id": "A"}, "references": ["A"]}, "must be a list"),
        ({"predictions": pd.DataFrame({"A": ["B"]}), "references": ["A"]}, "a whole table"),
        ({"predictions": ["A"]}, "references= must be a list"),
        ({"predictions": ["A"], "references": [{"Answer": "A"}]}, "no column 'answer'"),
        ({"predictions": ["A"], "references": ["A"], "option": [["x"]]}, "Did you mean options"),
        ({"predictions": ["A", "A"], "references": ["A", 0]}, "Item 1"),
        ({"sources": ["atari"]}, "in the call that gives the references"),
    ],
)
def test_a_refused_call_loses_nothing_that_was_added(letter, call, message):
    letter.add(prediction="A", reference="A")
    with pytest.raises(InputError, match=message):
        letter.compute(**call)
    assert letter.compute()["n"] == 1


@pytest.mark.parametrize("name", ["agentvqa_letter", "activevision_exact"])
def test_a_card_parses_and_its_examples_are_true(name, load_metric, monkeypatch):
    card = RepoCard.load(data_folder("metrics") / name / "README.md")
    assert "metric" in card.data.tags
    metric = load_metric(name)
    assert metric.name == name
    monkeypatch.setattr(evaluate, "load", {name: metric}.__getitem__)
    text = card.text.replace("```", "")
    examples = doctest.DocTestParser().get_doctest(text, {}, name, None, 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert outcome.attempted > 0 == outcome.failed
