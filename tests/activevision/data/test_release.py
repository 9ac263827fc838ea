import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

import activevision
from activevision.data.release import RowFormat, _jobs
from activevision.data.selection import open_items
from tests.support.commands import invoke, python

RECIPE = {"seed": 4, "per_task": 7, "difficulty": 1, "style": "scaffold"}
FLAGS = [f"--{name.replace('_', '-')}={value}" for name, value in RECIPE.items()]
TASK = "maze_path_tracing"


def generated(out, *options, config=TASK):
    result = invoke("activevision", "generate", config, "--out", out, *FLAGS, *options, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def test_a_release_holds_the_seeds_items_and_resumes(tmp_path):
    first = generated(tmp_path, "--workers", "1")
    stored = activevision.load_dataset(TASK, data_dir=tmp_path, split="test")
    assert list(stored) == list(activevision.load_dataset(TASK, split="test", **RECIPE))

    kept, lost = sorted(tmp_path.glob("data/*/*.parquet"))
    stamp = kept.stat().st_mtime_ns
    lost.unlink()
    assert generated(tmp_path, "--workers", "2") == first
    assert kept.stat().st_mtime_ns == stamp

    refused = invoke("activevision", "generate", TASK, "--out", tmp_path, *FLAGS, "--seed=5")
    assert (refused.exit_code, "seed is 4 there and 5 here" in refused.stderr) == (2, True)


@pytest.mark.slow
def test_a_release_holds_several_levels_and_the_largest_pictures(tmp_path):
    task = "stroke_match_counting"
    generated(tmp_path, "--per-task=1", "--difficulty=9,0", "--style=material", config=task)
    rows = activevision.load_dataset(data_dir=tmp_path, split="test")
    sizes = {row["difficulty"]: row["image"].size for row in rows}
    assert sizes == {0: (1536, 1024), 9: (4608, 3072)}
    assert "at each of the difficulties 0 and 9" in (tmp_path / "README.md").read_text()
    for record in open_items(data_dir=tmp_path).records():
        assert record.legible_width == activevision.TASKS[task].legible_width(record.difficulty)
        assert record.fresh_item().answer == record.answer


@pytest.mark.parametrize(("difficulty", "most"), [(5, 50), (8, 13), ("1,9", 6)])
def test_a_shard_holds_fewer_of_the_large_pictures(difficulty, most):
    items = open_items("stroke_match_counting", seed=1, per_task=2000, difficulty=difficulty)
    shards = [job.indices for job in _jobs(items, RowFormat.for_exam(items))]
    assert max(map(len, shards)) == most
    assert [index for shard in shards for index in shard] == list(range(*items.sizes.values()))


def test_a_release_of_too_many_items_is_refused_at_once(tmp_path):
    result = invoke(
        "activevision", "generate", "--seed=1", "--per-task=10000000", "--out", tmp_path
    )
    assert (result.exit_code, "at most 10,000,000" in result.stderr) == (2, True)


def test_the_ids_of_several_levels_are_scored_as_one_run(tmp_path):
    task, file = "arrow_chain_following", tmp_path / "replies.jsonl"
    replies = {3: "<answer>Z</answer>", 1: activevision.generate(task, 4, 0, 1).answer}
    lines = [json.dumps({"id": f"{task}-s4-d{d}-0", "reply": text}) for d, text in replies.items()]
    file.write_text("\n".join(lines))
    options = ["--style=scaffold", "--out", tmp_path / "run", "--json"]
    summary = json.loads(invoke("activevision", "score", file, *options).stdout)
    assert (summary["score"], summary["n"], summary["complete"]) == (0.5, 2, True)


@pytest.mark.slow
def test_a_killed_job_resumes_to_the_same_files(tmp_path):
    out, family = tmp_path / "killed", "sequential_traversal"
    command = [sys.executable, "-m", "activevision", "generate", family, "--out", out, *FLAGS]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as job:
        while job.poll() is None and not any(out.glob("data/*/*.parquet")):
            time.sleep(0.01)
        job.kill()
        # The pipe closes only when the workers, which share it, have ended too.
        job.communicate(timeout=60)
    assert not (out / "release.json").exists()
    whole = generated(tmp_path / "whole", "--workers", "1", config=family)
    assert generated(out, config=family)["files"] == whole["files"]


@pytest.mark.slow
def test_a_dask_cluster_makes_the_same_files(tmp_path):
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        clustered = generated(tmp_path / "dask", "--dask", cluster.scheduler_address)
    assert clustered["files"] == generated(tmp_path / "local")["files"]


@pytest.mark.slow
def test_340_fresh_items_validate(tmp_path):
    result = invoke(
        "activevision",
        "generate",
        "--seed=1",
        "--per-task=20",
        "--style=scaffold",
        "--out",
        tmp_path,
    )
    assert "340 generated items" in result.stdout
    assert invoke("activevision", "validate", tmp_path).exit_code == 0


def test_threads_may_be_the_first_to_import_the_tasks(tmp_path):
    program = (
        "from concurrent.futures import ThreadPoolExecutor\n"
        "from activevision import TASKS\n"
        "print(len(list(ThreadPoolExecutor(17).map(TASKS.__getitem__, TASKS))))"
    )
    assert python(program, tmp_path) == "17"


@pytest.mark.slow
def test_the_gallery_in_the_docs_is_the_one_that_the_command_makes(tmp_path):
    invoke("activevision", "gallery", "--out", tmp_path)
    docs = Path(__file__).parents[3] / "docs"
    assert (tmp_path / "gallery.md").read_text() == (docs / "gallery.md").read_text()
    assert len(list(tmp_path.glob("gallery/*.webp"))) == 3 * 17
