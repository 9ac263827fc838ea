"""Stages 4 and 5 in Chromium, against the real commands."""

import signal

import pytest

from agentvqa.curation.decisions import read_states
from tests.support.commands import invoke, lines_of
from tests.support.curation import POINTING, SIZE, add_draft, decide, statuses
from tests.support.pages import browser_page, middle_of, press, running
from tests.support.videos import make_video

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"


def on_screen(page, x, y):
    """Where the middle of a pixel of the picture is in the window."""
    box = page.locator(".frame img").bounding_box()
    scale = box["width"] / SIZE[0]
    return box["x"] + (x + 0.5) * scale, box["y"] + (y + 0.5) * scale


def drag(page, start, end):
    page.mouse.move(*on_screen(page, *start))
    page.mouse.down()
    page.mouse.move(*on_screen(page, *end), steps=3)
    page.mouse.up()


def test_both_stages_go_on_after_their_server_is_killed(tmp_path):
    work = tmp_path / "work"
    add_draft(work, "plain", goal=MARKUP)
    add_draft(work, "easy")
    add_draft(work, "point", **POINTING)
    add_draft(work, "miskeyed")
    curate = ("agentvqa", "build", "curate", work, "--name", "first")
    verify = ("agentvqa", "build", "verify", work, "--name", "second")

    with browser_page() as page:
        with running(*curate, end=signal.SIGKILL) as server:
            page.goto(server.address)
            press(page, then=MARKUP)
            press(page, "k", then="What is easy?")
            press(page, "r", "1", then="What is point?")
            press(page, "ArrowLeft", then="first rejected it: too easy.")
            press(page, "ArrowRight", then="What is point?")
            press(page, "+", "Shift+ArrowLeft", then="280%")
            assert middle_of(page.locator(".mark.right")) == pytest.approx(
                on_screen(page, 120, 220), abs=1
            )
            assert middle_of(page.locator(".target")) == pytest.approx(
                on_screen(page, 120, 221), abs=1
            )
            press(page, "*", then="200%")
            drag(page, (300, 50), (110, 210))
            press(page, "Control+Enter", then="Option A is a distractor, but it hits the target.")
            drag(page, (110, 210), (200, 120))
        press(page, "Control+Enter", then="The server does not answer.")

        with running(*curate, port=server.port):
            page.reload()
            assert page.get_by_label("Option A").input_value() == "Tap [200, 120]"
            page.keyboard.type(" Look closely.")
            press(page, "Control+Enter", then="Keep it if it is right now.")
            press(page, "k", then="What is miskeyed?")
            press(page, "k", then="No item is undecided")

        def answer_one():
            left = int(page.locator("#status").inner_text().split()[-2])
            assert page.locator(".target, .mark.right, .option.good").count() == 0
            letter = "c" if "miskeyed" in page.locator("#panel").inner_text() else "b"
            press(page, letter, "Enter", then=f"{left - 1} left")

        with running(*verify, end=signal.SIGKILL) as verifying:
            page.goto(verifying.address)
            press(page, then="3 left")
            answer_one()
        with running(*verify, port=verifying.port), running(*curate) as curating:
            answer_one()
            answer_one()
            assert statuses(work)["miskeyed"] == "disputed"
            page.goto(curating.address)
            press(page, then="second answered C.")
            press(page, "e", "Tab", "c", "Control+Enter", then="first repaired it.")
            press(page, "k", then="No item is undecided")
            page.goto(verifying.address)
            press(page, then="1 left")
            answer_one()

    verified = dict.fromkeys(("plain", "point", "miskeyed"), "verified")
    assert statuses(work) == verified | {"easy": "rejected"}
    point = read_states(work)["episode-point"].draft
    assert (point.question, point.options[0]) == ("What is point? Look closely.", "Tap [200, 120]")
    assert len(lines_of(work / "decisions.jsonl")) == 11
    done = invoke("agentvqa", "build", "release", work, "--out", tmp_path / "out")
    assert "3 items" in done.stdout
    card = (tmp_path / "out" / "README.md").read_text("utf-8")
    assert "a person kept 3, and a person verified 3" in card


@pytest.mark.parametrize("codec", ["libx264", "mpeg4"])
def test_a_clip_plays_to_its_end_whatever_its_codec(tmp_path, codec):
    make_video(tmp_path / "episodes/media/clip.mp4", codec=codec, frames=10)
    add_draft(tmp_path, "clip", video="episodes/media/clip.mp4", width=64, height=48)
    decide(tmp_path, "clip", "keep")
    with browser_page() as page, running("agentvqa", "build", "verify", tmp_path) as server:
        page.goto(server.address)
        width = page.locator("video").evaluate("""async (video) => {
            while (!video.videoWidth) await new Promise((go) => setTimeout(go, 50));
            video.muted = true;
            await Promise.all([video.play(), new Promise((go) => (video.onended = go))]);
            return [video.videoWidth, video.currentTime > 0.85];
        }""")
    assert width == [64, True]
