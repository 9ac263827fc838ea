import re

import datasets
import pytest

import agentvqa
from agentvqa.scoring.actions import read_action
from agentvqa.scoring.actions.steps import RightAction, Step
from tests.support.commands import invoke, lines_of
from tests.support.trajectories import agentnet, collect, released
from vqa_harness.core.target import Target

BOX, FAR_BOX = Target((10, 10, 30, 30)), Target((70, 70, 90, 90))
# On a screen of 400×300 the clicks are at [120, 111].
LOGS = (
    [
        "pyautogui.click(x=0.3, y=0.37)",
        "pyautogui.write('blue whales')",
        "pyautogui.rightClick(x=0.3, y=0.37)",
        "pyautogui.hotkey('ctrl', 's')",
    ],
    [
        "pyautogui.scroll(-3)",
        "pyautogui.moveTo(x=0.3, y=0.37)\npyautogui.dragTo(x=0.8, y=0.6)",
        "computer.terminate(status='success')",
    ],
)


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("steps")
    collect(folder / "work", agentnet(folder, *LOGS), "agentnet", "--radius", 9)
    return released(folder / "work")


def logged(request):
    volume = int(re.search(r"volume (\d)", request.text)[1])
    return LOGS[volume][len(re.findall(r"^Step \d", request.text, re.MULTILINE))]


def play(release, out, player, **options):
    return agentvqa.run("all", player, out, data_dir=release, answer_mode="action", **options)


def page_text(out):
    return " ".join((out / "report.html").read_text("utf-8").split())


@pytest.mark.parametrize(
    ("right", "reply", "miss"),
    [
        ("click [20, 20]", "tap(29, 10)", None),
        ("click [20, 20]", "tap(30, 10)", "wrong place"),
        ("click [20, 20]", "pyautogui.doubleClick(99, 99)", "wrong verb"),
        ("drag [20, 20] to [80, 80]", "drag [11, 11] to [71, 89]", None),
        ("drag [20, 20] to [80, 80]", "drag [80, 80] to [20, 20]", "wrong place"),
        ("drag [20, 20] to [80, 80]", "pyautogui.dragTo(80, 80)", "wrong place"),
        ('type "Blue whales\\n"', "type(content='blue  whales')", None),
        ('type "Blue whales"', 'type "blue whale"', "wrong text"),
        ('type "Blue whales"', 'type "Blue whales" at [50, 50]', "wrong place"),
        ("key ctrl+s", "pyautogui.hotkey('Control', 'S')", None),
        ("key ctrl+s", "key s", "wrong text"),
        ("scroll down at [20, 20]", "pyautogui.scroll(-5)", None),
        ("scroll down", "scroll up", "wrong text"),
        ("done", "impossible", "wrong text"),
    ],
)
def test_the_verb_is_checked_then_the_place_then_the_text(right, reply, miss):
    action = read_action(right)
    step = Step(actions=(RightAction(action, BOX, FAR_BOX if action.end else None),))
    assert step.miss(read_action(reply)) == miss


def test_an_alternative_is_right_and_a_miss_is_of_the_nearest_right_action():
    click, key = read_action("click [20, 20]"), read_action("key enter")
    step = Step(actions=(RightAction(click, BOX), RightAction(key)))
    replies = "key enter", "key tab", "click [50, 50]", "back"
    misses = [step.miss(read_action(reply)) for reply in replies]
    assert misses == [None, "wrong text", "wrong place", "wrong verb"]


def test_a_player_that_replays_the_log_gets_every_step_right(release, tmp_path):
    summary = play(release, tmp_path, logged)
    assert (summary["score"], summary["n"]) == (1, 7)
    assert len({item["cluster"] for item in lines_of(tmp_path / "items.jsonl")}) == 2
    assert "every step right in 100.0%" in page_text(tmp_path)
    assert invoke("agentvqa", "validate", tmp_path).exit_code == 0


def test_always_right_clicking_scores_only_where_that_was_the_action(release, tmp_path):
    summary = play(release, tmp_path, lambda _: "right_click [370, 300]", coordinates="gemini")
    assert summary["score"] == pytest.approx(1 / 7)
    assert "wrong verb on 85.7%" in page_text(tmp_path)


def test_the_report_splits_the_misses_and_finds_the_first(release, tmp_path):
    def player(request):
        return logged(request).replace("blue", "red").replace("0.8", "0.1")

    play(release, tmp_path, lambda r: "Hm." if "hotkey" in logged(r) else player(r))
    page = page_text(tmp_path)
    assert "wrong place on 14.3%, wrong text on 14.3% and no action on 14.3%" in page
    assert "every step right in 0.0%" in page
    assert "most often at step 2." in page


def test_a_trajectory_that_was_asked_in_part_is_not_counted_as_whole(release, tmp_path):
    play(release, tmp_path, logged, limit=2)
    assert "every step right in" not in page_text(tmp_path)


def test_the_history_is_converted_with_the_options_and_only_once(release, tmp_path):
    out = tmp_path / "export"
    invoke("agentvqa", "export", "--data-dir", release, "--coordinates", "gemini", "--out", out)
    assert invoke("agentvqa", "validate", out).exit_code == 0
    for folder in (release, out):
        rows = datasets.load_dataset("agentvqa", data_dir=str(folder), coordinates="gemini")["test"]
        [row] = [row for row in rows if (row["step"], row["steps"]) == (2, 4)]
        assert row["action_history"] == "Step 1: click [370, 300]"
        assert "Step 1: click [370, 300]\n" in agentvqa.build_request(row).text
        assert row["actions"][0]["action"] == 'type "blue whales"'
