import csv
import re

import pytest

import agentvqa
from agentvqa.analyses.errors.classify import read_label
from agentvqa.analyses.errors.labels import KINDS
from tests.support.commands import invoke, lines_of
from tests.support.copies import agentvqa_row, image_cell, write_agentvqa
from tests.support.openai_api import Fault, Say, images_of, openai_server, text_of
from tests.support.reports import report
from vqa_harness.system.files import read_json
from vqa_harness.system.package_data import data_folder


@pytest.fixture
def run(tmp_path):
    """Number 0 is right and 7 has no answer. 1 to 3 are wrong in web, and 5 and 6 in games."""
    rows = [agentvqa_row(k, Image=image_cell((800, 100))) for k in range(8)]
    write_agentvqa(tmp_path / "copy", {"AitW": rows[:4], "Atari": rows[4:]})

    def model(request):
        return "Hmm." if "number 7" in request.text else "=1+1, so the answer is A"

    agentvqa.run("aitw,atari", model, tmp_path / "run", data_dir=tmp_path / "copy")
    return tmp_path / "run"


def labeller(body):
    kind = "grounding" if re.search("number [12]", text_of(body)) else "misread_state"
    return Say(f"Reason: it <b>slipped</b>\nKind: {kind}", input_tokens=1000, output_tokens=0)


def sort(run, server, *options):
    model = ("--model", "openai:judge", "--base-url", server.url, "--concurrency", 1)
    return invoke("agentvqa", "errors", run, *model, "--retries", 0, *options)


def test_wrong_answers_are_sorted_with_their_full_media_and_shown_by_domain(run):
    with openai_server(labeller) as server:
        assert sort(run, server).exit_code == 0
    assert [image.size for body in server.requests for image in images_of(body)] == [(800, 100)] * 5
    assert "Its answer: A. w\nThe right answer: B. x" in text_of(server.requests[0])
    found = report(run)
    assert [(row["domain"], row["kind"], row["share"]) for row in found.tables["error_kinds"]] == [
        ("all", "misread state", 3 / 5),
        ("all", "grounding", 2 / 5),
        ("web", "grounding", 2 / 3),
        ("web", "misread state", 1 / 3),
        ("games", "misread state", 1),
    ]
    page = (run / "report.html").read_text()
    assert "model-labelled by openai:judge" in page
    assert page.count(r'"reason":"it \u003cb>slipped') == 5
    assert invoke("agentvqa", "validate", run).exit_code == 0


def test_the_budget_holds_across_starts_and_nothing_is_asked_twice(run):
    with openai_server(labeller) as server:
        for budget, status, asked in ((2, 1, 2), (2, 1, 2), (9, 0, 5), (9, 0, 5)):
            result = sort(run, server, "--price", "1000,0", "--max-cost", budget)
            assert (result.exit_code, len(server.requests)) == (status, asked)
    assert "Labelled 5 of 5 wrong answers. Cost: $5.00." in result.stdout


@pytest.mark.parametrize("mishap", [Fault(500, "down"), Say("Either grounding or motion.")])
def test_a_failure_or_an_unreadable_label_is_no_kind_and_is_asked_again(run, mishap):
    mishaps = [mishap]
    with openai_server(lambda body: mishaps.pop() if mishaps else labeller(body)) as server:
        result = sort(run, server)
        assert (result.exit_code, "The rest may differ" in result.stdout) == (1, True)
        assert report(run).tables["error_kinds"][0]["n"] == 4
        assert "Cost: unknown" in sort(run, server).stdout
    assert (len(server.requests), report(run).tables["error_kinds"][0]["n"]) == (6, 5)


def test_the_label_of_a_reply_that_has_changed_is_ignored(run):
    with openai_server(labeller) as server:
        sort(run, server)
    log = run / "replies.jsonl"
    log.write_text(log.read_text().replace("=1+1", "Well"))
    assert "error_kinds" not in report(run).tables


def test_without_the_items_the_runs_own_pictures_are_used_only_on_request(run, tmp_path):
    (tmp_path / "copy").rename(tmp_path / "gone")
    with openai_server(labeller) as server:
        assert "--small-pictures" in sort(run, server).stderr
        assert sort(run, server, "--small-pictures").exit_code == 0
    assert [image.size for body in server.requests for image in images_of(body)] == [(640, 80)] * 5


def test_a_person_labels_a_blind_sample_and_the_report_gives_the_agreement(run):
    with openai_server(labeller) as server:
        sort(run, server)
    assert invoke("agentvqa", "errors", run, "--sample", 9).exit_code == 0
    sample = run / "error_sample.csv"
    rows = list(csv.DictReader(sample.read_text(encoding="utf-8-sig").splitlines(keepends=True)))
    assert (len(rows), {row["kind"] for row in rows}) == (5, {""})
    assert not re.search("grounding|misread|slipped", sample.read_text())
    assert rows[0]["its_reply"].startswith("'=1+1")
    assert invoke("agentvqa", "errors", run, "--sample", 2).exit_code == 2

    sample.write_text(
        "ID;Kind\r\naitw-1;Grounding\r\naitw-2;motion\r\naitw-3;\r\n"
        "atari-1; Misread state\r\natari-2;misread_state\r\n"
    )
    for _ in range(2):
        assert invoke("agentvqa", "errors", run, "--labels", sample).exit_code == 0
    row = report(run).row("error_agreement")
    # By chance they would agree on (2·1 + 2·2) of 16.
    assert (row["agreement"], row["n"], row["kappa"]) == (
        3 / 4,
        4,
        pytest.approx((12 - 6) / (16 - 6)),
    )
    assert len(lines_of(run / "errors.jsonl")) == 5 + 4


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (
            "aitw-1,motion\naitw-2,grunding",
            "line 3: Unknown kind 'grunding'. Did you mean grounding",
        ),
        ("aitw-0,motion", "'aitw-0' has no wrong answer"),
        ("aitw-1,motion\naitw-1,other", "a second kind"),
        ("aitw-1,", "no kind filled in"),
    ],
)
def test_a_faulty_sample_is_refused_whole(run, tmp_path, rows, message):
    (tmp_path / "s.csv").write_text(f"id,kind\n{rows}\n")
    assert message in invoke("agentvqa", "errors", run, "--labels", tmp_path / "s.csv").stderr
    assert not (run / "errors.jsonl").exists()


def test_damaged_labels_are_named_and_cost_no_run_its_page(run):
    (run / "errors.jsonl").write_text('{"id": 3}\n')
    assert "errors.jsonl, line 1 is damaged" in report(run).findings["Kinds of error"][0]


def test_a_wrong_call_is_refused(run):
    calls = (
        [],
        ["--model", "baseline:random"],
        ["--sample", 0],
        ["--model", "openai:x", "--max-cost", 1],
    )
    assert [invoke("agentvqa", "errors", run, *call).exit_code for call in calls] == [2] * 4


@pytest.mark.parametrize(
    ("reply", "label"),
    [
        ("Reason: it missed.\nKind: grounding", ("grounding", "it missed.")),
        (
            "**Reason:** left for right\n**Kind:** Spatial confusion.",
            ("spatial_confusion", "left for right"),
        ),
        ('{"kind": "motion", "reason": "a perception slip"}', ("motion", "a perception slip")),
        ('{"reason": "it turned", "kind": "viewpoint"}', ("viewpoint", "it turned")),
        ("<think>Kind: motion</think>Reason: x\nKind: `other`", ("other", "x")),
        ("Reason: x\nKind: motion or perception", None),
        ("Reason: x\nKind: not grounding", None),
        ("Reason: x\nKind: hallucination", None),
        ("Kind: motion", None),
        ("", None),
    ],
)
def test_a_label_is_one_kind_with_a_reason(reply, label):
    assert read_label(reply) == label


def test_the_schema_lists_the_kinds():
    schema = read_json(data_folder("schemas") / "error_label.schema.json")
    assert schema["properties"]["kind"]["enum"] == [*KINDS, None]
