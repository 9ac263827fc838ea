"""Runs with tools: the loop, its budget, its log and its cost."""

import json
import re
import subprocess
import sys
import threading

import numpy as np
import pytest
from PIL import Image

import activevision
import agentvqa
from tests.support.commands import invoke, lines_of
from tests.support.copies import (
    activevision_items,
    agentvqa_row,
    image_cell,
    video_cell,
    write_activevision,
    write_agentvqa,
)
from tests.support.model_apis import Fault, Say
from tests.support.providers import ANTHROPIC, APIS, GEMINI, OPENAI
from tests.support.reports import write_pointing_release
from vqa_harness.core.errors import InputError
from vqa_harness.core.views import VIEWS

TASK = "region_counting"
BOX = {"box": [0, 0, 0.5, 0.5]}
ZOOM = {"name": "zoom", "arguments": BOX}
STEPS = [
    Say("Perhaps <answer>3</answer>.", reasoning="It is small.", calls=[("zoom", BOX)]),
    Say("", calls=[("mark", {"points": [[0.25, 0.5]]}), ("zoom", {})]),
    Say("<answer>10</answer>"),
]


@pytest.fixture
def run(tmp_path, out):
    copy = write_activevision(tmp_path / "copy", activevision_items(count=1))

    def run(model, **options):
        options = {"tools": "all", "coordinates": "unit-xy", "data_dir": copy} | options
        return activevision.run(TASK, model, out, **options)

    return run


def turn_of(request):
    return sum(message.role == "assistant" for message in request.messages)


@pytest.mark.parametrize("provider", APIS, ids=str)
def test_a_killed_conversation_resumes_without_paying_again(provider, run, tmp_path, out):
    third, replies = threading.Event(), provider.turn_by_turn(*STEPS)

    def reply(body):
        step = replies(body)
        if step is STEPS[2] and not third.is_set():
            third.set()
            process.kill()
        return step

    with provider.server(reply) as server:
        options = {"base_url": server.url, "price": "1000,0", **provider.options}
        given = options | {"tools": "all", "coordinates": "unit-xy", "data_dir": f"{tmp_path}/copy"}
        code = (
            f"import activevision as a; a.run({TASK!r}, {provider.spec!r}, {str(out)!r}, **{given})"
        )
        with subprocess.Popen([sys.executable, "-c", code]) as process:
            pass
        assert third.is_set() and len(lines_of(out / "turns.jsonl")) == 2
        summary = run(provider.spec, **options)
    assert server.requests[2] == server.requests[3] and len(server.requests) == 4
    assert (summary["score"], summary["input_tokens"]) == (1, 300)
    assert summary["cost"] == pytest.approx(0.3)
    [attempt] = lines_of(out / "replies.jsonl")
    steps = [(s["action"], s["boxes"], s["points"], bool(s["fault"])) for s in attempt["steps"]]
    assert steps == [
        ("zoom", [[0, 0, 0.5, 0.5]], [], False),
        ("mark", [], [[0.25, 0.5]], False),
        ("zoom", [], [], True),
    ]
    assert len(list((out / "pictures").iterdir())) == 1
    assert invoke("activevision", "validate", out).exit_code == 0


def test_a_fault_repeats_one_call_and_every_call_is_billed(run):
    steps = list(STEPS)
    steps[1] = Fault(400, "Not today.")
    with OPENAI.server(lambda body: OPENAI.turn_by_turn(*steps)(body)) as server:
        options = {"base_url": server.url, "price": "1000,0"}
        first = run(OPENAI.spec, **options)
        with pytest.raises(InputError, match="other settings"):
            run(OPENAI.spec, **options, tools="zoom")
        steps[1] = STEPS[1]
        second = run(OPENAI.spec, **options)
    assert (first["n"], first["failed"], first["cost"]) == (0, 1, pytest.approx(0.1))
    assert (second["n"], second["cost"], len(server.requests)) == (1, pytest.approx(0.3), 4)


def test_the_budget_in_dollars_holds_within_a_conversation(run):
    asked = []

    def model(request):
        asked.append(turn_of(request))
        return {"text": "<answer>10</answer>", "tool_calls": [ZOOM] * (asked[-1] < 4), "cost": 1}

    for _ in range(2):
        summary = run(model, max_cost=2)
        assert (asked, summary["cost"], summary["n"]) == ([0, 1], 2, 0)
    assert (run(model, max_cost=9)["cost"], asked) == (5, [0, 1, 2, 3, 4])


def test_a_spent_budget_asks_for_the_answer_and_only_that_is_judged(run, out):
    seen = []

    def model(request):
        seen.append(request)
        text = "" if request.must_answer else "<answer>10</answer>"
        return {"text": text, "tool_calls": [{"name": "pan", "arguments": {}}, ZOOM]}

    assert run(model, max_tool_calls=3)["unanswered"] == 1
    results = [message for message in seen[-1].messages if message.role == "tool"]
    assert [len(result.images) for result in results] == [0, 1, 0, 0]
    assert "final answer" in results[-1].text and [r.must_answer for r in seen] == [0, 0, 1]
    assert "its budget was spent" in lines_of(out / "replies.jsonl")[0]["rule"]


def test_a_replay_that_shows_something_else_starts_anew(run, out, caplog):
    def model(request):
        return {
            "text": "<answer>10</answer>",
            "tool_calls": [ZOOM] * (turn_of(request) < 2),
            "cost": 1,
        }

    run(model, max_cost=2)
    first, second = lines_of(out / "turns.jsonl")
    (out / "turns.jsonl").write_text(f"{json.dumps(first)}\n{json.dumps(second | {'seen': ''})}\n")
    assert run(model, max_cost=3)["cost"] == 3
    assert run(model)["cost"] == 5 and len(lines_of(out / "replies.jsonl")[0]["steps"]) == 2


def test_a_sweep_runs_without_tools_once(run, out):
    summaries = run(
        lambda request: str(len(request.tools)), tools="none,zoom,all", max_tool_calls="4,16"
    )
    replies = {path.parent.name: lines_of(path)[0]["reply"] for path in out.glob("*/replies.jsonl")}
    assert len(summaries) == 5 and replies == {
        "tools-none": "0",
        **{f"tools-zoom_max_tool_calls-{n}": "1" for n in (4, 16)},
        **{f"tools-all_max_tool_calls-{n}": "4" for n in (4, 16)},
    }


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (ANTHROPIC.spec, {"max_tool_calls": 100}, "need 101 images, and a request takes 100"),
        ("openai:m", {"max_images": 10}, "need 17 images"),
        ("openai:m", {"tools": "zom"}, "zoom"),
        ("openai:m", {"tools": "none", "max_tool_calls": 4}, "only with --tools"),
        ("openai:m", {"no_image": True}, "nothing to look at"),
        ("agent:claude-code", {}, "its own tools"),
    ],
)
def test_what_cannot_work_is_refused_before_any_request(run, model, options, message):
    with pytest.raises(InputError, match=message):
        run(model, dry_run=True, **options)


def test_the_estimate_counts_the_turns(run):
    options = {"price": "1,1", "dry_run": True, "max_tokens": 100}
    plain, looking = (run("openai:m", tools=tools, **options) for tools in ("none", "zoom"))
    assert looking["cost_high"] > 17 * plain["cost_high"]
    assert "up to 16 calls" in looking["first_request"]["text"]


def test_pictures_are_sized_for_the_final_count(tmp_path, out):
    copy = write_agentvqa(tmp_path / "c", {"Atari": [agentvqa_row(Image=image_cell((2400, 300)))]})
    steps = Say("", calls=[("zoom", {"box": [0, 0, 1, 1]})]), Say("A")
    for budget, width in ((19, 2400), (20, 2000)):
        with ANTHROPIC.server(ANTHROPIC.turn_by_turn(*steps)) as server:
            options = {"tools": "zoom", "max_tool_calls": budget, "base_url": server.url}
            agentvqa.run("atari", ANTHROPIC.spec, out / str(budget), data_dir=copy, **options)
        turns = ANTHROPIC.api.turns_of(server.requests[1])
        assert [image.width for turn in turns for image in turn.images] == [width] * 2
        assert ("had to be shrunk" in turns[-1].text) == (budget == 20)


def stripes_in(image):
    """How many dark stripes cross the middle row of the picture's red tile, and the tile's box."""
    pixels = np.asarray(image.convert("RGB")).astype(int)
    ys, xs = np.nonzero(pixels[..., 0] - pixels[..., 2] > 100)
    row = pixels[round(ys.mean()), xs.min() : xs.max(), 0] < 128
    corners = np.array([[xs.min(), ys.min()], [xs.max(), ys.max()]]) / image.size
    return int((row[1:] & ~row[:-1]).sum()), corners


def play(body):
    """Knows only what the request says and shows."""
    first, *rest = ANTHROPIC.api.turns_of(body)
    count, corners = stripes_in((rest[-1] if rest else first).images[0])
    if rest or "tools" not in body:
        return f"<answer>{count}</answer>"
    pixels = re.search(r"pixels of the (\d+)×(\d+)", first.text)
    scale = pixels.groups() if pixels else re.search(r"from 0 to (\d+)", first.text).groups()
    corners = (corners + np.array([[-0.005], [0.005]])) * np.array(scale, float)
    corners = corners[:, ::-1] if "[y0, x0, y1, x1]" in first.text else corners
    return Say("", calls=[("zoom", {"box": corners.ravel().tolist()})])


@pytest.fixture(scope="module")
def striped(tmp_path_factory):
    items = activevision_items(count=2)
    copy = write_activevision(tmp_path_factory.mktemp("striped"), items)
    for item, (x, y) in zip(items, [(2700, 150), (310, 900)], strict=True):
        image = Image.new("RGB", (3200, 1100), "white")
        image.paste("red", (x, y, x + 70, y + 50))
        for stripe in range(int(item["answer"])):
            image.paste("black", (x + 20 + 2 * stripe, y + 10, x + 21 + 2 * stripe, y + 40))
        image.save(copy / "data" / item["file_name"], compress_level=1)
    return copy


@pytest.mark.parametrize("view", [*VIEWS, None])
def test_zooming_solves_what_the_shrunk_overview_cannot(striped, out, view):
    with ANTHROPIC.server(play) as server:
        options = {"base_url": server.url, "data_dir": striped, "coordinates": view}
        model = "anthropic:claude-sonnet-4-5"
        summary = activevision.run(TASK, model, out, tools="zoom" if view else "none", **options)
    assert (summary["n"], summary["score"]) == (2, 1 if view else 0)


@pytest.mark.parametrize("refused", [False, True])
def test_a_videos_frames_can_be_fetched_and_zoomed_into(tmp_path, out, refused):
    video = video_cell(tmp_path / "c", "MarioQA", frames=40)
    copy = write_agentvqa(tmp_path / "c", {"MarioQA": [agentvqa_row(Video=video)]})
    calls = [("frame", {"seconds": 2}), *[("zoom", {"box": [0, 0, 500, 500], "image": 31})] * 2]
    state = {"final_state": "FAILED"} if refused else {}
    steps = GEMINI.turn_by_turn(Say("", calls=calls), Say("A"))
    with GEMINI.server(steps, polls_needed=0, **state) as server:
        options = {"tools": "all", "data_dir": copy, "base_url": server.url, "price": "1000,0"}
        assert not agentvqa.run("marioqa", GEMINI.spec, out, max_cost=0.05, **options)["n"]
        assert agentvqa.run("marioqa", GEMINI.spec, out, **options)["score"] == 1
    results = [turn for turn in GEMINI.api.turns_of(server.requests[-1]) if turn.role == "tool"]
    assert [turn.images[0].size for turn in results] == [(64, 48), (1024, 768), (1024, 768)]
    assert "2.00 seconds" in results[0].text and len(server.requests) == 2
    pictures = [step["picture"] for step in lines_of(out / "replies.jsonl")[-1]["steps"]]
    assert pictures[0] != pictures[1] == pictures[2] and all((out / p).exists() for p in pictures)


def test_an_item_with_a_target_has_it_as_evidence(tmp_path, out):
    agentvqa.run(
        "all", lambda _: "A", out, data_dir=write_pointing_release(tmp_path / "r", 2), tools="zoom"
    )
    items = {item["id"]: item for item in lines_of(out / "items.jsonl")}
    places = np.array(items["screens-0"]["evidence"]) * (400, 200)
    assert "evidence" not in items["screens-1"] and len(places) == 64
    assert [*places.min(0), *places.max(0)] == pytest.approx([80, 30, 120, 70], abs=5)
