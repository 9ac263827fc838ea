import json

import pytest

import activevision
from tests.support.commands import invoke, lines_of
from tests.support.copies import (
    activevision_items,
    agentvqa_row,
    write_activevision,
    write_agentvqa,
)
from tests.support.published import published_path, published_rows

REPLIES = {"erqa-0": "A", "erqa-1": "None", "erqa-2": "NA", "erqa-3": ""}
FILES = {
    "r.jsonl": "".join(json.dumps({"id": i, "reply": r}) + "\n" for i, r in REPLIES.items()),
    "r.json": json.dumps([{"ID": i, "Response": r} for i, r in REPLIES.items()], indent=1),
    "r.csv": "\ufeffMy replies\r\n\r\nId;Reply\r\n"
    + "".join(f"{i};{r}\r\n" for i, r in REPLIES.items()),
}


@pytest.fixture
def score(copy, out, tmp_path):
    def scored(text, name="r.csv", *options):
        (tmp_path / name).write_bytes(text.encode())
        return invoke(
            "agentvqa", "score", tmp_path / name, "--data-dir", copy, "--out", out, *options
        )

    return scored


@pytest.mark.parametrize("name", FILES)
def test_replies_stay_what_they_are_in_every_format(score, out, name):
    summary = json.loads(score(FILES[name], name, "--json").stdout)
    expected = {"config": "erqa", "score": 0.25, "unanswered": 3, "complete": True}
    assert {key: summary[key] for key in expected} == expected
    assert [line["reply"] for line in lines_of(out / "replies.jsonl")] == list(REPLIES.values())
    assert score(FILES[name], name).exit_code == invoke("agentvqa", "validate", out).exit_code == 0


@pytest.mark.parametrize(
    ("rows", "status", "message"),
    [
        ("erqa-0,A\nerqa-77,B\nnone-1,C", 2, "erqa-77, none-1"),
        ("erqa-0,A\nerqa-0,B", 2, "Repeated ids: erqa-0"),
        ("erqa-0,A\nerqa-2,B", 1, "Missing ids, which have no reply: erqa-1, erqa-3"),
        ("erqa-0,A\n,B", 2, "line 3: the id is ''"),
    ],
)
def test_unknown_repeated_and_missing_ids_are_named(score, rows, status, message):
    result = score(f"id,reply\n{rows}\n")
    assert result.exit_code == status
    assert message in result.stderr


def test_a_failed_request_is_not_a_wrong_answer(score):
    rows = "id,reply,status\nerqa-0,A,ok\nerqa-1,,failed\nerqa-2,C,\nerqa-3,,failed\nerqa-3,D,ok\n"
    summary = json.loads(score(rows, "r.csv", "--json").stdout)
    assert (summary["score"], summary["n"], summary["failed"]) == (1, 3, 1)


def test_other_replies_never_overwrite_a_run(score, out):
    score(FILES["r.csv"])
    assert score("id,reply\nerqa-0,B\n").exit_code == 2
    assert len(lines_of(out / "replies.jsonl")) == 4


def test_a_reply_of_a_point_is_read_in_the_view_it_was_asked_in(tmp_path, out):
    copy = write_agentvqa(tmp_path / "c", {"AitW": [agentvqa_row(Options=["[50, 150]", "[9, 9]"])]})
    (tmp_path / "r.csv").write_text('id,reply\naitw-0,"[375, 250]"\n')
    options = ("--data-dir", copy, "--out", out, "--coordinates", "gemini", "--json")
    assert (
        json.loads(invoke("agentvqa", "score", tmp_path / "r.csv", *options).stdout)["score"] == 1
    )


def test_a_run_folder_is_validated_and_read_anew_without_its_data(score, copy, out):
    score(FILES["r.csv"])
    copy.rename(copy.with_name("gone"))
    log = out / "replies.jsonl"
    log.write_text(log.read_text().replace('"reply": "None"', '"reply": "B"'))
    assert (
        "line 2: correct is False, but the reply gives True"
        in invoke("agentvqa", "validate", out).stdout
    )
    assert json.loads(invoke("agentvqa", "score", out, "--json").stdout)["score"] == 0.5
    summary = out / "summary.json"
    summary.write_text(summary.read_text().replace('"score": 0.5', '"score": 0.9', 1))
    assert "field score: it does not follow" in invoke("agentvqa", "validate", out).stdout


def test_fresh_ids_choose_their_items(tmp_path, out):
    answer = activevision.generate("maze_path_tracing", 9, 0, 1).answer
    (tmp_path / "r.csv").write_text(f"id,reply\nmaze_path_tracing-s9-d1-0,{answer}\n")
    result = invoke(
        "activevision", "score", tmp_path / "r.csv", "--out", out, "--style", "scaffold", "--json"
    )
    assert (result.exit_code, json.loads(result.stdout)["score"]) == (0, 1)


def test_replies_are_scored_without_their_pictures(tmp_path, out):
    copy = write_activevision(tmp_path / "c", activevision_items(count=1), pictures=False)
    (tmp_path / "r.csv").write_text("id,reply\nREG-0,<answer>ten</answer>\n")
    result = invoke("activevision", "score", tmp_path / "r.csv", "--data-dir", copy, "--out", out)
    assert "Score 100.0%" in result.stdout
    assert "By the authors' scoring rule: 0.0%" in result.stdout


def test_the_85_real_replies_score_7(tmp_path, out):
    copy = write_activevision(
        tmp_path / "c", published_rows("activevision_items.jsonl"), pictures=False
    )
    replies = published_path("activevision_replies.jsonl")
    result = invoke("activevision", "score", replies, "--data-dir", copy, "--out", out, "--json")
    summary = json.loads(result.stdout)
    assert (summary["score"], summary["score_official"], summary["config"]) == (
        7 / 85,
        7 / 85,
        "all",
    )
