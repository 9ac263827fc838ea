"""A key that a person has corrected or doubted never reaches a release by another way."""

import json
import shutil

import pytest

from agentvqa.curation.construct.drafts import construct
from agentvqa.curation.decisions import read_states
from agentvqa.curation.release import write_release
from agentvqa.curation.screen.flags import read_findings
from agentvqa.data.selection import open_items
from tests.support.commands import invoke, lines_of
from tests.support.curation import add_draft, decide, statuses, work_of
from tests.support.episodes import drafts_of, episode_file, work_with
from tests.support.openai_api import openai_server, script

CUPS = {"id": "episode-cups", "question": "How many cups?", "answer": "3"}
OTHER = {"question": "How many pans?", "answer": "1"}
TWIN = {"question": "What is one?", "images": ("episodes/media/file0.png",)}


def keys_released(work):
    write_release(work, work.parent / "out")
    records = open_items(data_dir=work.parent / "out").records()
    return sorted((r.question, r.options["ABCD".index(r.answer)]) for r in records)


def collect(folder, *rows, more=()):
    file = episode_file(folder / "logs", *rows)
    return invoke("agentvqa", "build", "collect", "episodes", folder / "work", file, *more)


def as_first_released(work):
    """Drafts held no digest of their episode, and credited its wrong answers to the rules."""
    drafts = [draft | {"distractors_by": "rules"} for draft in lines_of(work / "drafts.jsonl")]
    for draft in drafts:
        draft.pop("episode_digest", None)
    (work / "drafts.jsonl").write_text("".join(json.dumps(draft) + "\n" for draft in drafts))


@pytest.mark.parametrize("is_old_folder", [False, True])
@pytest.mark.parametrize("way", ["replace", "delete the line"])
def test_a_corrected_episode_has_its_new_answer_and_none_of_the_old_review(
    tmp_path, way, is_old_folder
):
    work, mended = tmp_path / "work", CUPS | {"answer": "8"}
    drafts_of(tmp_path, CUPS, OTHER)
    if is_old_folder:
        as_first_released(work)
    decide(work, "cups", "keep")
    if way == "replace":
        assert "--replace" in collect(tmp_path, mended, OTHER).stderr
        assert "1 replaced" in collect(tmp_path, mended, OTHER, more=["--replace"]).stdout
    else:
        held = work / "episodes/imported.jsonl"
        held.write_text(held.read_text().splitlines(keepends=True)[1])
        collect(tmp_path, mended, OTHER)
    left_out = write_release(work, tmp_path / "out").made_by["left_out"]
    assert left_out == {"corrected and not constructed anew": 1}
    construct(work)
    assert keys_released(work) == [("How many cups?", "8"), ("How many pans?", "1")]
    assert statuses(work)["cups"] == "open"


@pytest.mark.parametrize("is_old_folder", [False, True])
def test_two_answers_without_ids_are_held_back_until_one_replaces_the_other(
    tmp_path, is_old_folder
):
    work, mended = tmp_path / "work", CUPS | {"id": None, "answer": "8"}
    drafts_of(tmp_path, CUPS | {"id": None}, OTHER)
    if is_old_folder:
        as_first_released(work)
    said = collect(tmp_path, mended, OTHER).stderr
    construct(work)
    assert keys_released(work) == [("How many pans?", "1")]
    assert "--replace" in said
    flags = read_findings(work, read_states(work)).flags.values()
    assert [flag.kind for found in flags for flag in found] == ["conflict"] * 2
    collect(tmp_path, mended, OTHER, more=["--replace"])
    assert keys_released(work) == [("How many cups?", "8"), ("How many pans?", "1")]


def test_corrected_wrong_answers_replace_those_of_an_old_folder(tmp_path):
    drafts_of(tmp_path, CUPS | {"wrong_answers": ["three", "5"]})
    as_first_released(tmp_path / "work")
    collect(tmp_path, CUPS | {"wrong_answers": ["4", "5"]}, more=["--replace"])
    [draft] = drafts_of(tmp_path, CUPS | {"wrong_answers": ["4", "5"]})
    assert sorted(draft.options) == ["3", "4", "5"]


def test_distractors_for_the_old_answer_are_not_used_for_the_new(tmp_path):
    work = work_with(tmp_path, CUPS)
    with openai_server(script("[1, 2, 4]", "[6, 7, 9]")) as server:
        model = ("--model", "openai:one", "--base-url", server.url)
        invoke("agentvqa", "build", "construct", work, *model)
        collect(tmp_path, CUPS | {"answer": "8"}, more=["--replace"])
        invoke("agentvqa", "build", "construct", work, *model)
    assert sorted(read_states(work)["episode-cups"].draft.options) == ["6", "7", "8", "9"]


def test_every_kind_of_draft_in_an_old_folder_still_counts(tmp_path):
    box, beside = [100, 100, 160, 140], [240, 100, 300, 140]
    kinds = [
        {"answer": "Move up", "acceptable": ["Move left"], "history": ["Began"], "goal": "Exit"},
        {"target": box},
        {"answer": "Tap:", "target": box, "acceptable": [beside]},
        {"answer": "click([101, 101]) twice", "target": box},
        {"answer": "Tap [120.5, 120]", "elements": [box, beside], "acceptable": ["Tap [250, 110]"]},
        {"answer": "Drag [1, 2] to [30, 40]", "wrong_answers": ["Wait"]},
        {"answer": "[1, 2]", "wrong_answers": ["[2, 1]"], "has_points": False},
    ]
    drafts_of(tmp_path, *(row | {"id": number} for number, row in enumerate(kinds)))
    as_first_released(tmp_path / "work")
    assert list(statuses(tmp_path / "work")) == list("0123456")


@pytest.mark.parametrize(
    ("decisions", "mended"),
    [
        ([("reject", {"reason": "wrong"})], []),
        ([("keep", {}), ("answer", {"letter": "C"})], []),
        ([("repair", {"answer": "C"})], [("What is one?", "third")]),
        ([("repair", {"question": "What is mended?"})], [("What is mended?", "right")]),
    ],
)
def test_what_is_found_against_an_item_holds_for_its_exact_duplicate(tmp_path, decisions, mended):
    work = work_of(tmp_path, "one", "two")
    add_draft(work, "twin", options=("right", "other"), answer="A", **TWIN)
    decide(work, "twin", "keep")
    for action, fields in decisions:
        decide(work, "one", action, **fields)
    assert keys_released(work) == [*mended, ("What is two?", "right")]


def test_a_duplicate_is_released_if_a_person_keeps_it_afterwards(tmp_path):
    work = work_of(tmp_path, "one")
    add_draft(work, "twin", **TWIN)
    decide(work, "one", "reject", reason="ambiguous")
    assert [f.twin for f in read_findings(work, read_states(work)).flags["episode-twin"]] == [
        "episode-one"
    ]
    decide(work, "twin", "keep")
    assert keys_released(work) == [("What is one?", "right")]


@pytest.mark.parametrize("is_old_folder", [False, True])
def test_the_card_says_who_wrote_the_distractors(tmp_path, is_old_folder):
    pointing = {"goal": "Pay", "target": [100, 100, 160, 140], "wrong_answers": ["[300, 250]"]}
    drafts_of(tmp_path, CUPS | {"wrong_answers": ["4", "5"]}, OTHER, pointing)
    if is_old_folder:
        as_first_released(tmp_path / "work")
    write_release(tmp_path / "work", tmp_path / "out")
    card = (tmp_path / "out/README.md").read_text("utf-8")
    assert "Distractors by episodes: 1, rules: 1, episodes + rules: 1." in card


def test_what_a_file_manager_or_git_leaves_does_not_block_a_release(tmp_path):
    work, out = work_of(tmp_path, "one"), tmp_path / "out"
    (out / ".git").mkdir(parents=True)
    (out / ".git/HEAD").write_text("mine")
    write_release(work, out)
    for name in (".DS_Store", "data/.DS_Store", "data/._x.parquet", "Thumbs.db"):
        (out / name).write_bytes(b"\0")
    shutil.copy(out / ".DS_Store", work / "episodes/._own.jsonl")
    assert write_release(work, out).rows == 1
    assert (out / ".git/HEAD").read_text() == "mine"
    assert invoke("agentvqa", "validate", out).exit_code == 0
