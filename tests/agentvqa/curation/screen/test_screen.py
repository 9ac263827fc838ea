import json
import re

import pytest
from PIL import ImageDraw

from agentvqa.curation.construct.drafts import construct
from agentvqa.curation.decisions import read_states
from agentvqa.curation.episodes.importer import import_episodes
from agentvqa.curation.release import write_release
from agentvqa.curation.screen.flags import read_findings
from tests.support.commands import invoke
from tests.support.curation import POINTING, add_draft, decide, scene, work_of
from tests.support.episodes import drafts_of, episode_file
from tests.support.openai_api import BAD_KEY, Fault, Say, images_of, openai_server, text_of
from tests.support.videos import make_video
from vqa_harness.core.target import Target

TWO_MODELS = ("--model", "openai:one", "--model", "openai:two")


def screen(work, server, *options):
    return invoke("agentvqa", "build", "screen", work, "--base-url", server.url, *options)


def flags_of(work):
    flags = read_findings(work, read_states(work)).flags
    return {key.removeprefix("episode-"): [f.kind for f in found] for key, found in flags.items()}


def funnel_of(work):
    return json.loads(invoke("agentvqa", "build", "status", work, "--json").stdout)


def name_in(body):
    return re.search(r"What is (\w+)", text_of(body))[1]


def letter_of(body, option):
    return re.search(rf"^([A-Z])\. {option}$", text_of(body), re.MULTILINE)[1]


def by_name(body):
    """Blind, the models always say B, where the key stands, unless the item's name says more."""
    name, is_first = name_in(body), body["model"] == "one"
    if not images_of(body):
        steady = {"leaky": "right", "lure": "third", "half": "right" if is_first else None}
        return letter_of(body, steady[name]) if steady.get(name) else "B"
    choices = {"easy": "B", "miskeyed": "C", "mute": "I cannot see it."}
    return choices.get(name, "B" if is_first else "A")


def test_each_flag_follows_from_what_the_models_answer(tmp_path):
    work = work_of(tmp_path, "fair", "leaky", "lure", "half", "easy", "miskeyed", "mute")
    with openai_server(by_name) as server:
        done = screen(work, server, *TWO_MODELS)
    assert done.exit_code == 0
    flagged = {name: kinds for name, kinds in flags_of(work).items() if kinds}
    assert flagged == {"leaky": ["blind"], "easy": ["easy"], "miskeyed": ["other"]}
    funnel = funnel_of(work)
    assert funnel["screened_by"] == {"openai:one": 7, "openai:two": 7}
    # Two items have a steady blind choice, and each is right by luck once in three.
    assert (funnel["stages"]["screen"], funnel["blind_by_luck"]) == ("ran", 0.7)

    decide(work, "easy", "keep")
    manifest = write_release(work, tmp_path / "out", drop_flagged=True)
    assert (manifest.rows, manifest.made_by["left_out"]) == (5, {"flagged": 2})


def test_one_model_is_not_all(tmp_path):
    work = work_of(tmp_path, "easy", "miskeyed")
    with openai_server(by_name) as server:
        screen(work, server, "--model", "openai:one")
    assert flags_of(work) == {"easy": [], "miskeyed": []}


def test_only_new_and_repaired_drafts_are_asked_again(tmp_path):
    work = work_of(tmp_path, "fair", "leaky", "easy")
    with openai_server(by_name) as server:
        screen(work, server, "--model", "openai:one")
        assert len(server.requests) == 3 * (1 + 3)
        decide(work, "leaky", "repair", question="What is mended?")
        decide(work, "easy", "reject", reason="easy")
        add_draft(work, "new")
        add_draft(work, "unwanted")
        decide(work, "unwanted", "reject", reason="other")
        assert flags_of(work)["leaky"] == []
        assert funnel_of(work)["stages"]["screen"] == "ran in part"

        server.requests.clear()
        assert screen(work, server, "--model", "openai:one").exit_code == 0
    assert sorted(map(name_in, server.requests)) == ["mended"] * 4 + ["new"] * 4
    (folder,) = work.glob("screening/*/blind")
    assert invoke("agentvqa", "validate", folder).exit_code == 0


def test_one_budget_covers_every_model_and_every_start(tmp_path):
    work = work_of(tmp_path, "fair", "easy")
    # A request has 100 input tokens, so it costs a dollar, and each model needs eight.
    paying = (*TWO_MODELS, "--price", "10000,0", "--concurrency", 1, "--max-cost")
    with openai_server(by_name) as server:
        for budget in (11, 11, 13):
            done = screen(work, server, *paying, budget)
            assert (done.exit_code, len(server.requests)) == (1, budget)
            assert f"The budget of ${budget}.00 is spent" in done.stderr
        assert funnel_of(work)["screened_by"] == {"openai:one": 2, "openai:two": 1}
        done = screen(work, server, *paying, 100)
    assert (done.exit_code, len(server.requests)) == (0, 16)
    assert "has cost $16.00" in done.stdout


@pytest.mark.parametrize("fault", [Fault(400), BAD_KEY])
def test_a_failed_request_is_no_opinion(tmp_path, fault):
    work = work_of(tmp_path, "easy")
    with openai_server(lambda body: fault if body["model"] == "one" else "B") as server:
        done = screen(work, server, *TWO_MODELS)
    assert (done.exit_code, "INCOMPLETE. openai:one" in done.stderr) == (1, True)
    assert funnel_of(work)["screened_by"] == {"openai:two": 1}


def test_a_wrong_call_is_refused_before_any_model_is_paid(tmp_path):
    work = work_of(tmp_path, "fair")
    with openai_server() as server:
        assert screen(work, server, "--model", "openai:two", "--model", "nobody").exit_code == 2
        assert server.requests == []
        screen(work, server, "--model", "openai:two")
        done = screen(work, server, *TWO_MODELS, "--max-tokens", 5)
    assert (done.exit_code, len(server.requests)) == (2, 4)
    assert "openai:two has screened with other settings: max_tokens" in done.stderr


def test_duplicates_are_flagged_and_lookalikes_are_not(tmp_path):
    work, asked = tmp_path / "work", "Which of the tall boxes is the blue one?"
    changed = scene(0)
    ImageDraw.Draw(changed).ellipse((300, 100, 350, 150), "green")
    add_draft(work, "first", question=asked)
    add_draft(work, "exact", question=asked.upper(), images=("episodes/media/file0.png",))
    scene(0).resize((600, 450)).save(work / "episodes/media/larger.jpg", quality=60)
    add_draft(work, "resized", question=asked, images=("episodes/media/larger.jpg",))
    add_draft(work, "reworded", scene(0), question=asked.replace("tall", "high"))
    add_draft(work, "other_question", scene(0), question="What colour has the ground?")
    add_draft(work, "other_answer", scene(0), question=asked, answer="A")
    add_draft(work, "other_picture", changed, question=asked)
    add_draft(work, "point", scene(0), question=asked, **POINTING)
    elsewhere = {"answer": "A", "target": Target((290, 40, 310, 60))}
    add_draft(work, "other_point", scene(0), question=asked, **POINTING | elsewhere)
    add_draft(work, "lost", question=asked, images=("episodes/media/lost.png",))
    for name, crf in (("clip", "10"), ("reencoded", "18")):
        make_video(work / f"episodes/media/{name}.mp4", options={"crf": crf})
        add_draft(work, name, question=asked, video=f"episodes/media/{name}.mp4")

    flagged = {name: kinds for name, kinds in flags_of(work).items() if kinds}
    near = {name: ["near"] for name in ("resized", "reworded", "reencoded")}
    assert flagged == {"exact": ["duplicate"], **near}
    decide(work, "first", "reject", reason="duplicate")
    assert flags_of(work)["exact"] == []


@pytest.mark.parametrize("reply", [Say(" "), Say("B", "cut"), Say("I will not.", "refused")])
def test_a_reply_that_says_nothing_neither_screens_nor_erases_a_flag(tmp_path, reply):
    work = work_of(tmp_path, "leaky", "miskeyed")
    mute = ("--model", "openai:mute1", "--model", "openai:mute2")
    with openai_server(lambda body: reply if "mute" in body["model"] else by_name(body)) as server:
        done = screen(work, server, *TWO_MODELS, *mute)
    assert flags_of(work) == {"leaky": ["blind"], "miskeyed": ["other"]}
    assert funnel_of(work)["screened_by"] == {"openai:one": 2, "openai:two": 2}
    assert "openai:mute1: 8 replies were empty, cut off or refused" in done.stderr


def test_an_unknown_price_is_not_shown_as_nothing(tmp_path):
    with openai_server() as server:
        said = screen(work_of(tmp_path, "fair"), server, "--model", "openai:one").stdout
    assert ("The cost of openai:one is unknown." in said, "$" in said) == (True, False)


def test_screening_goes_on_after_an_episode_is_corrected(tmp_path):
    work, row = tmp_path / "work", {"id": "cups", "answer": 3}
    drafts_of(tmp_path, row)
    with openai_server() as server:
        screen(work, server, "--model", "openai:one")
        import_episodes(work, episode_file(tmp_path / "logs", row | {"answer": 8}), replace=True)
        construct(work)
        assert funnel_of(work)["screened"] == 0
        assert screen(work, server, "--model", "openai:one").exit_code == 0
    assert (funnel_of(work)["screened"], len(server.requests)) == (1, 2 * (1 + 4))
