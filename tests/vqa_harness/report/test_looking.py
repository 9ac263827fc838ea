"""The report on runs with tools, and the replay of their steps."""

import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from tests.support.commands import invoke
from tests.support.reports import choice_items, number_of, report, right_on, write_run
from vqa_harness.runs.store.folder import RunFolder, small_picture
from vqa_harness.runs.store.records import Step

THERE, ELSEWHERE = (0, 0, 0.5, 0.5), (0.5, 0.5, 1, 1)
SCRIPT = "</script><img src=x onerror=\"document.title='hit'\">"


def items(count):
    return choice_items(count, width=300, height=200, evidence=((0.25, 0.25),), picture="p.jpg")


def looker(is_right, steps):
    answer = right_on(is_right)
    return lambda item, n: {"reply": answer(item, n), "steps": steps(number_of(item))}


def with_picture(folder, seed=0):
    noise = np.random.default_rng(seed).integers(0, 255, (200, 300, 3), np.uint8)
    (folder / "p.jpg").write_bytes(small_picture(Image.fromarray(noise)))
    return folder


@pytest.fixture
def sweep(tmp_path):
    """Items under 30 are looked at, and those under 20 are right with a budget of 16."""

    def steps(k):
        zoom = Step("zoom", SCRIPT, boxes=[THERE if k < 30 else ELSEWHERE])
        return [zoom, Step("zoom", fault="No box."), Step("line", "So", points=[(0, 0), (1, 1)])]

    root = tmp_path / "sweep"
    write_run(root / "none", items(40), right_on(lambda k: k < 5), tools="none", each={"cost": 1})
    for budget, right in ((4, 6), (16, 20)):
        play = looker(lambda k, right=right: k < right, steps)
        settings = {"tools": "all", "max_tool_calls": budget, "coordinates": "1000-xy"}
        folder = write_run(root / str(budget), items(40), play, each={"cost": budget}, **settings)
        with_picture(folder)
    return root


def test_tools_are_paired_against_none_and_plotted(sweep):
    found = report(sweep)
    rows = found.tables["tools_against_none"]
    assert [(row["difference"], row["verdict"]) for row in rows] == [
        (pytest.approx(1 / 40), "cannot tell"),
        (pytest.approx(15 / 40), "better"),
    ]
    assert "Score against the budget" in found.page and "Score against cost" in found.page
    use = found.row("tools", budget=16)
    assert (use["calls_per_reply"], use["bad_calls"]) == (3, 40)


def test_wrong_answers_are_split_by_where_the_model_looked(sweep):
    [row] = report(sweep / "16").tables["evidence"]
    # A box of half the sides holds (0.25, 0.25) from half its places on each axis.
    assert (row["covered"], row["covered_at_random"]) == (0.75, 0.25)
    assert (row["never_looked"], row["looked"]) == (10, 10)


@pytest.mark.parametrize("other", [{"effort": "high"}, {"coordinates": "unit-xy"}])
def test_a_run_that_differs_in_more_is_not_the_one_without_tools(sweep, other):
    write_run(sweep.parent / "other", items(40), right_on(bool), tools="none", **other)
    assert "tools_against_none" not in report(sweep / "16", sweep.parent / "other").tables


def listed(page):
    scripts = page.split('<script type="application/json" class="item">')[1:]
    return [json.loads(script.partition("</script>")[0]) for script in scripts]


@pytest.mark.slow
def test_a_thousand_items_of_sixteen_calls_stay_within_the_limit(tmp_path):
    steps = [Step("zoom", "Words. " * 280, boxes=[(0.1234, 0.2345, 0.3456, 0.4567)])] * 16
    play = looker(bool, lambda k: steps)
    many = [replace(item, question="Which? " * 300 + item.question) for item in items(1000)]
    folder = with_picture(write_run(tmp_path / "run", many, play, tools="all", max_tool_calls=16))
    page = report(folder).page
    assert len(page.encode()) < 25_000_000
    assert {len(item["replies"][0]["steps"]) for item in listed(page)} == {16}


def test_a_long_episode_keeps_the_picture_of_its_first_error(tmp_path, monkeypatch):
    monkeypatch.setattr("vqa_harness.report.html.cards.MAX_STEP_PICTURES", 2)
    folder = RunFolder(tmp_path / "run")
    picture = small_picture(Image.new("RGB", (40, 40)))
    steps = [
        Step("left", picture=folder.add_picture("item-0", str(n), picture), fault="wrong" * (n > 2))
        for n in range(5)
    ]
    write_run(folder.path, choice_items(1), looker(bool, lambda k: steps))
    [item] = listed(report(folder.path).page)
    assert [step["view"] for step in item["replies"][0]["steps"]] == [1, -1, -1, 0, -1]


@pytest.mark.slow
@pytest.mark.parametrize("width", [1366, 390])
def test_the_replay_goes_by_keyboard_and_keeps_its_picture_in_view(sweep, page, width):
    assert invoke("agentvqa", "report", sweep / "16").exit_code == 0
    page.set_viewport_size({"width": width, "height": 700})
    page.goto(f"file://{sweep}/16/report.html")
    page.locator(".card").first.press("Enter")
    page.get_by_text("Step 1 of 3").wait_for()
    assert page.locator(".look.now rect").get_attribute("width") == "150"
    for _ in range(3):
        if not page.locator(".steps :focus").count():
            page.keyboard.press("Tab")
    assert SCRIPT in page.locator(".steps :focus").inner_text()
    page.keyboard.press("ArrowDown")
    assert "No box." in page.locator("[aria-current]").inner_text()
    page.keyboard.press("End")
    page.get_by_text("Step 3 of 3").wait_for()
    assert page.locator(".look.now polyline").get_attribute("points") == "0,0 300,200"
    box = page.locator(".stage .picture").bounding_box()
    assert box["y"] >= 0 and box["y"] + box["height"] <= 700 and box["width"] <= width
    assert page.title() != "hit"
