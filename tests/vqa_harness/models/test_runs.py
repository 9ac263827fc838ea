"""Each provider's faults, from the real SDK through a whole run to the folder."""

import json
import subprocess
import sys
import time

import pytest

import activevision
import agentvqa
from tests.support.copies import agentvqa_row, video_cell, write_agentvqa
from tests.support.gemini_api import gemini_server
from tests.support.model_apis import Fault, Say, script
from tests.support.providers import GEMINI
from tests.support.transformers_serve import SMOLVLM, smolvlm_server
from vqa_harness.models import dispatch

TASK = "bounded_face_counting"
ITEMS = {"seed": 0, "per_task": 3, "difficulty": 1, "style": "scaffold"}
KEY = "made-up-key-0123456789"
ANSWER = "<answer>2</answer>"


@pytest.fixture
def run(provider, tmp_path, monkeypatch):
    monkeypatch.setattr(dispatch, "FIRST_WAIT_S", 0.01)
    monkeypatch.setenv("MY_KEY", KEY)

    def run(server, **options):
        options = {"base_url": server.url, "api_key_env": "MY_KEY", "concurrency": 1, **options}
        return activevision.run(TASK, model=provider.spec, out=tmp_path / "run", **ITEMS, **options)

    return run


def attempts(folder):
    path = folder / "run/replies.jsonl"
    whole_lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return [json.loads(line) for line in whole_lines]


def test_passing_faults_are_retried_and_each_item_is_paid_for_once(provider, run, tmp_path):
    steps = [provider.api.RATE_LIMIT, Fault(503), ANSWER, Fault(drop=True), ANSWER]
    with provider.server(script(*steps, Fault(200, body=b"<html>"), ANSWER)) as server:
        summary = run(server, price="1000,10000")
    assert (summary["complete"], summary["n"], len(server.requests)) == (True, 3, 7)
    rows = attempts(tmp_path)
    assert [row["retries"] for row in rows] == [2, 1, 1]
    # 100 tokens in and 10 out.
    assert [row["cost"] for row in rows] == pytest.approx([0.2] * 3)
    assert not any(row["id"] in json.dumps(server.requests) for row in rows)


@pytest.mark.slow
class TestThroughARun:
    def test_a_time_out_is_retried(self, provider, run):
        with provider.server(script(Say(delay=60), ANSWER)) as server:
            assert run(server, timeout=2)["complete"]
        assert len(server.requests) == 4

    def test_no_retry_comes_before_the_time_that_the_server_asked_for(self, provider, run):
        arrivals = []

        def reply(body):
            arrivals.append(time.monotonic())
            return Fault(429, headers={"Retry-After": "1"}) if len(arrivals) == 1 else ANSWER

        with provider.server(reply) as server:
            assert run(server)["complete"]
        assert arrivals[1] - arrivals[0] >= 1

    @pytest.mark.parametrize("name", ["BAD_KEY", "UNKNOWN_MODEL", "SPENT_QUOTA"])
    def test_a_fatal_fault_stops_at_once_and_the_run_resumes(self, provider, run, name):
        with provider.server(script(ANSWER, getattr(provider.api, name), ANSWER)) as server:
            stopped = run(server)
            assert (stopped["complete"], stopped["n"], len(server.requests)) == (False, 1, 2)
            assert "HTTP 4" in stopped["stopped"]
            assert (run(server)["complete"], len(server.requests)) == (True, 4)
            assert (run(server)["complete"], len(server.requests)) == (True, 4)

    def test_failed_requests_are_not_scored_and_are_asked_again(self, provider, run, tmp_path):
        broken = Fault(500, f"Nothing works for {KEY}.")
        steps = [broken, broken, Fault(400, "Could not process image"), ANSWER]
        with provider.server(script(*steps)) as server:
            first = run(server, retries=1)
            assert (first["n"], first["failed"], first["complete"]) == (1, 2, False)
            second = run(server)
        assert (second["n"], second["failed"], len(server.requests)) == (3, 0, 6)
        files = (path for path in (tmp_path / "run").rglob("*") if path.is_file())
        assert not any(KEY.encode() in path.read_bytes() for path in files)

    def test_cut_off_refused_and_empty_replies_are_counted_apart(self, provider, run):
        with provider.server(script(Say("I", "cut"), Say("No.", "refused"), "")) as server:
            summary = run(server)
        counts = [summary[name] for name in ("truncated", "refused", "unanswered", "failed", "n")]
        refused = int(provider is not GEMINI)  # Gemini does not mark a refusal.
        assert (counts, summary["score"], summary["complete"]) == ([1, refused, 3, 0, 3], 0, True)

    def test_the_budget_stops_the_run(self, provider, run):
        with provider.server(ANSWER) as server:
            summary = run(server, price="1000,10000", max_cost=0.3)
        assert (summary["complete"], len(server.requests)) == (False, 2)

    def test_a_dry_run_calls_nothing(self, provider, run):
        with provider.server(ANSWER) as server:
            run(server, dry_run=True)
        assert server.requests == []


@pytest.mark.slow
def test_gemini_gets_a_video_whole_and_once_for_all_its_items_and_repeats(tmp_path):
    copy = tmp_path / "copy"
    clip = video_cell(copy, "OpenEQA")
    write_agentvqa(copy, {"OpenEQA": [agentvqa_row(number, Video=clip) for number in range(2)]})
    (video,) = copy.rglob("*.mp4")
    with gemini_server("A") as server:
        options = {"data_dir": copy, "base_url": server.url, "out": tmp_path / "run", "repeats": 2}
        summary = agentvqa.run("OpenEQA", model="gemini:gemini-3.7-flash", **options)
    assert (summary["complete"], summary["score"], len(server.requests)) == (True, 0.5, 4)
    assert [(each.data, each.deleted) for each in server.uploads] == [(video.read_bytes(), True)]
    assert video.stem not in f"{server.uploads[0].opening}{server.requests}"


@pytest.mark.slow
def test_a_run_on_a_real_server_killed_halfway_and_resumed_holds_every_item_once(tmp_path):
    count = 6
    with smolvlm_server() as url:
        command = [sys.executable, "-m", "activevision", "run", TASK, "--out", tmp_path / "run"]
        command += ["--seed", "0", "--per-task", str(count), "--style", "scaffold"]
        command += ["--model", f"openai:{SMOLVLM}", "--base-url", url, "--max-tokens", "8"]
        command += ["--concurrency", "1", "--json"]
        with subprocess.Popen(command) as first:
            try:
                while len(attempts(tmp_path)) < count // 2 and first.poll() is None:
                    time.sleep(0.05)
            finally:
                first.kill()
        before = attempts(tmp_path)
        assert count // 2 <= len(before) < count
        summary = json.loads(subprocess.check_output(command))
    after = attempts(tmp_path)
    assert after[: len(before)] == before
    assert len({row["id"] for row in after}) == len(after) == count
    assert all(row["reply"] and row["input_tokens"] > 64 for row in after)
    assert (summary["complete"], summary["n"]) == (True, count)


def test_keys_in_the_extra_body_or_in_a_reply_reach_no_file(provider, run, tmp_path):
    extra = {"token": "made-up-token", "gateway": {"X-Auth": "made-up-auth"}, "eos_token": "<end>"}
    with provider.server(f"{ANSWER} {KEY} made-up-token made-up-auth") as server:
        assert run(server, extra_body=extra, limit=1)["complete"]
    assert server.requests[0]["token"] == "made-up-token"
    files = [path for path in (tmp_path / "run").rglob("*") if path.is_file()]
    assert [path.name for path in files if b"made-up" in path.read_bytes()] == []
    assert "<end>" in (tmp_path / "run/run.json").read_text()
