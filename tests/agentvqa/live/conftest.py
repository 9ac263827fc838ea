import json
import sys
from types import SimpleNamespace

import pytest

from agentvqa.live.environments import open_environment
from agentvqa.live.run import run_live
from tests.support.commands import invoke


@pytest.fixture
def play(tmp_path, monkeypatch):
    """Runs a factory's episodes into `tmp_path/out`, and gives the first summary."""

    def run(factory, model, episodes=4, out="run", max_steps=None, **options):
        monkeypatch.setitem(sys.modules, "own", SimpleNamespace(make=factory))
        named = {"model_name": "player"} if callable(model) else {}
        with open_environment("own:make", max_steps=max_steps) as environment:
            runs, _ = run_live(
                environment, episodes, model=model, out=tmp_path / out, **named, **options
            )
        return runs[0].summary

    return run


@pytest.fixture
def report(tmp_path):
    return lambda out="run": json.loads(
        invoke("agentvqa", "report", tmp_path / out, "--json").stdout
    )
