"""Several models at several levels: pooling, the model to ship, and where each breaks."""

import csv
import json
from dataclasses import replace

import pytest
from pytest import approx

from tests.support.checkpoints import COLLAPSED, LEVELS, checkpoint, leveled_items, write_grid
from tests.support.commands import invoke
from tests.support.reports import choice_items, exact_items, number_of, report, right_on, write_run

ITEMS = choice_items(67)


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs") / "grid"
    write_grid(folder / "old", checkpoint(4))
    write_grid(folder / "good", checkpoint(6))
    write_grid(folder / "broken", checkpoint(7, COLLAPSED))
    return folder


@pytest.fixture(scope="module")
def found(grid):
    return report(grid, "--csv", grid.parent / "csv")


def test_a_models_levels_are_pooled_into_one_score(found):
    assert [(row["n"], row["complete"]) for row in found.tables["scores"]] == [(120, "yes")] * 3
    rights = sum(run["score"] * run["n"] for run in found.runs if run["run"] == "openai:old")
    assert found.row("scores", run="openai:old")["score"] == approx(rights / 120)
    assert (len(found.runs), len(found.tables["comparisons"])) == (15, 3)
    assert "different items" not in found.page


def test_the_verdict_says_what_to_ship_and_names_the_collapse(found):
    assert "Ship openai:good." in found.verdict
    assert f"openai:broken is clearly worse than openai:good on {' and '.join(COLLAPSED)}" in (
        found.verdict
    )


def test_models_by_task_are_one_table_in_every_format(grid, found):
    row = found.row("models_by_task", task=COLLAPSED[0])
    assert (row["n"], row["openai:broken"], row["openai:good"]) == ("20", 0, approx(0.6, abs=0.1))
    with (grid.parent / "csv/models_by_task.csv").open() as file:
        assert next(csv.DictReader(file))["task"] == "overall"
    markdown = invoke("activevision", "report", grid, "--markdown").stdout
    assert markdown.count("0.0% (0.0% to 16.1%) ▼") == 2
    assert markdown.index("## Models by task") < markdown.index("## Comparisons")
    latex = invoke("activevision", "report", grid, "--latex").stdout
    assert f"{COLLAPSED[0].replace('_', ' ')} & 20 & {100 * row['openai:good']:.1f} & " in latex


def test_a_name_stays_text_in_latex(tmp_path):
    run = write_run(tmp_path / "a", ITEMS, right_on(bool), r"hf:a_b&50%\input{x}")
    latex = invoke("agentvqa", "report", run, "--latex").stdout
    assert r"Source & Items & hf:a\_b\&50\%\textbackslash{}input\{x\} \\" in latex


def test_each_model_has_its_breaking_point_overall_and_by_family(found):
    for name, truth in (("openai:old", 4), ("openai:good", 6)):
        row = found.row("breaking_points", run=name)
        assert row["breaking_point_low"] < truth < row["breaking_point_high"] < truth + 1.5
    assert len(found.tables["breaking_points_by_category"]) == 6


def test_a_breaking_point_outside_the_levels_is_not_invented(tmp_path):
    write_grid(tmp_path / "runs/weak", checkpoint(-9), (3, 5))
    write_grid(tmp_path / "runs/strong", checkpoint(19), (3, 5))
    found = report(tmp_path / "runs")
    assert [
        (row["position"], row["breaking_point"]) for row in found.tables["breaking_points"]
    ] == [
        ("above", None),
        ("below", None),
    ]
    assert found.findings["Breaking point"] == [
        "openai:strong breaks above the highest level tried: above 5.",
        "openai:weak breaks below the lowest level tried: below 3.",
    ]


def test_the_curve_shows_every_run_of_a_level_and_marks_a_partial_one(tmp_path):
    def failing(item, repeat):
        return {"status": "failed", "error": "x"} if item.id.endswith("0") else item.answer

    # As in a release: only the items know their level.
    write_run(tmp_path / "runs/1", leveled_items(1), checkpoint(19))
    write_run(tmp_path / "runs/3", leveled_items(3), failing)
    write_run(tmp_path / "runs/3-again", leveled_items(3), checkpoint(-9))
    found = report(tmp_path / "runs")
    first, second = (line.rpartition("): ")[2] for line in found.findings["Difficulty"])
    assert (first, second) == ("100.0% at 1, 100.0% at 3 (incomplete, n = 18).", "0.0% at 3.")
    assert found.page.count('class="hollow"') == 1


@pytest.mark.parametrize(
    "other",
    [
        *({"tools": "zoom"}, {"max_tool_calls": 3}, {"effort": "low"}, {"system": "Look."}),
        *({"data": {"style": "scaffold"}}, {"data": {"width": 768}}),
    ],
)
def test_runs_that_were_asked_differently_are_not_pooled(tmp_path, other):
    first = write_run(tmp_path / "a", leveled_items(1), checkpoint(4))
    second = write_run(tmp_path / "b", leveled_items(3), checkpoint(4), **other)
    assert [row["n"] for row in report(first, second).tables["scores"]] == [24, 24]


def test_two_checkpoints_served_under_one_name_are_kept_apart(tmp_path):
    write_grid(tmp_path / "runs/a", checkpoint(19), LEVELS[:2], model="openai:served")
    write_grid(tmp_path / "runs/b", checkpoint(-9), LEVELS[1:3], model="openai:served")
    scores = report(tmp_path / "runs").tables["scores"]
    assert [(row["score"], row["n"]) for row in scores] == [(1, 48), (0, 48)]


def test_a_run_that_another_clearly_beats_is_no_leader(tmp_path):
    runs = [
        write_run(tmp_path / name, items, right_on(right), f"openai:{name}", each={"cost": cost})
        for name, items, right, cost in (
            ("high", ITEMS, lambda k: k < 62, 2),
            ("low", ITEMS, lambda k: k < 29, 1),
            ("few", ITEMS[:5], lambda k: True, 3),
        )
    ]
    found = report(*runs)
    assert [row["leader"] for row in found.tables["scores"]] == ["yes", "yes", "no"]
    assert "Of the 2 leaders, openai:high costs the least" in found.verdict
    assert "Ship openai:high if you must choose now" in found.verdict


@pytest.mark.parametrize(
    ("costs", "words"),
    [
        ((0.1, 0.1, 0.3), "openai:0 and openai:1 cost the least: $0.1000 a reply"),
        ((0.1, 0.1, 0.1), "These 3 leaders cost the same"),
        ((0.1, 0, None), "openai:1 costs the least: nothing"),
    ],
)
def test_tied_costs_have_no_winner_and_a_free_leader_is_named(tmp_path, costs, words):
    runs = [
        write_run(
            tmp_path / f"{k}",
            ITEMS[: 60 + k],
            right_on(lambda k: True),
            f"openai:{k}",
            each={"cost": cost},
        )
        for k, cost in enumerate(costs)
    ]
    assert words in report(*runs).verdict


def test_no_model_is_shipped_that_is_no_better_than_guessing(tmp_path):
    runs = [write_run(tmp_path / n, ITEMS, right_on(lambda k: k < 17), f"openai:{n}") for n in "ab"]
    assert "None to ship yet" in report(*runs).verdict


def test_all_that_a_runs_folder_holds_can_be_named(tmp_path):
    runs = tmp_path / "runs"
    write_run(runs / "a", ITEMS, right_on(bool))
    write_run(runs / "other", exact_items(1), lambda *_: "3")
    (runs / "report.html").write_text("")
    (runs / "notes").mkdir()
    result = invoke("agentvqa", "report", *runs.iterdir(), "--json", "--out", tmp_path / "a.html")
    assert [run["folder"] for run in json.loads(result.stdout)["runs"]] == [str(runs / "a")]
    assert f"other benchmark's: {runs / 'other'}" in result.stderr
    assert f"hold no run: {runs / 'notes'}." in result.stderr


@pytest.mark.parametrize("has_list", [True, False])
def test_csv_files_of_an_earlier_report_go_and_the_users_stay(tmp_path, has_list):
    runs = [write_run(tmp_path / n, ITEMS[:4], right_on(bool), f"openai:{n}") for n in "ab"]
    report(*runs, "--csv", tmp_path / "csv")
    if not has_list:
        for name in ("contents", "models_by_source"):
            (tmp_path / f"csv/{name}.csv").unlink()
    (tmp_path / "csv/scores_mine.csv").write_text("run,score\n")
    found = report(runs[0], "--csv", tmp_path / "csv")
    names = {path.stem for path in (tmp_path / "csv").iterdir()}
    assert names == {*found.tables, "replies", "scores_mine"}


def test_notes_on_replies_stand_beside_the_score(tmp_path):
    def noted(item, repeat):
        return {"reply": "A", "notes": [f"shrunk to {len(item.id)}00 px"]}

    run = write_run(tmp_path / "a", ITEMS, noted)
    words = "67 of 67 replies have a note such as: shrunk to 600 px."
    assert words in report(run).page.partition("</header>")[0]
    assert words in invoke("agentvqa", "report", run).stdout


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"video": "whole"}, "Its videos went whole;"),
        ({"video": "whole", "each": {"notes": ["sent as frames"]}}, "went whole, but 4 as frames"),
        ({"video": "frames", "frames": 8}, "went as up to 8 frames"),
        ({"replies": "0f"}, "not known whether its videos went whole"),
    ],
)
def test_beside_published_figures_it_says_how_videos_went(tmp_path, settings, words):
    items = choice_items(4, ["openeqa"], "published")
    found = report(write_run(tmp_path / "a", items, right_on(bool), **settings))
    assert words in found.findings["Among the published figures"][0]


def test_a_trajectory_is_one_unit_in_a_score_and_in_a_test(tmp_path):
    steps = [replace(item, cluster=f"t{k // 10}") for k, item in enumerate(ITEMS[:60])]
    first = write_run(tmp_path / "a", steps, right_on(lambda k: k < 30))
    found = report(first, write_run(tmp_path / "b", steps, right_on(lambda k: False), "openai:b"))
    # Wilson's interval for 3 of 6, and the sign test for 3 wins.
    row = found.row("scores", run="openai:a")
    assert (row["n"], row["score_low"]) == (60, approx(0.1876, abs=1e-4))
    assert found.row("pairs")["p"] == 0.25


def test_majority_vote_and_pass_at_k_stand_beside_the_mean(tmp_path):
    # The right answers are A, B, C and D. An unreadable reply has no vote.
    said = ["AAB", "AAB", "C??", "DA?", "AA"]

    def reply(item, repeat):
        letters = said[number_of(item)]
        return letters[repeat] if repeat < len(letters) else {"status": "failed", "error": "x"}

    run = write_run(tmp_path / "a", ITEMS[:5], reply, repeats=3)
    assert [(r["measure"], r["score"], r["n"]) for r in report(run).tables["votes"]] == [
        ("mean", approx((5 / 3 + 1) / 5), 5),
        ("majority vote", (1 + 0 + 1 + 0.5) / 4, 4),
        ("pass@2", approx((1 + 3 * 2 / 3) / 4), 4),
        ("pass@3", 1, 4),
    ]
    assert "Majority vote: 62.5%" in invoke("agentvqa", "report", run).stdout.splitlines()[2]


def test_a_grid_ends_on_its_verdict(tmp_path):
    models = "--model=baseline:random,baseline:constant"
    done = invoke("agentvqa", "run", "web", "--demo", models, "--out", tmp_path)
    assert done.output.endswith(
        f"Every run is complete.\nThe sweep's report: {tmp_path}/report.html\n"
    )
