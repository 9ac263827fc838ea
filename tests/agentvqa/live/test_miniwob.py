"""MiniWoB++ in a real browser."""

import os
import signal
import subprocess
import sys
import threading
from pathlib import Path
from random import Random

import pytest

from agentvqa.live.environments import MINIWOB_TASKS, open_environment
from agentvqa.scoring.actions import read_action
from tests.support.commands import invoke, lines_of
from tests.support.openai_api import openai_server

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def miniwob():
    with open_environment("miniwob", max_steps=20) as environment:
        yield environment


@pytest.mark.parametrize("task", [task.replace("-", "_") for task in MINIWOB_TASKS])
def test_any_right_action_leads_on_and_a_replay_shows_the_same(miniwob, task):
    def play():
        rng, states = Random(task), []
        with miniwob.episode(task, 5) as episode:
            while not episode.ending:
                states.append(episode.digest)
                episode.step(rng.choice(episode.right_moves))
            return episode.ending, states

    first = play()
    assert first[0] == "success" and play() == first


def test_the_expert_mends_a_wrong_text_and_a_wrong_submit_fails(miniwob):
    for mends, ending in ((True, "success"), (False, "failure")):
        with miniwob.episode("enter_text", 1) as episode:
            episode.step(episode.right_moves[0])
            episode.step(episode.right_moves[0])
            submit = episode.right_moves[0]
            episode.step(read_action('type "something else"'))
            while not episode.ending:
                episode.step(episode.right_moves[0] if mends else submit)
            assert episode.ending == ending


def test_the_expert_is_right_offline_too(tmp_path):
    arguments = ["miniwob", "--model=baseline:expert", "--episodes=3", "--paired"]
    tasks = "--tasks=click-link,login-user,click-checkboxes"
    assert invoke("agentvqa", "live", *arguments, tasks, "--out", tmp_path).exit_code == 0
    for folder in (tmp_path, tmp_path / "picking", tmp_path / "acting"):
        assert {line["correct"] for line in lines_of(folder / "replies.jsonl")} == {True}


def processes_with(mark):
    found = []
    for file in Path("/proc").glob("[0-9]*/environ"):
        try:
            found += [file.parent.name] * (mark in file.read_bytes())
        except OSError:
            continue
    return found


def test_ctrl_c_leaves_no_browser_running(tmp_path):
    asked, mark = threading.Event(), str(tmp_path).encode()
    with openai_server(lambda body: asked.set() or "click [1, 1]") as server:
        command = [sys.executable, "-m", "agentvqa", "live", "miniwob", "--model", "openai:m"]
        command += ["--base-url", server.url, "--out", tmp_path]
        # Above the recorded limit, so that random plays for the floor are under way too.
        command += ["--max-steps", "16"]
        env = os.environ | {"MARK": str(tmp_path)}
        with subprocess.Popen(command, env=env, start_new_session=True) as process:
            assert asked.wait(200) and len(processes_with(mark)) > 2
            os.killpg(process.pid, signal.SIGINT)
            try:
                process.wait(100)
            finally:
                process.kill()
    assert process.returncode and processes_with(mark) == []
    assert "crashed" not in (tmp_path / "replies.jsonl").read_text()
