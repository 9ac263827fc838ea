import math
import random

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from agentvqa.cli import collect as commands_collect
from agentvqa.curation.construct.drafts import construct
from agentvqa.curation.construct.words import mirrored, miscounts
from agentvqa.curation.work import DRAFTS
from benchmarks.blind_guessing import STRATEGIES, edges
from tests.support.commands import lines_of
from tests.support.episodes import SIZE, drafts_of, episode_file, work_with, wrong_options
from vqa_harness.core.errors import InputError
from vqa_harness.core.views import VIEWS, points_in

BUTTON = [150, 130, 230, 160]
NEIGHBOURS = [[150, 60, 230, 90], [50, 130, 130, 160], [250, 130, 330, 160], [150, 200, 230, 230]]


def inside(box, point, margin=0):
    return all(box[i] - margin <= point[i] < box[i + 2] + margin for i in (0, 1))


def wrong_points(drafts):
    return [points_in(option)[0] for draft in drafts for option in wrong_options(draft)]


def many(row, count=12):
    return [row | {"id": number} for number in range(count)]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Turn left", {"Turn right"}),
        ("SCROLL_DOWN", {"SCROLL_UP", "SCROLL_LEFT", "SCROLL_RIGHT"}),
        ("Yes.", {"No."}),
        ("Behind, left", {"In front of, left", "Behind, right", "In front of, right"}),
        ("Pick up the left cup", {"Pick up the right cup"}),
        ("Type 'left luggage'", set()),
        ("The bright copyright sign", set()),
    ],
)
def test_relations_are_mirrored_in_every_combination(answer, expected):
    assert set(mirrored(answer)) == expected


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("0", {"1", "2", "3"}),
        ("5", {"2", "3", "4", "6", "7", "8"}),
        ("2 chairs", {"3 chairs", "4 chairs", "5 chairs"}),
        ("1 chair", set()),
        ("2.5", set()),
    ],
)
def test_counts_are_a_little_off_and_stay_grammatical(answer, expected):
    rng = random.Random(0)
    assert {count for _ in range(30) for count in miscounts(answer, 4, rng)} == expected


def test_distractors_are_neighbours_and_near_misses(tmp_path):
    drafts = drafts_of(tmp_path, *many({"answer": "Tap", "target": BUTTON, "elements": NEIGHBOURS}))
    wrong = wrong_points(drafts)
    assert all(len(d.options) == 4 and d.right_option.startswith("Tap: [") for d in drafts)
    assert all(inside(BUTTON, points_in(draft.right_option)[0], -5) for draft in drafts)
    assert not any(inside(BUTTON, point, 4) for point in wrong)
    assert any(inside(BUTTON, point, 18) for point in wrong)
    assert sum(any(inside(box, point) for box in NEIGHBOURS) for point in wrong) > len(wrong) / 3


def test_the_right_point_lies_on_the_mask_though_the_log_has_the_middle_of_its_box(tmp_path):
    y, x = np.mgrid[: SIZE[1], : SIZE[0]]
    (tmp_path / "logs").mkdir()
    Image.fromarray(abs(np.hypot(x - 200, y - 150) - 50) < 8).save(tmp_path / "logs/ring.png")
    drafts = drafts_of(tmp_path, *many({"answer": "Grasp at [200, 150]", "mask": "ring.png"}))
    assert len(drafts) == 12
    for draft in drafts:
        for option in draft.options:
            # As a model gets it: rounded to thousandths of a side.
            [pair] = points_in(VIEWS["1000-yx"].convert(option, SIZE, SIZE))
            radius = math.dist(VIEWS["1000-yx"].read(pair, SIZE, SIZE), (200, 150))
            assert (abs(radius - 50) < 8) == (option == draft.right_option)


def test_no_distractor_is_on_another_acceptable_region_and_acting_there_counts(tmp_path):
    row = {"target": BUTTON, "elements": NEIGHBOURS, "acceptable": [NEIGHBOURS[0], "[60, 140]"]}
    drafts = drafts_of(tmp_path, *many(row))
    assert not any(inside(box, p) for p in wrong_points(drafts) for box in NEIGHBOURS[:2])
    hits = [drafts[0].target.contains(box[2] - 1, box[1]) for box in [BUTTON, *NEIGHBOURS]]
    assert hits == [True, True, True, False, False]


def test_a_second_first_step_is_never_offered(tmp_path):
    row = {"answer": "Move up", "acceptable": ["move left"]}
    by_rule, given = drafts_of(
        tmp_path, row, row | {"id": 2, "wrong_answers": ["Move left", "Wait"]}
    )
    assert wrong_options(by_rule) == {"Move down", "Move right"}
    assert wrong_options(given) == {"Wait"}


def test_a_logged_click_takes_the_smallest_element_under_it_as_its_target(tmp_path):
    row = {"answer": "CLICK at [151, 131]", "elements": [[0, 0, 400, 300], BUTTON, *NEIGHBOURS]}
    [draft] = drafts_of(tmp_path, row)
    assert list(draft.target.box) == BUTTON
    assert not any(inside(BUTTON, point) for point in wrong_points([draft]))


def test_answers_to_the_same_question_are_borrowed_as_a_last_resort(tmp_path):
    rows = [{"answer": "Go back"}, {"answer": "Wait"}, {"question": "Who?", "answer": "Me"}]
    assert [wrong_options(draft) for draft in drafts_of(tmp_path, *rows)] == [{"Wait"}, {"Go back"}]


def test_pairs_can_be_declared_not_to_be_pixels(tmp_path):
    row = {"answer": "[2, 3]", "wrong_answers": ["[-1, 3]"], "has_points": False}
    [draft] = drafts_of(tmp_path, row)
    assert (draft.has_points, wrong_options(draft)) == (False, {"[-1, 3]"})


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ({"answer": "A kettle"}, "No rule makes a distractor"),
        ({"answer": "Tap: [5, 5]", "target": BUTTON}, "outside the target"),
        ({"answer": "Tap: [5, 5]"}, "Nothing says which other points are wrong"),
        ({"answer": "Drag [160, 140] to [5, 5]", "target": BUTTON}, "one point"),
        ({"target": [0, 0, *SIZE]}, "no room"),
        ({"answer": "[900, 5]", "wrong_answers": ["[5, 5]"]}, "outside the 400×300"),
    ],
)
def test_an_episode_that_cannot_be_an_item_is_listed_with_its_reason(tmp_path, row, reason):
    drafts = drafts_of(tmp_path, row | {"id": "bad"}, {"id": "good", "kind": "n", "answer": 3})
    [unbuilt] = lines_of(tmp_path / "work/unbuilt.jsonl")
    assert ([draft.id for draft in drafts], unbuilt["id"]) == (["good"], "bad")
    assert reason in unbuilt["reason"]


def test_a_construction_that_was_cut_off_ends_as_an_unbroken_one(tmp_path):
    work = work_with(tmp_path, *many({"target": BUTTON}))
    construct(work)
    whole = (work / DRAFTS).read_bytes()
    (work / DRAFTS).write_bytes(whole[: len(whole) // 2 + 20])
    assert construct(work).added > 0
    assert (work / DRAFTS).read_bytes() == whole


def test_other_settings_change_only_new_drafts(tmp_path):
    [first] = drafts_of(tmp_path, {"answer": 3})
    again, new = drafts_of(tmp_path, {"answer": 9}, options=6, seed=5)
    assert (again, len(new.options)) == (first, 6)


def test_an_empty_folder_gets_advice(tmp_path):
    with pytest.raises(InputError, match="agentvqa build collect"):
        construct(tmp_path)


def test_the_commands_import_construct_and_say_what_is_left_out(tmp_path):
    file = episode_file(tmp_path, {"answer": 3}, {"id": "odd", "kind": "k", "answer": "A kettle"})
    run, work = CliRunner().invoke, str(tmp_path / "work")
    assert run(commands_collect.collect, ["episodes", work, str(file)]).stdout.startswith("2 epi")
    result = run(commands_collect.construct, [work])
    assert (result.exit_code, result.stdout) == (0, "1 drafts added, 0 already there.\n")
    assert "odd: No rule" in result.stderr


def lopsided_episodes(rng):
    """As real logs are: targets gather in the middle, counts are small, right answers are long."""
    for number in range(500):
        row = {"id": number, "kind": ("point", "count", "words", "point", "side")[number % 5]}
        if row["kind"] == "point":
            spots = [(rng.gauss(200, 50), rng.gauss(150, 40))]
            spots += [(rng.uniform(0, 360), rng.uniform(0, 280)) for _ in range(number % 7)]
            target, *elements = [[x, y, x + 40, y + 20] for x, y in spots]
            yield row | {"answer": "Tap", "target": target, "elements": elements}
        elif row["kind"] == "count":
            yield row | {"answer": rng.choice([1, 2, 2, 3, 3, 4, 5, 7, 12])}
        elif row["kind"] == "side":
            yield row | {
                "answer": f"{rng.choice(['above', 'below'])}, {rng.choice(['left', 'right'])}"
            }
        else:
            words = ["open", "the", "red", "drawer", "slowly", "lift", "a", "lid", "wipe", "tray"]
            wrong = [" ".join(rng.sample(words, rng.randint(2, 7))) for _ in range(8)]
            yield row | {"answer": " ".join(rng.sample(words, 5)), "wrong_answers": wrong}


def test_on_500_items_blind_strategies_stay_within_five_points_of_chance(tmp_path):
    drafts = drafts_of(tmp_path, *lopsided_episodes(random.Random(0)))
    overall, pointing = edges(drafts), edges([draft for draft in drafts if draft.has_points])
    assert (len(drafts), overall.keys()) == (500, STRATEGIES.keys())
    assert pointing["most central point"][1] == 200
    assert not {n: e for part in (overall, pointing) for n, (e, _) in part.items() if abs(e) > 5}


def test_the_blind_strategies_do_find_an_option_that_stands_out(tmp_path):
    around = {"answer": "[200, 150]", "wrong_answers": ["[90, 90]", "[310, 90]", "[200, 270]"]}
    found = edges(drafts_of(tmp_path, *many(around)))
    assert found["most central point"] == found["point nearest the picture's centre"] == (75, 12)
    assert found["shortest option"] == (-25, 12)
