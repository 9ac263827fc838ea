import json
import re

import pytest

import agentvqa
from tests.support.copies import agentvqa_row, write_agentvqa

OPTIONS = ["Up.", "Up and left.", "Down."]


def prompts(tmp_path, question, options=OPTIONS, **settings):
    copy = write_agentvqa(
        tmp_path / "c", {"ERQA": [agentvqa_row(Question=question, Options=options)]}
    )
    asked = []
    summary = agentvqa.run(
        "erqa", lambda r: asked.append(r.text), tmp_path / "run", data_dir=copy, **settings
    )
    assert summary["complete"]
    return asked


@pytest.mark.parametrize(
    "form", ["Where? Choices: A. {} B. {} C. {} Answer now.", "Where?\n(A) {}\n(B) {}\n(C) {}"]
)
def test_a_questions_own_copy_of_the_options_turns_with_them(tmp_path, form):
    asked = prompts(tmp_path, form.format(*OPTIONS), rotate_options=True)
    assert len(set(asked)) == 3
    for text in asked:
        assert form.format(*re.findall(r"^[ABC]\. (.*)$", text, re.MULTILINE)) in text
        assert "a letter of this list" in text


def test_options_stay_in_place_where_the_question_gives_the_letters_their_meaning(tmp_path):
    [text] = prompts(
        tmp_path, "Which? A) the red dot B) the blue dot", ["A", "B"], rotate_options=True
    )
    assert "A. A\nB. B" in text


@pytest.mark.parametrize(
    ("question", "told"),
    [("Which?\n1: jump\n2: duck", True), ("Is plan B. or a cat at 1.5 or 2.5 m?", False)],
)
def test_the_prompt_says_which_list_counts(tmp_path, question, told):
    assert ("a letter of this list" in prompts(tmp_path, question)[0]) == told


def test_a_run_keeps_the_prompt_version_that_it_began_with(tmp_path):
    prompts(tmp_path, "A. Up. B. Up and left. C. Down.", repeats=2)
    info, log = tmp_path / "run/run.json", tmp_path / "run/replies.jsonl"
    info.write_text(info.read_text().replace('"prompt_version": 2', '"prompt_version": 1'))
    log.write_text(log.read_text().splitlines(keepends=True)[0])
    [text] = prompts(tmp_path, "A. Up. B. Up and left. C. Down.", repeats=2)
    assert "\n\nOptions:\nA. Up." in text
    assert json.loads(info.read_text())["settings"]["prompt_version"] == 1
