import json

import pytest
from click.testing import CliRunner

from agentvqa.cli.collect import construct
from agentvqa.curation.construct.proposals import open_proposers, read_options
from agentvqa.curation.work import read_drafts
from tests.support.commands import lines_of
from tests.support.episodes import SIZE, work_with, wrong_options
from tests.support.openai_api import Fault, Say, images_of, openai_server, script, text_of
from vqa_harness.core.errors import InputError

KETTLES = [{"id": number, "answer": "A kettle", "acceptable": ["A jug"]} for number in range(4)]
GOOD = json.dumps(["A pan", "A toaster", "A mixer"])


def run(work, server, *models, more=()):
    specs = [part for model in models for part in ("--model", f"openai:{model}")]
    arguments = [str(work), *specs, "--base-url", server.url, "--concurrency", "1", *more]
    return CliRunner().invoke(construct, arguments, catch_exceptions=False)


@pytest.mark.parametrize(
    ("reply", "options"),
    [
        ('```json\n["A. left", " up "]\n```', ["left", "up"]),
        ('<think>["draft"]</think>["Tap: [1, 2]"] since [3, 4] is right', ["Tap: [1, 2]"]),
        ('{"options": [[0.1, 0.2], [0.3, 0.4]]}', ["[0.1, 0.2]", "[0.3, 0.4]"]),
        ("[2, 4, 5]", ["2", "4", "5"]),
        ('["cut", "off', []),
        ("I cannot see the picture.", []),
    ],
)
def test_the_last_list_of_a_reply_is_read(reply, options):
    assert read_options(reply) == options


def test_models_take_turns_and_see_the_picture_and_the_right_answers(tmp_path):
    work = work_with(tmp_path, *KETTLES)
    with openai_server(GOOD) as server:
        run(work, server, "one", "two")
    assert [draft.distractors_by for draft in read_drafts(work)] == ["openai:one", "openai:two"] * 2
    assert [image.size for image in images_of(server.requests[0])] == [SIZE]
    assert "A. A kettle\nB. A jug" in text_of(server.requests[0])


def test_a_model_s_words_pass_the_same_checks(tmp_path):
    work = work_with(tmp_path, KETTLES[0])
    with openai_server(
        json.dumps(["a kettle.", "A JUG", "A pan", "a pan", "", "[1, 2]"])
    ) as server:
        run(work, server, "one")
    assert [option.lower() for option in wrong_options(read_drafts(work)[0])] == ["a pan"]


def test_a_model_s_points_come_back_from_its_view_and_rules_replace_those_that_hit(tmp_path):
    work = work_with(tmp_path, {"answer": "Tap", "target": [180, 135, 220, 165]})
    # Gemini's view is [y, x] in thousandths: on the target, at (360, 30), and beyond the picture.
    with openai_server('["Tap: [500, 500]", "Tap: [100, 900]", "Tap: [100, 1200]"]') as server:
        run(work, server, "gemini-2.5-flash")
    [draft] = read_drafts(work)
    assert "[y, x]" in text_of(server.requests[0])
    assert len(draft.options) == 4
    assert {"Tap: [200, 150]", "Tap: [360, 30]", "Tap: [480, 30]"} & wrong_options(draft) == {
        "Tap: [360, 30]"
    }
    assert draft.distractors_by == "openai:gemini-2.5-flash + rules"


def test_a_useless_reply_is_not_credited_to_the_model(tmp_path):
    work = work_with(tmp_path, {"answer": 3})
    with openai_server("No idea.") as server:
        run(work, server, "one")
    assert read_drafts(work)[0].distractors_by == "rules"


def test_a_budget_stops_the_asking_and_no_reply_is_paid_for_twice(tmp_path):
    work = work_with(tmp_path, *KETTLES)
    dollar_each = ["--price", "0,1000"]
    with openai_server(Say(GOOD, output_tokens=1000)) as server:
        stopped = run(work, server, "one", more=[*dollar_each, "--max-cost", "2"])
        assert (stopped.exit_code, len(read_drafts(work))) == (1, 2)
        assert "budget" in lines_of(work / "unbuilt.jsonl")[0]["reason"]
        run(work, server, "one", more=[*dollar_each, "--max-cost", "2"])
        assert len(server.requests) == 2
        done = run(work, server, "one", more=[*dollar_each, "--max-cost", "9"])
    assert (done.exit_code, len(read_drafts(work)), len(server.requests)) == (0, 4, 4)
    assert lines_of(work / "unbuilt.jsonl") == []


def test_a_failed_request_is_asked_again_on_the_next_start(tmp_path):
    work = work_with(tmp_path, {"answer": 3})
    with openai_server(script(Fault(400, "The image is unclear."), "[1, 2, 4]")) as server:
        assert run(work, server, "one").exit_code == 1
        assert read_drafts(work) == []
        run(work, server, "one")
    assert wrong_options(read_drafts(work)[0]) == {"1", "2", "4"}


def test_among_several_providers_the_server_is_the_openai_models_alone():
    options = {"base_url": "http://127.0.0.1:1/v1"}
    local, hosted = (
        each.model for each in open_proposers(["openai:one", "anthropic:two"], options).models
    )
    assert (local.settings.base_url, hosted.settings.base_url) == (options["base_url"], None)


def test_a_budget_without_a_price_is_refused_before_anything_is_asked():
    with pytest.raises(InputError, match="--price"):
        open_proposers(["openai:one"], {"base_url": "http://127.0.0.1:1/v1", "max_cost": 1})
