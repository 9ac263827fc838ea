"""`compare`: the verdict, the exit status and what is refused."""

import json
from dataclasses import replace

import pytest
from pytest import approx
from scipy.stats import binomtest

import activevision
import agentvqa
from tests.support.checkpoints import COLLAPSED, checkpoint, leveled_items, write_grid
from tests.support.commands import invoke
from tests.support.reports import choice_items, number_of, right_on, write_run
from vqa_harness.core.errors import InputError
from vqa_harness.system.schemas import schema_faults

ITEMS = choice_items(40)


def compared(base, new, command="agentvqa"):
    done = invoke(command, "compare", base, new, "--json")
    found = json.loads(done.stdout)
    assert not list(schema_faults("comparison", found))
    assert done.exit_code == (0 if found["passed"] else 1)
    return found, invoke(command, "compare", base, new).stdout


@pytest.fixture
def base(tmp_path):
    return write_run(tmp_path / "base", ITEMS, right_on(lambda k: k < 20))


def test_a_collapse_on_two_tasks_fails_a_model_that_is_as_good_overall(tmp_path):
    base = write_grid(tmp_path / "base", checkpoint(5))
    new = write_grid(tmp_path / "new", checkpoint(7.5, COLLAPSED))
    found, text = compared(base, new, "activevision")
    assert (found["verdict"], found["overall_verdict"], found["n"]) == ("worse", "cannot_tell", 120)
    assert (sorted(found["worse_on"]), found["passed"]) == (sorted(COLLAPSED), False)
    # Ten items lost and none gained, as the smallest p of six.
    assert found["by_task"][COLLAPSED[0]]["p"] == approx(6 * binomtest(0, 10).pvalue)
    assert all(task in text.splitlines()[0] for task in COLLAPSED)
    assert activevision.compare(str(base), new) == found


@pytest.mark.parametrize(
    ("right", "verdict", "lost", "gained"),
    [
        (range(2, 32), "better", [0, 1], range(20, 32)),
        (range(3, 22), "cannot_tell", [0, 1, 2], [20, 21]),
        (range(10, 21), "worse", range(10), [20]),
    ],
)
def test_the_verdict_follows_the_items_lost_and_gained(base, right, verdict, lost, gained):
    renamed = [replace(item, id=f"new-{number_of(item):02}") for item in ITEMS]
    new = write_run(base.with_name("new"), renamed, right_on(lambda k: k in right))
    found, text = compared(base, new)
    assert (found["verdict"], found["passed"]) == (verdict, verdict != "worse")
    assert (found["lost"], found["gained"]) == tuple(
        [f"new-{k:02}" for k in each] for each in (lost, gained)
    )
    assert found["difference"] == approx((len(gained) - len(lost)) / 40)
    assert found["p"] == approx(binomtest(len(lost), len(lost) + len(gained)).pvalue)
    assert ("do not rule out a loss of" in text) == (verdict == "cannot_tell")


@pytest.mark.parametrize("failures", [1, 40])
def test_an_incomplete_run_fails_however_well_it_scores(base, failures):
    def reply(item, repeat):
        return {"status": "failed", "error": "x"} if number_of(item) < failures else item.answer

    found, text = compared(base, new := write_run(base.with_name("new"), ITEMS, reply))
    assert (found["passed"], found["incomplete"], found["n"]) == (False, True, 40 - failures)
    assert found["lost"] == [] and text.startswith("FAILED: the new run is incomplete.")
    if failures == 1:
        assert "The base run is incomplete" in compared(new, base)[1]


def test_other_settings_and_unshared_items_are_named(base):
    new = write_run(base.with_name("new"), ITEMS[:30], right_on(bool), "openai:b", effort="low")
    assert agentvqa.compare(base, new)["warnings"] == [
        "Left out, since only one run scored them: 10 items.",
        "The runs also differ in effort.",
    ]


def test_one_lost_trajectory_is_not_twenty_lost_items(tmp_path):
    steps = [replace(item, cluster=f"t{number_of(item) // 20}") for item in ITEMS]
    base = write_run(tmp_path / "base", steps, right_on(lambda k: True))
    found, _ = compared(base, write_run(tmp_path / "new", steps, right_on(lambda k: k < 20)))
    assert (found["verdict"], found["p"], len(found["lost"])) == ("cannot_tell", 1, 20)


@pytest.mark.parametrize(
    ("runs", "message"),
    [
        ([{"items": choice_items(4, start=90)}], "scored no item in common"),
        ([{"items": choice_items(4, origin="demo")}], "custom items, and the new one demo"),
        ([{"items": leveled_items(1)}], "is a run of activevision"),
        ([{"answer_mode": "action"}], "One run acts"),
        ([{}, {}], "runs that answer the same items"),
        ([{"items": ITEMS[:9]}, {"items": ITEMS[9:], "system": "x"}], "runs that differ in system"),
        ([], "neither a run folder"),
    ],
)
def test_what_cannot_be_compared_is_refused(base, runs, message):
    new = base.with_name("new")
    for number, run in enumerate(runs):
        write_run(new / str(number), **{"items": ITEMS, "reply": lambda *_: "A", **run})
    with pytest.raises(InputError, match=message):
        agentvqa.compare(base, new)
    assert invoke("agentvqa", "compare", base, new).exit_code == 2
