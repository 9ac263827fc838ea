"""What users stored with commit 118f942 opens, and goes on from where it stopped."""

import hashlib
import json
import re
from pathlib import Path

import pytest

import activevision
import agentvqa
from tests.support.commands import invoke, lines_of
from tests.support.openai_api import openai_server, text_of
from tests.support.pages import Client, running

pytestmark = pytest.mark.usefixtures("stored")

DEMO = ("minigrid", "--demo")
FRESH = ("singleton_shape_counting", "--seed=3", "--difficulty=1", "--style=scaffold")
DEFAULT_FOLDER = "runs/agentvqa_minigrid_demo_openai-stand-in_e9ac1a20"


def do(*arguments):
    result = invoke(*arguments)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def read_json(*parts):
    return json.loads(Path(*parts).read_bytes())


def served_by(server, folder):
    """Move the runs in a folder to this server's port, and return the options that name it."""
    for path in Path(folder).rglob("run.json"):
        path.write_text(re.sub(r"http://127\.0\.0\.1:\d+/v1", server.url, path.read_text()))
    return "--model=openai:stand-in", "--base-url", server.url, "--concurrency=1"


def released_default_folder(folder):
    """The name that 118f942 gave this run. It depends on the server's port."""
    run = read_json(folder, "run.json")
    identity = json.dumps([[run["model"], run["data"], run["settings"]]], sort_keys=True)
    return Path(DEFAULT_FOLDER[:-8] + hashlib.sha256(identity.encode()).hexdigest()[:8])


def replies_in(folder):
    attempts = lines_of(Path(folder, "replies.jsonl"))
    return {a["id"]: a["reply"] for a in attempts if a["status"] != "failed"}


def assert_resumed(benchmark, folder, had, asked, prompts):
    """It kept what it had, and asked for the rest in the words that it was begun with."""
    prompts = read_json("prompts.json")[prompts]
    assert (len(had), sorted(asked)) == (2, sorted(prompts[2:]))
    assert had.items() <= replies_in(folder).items()
    summary = read_json(folder, "summary.json")
    assert (summary["complete"], summary["n"]) == (True, len(prompts))
    do(benchmark, "validate", folder)


@pytest.mark.parametrize(
    ("benchmark", "folder", "model"),
    [
        ("agentvqa", "finished/agentvqa", "stand-in"),
        ("activevision", "finished/activevision", "stand-in"),
        ("agentvqa", DEFAULT_FOLDER, "stand-in"),
        ("activevision", "unfinished/activevision", "stand-in"),
        ("agentvqa", "unfinished/function", "my_model"),
        ("agentvqa", "unfinished/exam", "first"),
        ("agentvqa", "sweep/effort-low", "stand-in"),
    ],
)
def test_a_run_folder_validates_and_reports(benchmark, folder, model):
    do(benchmark, "validate", folder)
    do(benchmark, "report", folder, "--out=page.html")
    assert model in Path("page.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("benchmark", "options"),
    [("agentvqa", (*DEMO, "--limit=3", "--price=1,2")), ("activevision", (*FRESH, "--per-task=2"))],
)
def test_a_finished_run_asks_nothing_and_keeps_its_score(benchmark, options):
    folder = f"finished/{benchmark}"
    before = read_json(folder, "summary.json")
    with openai_server() as server:
        do(benchmark, "run", *options, *served_by(server, folder), "--out", folder)
    after = read_json(folder, "summary.json")
    assert server.requests == []
    for figure in ("score", "ci_low", "ci_high", "n", "unanswered", "failed", "complete"):
        assert after[figure] == pytest.approx(before[figure])


def test_a_run_under_its_default_name_is_found_and_resumed():
    assert released_default_folder(DEFAULT_FOLDER) == Path(DEFAULT_FOLDER)
    had = replies_in(DEFAULT_FOLDER)
    with openai_server("C") as server:
        options = served_by(server, DEFAULT_FOLDER)
        Path(DEFAULT_FOLDER).rename(released_default_folder(DEFAULT_FOLDER))
        do("agentvqa", "run", *DEMO, "--limit=5", *options)
    (run,) = Path("runs").glob("*/run.json")
    assert_resumed("agentvqa", run.parent, had, map(text_of, server.requests), "agentvqa")


def test_a_run_on_fresh_items_resumes():
    folder = "unfinished/activevision"
    had = replies_in(folder)
    with openai_server("4") as server:
        options = served_by(server, folder)
        do("activevision", "run", *FRESH, "--per-task=5", *options, "--out", folder)
    assert_resumed("activevision", folder, had, map(text_of, server.requests), "activevision")


def test_a_run_of_a_function_resumes():
    folder, asked = "unfinished/function", []
    had = replies_in(folder)

    def my_model(request):
        asked.append(request.text)
        return "C"

    agentvqa.run("minigrid", my_model, folder, demo=True, limit=4)
    assert_resumed("agentvqa", folder, had, asked, "function")


def test_a_sitting_goes_on_at_its_second_item():
    options = "--limit=3", "--name=first", "--out=unfinished/exam"
    with running("agentvqa", "serve", *DEMO, *options) as server:
        state = Client(server.address).call("state")
    assert (state["done"], state["total"]) == (1, 3)
    assert list(replies_in("unfinished/exam").values()) == ["B"]


def test_a_sweep_asks_nothing_and_reports():
    with openai_server() as server:
        options = "--limit=2", "--effort=low,high", *served_by(server, "sweep")
        do("agentvqa", "run", *DEMO, *options, "--out=sweep")
    assert server.requests == []
    assert {run.parent.name for run in Path("sweep").glob("*/run.json")} == {
        "effort-low",
        "effort-high",
    }
    do("agentvqa", "report", "sweep", "--out=page.html")


@pytest.mark.parametrize(("package", "rows"), [(agentvqa, 4), (activevision, 2)])
def test_a_release_validates_loads_and_runs(package, rows):
    release = f"releases/{package.__name__}"
    do(package.__name__, "validate", release)
    dataset = package.load_dataset(data_dir=release, split="test")
    assert len(dataset) == rows
    assert len(package.build_request(dataset[0]).images) == 1
    assert package.run(model="baseline:random", out="run", data_dir=release)["n"] == rows


def test_decisions_hold_in_a_new_release():
    status = json.loads(do("agentvqa", "build", "status", "work", "--json"))
    counts = {"episodes": 6, "screened": 5, "kept": 3, "repaired": 1, "verified": 1, "disputed": 1}
    assert counts.items() <= status.items()
    assert status["rejected"] == {"ambiguous": 1}

    do("agentvqa", "build", "construct", "work")
    do("agentvqa", "build", "release", "work", "--out=again")
    rows = agentvqa.load_dataset(data_dir="again", split="test")
    assert {row["question"]: row["options"]["ABCD".index(row["answer"])] for row in rows} == {
        "Which button is kept?": "Pay",
        "Which button is repaired?": "Pay now",
        "Which button is verified?": "Pay",
        "Which button is open?": "Pay",
    }


def test_screening_again_asks_only_about_the_repaired_draft():
    with openai_server("B") as server:
        do("agentvqa", "build", "screen", "work", *served_by(server, "work"))
    # Once with its picture, and without it once for each of its three options.
    assert ["is repaired?" in text_of(body) for body in server.requests] == [True] * 4


def test_a_photo_log_is_sealed_without_paying_again():
    options = "--per-task=2", "--style=photo", "--out=photos", "--json"
    with openai_server() as server:
        said = do("activevision", "generate", *FRESH[:-1], *options, "--base-url", server.url)
    result = json.loads(said)
    assert (result["sealed"], result["cost"]) == (True, pytest.approx(0.1585))
    assert result["set_aside"] == {"singleton_shape_counting-s3-d1-1": "refused"}
    assert server.requests == []
    do("activevision", "validate", "photos")


def test_no_fixture_names_a_folder_of_the_machine_that_made_it():
    texts = [p for p in Path().rglob("*") if p.suffix in (".json", ".jsonl", ".md")]
    assert len(texts) > 40
    assert [p for p in texts if re.search(r'"/\w+/', p.read_text("utf-8"))] == []
