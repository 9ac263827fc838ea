"""The exam in Chromium, against the real commands."""

import io
import json
import signal
from urllib.parse import urljoin

import pytest
from PIL import Image

import activevision
from agentvqa.curation.release import write_release
from tests.support.commands import invoke, lines_of
from tests.support.curation import POINTING, add_draft
from tests.support.pages import browser_page, running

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


def test_an_exam_with_every_answer_type_survives_a_reload_and_a_restart(tmp_path):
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

    with browser_page() as page:
        with running(*serve, end=signal.SIGKILL) as server:
            page.goto(server.address)
            page.get_by_text("5 items, at your own pace").wait_for()
            page.keyboard.press("Enter")
            practise_and_type(1)
            page.keyboard.press("Enter")
            typed = practise_and_type(2)
            page.locator("#aside").filter(has_not_text="0:00").filter(
                has_not_text="0:01"
            ).wait_for()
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


def test_options_are_chosen_by_key_or_by_their_point(tmp_path):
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

    with browser_page() as page:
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
