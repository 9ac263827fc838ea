import re
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import agentvqa
from tests.support.commands import invoke
from tests.support.reports import (
    choice_items,
    exact_items,
    number_of,
    right_on,
    write_pointing_release,
    write_run,
)
from vqa_harness.runs.store.folder import small_picture

pytestmark = pytest.mark.slow

SCRIPT = (
    "</script><script>document.title='hit'</script><img src=x onerror=\"document.title='hit'\">"
)


@pytest.fixture
def visit(shared_chromium):
    """Opens a page. Any message on the console, or a request for another file, fails the test."""
    page, said, fetched = shared_chromium.new_page(), [], []
    page.on("console", lambda message: said.append(message.text))
    page.on("pageerror", lambda error: said.append(str(error)))
    page.on("request", lambda request: fetched.append(request.url))

    def opened(command, *arguments):
        result = invoke(command, "report", *arguments)
        assert result.exit_code == 0
        page.goto(f"file://{result.stdout.rpartition('Report: ')[2].strip()}", timeout=120_000)
        return page

    yield opened
    page.close()
    others = [url for url in fetched[1:] if not url.startswith("data:")]
    assert (said, [url for url in others if not re.match("file:.*/report_pictures/", url)]) == (
        [],
        [],
    )


def shown_ids(page):
    return page.locator(".card > b").all_inner_texts()


def test_items_are_filtered_and_a_reply_stays_text(visit, tmp_path):
    def model(item, repeat):
        special = {1: SCRIPT, 3: "=1+1", 5: {"status": "failed", "error": "down"}}
        return special.get(number_of(item)) or right_on(lambda k: k != 2)(item, repeat)

    page = visit("agentvqa", write_run(tmp_path / "a", choice_items(30), model, SCRIPT))
    assert (page.inner_text("#count"), len(shown_ids(page))) == ("30 of 30 items", 24)
    page.click("#more")
    assert (len(shown_ids(page)), page.is_visible("#more")) == (30, False)
    for outcome, numbers in (("failed", [5]), ("unreadable", [1, 3]), ("wrong", [1, 2, 3])):
        page.select_option("[name=outcome]", outcome)
        assert shown_ids(page) == [f"item-{k}" for k in numbers]
    page.select_option("[name=domain]", "games")
    page.click(".card")
    assert page.inner_text(".raw") == SCRIPT
    page.keyboard.press("ArrowRight")
    assert page.inner_text(".raw") == "=1+1"
    page.keyboard.press("Escape")
    page.fill("[name=text]", "ONERROR")
    assert shown_ids(page) == ["item-1"]
    assert page.inner_text("h1").startswith(SCRIPT)
    assert page.title() != "hit"


def test_several_runs_are_filtered_and_fit_a_phone(visit, tmp_path):
    for name, limit in (("a-model-with-a-very-long-name-" * 3, 4), ("b", 6)):
        right = right_on(lambda k, limit=limit: k < limit)
        write_run(
            tmp_path / name,
            choice_items(8, origin="published"),
            right,
            f"hf:{name}".replace("-", "_"),
            repeats=2,
        )
    page = visit("agentvqa", tmp_path)
    page.select_option("[name=outcome]", "mixed")
    assert shown_ids(page) == ["item-4", "item-5"]
    page.select_option("[name=outcome]", "wrong")
    page.select_option("[name=run]", label="hf:b")
    assert shown_ids(page) == ["item-6", "item-7"]
    page.evaluate("document.querySelectorAll('details').forEach((each) => { each.open = true; })")
    for width in (360, 760, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_points_lie_where_they_are_on_the_full_picture(visit, tmp_path):
    release = write_pointing_release(tmp_path / "release", 1)
    agentvqa.run(
        "all", lambda request: "D", tmp_path / "run", data_dir=release, coordinates="gemini"
    )
    page = visit("agentvqa", tmp_path / "run", "--full-pictures")
    with page.expect_event("requestfinished", lambda request: "report_pictures" in request.url):
        page.click(".card")
    image = page.locator("dialog image").bounding_box()
    for kind, place in (("right", (0.25, 0.25)), ("wrong", (0.75, 0.75))):
        dot = page.locator(f"dialog .pin.{kind} circle").first.bounding_box()
        shares = [
            (dot[at] + dot[side] / 2 - image[at]) / image[side]
            for at, side in (("x", "width"), ("y", "height"))
        ]
        assert shares == pytest.approx(place, abs=0.005)


def test_1000_items_with_long_texts_and_busy_pictures_stay_under_25_mb(visit, tmp_path):
    fields = {"picture": "p.jpg", "solution": "p.jpg", "question": "é<" * 3000}
    items = [replace(item, **fields) for item in exact_items(59)[:1000]]

    def wordy(item, repeat):
        prompt = f"{repeat}" + "é<" * 2000
        return {"prompt": prompt, "reasoning": prompt, "reply": f"<answer>{item.answer}</answer>"}

    run = write_run(
        tmp_path / "a", items, wordy, repeats=9, each={"cost": 0.0123, "seconds": 1.234}
    )
    noise = np.random.default_rng(0).integers(0, 255, (100, 150, 3), dtype=np.uint8)
    (run / "p.jpg").write_bytes(small_picture(Image.fromarray(noise).resize((900, 600))))
    page = visit("activevision", run)
    assert 15e6 < (run / "report.html").stat().st_size < 25e6
    assert page.inner_text("#count") == "1,000 of 1,000 items"
    assert page.locator(".card img").count() == 24
