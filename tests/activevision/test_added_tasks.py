"""Tasks from other packages, and `Task`s passed in Python."""

import json
import os
import sys
from dataclasses import replace

import evaluate
import pytest

import activevision
from activevision.answer_spaces import Count, Letter
from activevision.data.selection import open_items
from activevision.exam import EXAMINER
from activevision.tasks import _added
from tests.support.commands import invoke
from vqa_harness.core.errors import InputError

SOURCE = """
from activevision.answer_spaces import Count
from activevision.evidence import Evidence, numbered
from activevision.scene import Disc, Ground, Role, Scene
from activevision.task import Puzzle, Task

def build(rng, difficulty, answer):
    centres = [(30 + 40 * i, rng.uniform(20, 80)) for i in range(answer)]
    scene = Scene(Ground.SAND, tuple(Disc(Role.STONE, c, 9) for c in centres), 200, 100)
    return Puzzle("How many stones?", answer, scene, Evidence(tuple(numbered(centres))))

TASK = Task(
    "stone_counting", "distributed_scanning", "Count.", {3: Count(1, 4)},
    lambda *arguments: build(*arguments), "Pebbles.",
)
"""
FRESH = {"seed": 1, "per_task": 3, "style": "scaffold"}
FLAGS = ["--seed=1", "--per-task=3", "--style=scaffold"]


@pytest.fixture(autouse=True)
def forget():
    """Call it to be like a new process, which has none of the tasks that were passed."""
    _added.discover.cache_clear()
    yield _added.discover.cache_clear
    _added.discover.cache_clear()


@pytest.fixture
def task():
    names = {}
    exec(SOURCE, names)
    return names["TASK"]


@pytest.fixture
def install(tmp_path, monkeypatch, forget):
    """Install packages, each with the source of its one module. Installing none removes them."""
    site = tmp_path / "site"
    (site / "plug-1.dist-info").mkdir(parents=True)
    (site / "plug-1.dist-info" / "METADATA").write_text("Name: plug\nVersion: 1\n")
    monkeypatch.setenv("PYTHONPATH", f"{site}{os.pathsep}{os.environ.get('PYTHONPATH', '')}")

    def install(**sources):
        for name, source in sources.items():
            (site / f"plug_{name}.py").write_text(source)
        entries = "".join(f"{name} = plug_{name}:TASK\n" for name in sources)
        (site / "plug-1.dist-info" / "entry_points.txt").write_text(
            f"[activevision.tasks]\n{entries}"
        )
        monkeypatch.syspath_prepend(site)
        forget()

    yield install
    for name in [name for name in sys.modules if name.startswith("plug_")]:
        del sys.modules[name]


def succeeds(*arguments):
    result = invoke("activevision", *arguments)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def test_an_installed_task_is_listed_and_joins_neither_all_nor_its_family(install):
    install(stones=SOURCE)
    sizes = {row["config"]: row["items"] for row in json.loads(succeeds("list", "--json"))}
    assert (sizes["all"], sizes["distributed_scanning"], sizes["stone_counting"]) == (85, 25, 5)
    assert "stone_counting" in succeeds("list")
    assert list(activevision.TASKS)[17:] == ["stone_counting"]
    assert len(open_items("all", seed=1).groups) == 17
    both = open_items("stone_counting,distributed_scanning", seed=1)
    assert (both.config, len(both.groups)) == ("distributed_scanning,stone_counting", 6)
    with pytest.raises(InputError, match="No items of stone_counting were published"):
        open_items("stone_counting")
    with pytest.raises(InputError, match="Did you mean stone_counting"):
        open_items("stone_countin", seed=1)


def test_a_release_of_an_installed_task_stands_without_it(install, tmp_path):
    install(stones=SOURCE)
    release, copy = tmp_path / "release", tmp_path / "copy"
    config = "stone_counting,maze_path_tracing"
    succeeds("generate", config, *FLAGS, "--per-task=1", "--workers=1", "--out", release)
    succeeds("gallery", "stone_counting", "--out", tmp_path)
    assert "How many stones?" in (tmp_path / "gallery.md").read_text()

    install()
    succeeds("validate", release)
    succeeds("export", "--data-dir", release, "--out", copy)
    rows = activevision.load_dataset(data_dir=copy, split="test")
    assert dict(zip(rows["task"], rows["chance"], strict=True)) == {
        "maze_path_tracing": None,
        "stone_counting": 1 / 4,
    }
    key = activevision.load_dataset("stone_counting", data_dir=copy, split="test")[0]["answer"]
    summary = activevision.run("stone_counting", lambda _: key, tmp_path / "run", data_dir=copy)
    assert (summary["score"], summary["chance"]) == (1, 1 / 4)
    record = next(open_items("stone_counting", data_dir=copy).records())
    assert EXAMINER.practice(record) is None
    assert EXAMINER.show(record, solved=True).question == "How many stones?"


def test_replies_to_an_installed_task_are_scored_by_their_ids(install, tmp_path):
    install(stones=SOURCE)
    reply = activevision.generate("stone_counting", 1).answer
    file = tmp_path / "replies.jsonl"
    file.write_text(json.dumps({"id": "stone_counting-s1-d3-0", "reply": reply}))
    summary = json.loads(succeeds("score", file, "--out", tmp_path / "run", "--json"))
    assert (summary["score"], summary["n"]) == (1, 1)


def test_the_run_of_a_passed_task_scores_and_reports_without_it(task, forget, tmp_path):
    keys = [activevision.generate(task, 1, index).answer for index in range(3)]
    summary = activevision.run(task, lambda _: keys[0], tmp_path / "run", **FRESH)
    assert summary["score"] == pytest.approx(keys.count(keys[0]) / 3)
    assert activevision.run([task], "baseline:random", tmp_path / "random", **FRESH)["n"] == 3
    assert "stone_counting" not in activevision.TASKS

    forget()
    again = json.loads(succeeds("score", tmp_path / "run", "--json"))
    assert (again["score"], again["chance"]) == (summary["score"], 1 / 4)
    succeeds("validate", tmp_path / "run")
    succeeds("report", tmp_path / "run", "--out", tmp_path / "report.html")
    assert "stone_counting" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("streaming", [False, True])
def test_a_passed_task_loads_beside_a_published_one_and_the_metric_takes_both(
    task, forget, streaming
):
    config = [task, activevision.TASKS["maze_path_tracing"]]
    options = {**FRESH, "per_task": 1, "split": "test", "streaming": streaming}
    rows = list(activevision.load_dataset(config, **options))
    assert [row["task"] for row in rows] == ["maze_path_tracing", "stone_counting"]

    forget()
    metric, keys = evaluate.load("activevision_exact"), [row["answer"] for row in rows]
    by_rows = metric.compute(predictions=keys, references=rows)
    by_tasks = metric.compute(predictions=keys, references=keys, tasks=config[::-1])
    assert by_rows["by_task"] == by_tasks["by_task"]
    assert (by_rows["exact_match"], by_rows["by_task"]["stone_counting"]["chance"]) == (1, 1 / 4)


def test_an_edited_task_finds_neither_the_cache_nor_the_run_of_its_earlier_form(task, tmp_path):
    edited = replace(task, build=lambda *a: replace(task.build(*a), question="How many now?"))
    for each, question in ((task, "How many stones?"), (edited, "How many now?")):
        rows = activevision.load_dataset(each, split="test", **FRESH)
        assert rows[0]["question"].startswith(question)
    activevision.run(task, "baseline:random", tmp_path, **FRESH)
    with pytest.raises(InputError, match="added_tasks"):
        activevision.run(edited, "baseline:random", tmp_path, **FRESH)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("import absent_library", "bad .plug_bad:TASK. is broken: .*absent_library"),
        ("raise SystemExit(3)", "is broken: SystemExit"),
        ("TASK = 'stones'", "It is a str, not an activevision.task.Task"),
        (SOURCE.replace("stone_counting", "region_counting"), "region_counting is taken"),
        (SOURCE.replace("stone_counting", "Stones 2"), "'Stones 2' cannot name a task"),
    ],
)
def test_a_broken_entry_says_why_and_spoils_nothing_else(install, source, message):
    install(bad=source, stones=SOURCE)
    with pytest.raises(InputError, match=message):
        open_items("bad", seed=1)
    assert [task.name for task in activevision.TASKS.values()][17:] == ["stone_counting"]
    assert activevision.TASKS["region_counting"].rule != "Count."
    listed = invoke("activevision", "list")
    assert (listed.exit_code, "plug_bad:TASK" in listed.stderr) == (0, True)


def test_two_entries_of_one_name_are_both_refused(install):
    install(one=SOURCE, other=SOURCE)
    with pytest.raises(InputError, match="named stone_counting: plug_one:TASK, plug_other:TASK"):
        activevision.generate("stone_counting", 1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"name": "maze_path_tracing"}, "is taken by the published tasks"),
        ({"name": "all"}, "is taken by the published tasks"),
        ({"category": "all"}, "cannot have the category all"),
        ({"answers": {2: Letter(3), 3: Count(1, 2)}}, "answer spaces of one type"),
        ({"build": lambda *_: 1 / 0}, "cannot make an item: ZeroDivisionError"),
    ],
)
def test_a_passed_task_that_cannot_work_is_refused(task, changes, message):
    with pytest.raises(InputError, match=message):
        activevision.load_dataset(replace(task, **changes), seed=1)
