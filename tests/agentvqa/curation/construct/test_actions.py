import io
import random
from collections import Counter

import pytest
from PIL import Image

from agentvqa.curation.construct.drafts import construct
from agentvqa.curation.construct.elements import find_elements
from agentvqa.curation.work import read_drafts
from tests.support.commands import lines_of
from tests.support.episodes import drafts_of, wrong_options
from tests.support.trajectories import BUTTONS, GOAL, agentnet, collect, screen
from vqa_harness.core.views import points_in

STEP = {"question": None, "goal": GOAL}
BOX = [20, 30, 80, 54]


def button_at(x, y, slack=3):
    on = (b for b in BUTTONS if -slack <= x - b[0] < 60 + slack and -slack <= y - b[1] < 24 + slack)
    return next(on, None)


def test_the_elements_of_a_screenshot_are_found():
    boxes = [target.box for target in find_elements(Image.open(io.BytesIO(screen())))]
    assert sorted(button_at(*box[:2]) for box in boxes) == sorted(BUTTONS)


def test_distractors_lie_on_other_controls_however_small_the_radius(tmp_path):
    log = agentnet(tmp_path, *[["pyautogui.click(x=0.3, y=0.37)"]] * 4)
    collect(tmp_path / "work", log, "agentnet", "--radius", 3)
    construct(tmp_path / "work")
    wrong = [option for draft in read_drafts(tmp_path / "work") for option in wrong_options(draft)]
    assert len(wrong) == 12
    assert {button_at(*points_in(option)[0]) for option in wrong} <= set(BUTTONS) - {(115, 100)}


@pytest.mark.slow
def test_the_verb_does_not_give_the_answer_away(tmp_path):
    rng, at = random.Random(0), "(x=0.3, y=0.37)"
    codes = {
        f"pyautogui.click{at}": 10,
        f"pyautogui.rightClick{at}": 1,
        "pyautogui.scroll(-3)": 3,
        "pyautogui.write('blue whales')": 3,
        "pyautogui.hotkey('ctrl', 's')": 1,
        "DONE": 2,
    }
    log = agentnet(tmp_path, *(rng.choices(list(codes), codes.values()) for _ in range(100)))
    collect(tmp_path / "work", log, "agentnet", "--radius", 9)
    construct(tmp_path / "work")
    right, expected, by_majority, by_oddness = Counter(), Counter(), 0, 0
    for draft in read_drafts(tmp_path / "work"):
        verbs = Counter(option.split()[0] for option in draft.options)
        verb = draft.right_option.split()[0]
        right[verb] += 1
        expected.update({name: count / 4 for name, count in verbs.items()})
        commonest, rarest = (
            [v for v in verbs.elements() if verbs[v] == f(verbs.values())] for f in (max, min)
        )
        by_majority += (verb in commonest) / len(commonest)
        by_oddness += (verb in rarest) / len(rarest)
    assert (right.total(), expected.total()) == (100, 100)
    assert max(abs(right[verb] - expected[verb]) for verb in expected) < 4
    assert max(by_majority, by_oddness) < 31


@pytest.mark.parametrize(
    ("row", "verb"),
    [
        ({"answer": "pyautogui.click(x=50, y=40)", "target": BOX}, "click"),
        ({"answer": "left_double(start_box='(50,40)')", "radius": 9}, "double_click"),
        (
            {"answer": {"action": "right_click", "coordinate": [50, 40]}, "elements": [BOX]},
            "right_click",
        ),
        ({"answer": "Long press", "target": BOX, "trajectory": "a"}, "long_press"),
        (
            {"answer": "drag [50, 40] to [9, 9]", "target": BOX, "end_target": [0, 0, 19, 19]},
            "drag",
        ),
        ({"answer": "pyautogui.hscroll(3)"}, "scroll"),
        ({"answer": 'type "[1, 2]"', "trajectory": "a"}, "type"),
        *(
            ({"answer": line}, line.split()[0].lower())
            for line in ("key f5", "back", "home", "WAIT", "done")
        ),
    ],
)
def test_every_verb_is_built_from_an_episode_of_ones_own(tmp_path, row, verb):
    [draft] = drafts_of(tmp_path, STEP | row)
    assert (draft.step.actions[0].action.verb, draft.right_option.split()[0]) == (verb, verb)
    assert [draft.step.accepts(option) for option in draft.options].count(False) == 3


def test_an_alternative_is_never_a_distractor_and_code_is_put_in_our_words(tmp_path):
    row = {
        "answer": "pyautogui.click(50, 40)",
        "target": BOX,
        "history": ["pyautogui.moveTo(x=7, y=8)\npyautogui.click()", "Looked around"],
        "acceptable": ["Scroll down", [200, 200, 260, 224]],
        "wrong_answers": ["pyautogui.scroll(-1)", "Tap [210, 210]", "press_back()"],
    }
    [draft] = drafts_of(tmp_path, STEP | row, options=2)
    assert wrong_options(draft) == {"back"}
    assert draft.history == "Step 1: click [7, 8]\nStep 2: Looked around"


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ({"answer": "pyautogui.click(x=107, y=165)"}, "has no box"),
        ({"answer": "pyautogui.click(x=107, y=165)", "target": BOX}, "outside its box"),
        ({"answer": "pyautogui.click(x=0.1, y=0.2)", "radius": 9}, "fractions"),
        ({"answer": "pyautogui.dragTo(5, 5)", "radius": 9}, "where it starts"),
        ({"answer": "click(50, 40)\ntype('a')", "target": BOX}, "not one action"),
    ],
)
def test_code_that_cannot_be_scored_builds_no_item(tmp_path, row, reason):
    assert drafts_of(tmp_path, STEP | row) == []
    assert reason in lines_of(tmp_path / "work" / "unbuilt.jsonl")[0]["reason"]


def test_other_answers_stay_words_and_may_still_have_a_trajectory(tmp_path):
    move = {"domain": "games", "answer": "move(left)", "wrong_answers": ["stop()"], "trajectory": 7}
    tap, *moves = drafts_of(tmp_path, {"answer": "Tap", "target": BOX}, move, move)
    assert (tap.step, tap.right_option[:6]) == (None, "Tap: [")
    assert [(d.step.trajectory, d.step.number, d.step.actions) for d in moves] == [
        ("7", 1, ()),
        ("7", 2, ()),
    ]
