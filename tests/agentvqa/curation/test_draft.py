import json
from dataclasses import replace

import numpy as np
import pytest

from agentvqa.curation.draft import Answer, Draft, faults
from agentvqa.curation.work import DRAFTS, adding_to, read_drafts
from vqa_harness.core.errors import InputError
from vqa_harness.core.target import Target


def ring():
    y, x = np.mgrid[:100, :200]
    return Target.from_mask(abs(np.hypot(x - 50, y - 50) - 25) < 6)


SOUND = Draft(
    id="a",
    source="arm",
    domain="robotics",
    question="Where is the ring?",
    options=("Tap: [75, 50]", "Tap: [50, 50]", "Go back"),
    answer="A",
    images=("episodes/media/a.png",),
    width=200,
    height=100,
    has_points=True,
    target=ring(),
    acceptable=(Answer("Scroll down"), Answer(target=Target((150, 10, 190, 30)))),
)


def test_a_sound_draft_has_no_faults():
    assert faults(SOUND) == []


def test_a_draft_comes_back_from_json_as_it_was():
    assert Draft.from_json(json.loads(json.dumps(SOUND.to_json()))) == SOUND


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        (("Tap: [50, 50]", "Go back"), "Option A is the right one, but its point is off"),
        (("Tap it", "Tap: [50, 50]"), "Option A is the right one, so it needs one point"),
        (("[75, 50]", "Hold: [25.5, 50]"), "Option B is a distractor, but it hits the target"),
        (("[75, 50]", "[160, 20]"), "Option B is a distractor, but it is another acceptable"),
        (("[75, 50]", " scroll  DOWN."), "Option B is a distractor, but it is another acceptable"),
        (("[75, 50]", "[5, 5]", "[ 5.0,5 ]"), "Options B and C are the same"),
        (("[75, 50]", "[200, 5]"), "Option B points outside the 200×100 picture"),
        (("[75, 50]", " "), "Option B is blank"),
        (("[75, 50]",), "An item has 2 to 26 options"),
    ],
)
def test_each_fault_is_named(options, fault):
    [found] = faults(replace(SOUND, options=options))
    assert found.startswith(fault)


@pytest.mark.parametrize("answer", ["D", "", "AB"])
def test_the_answer_must_be_one_option_s_letter(answer):
    assert "not the letter" in faults(replace(SOUND, answer=answer))[0]


def test_pairs_are_not_pixels_in_an_item_without_points():
    assert not faults(
        replace(SOUND, options=("[-1, 2]", "[160, 20]"), has_points=False, target=None)
    )


def test_a_damaged_draft_is_named_with_its_line(tmp_path):
    (tmp_path / DRAFTS).write_text(json.dumps(SOUND.to_json()) + '\n{"id": "b"}\n')
    with pytest.raises(InputError, match="line 2 is not a draft"):
        read_drafts(tmp_path)


def test_only_one_command_adds_to_a_folder_at_a_time(tmp_path):
    with adding_to(tmp_path), pytest.raises(InputError, match="Another"), adding_to(tmp_path):
        pass
