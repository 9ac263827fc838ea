"""Nothing is paid for twice, and all that is paid for is counted."""

import errno
import json
from pathlib import Path

import pytest

import agentvqa
from tests.support.commands import invoke, lines_of
from tests.support.openai_api import Fault, Say, openai_server, script
from vqa_harness.system import files

BOTH = "atari,erqa"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_growing_limit_keeps_its_default_folder(copy):
    with openai_server() as server:
        for limit, n in ((5, 5), (10, 10), (None, 12)):
            summary = agentvqa.run(
                BOTH, "openai:m", data_dir=copy, base_url=server.url, limit=limit
            )
            assert (summary["n"], len(server.requests)) == (n, n)
        assert len(list(Path("runs").iterdir())) == 1
        smaller = agentvqa.run(BOTH, "openai:m", data_dir=copy, base_url=server.url, limit=3)
    assert (smaller["n"], smaller["complete"], len(server.requests)) == (3, True, 12)


def test_a_failure_that_was_billed_counts_against_the_budget(copy, out):
    with openai_server(Say("A", "cancelled", input_tokens=1000, output_tokens=0)) as server:
        options = {"base_url": server.url, "price": "1000,0", "concurrency": 1, "retries": 0}
        summary = agentvqa.run(BOTH, "openai:m", out, data_dir=copy, max_cost=3, **options)
    assert (summary["n"], summary["cost"], len(server.requests)) == (0, 3, 3)


def test_a_request_that_a_gateway_blocked_is_counted_apart(copy, out):
    with openai_server(script(Fault(400, "Filtered.", "content_filter"), "A")) as server:
        summary = agentvqa.run(BOTH, "openai:m", out, data_dir=copy, base_url=server.url)
    assert (summary["n"], summary["failed"], summary["blocked"]) == (11, 1, 1)


def test_a_tool_call_that_nobody_offered_is_named(copy, out):
    with openai_server(Say("", calls=[("search", {})])) as server:
        agentvqa.run(BOTH, "openai:m", out, data_dir=copy, base_url=server.url, limit=1)
    assert "called a tool (search)" in lines_of(out / "replies.jsonl")[0]["rule"]


def test_a_log_that_cannot_grow_is_found_before_anything_is_asked(copy, out, monkeypatch):
    asked, sync = [], files.os.fsync
    agentvqa.run(BOTH, lambda request: "A", out, data_dir=copy, limit=2)
    log = (out / "replies.jsonl").stat()

    def full(descriptor):
        if files.os.fstat(descriptor).st_ino == log.st_ino:
            raise OSError(errno.ENOSPC, "No space left on device")
        sync(descriptor)

    monkeypatch.setattr(files.os, "fsync", full)
    with pytest.raises(OSError, match=r"replies\.jsonl"):
        agentvqa.run(BOTH, lambda request: asked.append(request), out, data_dir=copy)
    assert (asked, (out / "replies.jsonl").stat().st_size) == ([], log.st_size)


def test_a_finished_folder_says_that_nothing_was_asked(copy, out, capsys):
    agentvqa.run(BOTH, lambda request: "A", out, data_dir=copy)
    assert "Nothing was asked" not in capsys.readouterr().err
    agentvqa.run(BOTH, lambda request: "B", out, data_dir=copy)
    assert "Nothing was asked" in capsys.readouterr().err


def test_a_run_resumes_after_a_line_of_its_items_is_removed(copy, out):
    before = agentvqa.run(BOTH, lambda request: "A", out, data_dir=copy)
    _, *others = (out / "items.jsonl").read_text().splitlines(keepends=True)
    (out / "items.jsonl").write_text("".join(others))
    after = agentvqa.run(BOTH, lambda request: 1 / 0, out, data_dir=copy)
    assert (after["score"], after["n"], after["complete"]) == (before["score"], 12, True)


def test_an_option_that_a_folder_does_not_know_had_its_default(copy, out):
    agentvqa.run(BOTH, lambda request: "A", out, data_dir=copy, limit=2)
    info = json.loads((out / "run.json").read_text())
    del info["settings"]["history"], info["settings"]["system"]
    (out / "run.json").write_text(json.dumps(info))
    assert agentvqa.run(BOTH, lambda request: "A", out, data_dir=copy)["n"] == 12


def test_resuming_reads_the_replies_of_older_readers_anew(copy, out, capsys):
    agentvqa.run(BOTH, lambda request: "A", out, data_dir=copy)
    info, lines = json.loads((out / "run.json").read_text()), lines_of(out / "replies.jsonl")
    (out / "run.json").write_text(json.dumps(info | {"readers_version": 1}))
    misread = (line | {"reading": None, "correct": False} for line in lines)
    (out / "replies.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in misread))
    assert agentvqa.run(BOTH, lambda request: 1 / 0, out, data_dir=copy)["score"] == 0.25
    assert "read anew. Verdicts changed: 3" in capsys.readouterr().err


def test_endless_reasoning_is_stored_without_its_middle(copy, out):
    result = {"text": "A", "reasoning": f"first {'x' * 5_000_000} last"}
    agentvqa.run(BOTH, lambda request: result, out, data_dir=copy, limit=1)
    stored = lines_of(out / "replies.jsonl")[0]["reasoning"]
    assert (stored[:5], stored[-4:], len(stored) < 1_001_000) == ("first", "last", True)


@pytest.mark.parametrize(
    "option", ["--repeats=1000000000", "--timeout=1e12", "--frames=100000", "--concurrency=99999"]
)
def test_a_count_above_its_limit_is_refused_at_once(copy, out, option):
    done = invoke("agentvqa", "run", "--data-dir", copy, "--model=openai:m", "--dry-run", option)
    assert (done.exit_code, option[2:].partition("=")[0] in done.stderr) == (2, True)


def test_a_huge_set_is_sampled_but_never_run_whole(out):
    huge = ("region_counting", "--seed=1", "--per-task=1000000000", "--style=scaffold")
    options = (*huge, "--difficulty=1", "--out", out)
    for command in (("run", "--model=baseline:random"), ("serve",)):
        done = invoke("activevision", *command, *options)
        assert (done.exit_code, "at most 1,000,000" in done.stderr) == (2, True)
    done = invoke("activevision", "run", "--model=baseline:random", *options, "--limit=1")
    assert (done.exit_code, len(lines_of(out / "replies.jsonl"))) == (0, 1)
