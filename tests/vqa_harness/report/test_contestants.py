import pytest

import activevision
from activevision.benchmark import ACTIVEVISION
from activevision.exam import EXAMINER
from tests.support.pages import client_of
from tests.support.reports import report
from vqa_harness.web.exam.exam_run import open_exam_run
from vqa_harness.web.exam.site import Exam

TASK = "singleton_shape_counting"
FRESH = {"seed": 3, "per_task": 2, "difficulty": 1, "style": "scaffold"}


@pytest.mark.slow
def test_a_model_a_sandboxed_agent_and_a_person_are_paired_in_one_report(tmp_path):
    runs = tmp_path / "runs"
    activevision.run(TASK, lambda request: "97", runs / "model", model_name="m", **FRESH)
    activevision.run(TASK, "agent:custom", runs / "agent", agent_command="echo 98", **FRESH)
    with (
        open_exam_run(ACTIVEVISION, TASK, FRESH, name="scripted", out=runs / "person") as run,
        Exam(run, EXAMINER).site() as site,
        client_of(site) as page,
    ):
        state = page.call("state")
        while "results" not in state:
            ticket = state["ticket"]
            state = page.call("answer", ticket=ticket, answer="9", milliseconds=1500)
            if "solution" in state:  # of the practice item
                state = page.call("go_on", ticket=ticket)

    found = report(runs)
    assert {row["kind"]: row["complete"] for row in found.tables["scores"]} == dict.fromkeys(
        ("model", "agent", "person"), "yes"
    )
    assert found.row("scores", run="human:scripted")["seconds_per_reply"] == 1.5
    assert [row["n"] for row in found.tables["comparisons"]] == [2, 2, 2]
    assert found.page.count('"workspace":"agents/') == 2
