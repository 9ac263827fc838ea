"""Real lmms-eval and real Inspect, beside our own runner, on the same messy replies."""

import hashlib
import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import activevision
from agentvqa.integrations.lmms_tasks import main
from tests.support.commands import invoke, lines_of
from tests.support.copies import agentvqa_row, image_cell, video_cell, write_agentvqa
from tests.support.model_apis import Say
from tests.support.openai_api import Fault, images_of, openai_server, text_of
from tests.support.providers import OPENAI

ROOT = Path(__file__).parents[3]
MODEL = "gemini-like"
LETTERS = [
    "**A**",
    "<think>A or D? " + "Hmm. " * 40 + "</think>The answer is (B).",
    '```json\n{"answer": "C"}\n```',
    "It is not D. " + "The screen is busy. " * 20 + "\n\nFinal answer: \\boxed{A}",
    Fault(400, "The image was rejected."),
    "",
    "I cannot tell.",
    "z",
]
FRESH = {"seed": 3, "per_task": 2, "difficulty": 1, "style": "scaffold"}
FAMILY = "sequential_traversal"
FRESH_FLAGS = [f"--{name.replace('_', '-')}={value}" for name, value in FRESH.items()]


def fingerprint(image):
    return hashlib.sha256(image.convert("RGB").tobytes()).hexdigest()


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """A scripted server, and each benchmark's own run against it."""
    folder = tmp_path_factory.mktemp("harnesses")
    taps = ["Tap: [50, 150]", "Tap: [20, 30]", "up", "down"]
    sources = {
        "AitW": [agentvqa_row(number, Options=taps) for number in range(5)],
        "MONDAY": [agentvqa_row(6, Images=[image_cell()] * 3)],
        "MarioQA": [agentvqa_row(n, Video=video_cell(folder / "copy", "MarioQA")) for n in (5, 7)],
    }
    write_agentvqa(folder / "copy", sources)
    forms = [
        "<answer>{}</answer>",
        "<think><answer>Q</answer></think>Final answer: **{}**",
        "<answer>Z</answer>",
        "?",
    ]
    items = [
        activevision.generate(t, 3, i, 1)
        for t in activevision.tasks.FAMILIES[FAMILY]
        for i in (0, 1)
    ]
    pictures = {
        fingerprint(i.render("scaffold")): forms[n % 4].format(i.answer)
        for n, i in enumerate(items)
    }
    pictures[next(iter(pictures))] = Fault(400, "The image was rejected.")

    def reply(body):
        text = text_of(body)
        if "Which is number" in text:
            return LETTERS[int(text.partition("Which is number ")[2][0])]
        return pictures[fingerprint(images_of(body)[0])]

    with openai_server(reply) as server:
        for name, arguments in (
            ("agentvqa", ["aitw,monday,marioqa", "--data-dir", folder / "copy", "--frames=3"]),
            ("activevision", [FAMILY, *FRESH_FLAGS]),
        ):
            model = ["--model", f"openai:{MODEL}", "--base-url", server.url]
            assert invoke(name, "run", *arguments, *model, "--out", folder / name).exit_code == 1
        yield folder, server


def verdicts(run):
    return {
        line["id"]: (line["correct"], line["reading"], line["error"] is None and line["prompt"])
        for line in lines_of(run / "replies.jsonl")
    }


def check_scored_again(name, log, folder, out):
    assert invoke(name, "score", log, "--out", out).exit_code == 1
    assert verdicts(out) == verdicts(folder / name)


def call(*command, **options):
    done = subprocess.run(
        [str(part) for part in command], capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout + done.stderr


@pytest.mark.slow
def test_lmms_eval_gives_our_verdicts(world, tmp_path):
    folder, server = world
    python = os.environ["LMMS_EVAL_PYTHON"]
    options = ["--data-dir", folder / "copy", "--model", MODEL, "--frames=3", *FRESH_FLAGS]
    call(
        python,
        "-m",
        "agentvqa.integrations.lmms_tasks",
        *options,
        "--out",
        tmp_path / "tasks",
        cwd=tmp_path,
    )
    groups = {"agentvqa": "agentvqa", "activevision": f"activevision_fresh_{FAMILY}"}
    model = f"model_version={MODEL},base_url={server.url},api_key=none,max_retries=1,timeout=120"
    printed = call(
        *(python, "-m", "lmms_eval", "--model", "openai", "--model_args", model),
        *("--include_path", tmp_path / "tasks", "--tasks", ",".join(groups.values())),
        *("--log_samples", "--output_path", tmp_path / "logs", "--verbosity", "DEBUG"),
        cwd=tmp_path,
    )
    assert "agentvqa_web (custom)" in printed
    results = json.loads(next(tmp_path.glob("logs/*/*results.json")).read_text())["results"]
    for (name, group), score in zip(groups.items(), ("accuracy", "exact_match"), strict=True):
        ours = json.loads((folder / name / "summary.json").read_text())
        assert 0 < ours["score"] < 1 and ours["failed"] == 1
        names = {score: "score", "scored": "n"} | {
            n: n for n in ("ci_low", "chance", "unanswered", "failed")
        }
        for theirs, key in names.items():
            assert results[group][f"{theirs},none"] == pytest.approx(ours[key])
        (tmp_path / name).mkdir()
        for file in tmp_path.glob(f"logs/*/*samples_{name}*"):
            file.rename(tmp_path / name / file.name)
        judged = {
            s[score]["id"]: s[score]["correct"]
            for f in (tmp_path / name).iterdir()
            for s in lines_of(f)
        }
        assert judged == {item: verdict[0] for item, verdict in verdicts(folder / name).items()}
        check_scored_again(name, tmp_path / name, folder, tmp_path / f"{name}-run")


@pytest.mark.slow
@pytest.mark.parametrize(("name", "log_format"), [("agentvqa", "eval"), ("activevision", "json")])
def test_inspect_gives_our_verdicts(world, tmp_path, name, log_format):
    from inspect_ai.log import read_eval_log

    folder, server = world
    arguments = {"config": "aitw,monday,marioqa", "data_dir": folder / "copy", "frames": 3}
    arguments = arguments if name == "agentvqa" else {"config": FAMILY, **FRESH}
    call(
        *(sys.executable, "-m", "inspect_ai._cli.main", "eval", f"agentvqa/{name}"),
        *(part for key, value in arguments.items() for part in ("-T", f"{key}={value}")),
        *("--model", f"openai-api/local/{MODEL}", "--log-dir", tmp_path / "logs"),
        *("--log-format", log_format, "--display", "plain"),
        cwd=tmp_path,
        env=os.environ | {"LOCAL_BASE_URL": server.url, "LOCAL_API_KEY": "none"},
    )
    (path,) = tmp_path.glob(f"logs/*.{log_format}")
    log = read_eval_log(path)
    judged = {
        s.id: None if s.error else next(iter(s.scores.values())).value == "C" for s in log.samples
    }
    assert judged == {item: verdict[0] for item, verdict in verdicts(folder / name).items()}
    ours, theirs = (
        json.loads((folder / name / "summary.json").read_text()),
        log.results.scores[0].metrics,
    )
    assert [theirs[key].value for key in ("accuracy", "ci_low", "n")] == pytest.approx(
        [ours[key] for key in ("score", "ci_low", "n")]
    )
    check_scored_again(name, path, folder, tmp_path / "run")


def test_there_is_a_task_for_every_config(tmp_path):
    result = CliRunner().invoke(
        main, ["--out", str(tmp_path), "--coordinates", "gemini", "--seed=9"]
    )
    names = {path.stem for path in Path(result.stdout.strip()).glob("*.yaml")}
    assert len({name for name in names if "demo" not in name}) == 29 + 21 + 21
    assert {
        "agentvqa_demo_web",
        "agentvqa_vsi_bench",
        "activevision_fresh_region_counting",
    } <= names
    assert "coordinates: 1000-yx" in (tmp_path / "agentvqa_aitw.yaml").read_text()
    assert "seed: 9" in (tmp_path / "activevision_fresh_region_counting.yaml").read_text()
    assert CliRunner().invoke(main, ["--out", str(tmp_path.parent)]).exit_code == 2


def test_a_samples_file_keeps_its_failures_and_its_items(tmp_path):
    rows = [agentvqa_row(number) for number in range(3)]
    copy = write_agentvqa(tmp_path / "copy", {"Atari": rows})
    invoke(
        "agentvqa",
        "run",
        "atari",
        "--data-dir",
        copy,
        "--model",
        "baseline:random",
        "--out",
        tmp_path / "r",
    )
    replies = ["A", None, "[LMMS_EVAL_REQUEST_FAILED after 5 retries] Option C timed out"]
    with (tmp_path / "samples.jsonl").open("w") as file:
        for number, (item, reply) in enumerate(
            zip(lines_of(tmp_path / "r/items.jsonl"), replies, strict=True)
        ):
            record = item | {"reply": reply, "selection": {"data_dir": str(copy)}}
            print(
                json.dumps({"doc_id": number, "filtered_resps": str(reply), "accuracy": record}),
                file=file,
            )
    command = ("agentvqa", "score", tmp_path / "samples.jsonl", "--json", "--out")
    summary = json.loads(invoke(*command, tmp_path / "a").stdout)
    assert (summary["score"], summary["unanswered"], summary["failed"]) == (0.5, 1, 1)
    write_agentvqa(copy, {"Atari": rows[::-1]})
    assert "other items with the same ids" in invoke(*command, tmp_path / "b").stderr


def test_the_example_for_any_other_harness_works():
    example = ROOT / "docs/examples/own_harness.py"
    assert example.read_text() in (ROOT / "docs/harnesses.md").read_text()
    score = runpy.run_path(str(example))["score"]
    shares = [score(lambda images, text, letter=letter: letter)["accuracy"] for letter in "ABCDEF"]
    assert sum(shares) == pytest.approx(1)


@pytest.mark.slow
def test_inspect_offers_our_tools_and_keeps_their_budget(tmp_path):
    from inspect_ai.log import read_eval_log

    item = activevision.generate("region_counting", 3, 0, 1)
    zoom = Say("<answer>0</answer>", calls=[("zoom", {"box": [0, 0, 0.25, 0.5], "image": 0})])
    steps = OPENAI.turn_by_turn(zoom, zoom, Say(f"<answer>{item.answer}</answer>"))
    given = FRESH | {"config": item.task, "per_task": 1, "coordinates": "unit-xy"}
    given |= {"tools": "zoom", "max_tool_calls": 2}
    with openai_server(steps, needs_state=False) as server:
        call(
            *(sys.executable, "-m", "inspect_ai._cli.main", "eval", "agentvqa/activevision"),
            *(part for name, value in given.items() for part in ("-T", f"{name}={value}")),
            *("--model", f"openai-api/local/{MODEL}", "--model-base-url", server.url),
            *("--log-dir", tmp_path, "--display", "none"),
            cwd=tmp_path,
            env=os.environ | {"LOCAL_API_KEY": "none"},
        )
    [sample] = read_eval_log(next(tmp_path.glob("*.eval"))).samples
    assert sample.scores["activevision_reader"].value == "C"
    assert ["tools" in body for body in server.requests] == [True, True, False]
    part = activevision.tools.zoom(item.render("scaffold"), (0, 0, 384, 512))
    seen = [image for turn in OPENAI.api.turns_of(server.requests[-1]) for image in turn.images]
    assert [fingerprint(image) for image in seen[1:]] == [fingerprint(part)] * 2
