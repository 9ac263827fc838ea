import asyncio
import errno
import json
import re
import signal
import subprocess
import sys
import threading

import pytest
from scipy.stats import binomtest

import activevision
import agentvqa
from tests.support.commands import invoke, lines_of
from tests.support.copies import (
    AGENTVQA_COMMIT,
    AGENTVQA_REPO,
    agentvqa_row,
    video_cell,
    write_agentvqa,
)
from tests.support.openai_api import Say, images_of, openai_server, text_of
from vqa_harness.core.errors import InputError
from vqa_harness.runs.store.folder import RunFolder

BOTH = "atari,erqa"


def number_in(text):
    return int(re.search(r"number (\d+)", text)[1])


def right(request):
    """Finds the right option by its text, wherever it stands."""
    return re.search(rf"([A-D])\. {'wxyz'[number_in(request.text) % 4]}", request.text)[1]


class Counting:
    def __init__(self, answer=right):
        self.answer, self.asked = answer, []

    def __call__(self, request):
        self.asked.append(number_in(request.text))
        return self.answer(request)


def test_failures_are_left_out_and_unreadable_replies_are_wrong(copy, out):
    def model(request):
        number = number_in(request.text)
        if number < 2:
            raise TimeoutError("no answer")
        return {2: "No idea.", 3: None, 4: "B"}.get(number, f"The answer is {right(request)}.")

    summary = agentvqa.run(BOTH, model, out, data_dir=copy)
    interval = binomtest(7, 10).proportion_ci(method="wilson")
    assert (summary["ci_low"], summary["ci_high"]) == pytest.approx(tuple(interval))
    expected = {"score": 0.7, "n": 10, "failed": 2, "unanswered": 2, "chance": 0.25}
    assert {key: summary[key] for key in expected} == expected
    assert (summary["score_answered"], summary["complete"], summary["cost"]) == (7 / 8, False, None)
    assert summary["by_domain"]["robotics"]["score"] == 1
    assert summary == json.loads((out / "summary.json").read_text())
    assert invoke("agentvqa", "validate", out).exit_code == 0


def test_a_resumed_run_asks_only_for_what_is_missing(copy, out):
    model = Counting(lambda request: 1 / 0 if number_in(request.text) == 3 else "A")
    agentvqa.run(BOTH, model, out, data_dir=copy)
    log = (out / "replies.jsonl").read_bytes()
    (out / "replies.jsonl").write_bytes(log[:-40])
    cut = number_in(json.loads(log.splitlines()[-1])["prompt"])
    model = Counting()
    assert agentvqa.run(BOTH, model, out, data_dir=copy, concurrency=1)["complete"]
    assert agentvqa.run(BOTH, model, out, data_dir=copy, concurrency=3)["n"] == 12
    assert model.asked == [cut, 3]
    assert invoke("agentvqa", "validate", out).exit_code == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"history": False}, "history is true there and false here"),
        ({"coordinates": "gemini"}, 'coordinates is "unit-xy" there and "1000-yx" here'),
        ({"limit": 3}, "limit is not set there and 3 here"),
        ({"model_name": "other"}, "model is"),
    ],
)
def test_other_settings_are_refused_with_the_difference(copy, out, change, message):
    agentvqa.run(BOTH, right, out, data_dir=copy)
    with pytest.raises(InputError, match=message):
        agentvqa.run(BOTH, right, out, data_dir=copy, **change)


def test_changed_data_is_refused(copy, out):
    agentvqa.run("atari", right, out, data_dir=copy)
    write_agentvqa(copy, {"Atari": [agentvqa_row(n, Answer=0) for n in range(8)]})
    with pytest.raises(InputError, match="checksum is"):
        agentvqa.run("atari", right, out, data_dir=copy)


def test_a_second_process_and_a_foreign_folder_are_refused(copy, out):
    with RunFolder(out).locked(), pytest.raises(InputError, match="Another process"):
        agentvqa.run(BOTH, right, out, data_dir=copy)
    with pytest.raises(InputError, match="something other than a run"):
        agentvqa.run(BOTH, right, copy, data_dir=copy)


def test_a_limit_is_spread_seeded_and_can_grow(copy, out, tmp_path):
    model = Counting()
    summary = agentvqa.run(BOTH, model, out, data_dir=copy, limit=6)
    assert [group["n"] for group in summary["by_source"].values()] == [4, 2]
    other = Counting()
    agentvqa.run(BOTH, other, tmp_path / "other", data_dir=copy, limit=6, sample_seed=1)
    assert other.asked != model.asked
    assert agentvqa.run(BOTH, model, out, data_dir=copy, limit=9)["complete"]
    assert len(model.asked) == len(set(model.asked)) == 9


def test_a_limit_fetches_only_its_items_videos(hub, tmp_path, out):
    rows = [
        agentvqa_row(Video=video_cell(tmp_path / "r", "OpenEQA", frames=n)) for n in range(3, 9)
    ]
    hub.add(AGENTVQA_REPO, AGENTVQA_COMMIT, write_agentvqa(tmp_path / "r", {"OpenEQA": rows}))
    assert agentvqa.run("openeqa", right, out, limit=2)["origin"] == "published"
    assert len([path for path in hub.downloads if path.endswith(".mp4")]) == 2


def test_rotation_exposes_a_liking_and_repeats_are_not_items(copy, out, tmp_path):
    options = {"data_dir": copy, "rotate_options": True, "repeats": 2}
    assert agentvqa.run(BOTH, right, out, **options)["score"] == 1
    summary = agentvqa.run(BOTH, lambda request: "A", tmp_path / "a", **options)
    assert (summary["score"], summary["n"], summary["replies"]) == (0.25, 12, 96)


def test_identical_repeats_do_not_narrow_the_interval(copy, tmp_path):
    once, often = (
        agentvqa.run(BOTH, lambda request: "A", tmp_path / str(n), data_dir=copy, repeats=n)
        for n in (1, 5)
    )
    assert (often["ci_low"], often["ci_high"]) == pytest.approx((once["ci_low"], once["ci_high"]))


def test_a_malformed_row_stops_a_run_unless_it_is_skipped(tmp_path, out):
    copy = write_agentvqa(tmp_path / "c", {"Atari": [agentvqa_row(), agentvqa_row(Answer=7)]})
    command = (
        "agentvqa",
        "run",
        "atari",
        "--data-dir",
        copy,
        "--model",
        "baseline:constant",
        "--out",
        out,
    )
    stopped = invoke(*command)
    assert (stopped.exit_code, "row 1, field Answer" in stopped.stderr) == (2, True)
    skipped = invoke(*command, "--skip-invalid")
    assert (skipped.exit_code, "Skipped: atari-1" in skipped.stdout) == (1, True)


def test_an_oversized_reply_is_refused_alone(copy, out):
    def model(request):
        return "A" * 10_000_001 if number_in(request.text) == 0 else right(request)

    summary = agentvqa.run(BOTH, model, out, data_dir=copy)
    assert (summary["n"], summary["failed"], summary["score"]) == (11, 1, 1)


def test_an_async_function_runs_inside_a_running_loop(copy, out):
    async def model(request):
        await asyncio.sleep(0)
        return right(request) + " \ud800"

    async def notebook():
        return agentvqa.run(BOTH, model, out, data_dir=copy, concurrency=4)

    assert asyncio.run(notebook())["n"] == 12
    assert lines_of(out / "replies.jsonl")[0]["reply"].endswith("\ud800")


def test_two_functions_never_share_a_default_folder(copy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scores = [agentvqa.run(BOTH, lambda r, f=f: f(r), data_dir=copy)["score"] for f in (right, str)]
    assert scores == [1, 0]


def test_a_full_disk_stops_the_run_and_it_resumes(copy, out, monkeypatch):
    model, add = Counting(), RunFolder.add_attempt

    def add_until_full(folder, attempt, workspace):
        if len(model.asked) > 4:
            with (out / "replies.jsonl").open("a") as file:
                file.write('{"id": "ata')
            raise OSError(errno.ENOSPC, "No space left on device")
        add(folder, attempt)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(RunFolder, "add_attempt", add_until_full)
        agentvqa.run(BOTH, model, out, data_dir=copy)
    assert agentvqa.run(BOTH, model, out, data_dir=copy)["complete"]
    assert sorted(model.asked) == sorted([*range(12), model.asked[4]])


@pytest.mark.parametrize(
    ("how", "asked_twice"), [(signal.SIGINT, 0), (signal.SIGTERM, 0), (signal.SIGKILL, 2)]
)
def test_a_signal_loses_no_reply_that_arrived(copy, out, how, asked_twice):
    held, release = threading.Semaphore(0), threading.Event()

    def reply(body):
        if number_in(text_of(body)) >= 4 and not release.is_set():
            held.release()
            release.wait(60)
        return "A"

    with openai_server(reply) as server:
        command = ["run", BOTH, "--data-dir", copy, "--out", out, "--model", "openai:m"]
        command += ["--base-url", server.url, "--concurrency", "2"]
        # A shell's background job ignores SIGINT, and its children inherit that.
        program = (
            "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
            "from agentvqa.cli import main; main()"
        )
        with subprocess.Popen(
            [sys.executable, "-c", program, *command], stderr=subprocess.PIPE
        ) as child:
            assert held.acquire(timeout=120) and held.acquire(timeout=120)
            child.send_signal(how)
            while (line := child.stderr.readline()) and b"Waiting for 2" not in line:
                pass
            release.set()
            assert b"Traceback" not in child.stderr.read()
        assert invoke("agentvqa", *command).exit_code == 0
    assert len(server.requests) == 12 + asked_twice
    assert len({line["id"] for line in lines_of(out / "replies.jsonl")}) == 12


def test_the_budget_stops_a_run_and_counts_earlier_starts(copy, out):
    with openai_server(lambda body: Say("A", input_tokens=900, output_tokens=100)) as server:
        options = {"data_dir": copy, "base_url": server.url, "concurrency": 1}
        with pytest.raises(InputError, match="price of openai:m is unknown"):
            agentvqa.run(BOTH, "openai:m", out, max_cost=1, **options)
        for budget, n in ((3, 3), (3, 3), (4.5, 5)):
            summary = agentvqa.run(
                BOTH, "openai:m", out, price="1000,1000", max_cost=budget, **options
            )
            assert (summary["n"], summary["cost"], len(server.requests)) == (n, n, n)
    assert (summary["complete"], summary["missing"], "budget" in summary["stopped"]) == (
        False,
        7,
        True,
    )


def test_a_dry_run_calls_and_writes_nothing(copy, out):
    with openai_server() as server:
        result = invoke(
            *("agentvqa", "run", BOTH, "--data-dir", copy, "--out", out, "--model", "openai:m"),
            *("--base-url", server.url, "--price", "0,1000", "--max-tokens", "2000"),
            *("--repeats", "2", "--dry-run"),
        )
    assert (server.requests, out.exists()) == ([], False)
    for part in ("[image/jpeg, 200×400]", "number 0?", "24 requests", "$0.2400", "$48.00"):
        assert part in result.stdout


def test_a_sweep_decodes_each_video_once(tmp_path, out, monkeypatch):
    from vqa_harness.media import frames

    decoded, decode = [], frames.decode_at
    monkeypatch.setattr(frames, "decode_at", lambda *a: decoded.append(a) or decode(*a))
    clip = video_cell(tmp_path / "c", "MarioQA")
    copy = write_agentvqa(tmp_path / "c", {"MarioQA": [agentvqa_row(Video=clip)]})
    with openai_server() as server:
        options = {"base_url": server.url, "frames": [2, 5], "effort": "low,high"}
        assert len(agentvqa.run("marioqa", "openai:m", out, data_dir=copy, **options)) == 4
    sent = {(body["reasoning_effort"], len(images_of(body))) for body in server.requests}
    assert (sent, len(decoded)) == ({("low", 2), ("low", 5), ("high", 2), ("high", 5)}, 1)
    assert (out / "effort-high_frames-5" / "summary.json").exists()
    assert "Frames" in (out / "report.html").read_text()


@pytest.mark.parametrize(
    ("model", "options", "temperature"),
    [
        ("m", {}, 0.2),
        ("gpt-5", {}, None),
        ("m", {"effort": "high"}, 0.8),
        ("m", {"temperature": "none"}, None),
    ],
)
def test_the_temperature_is_the_papers(copy, out, model, options, temperature, capsys):
    with openai_server() as server:
        agentvqa.run(
            "atari", f"openai:{model}", out, data_dir=copy, base_url=server.url, limit=1, **options
        )
    assert server.requests[0].get("temperature") == temperature
    assert f"view unit-xy, temperature {temperature or 'not set'}" in capsys.readouterr().err


def test_no_key_reaches_the_folder(copy, out, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", "secret-of-the-variable")
    with openai_server() as server:
        options = {"api_key_env": "MY_API_KEY", "extra_body": {"api_key": "secret-of-the-body"}}
        agentvqa.run(
            "atari", "openai:m", out, data_dir=copy, base_url=server.url, limit=1, **options
        )
    assert not [path for path in out.rglob("*.*") if b"secret-of" in path.read_bytes()]


def test_the_constant_baseline_gives_each_sources_commonest_answer(tmp_path, out):
    sources = {"Atari": [1, 1, 1, 0], "ERQA": [3, 2, 3, 0]}
    rows = {
        name: [agentvqa_row(n, Answer=a) for n, a in enumerate(key)]
        for name, key in sources.items()
    }
    summary = agentvqa.run(
        BOTH, "baseline:constant", out, data_dir=write_agentvqa(tmp_path / "c", rows)
    )
    assert (summary["score"], summary["cost"]) == (5 / 8, 0)


def test_the_random_baseline_scores_about_chance(copy, out):
    summary = agentvqa.run(BOTH, "baseline:random", out, data_dir=copy, repeats=40)
    assert summary["score"] == pytest.approx(0.25, abs=0.06)


def test_fresh_items_run_and_never_show_their_id(out):
    answers = iter(
        activevision.generate("maze_path_tracing", 5, index).answer for index in range(2)
    )
    seen = []

    def model(request):
        seen.append(request)
        return f"<answer>{next(answers)[::-1]}</answer>"

    summary = activevision.run(
        "maze_path_tracing", model, out, seed=5, per_task=2, style="scaffold"
    )
    assert (summary["score"], summary["score_official"], summary["origin"]) == (1, 0, "generated")
    assert "maze_path" not in repr(seen)
    assert (out / lines_of(out / "items.jsonl")[0]["solution"]).is_file()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"repeats": 0}, "repeats must be"),
        ({"limt": 3}, "Did you mean limit"),
        ({"frames": "8,x"}, "frames must be"),
        ({"max_cost": float("nan")}, "max_cost must be"),
        ({"extra_body": "{"}, "extra_body is not JSON"),
        ({"effort": "high"}, "effort does not apply to a baseline"),
        ({"prompt": "absent.txt"}, "Cannot read absent.txt"),
        ({"answer_mode": "action", "rotate_options": True}, "cannot be rotated"),
    ],
)
def test_wrong_options_are_named_before_anything_is_written(copy, out, options, message):
    with pytest.raises(InputError, match=message):
        agentvqa.run(BOTH, "baseline:random", out, data_dir=copy, **options)
    assert not out.exists()
