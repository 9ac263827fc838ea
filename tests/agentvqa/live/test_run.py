import json
import re
from itertools import count

import numpy as np
import pytest

from tests.support import live
from tests.support.commands import invoke, lines_of
from tests.support.openai_api import images_of, openai_server, text_of
from vqa_harness.core.errors import InputError

SIGNALS = "tests.support.live:Signals"


def recording(model, requests):
    return lambda request: requests.append(request) or model(request)


def ended(folder):
    return {r["id"]: r for r in lines_of(folder / "replies.jsonl") if r["status"] != "failed"}


def test_the_model_sees_the_goal_the_picture_and_its_own_actions(play):
    asked, replies = [], iter(["north", "no idea"])
    play(live.Signals, recording(lambda _: next(replies, "west"), asked), 1, max_steps=3)
    assert asked[2].images[0].size == (64, 32)
    assert asked[2].text == (
        "Domain: Games\n\nGoal of the episode: Follow the signals of road 0.\n\n"
        "Actions so far:\nStep 1: north\nStep 2: no valid action, so nothing happened\n\n"
        "Question: What is the right next action towards the goal?\n\n"
        "No options are given. Reply with the one action to take, and nothing else, in one of "
        "these forms:\nnorth\neast\nsouth\nwest"
    )


def test_unreadable_and_invalid_actions_cost_a_step_and_are_counted(play, report, tmp_path):
    replies = iter(["hm", "scroll down", "click [1.5, 0.5]", "hm"])
    summary = play(live.Form, lambda _: next(replies), 1, max_steps=4)
    (row,) = report()["tables"]["live_steps"]
    assert (summary["score"], summary["n"], summary["complete"]) == (0, 1, True)
    assert [row[k] for k in ("steps", "unreadable", "invalid", "out_of_steps")] == [4, 2, 2, 1]


@pytest.mark.parametrize(
    ("view", "written"),
    [
        ("source", lambda x, y: f"click [{x}, {y}]"),
        ("unit-xy", lambda x, y: f"pyautogui.click({x / 200}, {y / 100})"),
        ("gemini", lambda x, y: f"click [{y * 10}, {x * 5}]"),
    ],
)
def test_points_are_read_and_recalled_in_the_models_view(play, view, written):
    asked = []

    def model(request):
        rows, columns = np.nonzero(np.asarray(request.images[0])[..., 0] > 128)
        return written(int(columns.mean()), int(rows.mean())) if len(rows) else 'type "Go"'

    assert play(live.Form, recording(model, asked), 2, coordinates=view)["score"] == 1
    clicked, recalled = model(asked[0]), re.search("Step 1: (.*)", asked[1].text)[1]
    numbers = [list(map(float, re.findall(r"[\d.]*\d", text))) for text in (clicked, recalled)]
    assert numbers[0] == pytest.approx(numbers[1], rel=0.05)
    assert asked[0].text.endswith('type "the text"') and "scroll" not in asked[0].text


def test_typing_in_the_wrong_case_is_the_first_error(play, tmp_path):
    env = live.Form()
    env.reset(seed=0)
    replies = iter([f"click [{env.left + 5}, {env.top + 5}]", 'type "go"'])
    play(live.Form, lambda _: next(replies), 1, coordinates="source")
    (episode,) = ended(tmp_path / "run").values()
    assert [step["fault"] for step in episode["steps"]] == [None, 'wrong; right was type "Go"']


@pytest.mark.parametrize("env", [live.Signals, live.Form])
def test_acting_offline_is_the_very_request_of_the_live_step(play, env):
    asked = []

    def model(request):
        if env is live.Signals:
            return live.perfect(request)
        rows, columns = np.nonzero(np.asarray(request.images[0])[..., 0] > 128)
        return f"click [{columns.min() + 20}, {rows.min() + 20}]" if len(rows) else 'type "Go"'

    play(env, recording(model, asked), 1, paired=True, coordinates="source")
    acting = [request for request in asked if "No options" in request.text]
    assert 3 * len(acting) == 2 * len(asked)
    assert all(acting.count(request) == 2 for request in acting)


def test_a_failed_request_is_left_out_and_played_on_without_paying_again(play):
    calls = count(1)

    def flaky(request):
        if next(calls) == 3:
            raise OSError("down")
        return live.perfect(request)

    first = play(live.Signals, flaky, 2)
    assert (first["n"], first["failed"], first["complete"]) == (1, 1, False)
    second = play(live.Signals, flaky, 2)
    assert (second["n"], second["score"], second["complete"]) == (2, 1, True)
    assert (next(calls), second["cost"]) == (10, pytest.approx(0.08))


@pytest.mark.parametrize("method", ["reset", "step", "expert"])
def test_a_crashed_environment_is_left_out_and_played_on(play, tmp_path, method):
    class Crashing(live.Signals):
        pass

    def crash(self, *args, **kwargs):
        result = getattr(live.Signals, method)(self, *args, **kwargs)
        if self.seed == 1 and (method == "reset" or self.place == 2):
            raise RuntimeError("lost the window")
        return result

    setattr(Crashing, method, crash)
    asked = []
    first = play(Crashing, recording(live.perfect, asked), 3)
    assert (first["n"], first["failed"], first["complete"]) == (2, 1, False)
    assert "RuntimeError: lost the window" in (tmp_path / "run/replies.jsonl").read_text()
    assert play(live.Signals, recording(live.perfect, asked), 3)["n"] == 3
    assert len(asked) == 3 * live.LENGTH


def test_a_replay_that_shows_another_picture_starts_anew(play, tmp_path, caplog):
    class Redrawn(live.Signals):
        def picture(self):
            return super().picture()[: 32 - self.place]

    play(live.Signals, live.perfect, 1, max_cost=0.025)
    summary = play(Redrawn, live.perfect, 1)
    assert "own_make-0 starts anew" in caplog.text
    assert (summary["score"], summary["cost"]) == (1, pytest.approx(0.07))
    assert len(ended(tmp_path / "run")["own_make-0"]["steps"]) == live.LENGTH


def test_one_budget_covers_the_live_and_the_offline_runs(play, report):
    asked = []
    play(live.Signals, recording(live.perfect, asked), 2, paired=True, max_cost=0.095)
    assert len(asked) == 10
    assert "INCOMPLETE" in " ".join(report()["findings"]["Live episodes"])
    play(live.Signals, recording(live.perfect, asked), 2, paired=True, max_cost=1)
    assert len(asked) == 2 * 3 * live.LENGTH


def test_more_episodes_and_pairing_can_be_added_later(play, report, tmp_path):
    asked = []
    for episodes, paired in ((1, False), (1, True), (2, True)):
        play(live.Signals, recording(live.perfect, asked), episodes, paired=paired)
    assert len(asked) == 2 * 3 * live.LENGTH
    assert report()["tables"]["live"][0]["n"] == 2
    with pytest.raises(InputError, match="max_steps is 30 there and 5 here"):
        play(live.Signals, live.perfect, 2, max_steps=5)


def test_the_floor_of_an_own_environment_is_measured_by_random_play(play):
    class Short(live.Cliff):
        chance = None

        def step(self, action):
            return None, float(action == 0), True, False, {}

    assert play(Short, "baseline:random", 40)["chance"] == pytest.approx(0.25, abs=0.08)


def test_the_command_plays_through_a_server_and_leaves_ordinary_run_folders(tmp_path):
    class Request:
        def __init__(self, body):
            self.text, self.images = text_of(body), images_of(body)

    good, poor = tmp_path / "good", tmp_path / "poor"
    common = "agentvqa", "live", "tests.support.live:Cliff", "--episodes", 8, "--json"
    with openai_server(reply=lambda body: live.perfect(Request(body))["text"]) as server:
        model = "--model", "openai:m", "--base-url", server.url, "--concurrency", 4
        done = invoke(*common, *model, "--out", good)
    assert (done.exit_code, json.loads(done.stdout)["score"]) == (0, 1)
    assert invoke(*common, "--model", "baseline:random", "--paired", "--out", poor).exit_code == 0
    assert invoke("agentvqa", "validate", poor).exit_code == 0
    assert invoke("agentvqa", "score", good).exit_code == 0
    compared = invoke("agentvqa", "compare", good, poor, "--json")
    assert (compared.exit_code, json.loads(compared.stdout)["verdict"]) == (1, "worse")
    with (poor / "acting/replies.jsonl").open("a") as file:
        file.write("{}\n")
    assert "acting" in invoke("agentvqa", "validate", poor).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("babyia", "Did you mean babyai? Your own is named MODULE:FACTORY"),
        ("no.such:thing", "Cannot import"),
        ("builtins:dict", "lacks reset or step"),
        ("builtins:len", "Cannot open builtins:len"),
        ("tests.support.live:Blind --paired", "no expert() method, which --paired needs"),
        ("tests.support.live:Blind --model baseline:expert", "which baseline:expert needs"),
        (f"{SIGNALS} --model baseline:constant", "baseline:expert"),
        (f"{SIGNALS} --model agent:codex", "cannot play live"),
        (f"{SIGNALS} --tasks other", "Unknown task"),
        (f"{SIGNALS} --episodes 0", "episodes must be"),
        (f"{SIGNALS} --max-steps 0", "max_steps must be"),
        (f"{SIGNALS} --seed -1", "seed must be"),
    ],
)
def test_a_wrong_call_names_its_cause_and_writes_nothing(tmp_path, arguments, message):
    usual = "--model", "baseline:random", "--out", tmp_path / "run"
    done = invoke("agentvqa", "live", *usual, *arguments.split())
    assert (done.exit_code, message in done.stderr) == (2, True), done.stderr
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"reset": lambda self, seed: np.zeros((32, 32, 3), np.uint8)}, "reset must return"),
        ({"step": lambda self, action: (None, 0, True, {})}, "step must return"),
        ({"picture": lambda self: np.zeros((7, 7, 3), np.uint8)}, "gives no picture"),
        ({"reset": lambda self, seed: (None, {})}, "states no goal"),
        ({"action_names": ["go", "go"]}, "a different name for each"),
        ({"expert": lambda self: ["up"]}, "Unknown action of the expert 'up'"),
        ({"action_names": None, "expert": lambda self: ["click [3, 4]"]}, "no whole action"),
    ],
)
def test_an_environment_of_the_wrong_shape_is_told_what_it_lacks(play, changes, message):
    with pytest.raises(InputError, match=message):
        play(type("Odd", (live.Signals,), changes), live.perfect)
