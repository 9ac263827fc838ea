"""System prompts, names, functions by name, and grids."""

import json
import sys
from collections import Counter

import pytest

import activevision
import agentvqa
from activevision.generation import FreshItem
from tests.support.commands import invoke
from tests.support.openai_api import openai_server, turns_of
from vqa_harness.core.errors import InputError

BOTH = "atari,erqa"
FRESH = {"seed": 0, "per_task": 2, "style": "scaffold"}


def test_the_system_prompt_is_sent_and_identifies_the_run(copy, out):
    with openai_server() as server:
        options = {"data_dir": copy, "base_url": server.url, "limit": 1}
        agentvqa.run(BOTH, "openai:m", out, system="Be brief.", **options)
        with pytest.raises(InputError, match=r'system is "Be brief\." there'):
            agentvqa.run(BOTH, "openai:m", out, **options)
    first = turns_of(server.requests[0])[0]
    assert (first.role, first.text) == ("system", "Be brief.")


def test_a_function_is_found_by_name_and_may_report_its_cost(copy, out, tmp_path, monkeypatch):
    (tmp_path / "my_checkpoint.py").write_text(
        "def ask(request):\n"
        "    usage = {'input_tokens': 7, 'output_tokens': 1}\n"
        "    return {'text': request.system, 'usage': usage, 'cost': 0.5}\n"
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [path for path in sys.path if path])
    command = ["run", BOTH, "--data-dir", copy, "--out", out, "--system", "A", "--name", "step 900"]
    done = invoke("agentvqa", *command, "--model", "python:my_checkpoint:ask", "--max-cost", 2)
    summary = json.loads((out / "summary.json").read_text())
    assert (summary["n"], summary["cost"], summary["input_tokens"]) == (4, 2, 28)
    assert (done.exit_code, done.stdout.startswith("step 900 on")) == (1, True)
    assert "step 900" in (out / "report.html").read_text()
    missing = invoke("agentvqa", *command, "--model", "python:my_checkpoint:nothing")
    assert (missing.exit_code, "Cannot import" in missing.stderr) == (2, True)


def test_a_grid_makes_each_item_once_and_asks_every_model(out, monkeypatch):
    painted, render = Counter(), FreshItem.render
    monkeypatch.setattr(
        FreshItem,
        "render",
        lambda s, *a: painted.update([(s.difficulty, s.index)]) or render(s, *a),
    )
    with openai_server("<answer>2</answer>") as one, openai_server("<answer>3</answer>") as two:
        models = f"openai:a@{one.url},openai:b@{two.url}"
        summaries = activevision.run("region_counting", models, out, difficulty="1,2", **FRESH)
    assert ([s["n"] for s in summaries], list(painted.values())) == ([2] * 4, [1] * 4)
    assert [{r["model"] for r in server.requests} for server in (one, two)] == [{"a"}, {"b"}]
    assert (out / "openai-b/difficulty-2/run.json").exists() and (out / "report.html").exists()
    assert invoke("activevision", "validate", out).exit_code == 0


def test_models_in_a_file_have_their_own_settings(copy, out, tmp_path):
    with openai_server() as server:
        (tmp_path / "models.yaml").write_text(
            f"- {{model: 'openai:m', name: cold, temperature: 0, base-url: '{server.url}'}}\n"
            f"- {{model: 'openai:m', name: hot, temperature: 1, base-url: '{server.url}'}}\n"
        )
        agentvqa.run(BOTH, out=out, data_dir=copy, limit=1, models=tmp_path / "models.yaml")
    assert sorted(request["temperature"] for request in server.requests) == [0, 1]
    assert json.loads((out / "hot/run.json").read_text())["settings"]["temperature"] == 1


def test_a_second_model_flag_replaces_the_first_and_shows_the_grid(copy, out):
    models = ["--model", "baseline:random", "--model", "baseline:constant"]
    done = invoke("agentvqa", "run", BOTH, "--data-dir", copy, "--out", out, *models)
    assert done.stdout.startswith("baseline:constant on")
    assert "--model baseline:random,baseline:constant" in done.stderr


def test_a_run_that_stops_early_has_asked_every_domain(out):
    summary = agentvqa.run("all", lambda r: {"text": "A", "cost": 1}, out, demo=True, max_cost=16)
    whole = agentvqa.run("all", "baseline:random", out.with_name("whole"), demo=True)
    for domain, group in whole["by_domain"].items():
        assert summary["by_domain"][domain]["n"] == pytest.approx(group["n"] * 16 / 67, abs=1.5)


@pytest.mark.parametrize("package", ["agentvqa", "activevision"])
def test_the_help_has_groups_a_word_on_config_and_an_example(package):
    text = invoke(package, "run", "--help").stdout
    for part in ("Items:", "Prompt:", "Model:", "Speed and cost:", "CONFIG chooses", "Example:"):
        assert part in text
    assert ("--frames" in text) == (package == "agentvqa")
