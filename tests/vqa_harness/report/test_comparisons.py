from dataclasses import replace

import pytest
from pytest import approx
from scipy.stats import binomtest

import agentvqa
from tests.support.commands import invoke
from tests.support.copies import agentvqa_row, video_cell, write_agentvqa
from tests.support.reports import choice_items, report, right_on, write_pointing_release, write_run
from vqa_harness.system.files import digest_of

ITEMS = choice_items(40)


@pytest.fixture
def run(tmp_path):
    def written(name, is_right, items=ITEMS, **settings):
        settings.setdefault("model", f"openai:{name}")
        return write_run(tmp_path / name, items, right_on(is_right), **settings)

    return written


def test_a_clear_gap_is_named_with_its_exact_p(run):
    found = report(run("weak", lambda k: 8 <= k < 21), run("strong", lambda k: k < 20 or k > 29))
    pair = found.row("comparisons")
    assert (pair["first"], pair["verdict"], pair["n"]) == ("openai:strong", "better", 40)
    assert (pair["difference"], pair["p_adjusted"]) == approx((17 / 40, binomtest(18, 19).pvalue))
    assert found.verdict.startswith("openai:strong is ahead.")


def test_a_small_gap_cannot_be_told_and_says_how_many_items_would(run):
    found = report(
        run("a", lambda k: k < 20, each={"cost": 2}),
        run("b", lambda k: 5 <= k < 23, each={"cost": 1}),
    )
    assert "openai:b costs the least: $1.00 a reply" in found.verdict
    pair = found.row("comparisons", verdict="cannot tell")
    # Connor's formula gives 626 for 5 wins and 3 losses in 40, before any continuity correction.
    assert 626 < pair["items_needed"] < 700
    assert found.verdict.startswith("Cannot tell openai:a from openai:b.")
    assert f"about {pair['items_needed']} items would show it" in found.findings["Comparisons"][0]


def test_a_gap_that_is_clear_alone_is_not_among_many(run):
    runs = [run("a", lambda k: k < 16), run("b", lambda k: k < 10), run("c", lambda k: k < 13)]
    assert report(*runs[:2]).row("comparisons")["verdict"] == "better"
    pair = report(*runs).row("comparisons", first="openai:a", second="openai:b")
    assert (pair["verdict"], pair["p_adjusted"]) == ("cannot tell", approx(3 * 2 / 2**6))


def test_items_are_paired_by_digest_whatever_their_ids(run):
    renamed = [replace(item, id=f"item-{39 - k}") for k, item in enumerate(ITEMS)]
    found = report(run("a", lambda k: k < 20), run("b", lambda k: k < 20, renamed))
    assert [found.row("pairs")[name] for name in ("wins", "losses", "unshared")] == [0, 0, 0]


@pytest.mark.parametrize("change", [{"digest": None}, {"origin": "demo"}])
def test_other_items_under_the_same_ids_are_never_paired(run, change):
    others = [
        replace(item, **{k: v or digest_of(item.id) for k, v in change.items()}) for item in ITEMS
    ]
    found = report(run("a", lambda k: True), run("b", lambda k: False, others))
    assert "comparisons" not in found.tables
    assert "scored no item in common" in found.findings["Comparisons"][0]
    assert "is ahead" not in found.verdict
    assert ("scores_demo" in found.tables) == ("origin" in change)


def test_runs_that_share_some_items_are_compared_on_those_and_say_so(run):
    # The first has the higher score, but only from items that the second never saw.
    found = report(
        run("a", lambda k: k < 30), run("b", lambda k: k < 40, choice_items(40, start=30))
    )
    pair = found.row("comparisons")
    assert (pair["first"], pair["n"], pair["difference"]) == ("openai:b", 10, 1)
    assert "on the 10 items that both scored" in found.findings["Comparisons"][0]
    assert "It is behind openai:b, on the items that they share" in found.verdict


def test_an_item_that_a_set_holds_twice_is_paired_once(run):
    twice = [*ITEMS, replace(ITEMS[0], id="again")]
    pair = report(run("a", lambda k: k < 1, twice), run("b", lambda k: False, twice)).row("pairs")
    assert (pair["wins"], pair["first_score"]) == (1, 1 / 40)


def test_a_failed_request_is_not_a_lost_item(run, tmp_path):
    def flaky(item, repeat):
        return item.answer if item.id < "item-3" else {"status": "failed", "error": "down"}

    found = report(run("a", lambda k: True), write_run(tmp_path / "b", ITEMS, flaky, "openai:b"))
    assert (found.row("comparisons")["n"], found.row("comparisons")["difference"]) == (23, 0)
    assert found.row("scores", run="openai:b")["complete"] == "no"
    assert "Incomplete, and scored on what is there: openai:b." in found.verdict


def test_repeats_and_rotations_count_an_item_once(run):
    often = run("a", lambda k: k < 4, repeats=3, rotate_options=True)
    pair = report(often, run("b", lambda k: False)).row("comparisons")
    assert (pair["n"], pair["p_adjusted"], pair["verdict"]) == (40, 2 / 2**4, "cannot tell")


def test_a_model_an_agent_and_a_person_stand_side_by_side(run):
    found = report(
        run("m", lambda k: k < 4, each={"cost": 0.01, "seconds": 2}),
        run(
            "a",
            lambda k: k < 20,
            model="agent:codex",
            each={"cost": 3, "seconds": 750, "workspace": "agents/7f"},
        ),
        run("h", lambda k: k < 38, model="human:first", each={"seconds": 34}),
    )
    names = ("kind", "score", "cost_per_reply", "seconds_per_reply")
    assert [[row[name] for name in names] for row in found.tables["scores"]] == [
        ["person", 0.95, None, 34],
        ["agent", 0.5, 3, 750],
        ["model", 0.1, approx(0.01), 2],
    ]
    assert all(text in found.page for text in ("12.5 min", "unknown", "agents/7f"))


def test_one_models_runs_are_told_apart_by_what_differs(run):
    found = report(
        run("a", bool, model="openai:m", temperature=0.2),
        run("b", bool, model="openai:m", temperature=1),
        run("c", bool, model="openai:m", temperature=1),
        run("d", bool, model="openai:m", image=False),
    )
    assert [row["run"].removeprefix("openai:m ") for row in found.runs] == [
        "(temperature 0.2)", "(temperature 1, b)", "(temperature 1, c)", "(no image)",
    ]  # fmt: skip


@pytest.mark.parametrize(("cost", "axis"), [(0.01, "cost a reply"), (None, "effort")])
def test_an_effort_sweep_is_in_order_and_set_against_cost_if_that_is_known(run, cost, axis):
    runs = [
        run(
            effort,
            lambda k, n=n: k < n,
            model="openai:m",
            effort=effort,
            each={"cost": cost and cost * n},
        )
        for effort, n in (("high", 30), ("low", 3), ("medium", 20))
    ]
    found = report(*runs, run("other", bool, effort="max"))
    assert [(row["effort"], row["score"]) for row in found.tables["effort"]] == [
        ("low", 0.075),
        ("medium", 0.5),
        ("high", 0.75),
    ]
    assert f"<h3>Score against {axis}</h3>" in found.page
    assert ("It costs 10.0 times as much" in found.findings["Effort"][0]) == bool(cost)


def test_runs_that_differ_in_two_settings_are_no_ablation(run):
    usual = run("a", bool, model="openai:m", effort="high")
    assert "no_image" not in report(usual, run("b", bool, model="openai:m", image=False)).tables
    blind = run("c", lambda k: k < 10, model="openai:m", image=False, effort="high", repeats=2)
    assert report(usual, blind).row("no_image_differences")["difference"] == (10 - 39) / 40


def test_the_spread_across_repeats_shows_each_pass(tmp_path):
    def tiring(item, repeat):
        return right_on(lambda k: k < 30 - 10 * repeat)(item, repeat)

    found = report(write_run(tmp_path / "a", ITEMS, tiring, repeats=3))
    assert [row["score"] for row in found.tables["repeats"]] == [0.75, 0.5, 0.25]
    assert "changes on 20 of 40 items" in found.findings["Spread across repeats"][0]


def test_difficulties_make_a_curve_and_no_pair(run):
    runs = [
        run(
            f"d{level}",
            lambda k: k < 50,
            choice_items(40, start=40 * level - 40),
            model="openai:m",
            data={"difficulty": level},
        )
        for level in (2, 1)
    ]
    found = report(*runs)
    assert found.findings["Difficulty"] == ["openai:m: 100.0% at 1, 25.0% at 2."]
    assert "comparisons" not in found.tables


def test_frames_and_history_are_compared_on_the_items_that_they_touch(tmp_path):
    copy = tmp_path / "copy"
    clips = [agentvqa_row(4 * k, Video=video_cell(copy, "OpenEQA")) for k in range(2)]
    steps = [agentvqa_row(4 * k, **{"Action History": "scrolled" * (k < 3)}) for k in range(5)]
    write_agentvqa(copy, {"OpenEQA": clips, "AitW": steps})

    def model(request):
        return "A" if len(request.images) > 2 or "scrolled" in request.text else "B"

    options = {"config": "openeqa,aitw", "model": model, "data_dir": copy}
    agentvqa.run(out=tmp_path / "sweep", frames=[4, 2], **options)
    agentvqa.run(out=tmp_path / "off", frames=4, history=False, **options)
    found = report(tmp_path / "sweep", tmp_path / "off")
    assert [(r["frames"], r["score"], r["n"]) for r in found.tables["frames"]] == [
        (2, 0, 2),
        (4, 1, 2),
    ]
    assert [(r["score"], r["n"]) for r in found.tables["history"]] == [(1, 3), (0, 3)]


def test_acting_stands_beside_picking_on_the_same_items(tmp_path):
    def model(request):
        if "No options" in request.text:
            return "[0.25, 0.25]" if "number 0" in request.text else "[0.9, 0.9]"
        return "[0.250, 0.250]" if "number 1" not in request.text else "A"

    release = write_pointing_release(tmp_path / "release")
    for mode in ("choice", "action"):
        agentvqa.run("all", model, tmp_path / mode, data_dir=release, answer_mode=mode)
    found = report(tmp_path / "choice", tmp_path / "action")
    assert [(row["score"], row["n"], row["chance"]) for row in found.tables["acting"]] == [
        (1, 4, 0.25),
        (0.25, 4, 40 * 40 / (400 * 200)),
    ]
    assert "left out 4 items with no target" in found.findings["Acting, not picking"][1]
    assert "comparisons" not in found.tables
    assert '"point":[360.0,180.0]' in found.page
    assert "multiple-choice run" in invoke("agentvqa", "report", tmp_path / "action").stdout
