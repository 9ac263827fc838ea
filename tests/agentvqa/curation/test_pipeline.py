"""From an empty folder to a scored run, by the commands in the manual."""

import json
import re
import shlex
from pathlib import Path

import pytest

from tests.support.commands import invoke, lines_of

pytestmark = pytest.mark.slow

MANUAL = Path(__file__).parents[3] / "docs" / "curation.md"


def test_the_documented_commands_give_a_release_that_validates_and_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    block = re.findall(r"```sh\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)[0]
    commands = [shlex.split(line, comments=True) for line in block.replace("\\\n", "").splitlines()]
    for command in (command for command in commands if command[:1] == ["agentvqa"]):
        # These two wait for a person, and have their own test.
        if command[2] not in ("curate", "verify"):
            done = invoke(*command)
            assert done.exit_code == 0, (command, done.stderr)

    manifest = json.loads(Path("my-set/release.json").read_bytes())
    assert len({part["group"] for part in manifest["parts"].values()}) == manifest["rows"] == 5
    funnel = manifest["made_by"]["funnel"]
    assert funnel["screened_by"] == {"hf:HuggingFaceTB/SmolVLM-256M-Instruct": 5}
    assert [funnel["stages"][stage] for stage in ("screen", "curate")] == ["ran", "skipped"]
    (replies,) = Path("work").glob("screening/*/seeing/replies.jsonl")
    assert any(attempt["reading"] for attempt in lines_of(replies))

    choice, action = (
        json.loads(Path("runs", name, "summary.json").read_bytes()) for name in ("choice", "action")
    )
    assert (choice["n"], choice["origin"]) == (5, "custom")
    assert action["n"] >= 2
    assert action["n"] + action["left_out"] == 5
