"""`run --against`: what it asks, what it stores, and how `compare` then judges it."""

import json
import math
import re
import threading
from collections import Counter
from itertools import count

import datasets
import evaluate
import pytest
from scipy.special import betaln

import activevision
import agentvqa
from tests.support.commands import invoke, lines_of
from tests.support.copies import agentvqa_row, write_agentvqa
from tests.support.reports import report
from tests.support.trajectories import agentnet, collect, released
from tests.vqa_harness.runs.test_runner import BOTH, Counting, number_in, right
from vqa_harness.core.errors import InputError

ITEMS = 30
# The losses in a row at which the Beta(10, 10) mixture's e-value passes 20.
SETTLED = next(n for n in count(1) if 2**n * math.exp(betaln(10 + n, 10) - betaln(10, 10)) > 20)


def wrong(request):
    return "BCDA"["ABCD".index(right(request))]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    rows = [agentvqa_row(number) for number in range(ITEMS)]
    return write_agentvqa(tmp_path_factory.mktemp("copy"), {"Atari": rows[:20], "ERQA": rows[20:]})


@pytest.fixture(scope="module")
def base(data, tmp_path_factory):
    agentvqa.run(BOTH, right, out := tmp_path_factory.mktemp("base"), data_dir=data)
    return out


def test_a_run_stops_once_settled_and_the_same_command_finishes_it(data, base, out):
    model = Counting(wrong)
    for _ in range(2):
        summary = agentvqa.run(BOTH, model, out, data_dir=data, against=base)
        assert (len(model.asked), summary["n"]) == (SETTLED, SETTLED)
        assert (summary["stopped_early"], summary["complete"]) == (True, False)
    assert invoke("agentvqa", "validate", out).exit_code == 0
    assert "STOPPED EARLY" in (out / "report.html").read_text("utf-8").partition("</header>")[0]
    found = agentvqa.compare(base, out)
    assert (found["verdict"], found["incomplete"], found["stopped_early"]) == ("worse", False, True)
    assert 0.02 < found["p"] < 0.05
    assert report(base, out).row("pairs")["p"] == found["p"]

    summary = agentvqa.run(BOTH, model, out, data_dir=data)
    assert (sorted(model.asked), summary["stopped_early"]) == (list(range(ITEMS)), False)
    assert agentvqa.compare(base, out)["p"] == 2 * 0.5**ITEMS


def test_a_better_run_exits_0_and_passes_only_against_the_run_that_settled_it(data, base, tmp_path):
    agentvqa.run(BOTH, wrong, tmp_path / "weak", data_dir=data)
    done = invoke(
        *("agentvqa", "run", BOTH, "--model", f"python:{right.__module__}:right"),
        *("--data-dir", data, "--out", tmp_path / "new", "--against", tmp_path / "weak"),
    )
    assert (done.exit_code, "STOPPED EARLY" in done.stdout) == (0, True)
    assert "INCOMPLETE" not in done.stdout and "is better than" in done.stderr
    assert invoke("agentvqa", "compare", tmp_path / "weak", tmp_path / "new").exit_code == 0
    assert agentvqa.compare(base, tmp_path / "new")["incomplete"]


def test_quick_wrong_replies_cannot_settle_it_before_a_slow_one_is_in(data, base, out):
    """The first item is answered last."""
    first, asked, all_asked = lines_of(base / "items.jsonl")[0]["question"], [], threading.Event()

    def model(request):
        asked.append(request)
        if len(asked) == ITEMS:
            all_asked.set()
        if number_in(request.text) == number_in(first):
            all_asked.wait(60)
        return wrong(request)

    summary = agentvqa.run(BOTH, model, out, data_dir=data, against=base, concurrency=2)
    assert (summary["complete"], summary["stopped_early"]) == (True, False)


def test_a_failed_request_keeps_the_run_incomplete_until_it_is_made_good(data, base, out):
    model = Counting(lambda request: 1 / 0 if len(model.asked) == 2 else wrong(request))
    summary = agentvqa.run(BOTH, model, out, data_dir=data, against=base)
    assert (summary["n"], summary["failed"]) == (SETTLED, 1)
    assert agentvqa.compare(base, out)["incomplete"]
    agentvqa.run(BOTH, model, out, data_dir=data, against=base)
    assert model.asked[SETTLED + 1 :] == [model.asked[1]]
    assert not agentvqa.compare(base, out)["incomplete"]


def test_in_a_grid_each_model_stops_on_its_own(data, base, out):
    summaries = agentvqa.run(BOTH, [wrong, right], out, data_dir=data, against=base, repeats=2)
    assert [(s["stopped_early"], s["complete"]) for s in summaries] == [
        (True, False),
        (False, True),
    ]
    assert agentvqa.compare(base, out / "function-wrong")["n"] == SETTLED


@pytest.mark.slow
def test_a_models_levels_are_settled_together(tmp_path):
    def run(name, model, **options):
        fresh = {"seed": 1, "per_task": 10, "difficulty": "0,1", "style": "scaffold"}
        return activevision.run("region_counting", model, tmp_path / name, **fresh, **options)

    run("base", lambda request: "<answer>99</answer>")
    # The same order again, so the base's items tell the answers.
    levels = [lines_of(tmp_path / f"base/difficulty-{level}/items.jsonl") for level in (0, 1)]
    answers = (item["answer"] for pair in zip(*levels, strict=True) for item in pair)
    summaries = run("new", lambda r: f"<answer>{next(answers)}</answer>", against=tmp_path / "base")
    assert [s["n"] for s in summaries] == [-(-SETTLED // 2), SETTLED // 2]
    found = activevision.compare(tmp_path / "base", tmp_path / "new")
    assert (found["verdict"], found["passed"], found["n"]) == ("better", True, SETTLED)


def test_a_base_with_other_items_is_refused_before_anything_is_asked(base, out, tmp_path):
    rows = [agentvqa_row(number + 100) for number in range(4)]
    other, model = write_agentvqa(tmp_path / "other", {"Atari": rows}), Counting()
    for options, message in (
        ({"data_dir": other, "against": base}, "has scored none of these items"),
        ({"demo": True, "against": base}, "the new one demo items"),
        ({"data_dir": other, "against": ""}, "against is empty"),
    ):
        with pytest.raises(InputError, match=message):
            agentvqa.run("atari" if "data_dir" in options else "all", model, out, **options)
    assert not (model.asked or out.exists())


@pytest.mark.slow
def test_trajectories_are_asked_and_counted_whole(tmp_path):
    logs = [[f"pyautogui.write('word {k} {step}')" for step in range(3)] for k in range(14)]
    collect(tmp_path / "work", agentnet(tmp_path, *logs), "agentnet")
    options = {"data_dir": released(tmp_path / "work"), "answer_mode": "action"}

    def logged(request):
        volume = int(re.search(r"volume (\d+)", request.text)[1])
        return logs[volume][len(re.findall(r"^Step \d", request.text, re.MULTILINE))]

    base, new = tmp_path / "base", tmp_path / "new"
    assert agentvqa.run("all", logged, base, **options)["score"] == 1
    assert agentvqa.run("all", lambda r: "wait()", new, against=base, **options)["stopped_early"]
    steps = Counter(item["cluster"] for item in lines_of(new / "items.jsonl"))
    assert set(steps.values()) == {3} and steps.total() > SETTLED
    assert len(json.loads((new / "run.json").read_text())["settled_on"]) == steps.total()
    assert agentvqa.compare(base, new)["verdict"] == "worse"

    # Seven whole trajectories of fourteen: Wilson's interval for 7 of 14.
    rows = list(datasets.load_dataset("agentvqa", data_dir=options["data_dir"], split="test"))
    known = sorted({row["trajectory"] for row in rows})[:7]
    replies = [row["answer"] * (row["trajectory"] in known) for row in rows]
    found = evaluate.load("agentvqa_letter").compute(predictions=replies, references=rows)
    assert found["ci_low"] == pytest.approx(0.268, abs=1e-3)
