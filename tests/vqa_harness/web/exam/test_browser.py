"""The exam in Chromium, against the real commands."""

import io
import json
import signal
from contextlib import contextmanager
from itertools import permutations
from urllib.parse import urljoin, urlsplit

import pytest
from PIL import Image

import activevision
from activevision.benchmark import ACTIVEVISION
from activevision.exam import EXAMINER as ACTIVEVISION_EXAMINER
from agentvqa.benchmark import AGENTVQA
from agentvqa.curation.release import write_release
from agentvqa.exam import EXAMINER as AGENTVQA_EXAMINER
from tests.support.commands import invoke, lines_of
from tests.support.curation import POINTING, add_draft
from tests.support.pages import middle_of, page_in, press, requests_of, running, slow_double_click
from tests.support.videos import make_video
from vqa_harness.web.exam.exam_run import open_exam_run
from vqa_harness.web.exam.site import Exam
from vqa_harness.web.server import serving

pytestmark = pytest.mark.slow

TASK_OF_TYPE = {
    "integer": "singleton_shape_counting",
    "letter": "arrow_chain_following",
    "sequence": "color_zone_sequencing",
    "pair": "maze_path_tracing",
    "set": "signal_difference_spotting",
}
FRESH = ("--seed", 5, "--per-task", 1, "--difficulty", 1, "--style", "scaffold")


def picture_on(page):
    address = urljoin(page.url, page.locator(".frame img").get_attribute("src"))
    return Image.open(io.BytesIO(page.request.get(address).body())).tobytes()


def test_an_exam_with_every_answer_type_survives_a_reload_and_a_restart(page, tmp_path):
    tasks = TASK_OF_TYPE.values()
    assert [activevision.TASKS[task].answer_type for task in tasks] == list(TASK_OF_TYPE)
    made = [activevision.generate(task, 5, 0, 1) for task in tasks]
    by_picture = {item.render("scaffold").tobytes(): item for item in made}
    serve = ("activevision", "serve", ",".join(tasks), *FRESH, "--name", "First", "--out", tmp_path)

    def practise_and_type(number):
        page.get_by_text("This one is not scored.").wait_for()
        assert picture_on(page) not in by_picture
        page.get_by_role("button", name="I cannot tell").click()
        page.get_by_text("You gave no answer.").wait_for()
        page.keyboard.press("Enter")
        page.get_by_text(f"Item {number} of 5").wait_for()
        item = by_picture[picture_on(page)]
        # Only the count is answered wrongly.
        is_count = item.task == TASK_OF_TYPE["integer"]
        typed = str(int(item.answer) + 1) if is_count else item.answer.lower().replace(",", "")
        page.keyboard.type(typed)
        return typed

    with running(*serve, end=signal.SIGKILL) as server:
        page.goto(server.address)
        page.get_by_text("5 items, at your own pace").wait_for()
        page.keyboard.press("Enter")
        practise_and_type(1)
        page.keyboard.press("Enter")
        typed = practise_and_type(2)
        page.locator("#aside").filter(has_not_text="0:00").filter(has_not_text="0:01").wait_for()
        page.reload()
        assert page.get_by_label("Your answer").input_value() == typed
    with running(*serve, port=server.port) as server:
        for number in (3, 4, 5):
            page.keyboard.press("Enter")
            practise_and_type(number)
        page.keyboard.press("Enter")
        assert page.locator(".score").inner_text() == "80.0%"
        page.keyboard.press("ArrowRight")
        page.get_by_text("Solution 1 of 5").wait_for()
        assert "The answer is" in page.locator(".callout").inner_text()

    assert (server.status, "Score 80.0%" in server.stdout) == (0, True)
    summary = json.loads((tmp_path / "summary.json").read_bytes())
    assert (summary["model"], summary["n"], summary["score_official"]) == ("human:First", 5, 0.8)
    assert lines_of(tmp_path / "replies.jsonl")[1]["seconds"] >= 2
    assert invoke("activevision", "validate", tmp_path).exit_code == 0


def test_options_are_chosen_by_key_or_by_their_point(page, tmp_path):
    add_draft(tmp_path / "work", "words")
    add_draft(tmp_path / "work", "point", **POINTING)
    write_release(tmp_path / "work", tmp_path / "set")
    serve = ("agentvqa", "serve", "--data-dir", tmp_path / "set", "--out", tmp_path / "run")

    def choose(number):
        page.get_by_text(f"Item {number} of 2").wait_for()
        # The heading stays up during a pause, so only the button shows that the item is back.
        page.get_by_role("button", name="Submit").wait_for()
        assert page.locator(".target, .mark.right").count() == 0
        if not page.get_by_text("What is words?").count():
            page.locator(".mark b", has_text="B").click()
        else:
            page.keyboard.type("ab")
        page.keyboard.press("Enter")

    with running(*serve) as server:
        page.goto(server.address)
        page.get_by_role("button", name="Start").click()
        choose(1)
        page.get_by_text("Item 2 of 2").wait_for()
        page.keyboard.press("Escape")
        assert page.locator(".frame").count() == 0
    assert (server.status, server.stdout, "Items left: 1" in server.stderr) == (1, "", True)
    with running(*serve, port=server.port):
        page.keyboard.press("Enter")
        choose(2)
        assert page.locator(".score").inner_text() == "100.0%"


def choices(folder, *drafts):
    """What `exam` needs to set these drafts."""
    for number, fields in enumerate(drafts):
        add_draft(folder / "work", str(number), **fields)
    write_release(folder / "work", folder / "set")
    return AGENTVQA, AGENTVQA_EXAMINER, "all", {"data_dir": folder / "set"}


def puzzles(task, difficulty=1):
    fresh = {"seed": 5, "per_task": 3, "difficulty": difficulty, "style": "scaffold"}
    return ACTIVEVISION, ACTIVEVISION_EXAMINER, task, fresh


@contextmanager
def exam(items, out, name="first", port=0):
    benchmark, examiner, config, selection = items
    with (
        open_exam_run(benchmark, config, selection, name=name, out=out) as run,
        Exam(run, examiner).site() as site,
        serving(site, port) as address,
    ):
        yield address


def start(page, address):
    page.goto(address)
    page.get_by_role("button", name="Start").click()
    press(page, then="I cannot tell")


def readings(out):
    log = out / "replies.jsonl"
    return [line["reading"] for line in lines_of(log)] if log.exists() else []


def test_the_keys_work_after_a_click_on_a_video_s_own_controls(page, tmp_path):
    make_video(tmp_path / "work/episodes/media/clip.mp4", size=(320, 240))
    clip = {"video": "episodes/media/clip.mp4", "width": 320, "height": 240}

    def click_play():
        box = page.locator("video").bounding_box()
        page.mouse.click(box["x"] + 24, box["y"] + box["height"] - 48)

    with exam(choices(tmp_path, clip), tmp_path / "run") as address:
        start(page, address)
        page.keyboard.press("a")
        click_play()
        press(page, "Escape", then="Paused")
        press(page, "Enter", then="I cannot tell")
        click_play()
        press(page, "c", "Enter", then="0 of 1 right")
    assert readings(tmp_path / "run") == ["C"]


def test_a_double_click_answers_one_item_and_enter_submits_the_last_choice(page, tmp_path):
    sent = requests_of(page, "answer")
    with exam(choices(tmp_path, {}, {}, {}, {}), tmp_path / "run") as address:
        start(page, address)
        slow_double_click(page, "I cannot tell", between="Item 2 of 4")
        page.get_by_role("button", name="I cannot tell").dblclick()
        press(page, then="Item 3 of 4")
        while not page.locator(".option:focus").count():
            page.keyboard.press("Tab")
        press(page, "c", "Enter", then="Item 4 of 4")
    assert (len(sent), readings(tmp_path / "run")) == (3, [None, None, "C"])


def test_a_tab_stays_out_of_another_person_s_sitting_and_its_clock_waits(page, tmp_path):
    items = choices(tmp_path, {})
    with exam(items, tmp_path / "first") as address:
        start(page, address)
        page.keyboard.press("c")
    port, sent = urlsplit(address).port, requests_of(page, "answer")
    press(page, then="The server does not answer.")
    with exam(items, tmp_path / "second", "second", port):
        press(page, then="Another person's exam")
        for _ in range(2):
            with page.expect_event("requestfinished", lambda sent: "/api/" in sent.url):
                page.keyboard.press("Enter")
            page.locator("body:not(.busy)").wait_for()
            page.wait_for_timeout(600)
        assert page.title() == "AgentVQA: first"
    assert sent[0]["milliseconds"] == sent[1]["milliseconds"]
    with exam(items, tmp_path / "first", port=port):
        page.locator("#notice").wait_for(state="hidden")
        press(page, "Enter", then="0 of 1 right")
    assert (readings(tmp_path / "first"), readings(tmp_path / "second")) == (["C"], [])


def test_the_answer_box_keeps_numbers_apart_and_shares_the_keys_with_the_viewer(page, tmp_path):
    with exam(puzzles(TASK_OF_TYPE["set"]), tmp_path) as address:
        start(page, address)
        fitted = page.locator(".frame").bounding_box()["width"]
        page.keyboard.type("++-")
        assert page.locator(".frame").bounding_box()["width"] == pytest.approx(1.4 * fitted, abs=1)
        assert page.get_by_label("Your answer").input_value() == ""
        page.locator(".question").click()
        page.keyboard.type("3 1")
        press(page, "Enter", then="Go on")
        assert "You answered 1, 3." in page.locator(".callout").inner_text()
        for number, typed in enumerate(("2;7", "2.7", "2-7"), 1):
            press(page, "Enter", then=f"Item {number} of 3")
            page.keyboard.type(typed)
        press(page, "Enter", then="of 3 right")
    assert readings(tmp_path) == ["2, 7"] * 3


def test_on_a_phone_no_letter_covers_a_point_or_another_letter(shared_chromium, tmp_path):
    options = (
        "Tap [120, 220]",
        "Tap [143, 197]",
        "Tap [166, 180]",
        "Tap [150, 215]",
        "Tap [399, 0]",
    )
    items = choices(tmp_path, POINTING | {"options": options, "answer": "A"})
    with page_in(shared_chromium, 390) as page, exam(items, tmp_path / "run") as address:
        start(page, address)
        # The picture is fitted to the room that the question leaves at the next frame.
        page.screenshot()
        marks = page.locator(".mark").all()
        letters = [mark.locator("b").bounding_box() for mark in marks]
        for (letter, _), (other, mark) in permutations(zip(letters, marks, strict=True), 2):
            assert not overlap(letter, other)
            assert not overlap(letter, mark.bounding_box())
        assert all(0 <= box["x"] <= 390 - box["width"] for box in letters)


def overlap(a, b):
    return all(
        a[x] < b[x] + b[w] and b[x] < a[x] + a[w] for x, w in (("x", "width"), ("y", "height"))
    )


def test_a_large_picture_zooms_to_its_own_pixels(page, tmp_path):
    large = {"picture": Image.new("RGB", (4608, 3072), "teal"), "width": 4608, "height": 3072}
    with exam(choices(tmp_path, large), tmp_path / "run") as address:
        start(page, address)
        image = page.locator(".frame img")
        assert image.bounding_box()["width"] < 1366
        page.mouse.dblclick(*middle_of(image))
        assert image.bounding_box()["width"] == image.evaluate("i => i.naturalWidth") == 4608
