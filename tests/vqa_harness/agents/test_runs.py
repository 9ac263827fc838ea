"""Agents through a whole run."""

import json
from pathlib import Path

import pytest

import activevision

EXAMPLE = Path(__file__).parents[3] / "docs/examples/count_agent.py"
TASK = "bounded_face_counting"
ITEMS = {"seed": 0, "per_task": 1, "style": "scaffold"}


def attempts(out):
    return [json.loads(line) for line in (out / "replies.jsonl").read_text().splitlines()]


def test_the_example_counts_and_its_work_is_kept_in_the_run(tmp_path, no_sandbox):
    out = tmp_path / "run"
    agent = {"model": "agent:custom", "agent_command": f"python {EXAMPLE}", "out": out}
    assert activevision.run(TASK, **ITEMS, **agent, no_sandbox=no_sandbox)["score"] == 1
    (attempt,) = attempts(out)
    assert (out / attempt["workspace"] / "stdout.txt").read_text().strip() == attempt["reply"]
    assert (out / attempt["workspace"] / "files/ink.png").is_file()
    assert attempt["seconds"] > 0
    assert json.loads((out / "run.json").read_text())["settings"]["no_sandbox"] is no_sandbox
    activevision.run(TASK, **ITEMS, **agent, no_sandbox=no_sandbox)
    assert attempts(out) == [attempt]


@pytest.mark.slow
def test_the_example_solves_the_four_tasks_that_it_has_a_method_for(tmp_path):
    agent = {"model": "agent:custom", "agent_command": f"python {EXAMPLE}", "out": tmp_path / "run"}
    summary = activevision.run("distributed_scanning", **ITEMS, **agent)
    assert (summary["n"], summary["score"], summary["unanswered"]) == (5, 0.8, 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("no_sandbox", "score"), [(False, 0), (True, 1)], ids=["sandbox", "control"]
)
def test_an_agent_that_copies_from_the_run_folder_finds_nothing(tmp_path, home, no_sandbox, score):
    out = tmp_path / "run"
    (home / "copier.py").write_text(f"""
import json, pathlib
items = pathlib.Path({str(out / "items.jsonl")!r})
print("<answer>%s</answer>" % json.loads(items.read_text())["answer"] if items.exists() else "")
""")
    agent = {"model": "agent:custom", "agent_command": "python ~/copier.py", "out": out}
    summary = activevision.run(TASK, **ITEMS, **agent, no_sandbox=no_sandbox)
    assert (summary["complete"], summary["score"]) == (True, score)
