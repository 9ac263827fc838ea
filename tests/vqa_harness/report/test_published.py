import csv
import json
import re

import pytest
from pytest import approx
from scipy.stats import linregress, spearmanr

from agentvqa.analyses.paper import PAPER
from agentvqa.data.sources import DOMAINS
from tests.support.commands import invoke
from tests.support.copies import ACTIVEVISION_COMMIT, ACTIVEVISION_REPO, write_activevision
from tests.support.published import published_path, published_rows
from tests.support.reports import choice_items, exact_items, number_of, report, right_on, write_run

SECTION = "Among the published figures"
FIVE = "GPT-4o,51\nkimi-k3,70\nGLM-4.6V,60\nLlama 4 Maverick,52\nGemini 3.1 Pro,81\n"


def ranks(tmp_path, text, *runs):
    (tmp_path / "other.csv").write_bytes(text.encode())
    options = ("--ranks", tmp_path / "other.csv", "--out", tmp_path / "page.html", "--json")
    return invoke("agentvqa", "report", *runs, *options)


def test_our_table_holds_the_published_figures():
    with published_path("agentvqa_results.csv").open() as file:
        rows = {row["Model"]: row for row in csv.DictReader(file)}
    assert len(rows) == len(PAPER.results) == 22
    for result in PAPER.results:
        ours = {DOMAINS[domain]: s for domain, s in result.by_group.items()} | {
            "Overall": result.score
        }
        assert ours == approx({name: float(rows[result.name][name]) / 100 for name in ours})


@pytest.mark.parametrize("origin", ["demo", "custom", "generated"])
def test_only_published_items_are_placed_among_published_figures(tmp_path, origin):
    found = report(write_run(tmp_path / "a", choice_items(8, origin=origin), right_on(bool)))
    assert SECTION not in found.findings
    assert "Gemini" not in found.page


def test_a_whole_run_is_placed_without_a_warning(tmp_path):
    items = exact_items(5, origin="published")
    found = report(
        write_run(
            tmp_path / "a",
            items,
            lambda item, _: f"<answer>{item.answer * (item in items[:8])}</answer>",
        )
    )
    names = [row["name"] for row in found.tables["published"]]
    assert names[4:7] == ["GPT-5.5", "openai:a", "Gemini 3.5 Flash"]
    assert "it is below 5" in found.findings[SECTION][0]
    assert "like for like" not in found.findings[SECTION][0]


def test_a_subset_and_an_ablation_say_so_and_stay_in_their_domain(tmp_path):
    def model(item, repeat):
        return item.answer if number_of(item) < 5 else "no idea" if number_of(item) < 15 else "E"

    items = choice_items(20, ["aitw"], "published", options=tuple("vwxyz"))
    found = report(write_run(tmp_path / "a", items, model, history=False))
    assert [name for name in found.tables if name.startswith("published")] == ["published_web"]
    assert found.row("published_web", figure="this report")["score"] == 5 / 20
    assert found.row("published_web", figure="readable replies only")["score"] == 5 / 10
    assert "only 20 of their 200 items" in found.findings[SECTION][0]
    assert "departs from their protocol: no history" in found.findings[SECTION][0]
    assert "wording differs" in found.page


def test_the_real_replies_give_a_report_without_their_pictures(tmp_path, hub):
    copy = write_activevision(tmp_path / "copy", published_rows("activevision_items.jsonl"), False)
    hub.add(ACTIVEVISION_REPO, ACTIVEVISION_COMMIT, copy)
    replies = published_path("activevision_replies.jsonl")
    assert invoke("activevision", "score", replies, "--out", tmp_path / "run").exit_code == 0
    found = report(tmp_path / "run")
    assert "scores 8.2%" in found.verdict
    assert found.row("published", figure="this report")["score"] == 7 / 85
    true = {
        row["id"]: row["answer"]
        for row in published_rows("activevision_items.jsonl")
        if not re.match("field|signal", row["task"])
    }
    counts = [
        (int(true[row["id"]]), int(re.findall(r"\d+", row["reply"])[-1]))
        for row in published_rows("activevision_replies.jsonl")
        if true.get(row["id"], "").isdecimal()
    ]
    assert found.row("counting")["slope"] == approx(linregress(*zip(*counts, strict=True)).slope)
    assert "loses most walks" in found.findings["Walks"][0]
    assert (tmp_path / "run/report.html").read_text().count('"picture":null') == 85


@pytest.mark.parametrize(
    "text",
    [
        f"model,MMMU\n{FIVE}",
        "\ufeffScores\r\n\r\nModel;Lab;MMMU\r\n"
        + FIVE.replace(",", ";some lab;").replace("\n", ",0 %\r\n")
        + "Kimi K9;;-\r\n",
    ],
)
def test_another_benchmark_is_ranked_against_the_published_table(tmp_path, text):
    rows = json.loads(ranks(tmp_path, text).stdout)["tables"]["rank_agreement_published"]
    theirs = [51, 70, 60, 52, 81]
    assert {row["domain"]: row["rho"] for row in rows[:2]} == approx(
        {
            "overall": spearmanr([31.4, 48.3, 41.8, 28.0, 55.7], theirs).statistic,
            "web": spearmanr([21.5, 22.0, 25.5, 18.5, 34.5], theirs).statistic,
        }
    )
    assert (len(rows), rows[0]["n"], rows[0]["benchmark"], rows[0]["p"]) == (6, 5, "MMMU", 10 / 120)


def test_runs_are_ranked_on_the_items_that_they_share(tmp_path):
    # The first run has the lowest score on the shared items, and the highest with its own.
    runs = [
        write_run(
            tmp_path / f"{n}",
            choice_items(20 if n else 100),
            right_on(lambda k, n=n: k < 2 * n or k >= 20),
            f"hf:lab/m{n}",
        )
        for n in range(4)
    ]
    printed = json.loads(
        ranks(tmp_path, "model,x\nm0,9\nlab/m1,8\nhf:lab/m2,7\nM3,6\nm4,5\n", *runs).stdout
    )
    assert printed["tables"]["rank_agreement_runs"][0]["rho"] == -1
    assert "could be chance" in printed["findings"]["Rank agreement"][0]
    assert printed["findings"]["Rank agreement"][1].endswith("published figure: m4.")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model,x\nGPT-4o,1\nKimi K3,2\nnobody,3\n", "needs 4 models"),
        (f"model,x\n{FIVE}gpt 4o,3\n", "line 2 and in"),
        (f"model,x\n{FIVE}GLM-4.5V,high\n", "line 7, x: 'high' is not a number"),
        (f"model,x\n{FIVE}GLM-4.5V,0.5\nCodex,50%\n", "Write them all one way"),
        ("model,lab\nGPT-4o,OpenAI\n", "no column of scores"),
        (f"name,x\n{FIVE}", "no column 'model'"),
    ],
)
def test_a_table_that_cannot_be_ranked_says_why(tmp_path, text, message):
    result = ranks(tmp_path, text)
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr


def test_a_name_that_fits_two_runs_is_refused(tmp_path):
    runs = [
        write_run(tmp_path / e, choice_items(4), right_on(bool), effort=e) for e in ("low", "high")
    ]
    assert (
        "could be several runs: openai:a (effort low)"
        in ranks(tmp_path, "model,x\na,1\n", *runs).stderr
    )
