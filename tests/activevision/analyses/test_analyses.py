from dataclasses import replace

import pytest
from pytest import approx

import activevision
from tests.support.reports import exact_items, report, write_run
from vqa_harness.runs.store.folder import RunFolder

ITEMS = exact_items(12)
SIGNATURES = {
    "undercounts": ("Counting", "undercounts by"),
    "loses_walks": ("Walks", "loses most walks by step 3"),
    "says_none": ("Differences", "leans to “none” and overlooks differences:"),
}
SOUND = {
    "Counting": "shows no clear bias",
    "Walks": "keeps at least half of its walks",
    "Differences": "shows no clear habit",
}


def faulty(fault):
    def reply(item, repeat):
        answer = item.answer
        if fault == "undercounts" and item.answer_type == "integer":
            answer = round(0.8 * int(answer))
        elif fault == "loses_walks" and item.answer_type == "sequence":
            steps = answer.split(", ")
            answer = ", ".join([*steps[:2], "Z", *steps[3:]])
        elif fault == "says_none" and item.answer_type == "set":
            answer = "none"
        return f"<answer>{answer}</answer>"

    return reply


@pytest.mark.parametrize("fault", [*SIGNATURES, None])
def test_a_scripted_fault_shows_its_signature_and_no_other(tmp_path, fault):
    found = report(write_run(tmp_path / "a", ITEMS, faulty(fault)))
    for section, words in (SOUND | dict([SIGNATURES[fault]] if fault else [])).items():
        assert found.findings[section][0].startswith(f"openai:a {words}")
    slope = approx(0.8, abs=0.02) if fault == "undercounts" else approx(1)
    assert found.row("counting")["slope"] == slope
    assert found.row("counting")["slope_within_tasks"] == slope
    walked = [row["still_right"] for row in found.tables["walks"][:5]]
    assert walked == ([1, 1, 0, 0, 0] if fault == "loses_walks" else [1] * 5)
    lost = fault == "says_none"
    shares = {row["fault"]: row["share"] for row in found.tables["differences"]}
    assert shares == {"misses": lost, "false alarms": 0, "says none": lost}


def test_a_blind_guess_has_a_slope_only_between_tasks(tmp_path):
    def guess(item, repeat):
        answers = [other.answer for other in ITEMS if other.groups == item.groups]
        return f"<answer>{sorted(answers, key=lambda a: (len(a), a))[6]}</answer>"

    found = report(write_run(tmp_path / "a", ITEMS, guess))
    assert found.row("counting")["slope_low"] > 0.2
    assert found.row("counting")["slope_within_tasks"] == approx(0)


def test_misses_are_counted_by_cell_and_false_alarms_by_reply(tmp_path):
    cases = {"1, 2, 3, 4": "1, 2, 3", "5, 6": "5, 6, 9", "none": "7", "8": "I give up."}
    blanks = exact_items(4, ["signal_difference_spotting"])
    items = [replace(item, answer=answer) for item, answer in zip(blanks, cases, strict=True)]
    found = report(write_run(tmp_path / "a", items, lambda item, _: cases[item.answer]))
    assert [(row["share"], row["n"]) for row in found.tables["differences"]] == [
        (1 / 8, 2),
        (2 / 3, 3),
        (0, 2),
    ]


def test_a_walk_that_stops_early_is_lost_there_and_repeats_are_averaged(tmp_path):
    items = exact_items(6, ["traversal_point_ordering"])
    found = report(
        write_run(
            tmp_path / "a", items, lambda item, repeat: item.answer[: 1 + 99 * repeat], repeats=2
        )
    )
    assert [(row["still_right"], row["n"]) for row in found.tables["walks"][:2]] == [
        (1, 6),
        (0.5, 6),
    ]


def test_one_wild_count_is_left_out_of_the_slope_and_named(tmp_path):
    items = exact_items(12, ["region_counting"])
    found = report(
        write_run(
            tmp_path / "a", items, lambda item, _: "9" * 400 if item is items[0] else item.answer
        )
    )
    assert (found.row("counting")["slope"], found.row("counting")["n"]) == (approx(1), 11)
    assert "left out: 1" in found.findings["Counting"][0]


def test_a_real_run_ends_with_its_signatures_and_solutions(tmp_path):
    options = {"seed": 0, "style": "scaffold", "difficulty": 1, "per_task": 2}
    activevision.run("signal_difference_spotting", lambda request: "none", tmp_path, **options)
    page = (tmp_path / "report.html").read_text()
    assert "Misses and false alarms" in page
    assert page.count('"solution":"data:image/jpeg') == len(list(RunFolder(tmp_path).items())) == 2
