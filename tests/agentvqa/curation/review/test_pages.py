"""Stages 4 and 5 in Chromium, against the real commands."""

import signal

import pytest

from agentvqa.curation.decisions import read_states
from agentvqa.curation.review.curate import curate_site
from agentvqa.curation.review.verify import verify_site
from tests.support.commands import invoke, lines_of
from tests.support.curation import POINTING, SIZE, add_draft, decide, scene, statuses, work_of
from tests.support.pages import (
    middle_of,
    press,
    requests_of,
    running,
    slow_double_click,
    strike_twice,
)
from tests.support.videos import make_video
from vqa_harness.web.server import serving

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


def test_both_stages_go_on_after_their_server_is_killed(page, tmp_path):
    work = tmp_path / "work"
    add_draft(work, "plain", goal=MARKUP)
    add_draft(work, "easy")
    add_draft(work, "point", **POINTING)
    add_draft(work, "miskeyed")
    curate = ("agentvqa", "build", "curate", work, "--name", "first")
    verify = ("agentvqa", "build", "verify", work, "--name", "second")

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
        assert middle_of(page.locator(".target")) == pytest.approx(on_screen(page, 120, 221), abs=1)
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
def test_a_clip_plays_to_its_end_whatever_its_codec(page, tmp_path, codec):
    make_video(tmp_path / "episodes/media/clip.mp4", codec=codec, frames=10)
    add_draft(tmp_path, "clip", video="episodes/media/clip.mp4", width=64, height=48)
    decide(tmp_path, "clip", "keep")
    with running("agentvqa", "build", "verify", tmp_path) as server:
        page.goto(server.address)
        width = page.locator("video").evaluate("""async (video) => {
            while (!video.videoWidth) await new Promise((go) => setTimeout(go, 50));
            video.muted = true;
            await Promise.all([video.play(), new Promise((go) => (video.onended = go))]);
            return [video.videoWidth, video.currentTime > 0.85];
        }""")
    assert width == [64, True]


def kept(folder, *names):
    work = work_of(folder, *names)
    for name in names:
        decide(work, name, "keep")
    return work


def test_a_double_click_or_a_key_struck_twice_decides_one_item(page, tmp_path):
    work = work_of(tmp_path, "one", "two", "three", "four", "five")
    sent = requests_of(page, "decide")
    with serving(curate_site(work, "first"), 0) as address:
        page.goto(address)
        slow_double_click(page, "Keep", between="What is two?")
        slow_double_click(page, "Reject", between="too easy")
        slow_double_click(page, "too easy", between="What is three?")
        page.get_by_role("button", name="Keep").dblclick()
        press(page, then="What is four?")
        strike_twice(page, "k")
        press(page, then="What is five?")
    assert [body["id"] for body in sent] == [
        f"episode-{n}" for n in ("one", "two", "three", "four")
    ]
    assert list(statuses(work).values()) == ["kept", "rejected", "kept", "kept", "open"]


def test_the_verifier_types_a_note_and_a_double_click_answers_once(page, tmp_path):
    work = kept(tmp_path, "one", "two", "three")
    sent = requests_of(page, "answer")
    with serving(verify_site(work, "second"), 0) as address:
        page.goto(address)
        page.get_by_label("Note").click()
        page.keyboard.type("A and B / both?")
        slow_double_click(page, "No one right option", between="2 left")
        page.keyboard.type("b/Abc")
        press(page, "Enter", then="1 left")
    assert len(sent) == 2
    answers = [(line["letter"], line["note"]) for line in lines_of(work / "decisions.jsonl")[3:]]
    assert answers == [(None, "A and B / both?"), ("B", "Abc")]


def test_the_flagged_queue_has_a_count_and_an_end(page, tmp_path):
    work = work_of(tmp_path, "one")
    for name in ("twin", "triplet"):
        add_draft(work, name, scene(0), question="What is one?")
    with serving(curate_site(work, "first"), 0) as address:
        page.goto(address)
        press(page, then="undecided (1 of 3)")
        press(page, "f", then="flagged (1 of 2)")
        press(page, "k", then="flagged (2 of 2)")
        press(page, "r", "6", then="End of the list")
        press(page, "k", "ArrowLeft", then="first rejected it")
    assert statuses(work) == {"one": "open", "twin": "kept", "triplet": "rejected"}


def test_a_refused_repair_keeps_what_was_typed(page, tmp_path):
    work = work_of(tmp_path, "one")
    with serving(curate_site(work, "first"), 0) as address:
        page.goto(address)
        press(page, then="What is one?")
        page.keyboard.type("e Look closely.")
        decide(work, "one", "repair", by="second", question="What is newer?")
        press(page, "Control+Enter", then="What is newer?")
        assert page.get_by_label("Question").input_value() == "What is one? Look closely."
        press(page, "Control+Enter", then="first repaired it.")
    assert read_states(work)["episode-one"].draft.question == "What is one? Look closely."


def test_an_item_whose_picture_does_not_arrive_cannot_be_verified(page, tmp_path):
    sent = requests_of(page, "answer")
    page.route("**/media/*", lambda route: route.abort())
    with serving(verify_site(kept(tmp_path, "one"), "second"), 0) as address:
        page.goto(address)
        press(page, then="The media did not load.")
        press(page, "b", "Enter", "?", "/", then="What is one?")
        page.unroute("**/media/*")
        page.reload()
        press(page, then="What is one?")
        press(page, "c", "Enter", then="Nothing is waiting")
    assert [body["letter"] for body in sent] == ["C"]
