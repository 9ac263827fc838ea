import json
import re
import subprocess
import sys
import time

import pytest

import agentvqa
from tests.support.published import published_path
from tests.support.trajectories import (
    GOAL,
    agentnet,
    collect,
    episodes,
    released,
    screen,
    skipped,
    trace,
    write,
)

CLICK = "pyautogui.click(x=0.29, y=0.14)"


@pytest.fixture
def work(tmp_path):
    return tmp_path / "work"


def answers(rows):
    return [row["answer"] for row in rows]


def test_agentnet_steps_are_in_pixels_with_their_history(tmp_path, work):
    log = agentnet(
        tmp_path / "logs",
        [
            CLICK,
            "pyautogui.tripleClick(x=0.5, y=0.5)",
            "pyautogui.moveTo(x=0.5, y=0.5)\npyautogui.dragTo(x=1.0, y=0.1, button='left')",
            "pyautogui.write(message='whales')\npyautogui.press(keys=['enter'])",
            "computer.terminate(status='success')",
        ],
    )
    result = collect(work, log.parent, "agentnet", "--radius", 9)
    rows = episodes(work, "agentnet")
    lines = ["click [116, 42]", "drag [200, 150] to [399, 30]", 'type "whales\\n"', "done"]
    assert answers(rows) == lines
    assert [(row["step"], row["shade"], row.get("radius")) for row in rows] == [
        *((1, 0, 9), (3, 2, 9), (4, 3, None), (5, 4, None))
    ]
    assert rows[1]["history"] == "Step 1: click [116, 42]\nStep 2: (another action)"
    assert "task0, step 2: 'pyautogui.tripleClick" in result.stderr


def test_a_point_without_a_box_needs_a_radius_and_a_second_import_adds_it(tmp_path, work):
    log = agentnet(tmp_path, [CLICK, "pyautogui.press('esc')"])
    assert "1 steps added, 0 already" in collect(work, log, "agentnet").stdout
    assert "Give --radius" in skipped(work, "agentnet")[1]
    assert "1 steps added, 1 already" in collect(work, log, "agentnet", "--radius", 9).stdout
    assert skipped(work, "agentnet") == {}
    other = collect(work, log, "agentnet", "--radius", 20)
    assert (other.exit_code, "--radius 9" in other.stderr) == (2, True)


def test_failed_trajectories_and_marked_mistakes_are_left_out_unless_asked_for(tmp_path, work):
    mistake = {"code": "pyautogui.press('tab')", "last_step_correct": False}
    failed = {"traj": ["pyautogui.press('esc')"], "task_completed": False}
    log = agentnet(tmp_path, failed, {"traj": [mistake, "WAIT"], "task_completed": True})
    collect(work, log, "agentnet")
    assert answers(episodes(work, "agentnet")) == ["wait"]
    collect(work, log, "agentnet", "--include-failed")
    assert [row["succeeded"] for row in episodes(work, "agentnet")] == [True, False, True]


def test_the_goal_option_fills_only_a_missing_goal(tmp_path, work):
    log = agentnet(tmp_path, ["WAIT"], {"traj": ["DONE"], "instruction": None})
    assert "Give one with --goal" in collect(work, log, "agentnet").stderr
    collect(work, log, "agentnet", "--goal", "Rest")
    assert [row["goal"] for row in episodes(work, "agentnet")] == [f"{GOAL}, volume 0", "Rest"]
    assert collect(work, log, "agentnet", "--goal", "Run").exit_code == 2


def test_two_logs_of_one_task_are_two_trajectories(tmp_path, work):
    log = agentnet(tmp_path, *({"task_id": "same", "traj": [code]} for code in ("WAIT", "DONE")))
    collect(work, log, "agentnet")
    assert len({row["trajectory"] for row in episodes(work, "agentnet")}) == 2


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_bad_records_and_pictures_are_named_and_the_rest_is_kept(tmp_path, work, encoding):
    log = agentnet(tmp_path, ["WAIT", "WAIT", "WAIT", "pyautogui.click(1070, 165)", {}])
    write(tmp_path / "ubuntu_images" / "1.png", screen()[:200])
    (tmp_path / "ubuntu_images" / "2.png").unlink()
    write(log, f'{{"traj": [\r\n\r\n[1]\r\n{log.read_text()}\r\n'.encode(encoding))
    result = collect(work, log, "agentnet", "--radius", 9)
    assert (result.exit_code, len(episodes(work, "agentnet"))) == (0, 1)
    for words in ("record 1", "record 2", "damaged", "'2.png' is not", "outside the", "'code'"):
        assert words in result.stderr


def test_a_picture_outside_the_logs_folder_is_not_read(tmp_path, work):
    write(tmp_path / "secret.png", screen())
    step = {"image": "../secret.png", "value": {"code": "WAIT"}}
    log = write(tmp_path / "logs" / "a.jsonl", json.dumps({"instruction": "Go", "traj": [step]}))
    assert collect(work, log, "agentnet").exit_code == 2


@pytest.mark.parametrize("name", ["agentnetbench", "aitw", "osworld", "playwright"])
def test_a_log_of_another_format_is_refused(tmp_path, work, name):
    log = agentnet(tmp_path / "logs", [CLICK])
    for path in (log, log.parent):
        result = collect(work, path, name, "--radius", 9)
        assert (result.exit_code, "--format" in result.stderr) == (2, True)


def test_an_import_that_was_cut_off_resumes_to_the_same_file(tmp_path, work):
    log = agentnet(tmp_path, [CLICK, "WAIT", "DONE"], ["WAIT", CLICK])
    collect(work, log, "agentnet", "--radius", 9)
    whole = (path := work / "episodes" / "agentnet.jsonl").read_bytes()
    path.write_bytes(whole[: len(whole) // 2])
    assert "3 steps added, 2 already" in collect(work, log, "agentnet", "--radius", 9).stdout
    assert path.read_bytes() == whole


def test_agentnetbench_keeps_every_box_and_alternative(tmp_path, work):
    def call(name, *boxes, **params):
        listed = [{"rel_bbox": box} for box in boxes]
        return {"type": name, "params": params, "metadata": {"bboxes": listed}}

    at, far = {"x": 0.1, "y": 0.15}, {"x": 0.8, "y": 0.8}
    box, other = [0.05, 0.1, 0.15, 0.08], [0.75, 0.75, 0.1, 0.1]
    steps = [
        {
            "ground_truth_actions": [call("click", box, other, position=at)],
            "alternative_options": [[call("hotkey", keys=["ctrl", "F"])], [call("tripleClick")]],
        },
        {
            "ground_truth_actions": [
                call("moveTo", box, position=at),
                call("dragTo", other, position=far),
            ]
        },
        {"ground_truth_actions": [call("moveTo", box, position=at), call("scroll", amount=4)]},
    ]
    write(tmp_path / "logs" / "images" / "a.png", screen())
    record = {"high_level_task_description": GOAL, "steps": [s | {"image": "a.png"} for s in steps]}
    collect(work, write(tmp_path / "logs" / "a.json", json.dumps(record)), "agentnetbench")
    click, drag, scroll = episodes(work, "agentnetbench")
    assert click["target"]["box"] == [20, 30, 340, 255]
    assert sum(click["target"]["runs"][1::2]) == 60 * 24 + 40 * 30
    assert click["acceptable"] == [{"text": "key ctrl+f", "target": None}]
    assert (drag["target"]["box"], drag["end_target"]["box"]) == (
        [20, 30, 80, 54],
        [300, 225, 340, 255],
    )
    assert scroll["answer"] == "scroll up at [40, 45]"


def test_aitw_puts_y_first_and_a_finger_that_moves_up_scrolls_down(tmp_path, work):
    def entry(kind, touch=(-1, -1), lift=None):
        return {
            "episode_id": "7",
            "instruction": GOAL,
            "result_action_type": kind,
            "result_action_text": "whales",
            "result_touch_yx": json.dumps(touch),
            "result_lift_yx": json.dumps(lift or touch),
            "ui_positions": "[[30, 115, 24, 60], [240, 305, 24, 60]]",
            "image_path": "general/GENERAL-7/7.png",
        }

    touches = [
        entry(4, (0.14, 0.3), (0.16, 0.32)),
        entry(4, (0.2, 0.3)),
        entry(4, (0.8, 0.5), (0.2, 0.6)),
    ]
    entries = [*touches, *map(entry, (3, 5, 6, 7, 10, 11))]
    write(tmp_path / "logs" / "7.png", screen())
    numbered = [e | {"step_id": number} for number, e in enumerate(entries)]
    collect(work, write(tmp_path / "logs" / "7.json", json.dumps(numbered[::-1])), "aitw")
    rows = episodes(work, "aitw")
    assert answers(rows) == [
        *("click [120, 42]", "click [120, 60]", "scroll down at [200, 240]", 'type "whales"'),
        *("back", "home", "key enter", "done", "impossible"),
    ]
    assert [row["target"]["box"] for row in rows[:2]] == [[115, 30, 175, 54], [73, 13, 217, 71]]
    assert [element["target"]["box"] for element in rows[0]["elements"]] == [[305, 240, 365, 264]]


def osworld(folder, *entries, result="1.0\n"):
    lines = []
    for shade, entry in enumerate(entries, 1):
        if isinstance(entry, tuple):
            write(folder / f"after{shade}.png", screen(shade))
            fields = "step_num", "action", "screenshot_file"
            entry = json.dumps(dict(zip(fields, (*entry, f"after{shade}.png"), strict=True)))
        lines.append(entry)
    write(folder / "result.txt", result)
    return write(folder / "traj.jsonl", "\n".join(lines))


def test_an_osworld_step_gets_the_picture_of_the_line_before(tmp_path, work):
    claude = {
        "input": {"action": "left_click", "coordinate": [5, 5]},
        "command": "pyautogui.click(50, 40)\n",
    }
    keys = {"input": {"action": "key", "text": "ctrl+s"}, "command": "pyautogui.keyDown('ctrl')"}
    osworld(
        tmp_path / "results" / "chrome" / "abc",
        (1, "import pyautogui\npyautogui.click(x=30, y=40)"),
        (2, "pyautogui.moveTo(30, 40)"),
        (2, "pyautogui.dragTo(130, 300, duration=0.5)"),
        '{"Error": "Time limit exceeded in chrome/abc"}',
        "Error: the machine did not answer",
        (3, claude),
        (4, keys),
        (5, {"action_type": "CLICK", "parameters": {"x": 9, "y": 8, "button": "right"}}),
        '{"step_num": 6, "action": "pyauto',
        (7, "WAIT"),
        (8, "DONE"),
    )
    write(tmp_path / "tasks" / "chrome" / "abc.json", json.dumps({"instruction": GOAL}))
    collect(work, tmp_path / "results", "osworld", "--radius", 9, "--tasks", tmp_path / "tasks")
    rows = episodes(work, "osworld")
    assert [(row["answer"], row["shade"]) for row in rows] == [
        *(("drag [30, 40] to [130, 299]", 1), ("click [50, 40]", 3), ("key ctrl+s", 6)),
        *(("right_click [9, 8]", 7), ("done", 10)),
    ]
    assert {row["goal"] for row in rows} == {GOAL}
    assert [n for n, why in skipped(work, "osworld").items() if "no picture" in why] == [1, 7]


def test_osworld_uses_a_first_picture_the_last_attempt_and_the_result(tmp_path, work):
    attempts = (1, "pyautogui.press('a')"), (2, "pyautogui.press('b')"), (1, "WAIT"), (2, "DONE")
    for name, result in ("good", "1"), ("bad", "0.0"):
        osworld(tmp_path / "results" / name, *attempts, result=result)
        write(tmp_path / "results" / name / "step_0_20260622@0024.png", screen(0))
        write(tmp_path / "results" / name / "task.json", json.dumps({"instruction": name}))
    collect(work, tmp_path / "results", "osworld")
    rows = [(row["goal"], row["answer"], row["shade"]) for row in episodes(work, "osworld")]
    assert rows == [("good", "wait", 0), ("good", "done", 3)]


def test_a_playwright_step_gets_the_last_frame_before_its_input_at_that_frames_scale(
    tmp_path, work
):
    def call(time, method, box=None, log="", **params):
        place = box and dict(zip(("x", "y", "width", "height"), box, strict=True))
        point = box and method == "click" and {"x": box[0] + 10, "y": box[1] + 10}
        return [
            {
                "type": "before",
                "callId": str(time),
                "startTime": time,
                "method": method,
                "params": params,
            },
            {"type": "log", "callId": str(time), "time": time + 2, "message": log},
            {"type": "input", "callId": str(time), "box": place, "point": point},
        ]

    def frame(time):
        where = {"pageId": "p", "sha1": f"{time}.png", "width": 800, "height": 600}
        return {"type": "screencast-frame", "timestamp": time, **where}

    button = (40, 60, 120, 48)
    events = [
        *call(0, "click", button),
        *map(frame, (5, 11, 13)),
        *call(10, "click", button, "  performing click action", button="right"),
        *call(20, "fill", button, value="whales"),
        *call(30, "fill", button, 'locator resolved to <input type="password"/>', value="secret"),
        *call(40, "click", (0, 0, 30, 30)),
        *call(50, "mouseWheel", deltaX=0, deltaY=90),
    ]
    pictures = {f"resources/{time}.png": screen(time) for time in (5, 11, 13)}
    collect(work, trace(tmp_path / "t.zip", events, pictures), "playwright", "--goal", GOAL)
    rows = episodes(work, "playwright")
    steps = [("right_click [25, 35]", 11), ('type "whales"', 13), ("scroll down", 13)]
    assert [(row["answer"], row["shade"]) for row in rows] == steps
    assert rows[0]["target"]["box"] == [20, 30, 80, 54]
    assert [n for n, why in skipped(work, "playwright").items() if "no frame" in why] == [1, 5]
    assert "secret" not in json.dumps(rows)


def score_of(release, replies, **options):
    """Of a player that gives these replies in turn."""

    def player(request):
        return replies[len(re.findall(r"^Step \d", request.text, re.MULTILINE))]

    out = release.with_name(f"run{len(list(release.parent.glob('run*')))}")
    summary = agentvqa.run("all", player, out, data_dir=release, answer_mode="action", **options)
    return summary["score"], summary["n"]


def test_the_real_agentnetbench_sample_is_replayed_from_its_own_code(work):
    folder = published_path("trajectories/agentnetbench")
    [log] = folder.glob("*.json")
    collect(work, folder, "agentnetbench")
    codes = [step["action"] for step in json.loads(log.read_bytes())["steps"]]
    assert score_of(released(work), codes) == (1, 7)


def test_the_real_aitw_sample_is_replayed(work):
    collect(work, published_path("trajectories/aitw"), "aitw", "--radius", 20)
    replies = "press_home()", "swipe up", "tap(0.607, 0.498)", "finished()"
    assert score_of(released(work), replies) == (1, 4)


@pytest.mark.slow
def test_a_trace_that_playwright_records_becomes_a_release(tmp_path, work, page):
    page.set_viewport_size({"width": 800, "height": 800})
    page.context.tracing.start(screenshots=True, snapshots=True, screen_snapshots=True)
    page.set_content(
        "<style>* {position: absolute; margin: 0; width: 100px; height: 40px}</style>"
        '<input style="left: 50px; top: 50px"><a href="#" style="left: 50px; top: 300px">Help'
        '</a><button style="left: 300px; top: 50px">Search</button>'
    )
    page.click("input")
    page.fill("input", "whales")
    page.click("button", button="right")
    page.keyboard.press("Escape")
    page.context.tracing.stop(path=tmp_path / "trace.zip")
    collect(work, tmp_path / "trace.zip", "playwright", "--goal", GOAL)
    release = released(work)
    replies = "click(55, 55)", "type('whales')", "rightClick(395, 85)", "press('esc')"
    assert score_of(release, replies, coordinates="source") == (1, 4)
    always = ["rightClick(55, 55)"] * 2 + ["rightClick(395, 85)"] * 2
    assert score_of(release, always, coordinates="source") == (0.25, 4)


@pytest.mark.slow
def test_a_killed_import_resumes(tmp_path, work):
    log = agentnet(tmp_path, *[[CLICK, "WAIT", "DONE"]] * 50)
    command = [sys.executable, "-m", "agentvqa", "build", "collect", "trajectories", work, log]
    path = work / "episodes" / "agentnet.jsonl"
    with subprocess.Popen([*command, "--format", "agentnet", "--radius", "9"]) as process:
        while process.poll() is None and not (path.exists() and path.stat().st_size):
            time.sleep(0.01)
        process.kill()
    for folder in (work, tmp_path / "whole"):
        collect(folder, log, "agentnet", "--radius", 9)
    assert path.read_bytes() == (tmp_path / "whole" / "episodes" / path.name).read_bytes()
    assert len(path.read_bytes().splitlines()) == 150
