"""What all tasks share. Each task's own rule is tested under tasks/."""

import json
import os
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import combinations, permutations, product
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binomtest, chisquare

import activevision.tasks
from activevision import TASKS, generate
from activevision.answer_spaces import Count, Letter, Pair, Subset, Walk
from activevision.evidence import Evidence
from activevision.scene import Disc, Ground, Label, Line, Role, Scene
from activevision.scoring.answers import read_answer
from activevision.task import Puzzle, Task, canvas
from tests.activevision.items import extended_levels, pinned_item
from vqa_harness.core.errors import InputError

LEVELS = [1, 2, 3, 4, 5]
SEED = 11
DRAWS = 6000
SURPRISE = 0.001

item_of = cache(generate)


def fingerprint(item):
    marks = Scene(item.scene.ground, item.evidence.marks)
    return [item.question, item.answer, item.scene.digest(), marks.digest()]


def toy(build=None, **changes):
    """A task that costs nothing: a row of discs, the first of them larger."""

    def row(rng, difficulty, answer):
        discs = (Disc(Role.STONE, (50 * i + rng.random(), 50), 5 + (i == 0)) for i in range(4))
        shapes = (Label("A", (300, 300)), *discs)
        return Puzzle("How many?", answer, Scene(Ground.SAND, shapes), Evidence(()))

    builder = (lambda *arguments: build(row, *arguments)) if build else row
    task = Task("toy", "toys", "Count.", dict.fromkeys(LEVELS, Count(1, 4)), builder, "Pebbles.")
    return replace(task, **changes)


def extent(shape):
    """The corners of the box round a shape."""
    if isinstance(shape, Label):
        return np.reshape(shape.box, (2, 2))
    if isinstance(shape, Disc):
        return np.add(shape.centre, [[-shape.radius], [shape.radius]])
    reach = shape.width / 2 if isinstance(shape, Line) else 0
    return np.array([shape.points.min(axis=0) - reach, shape.points.max(axis=0) + reach])


def check_inside(item):
    assert (item.scene.width, item.scene.height) == canvas(item.difficulty)
    size = np.array([item.scene.width, item.scene.height])
    assert item.evidence.marks or item.answer == "none"
    tags = [mark for mark in item.evidence.marks if isinstance(mark, Label)]
    for shape in (*item.scene.shapes, *tags):
        low, high = extent(shape)
        # A border may run to the edge, where its round end or last footprint is cut off.
        slack = shape.width / 2 if isinstance(shape, Line) else 0
        slack = np.maximum(slack, (high - low) / 2) if shape.role == "print" else slack
        assert (low >= -slack - 0.01).all() and (high <= size + slack + 0.01).all(), shape


def test_the_seventeen_tasks_are_named_after_their_files_and_folders():
    files = Path(activevision.tasks.__file__).parent.glob("*/[!_]*.py")
    places = {file.stem: (file.stem, file.parent.name) for file in files}
    assert {name: (task.name, task.category) for name, task in TASKS.items()} == places
    assert len(places) >= 17


@pytest.mark.parametrize("name", TASKS)
def test_a_task_has_its_texts_and_one_type_of_answer_at_every_level(name):
    task = TASKS[name]
    assert set(LEVELS) <= set(task.answers) <= set(range(10))
    assert all(task.legible_width(level) <= canvas(level)[0] for level in task.levels)
    assert all(task.legible_width(level) <= 768 for level in task.levels if level <= 2)
    assert {space.answer_type for space in task.answers.values()} == {task.answer_type}
    assert task.rule.endswith(".") and "\n" not in task.rule
    assert task.photo.endswith(".")
    assert item_of(name, SEED, 0, 3).question.count("<answer>") == 1


@pytest.mark.parametrize(
    "difficulties", [[3], pytest.param([1, 2, 4, 5], marks=pytest.mark.slow)], ids=str
)
def test_an_item_is_the_same_in_another_process_and_order(difficulties):
    recipes = [(name, SEED, 0, difficulty) for name in TASKS for difficulty in difficulties]
    code = (
        "import json, sys\n"
        "from activevision import generate\n"
        "from activevision.scene import Scene\n"
        "items = [generate(*recipe) for recipe in json.load(sys.stdin)]\n"
        "print(json.dumps([[i.question, i.answer, i.scene.digest(),"
        " Scene(i.scene.ground, i.evidence.marks).digest()] for i in items]))"
    )
    hash_seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    output = subprocess.check_output(
        [sys.executable, "-c", code],
        input=json.dumps(recipes[::-1]),
        env={**os.environ, "PYTHONHASHSEED": hash_seed},
        text=True,
    )
    assert json.loads(output)[::-1] == [fingerprint(item_of(*recipe)) for recipe in recipes]


def test_every_part_of_the_recipe_changes_the_item():
    tasks = [toy(), toy(name="other"), toy(version=2)]
    items = [generate(*recipe) for recipe in product(tasks, range(12), range(12), (1, 2))]
    assert len({item.scene.digest() for item in items}) == len(items)


def test_the_answers_of_neighbouring_seeds_are_unrelated():
    first, second = ([generate(toy(), seed, i).answer for i in range(601)] for seed in (1, 2))
    for ours, theirs in ((first, second), (first[1:], second), (first, second[1:])):
        same = sum(a == b for a, b in zip(ours[:600], theirs[:600], strict=True))
        assert binomtest(same, 600, 1 / 4).pvalue > SURPRISE


@pytest.mark.parametrize("name", TASKS)
def test_neighbouring_seeds_share_no_shape_but_the_fixed_furniture(name):
    def things(seed, index):
        shapes = item_of(name, seed, index, 1).scene.shapes
        return {shape for shape in shapes if shape.role not in (Role.GUIDE, Role.LABEL)}

    for one, other in combinations([things(SEED, 0), things(SEED, 1), things(SEED + 1, 0)], 2):
        assert one and not one & other


@pytest.mark.parametrize(
    "recipes",
    [
        pytest.param([(SEED, 0, 1), (SEED, 0, 3)], id="few"),
        pytest.param(list(product([SEED], range(3), LEVELS)), id="many", marks=pytest.mark.slow),
    ],
)
@pytest.mark.parametrize("name", TASKS)
def test_everything_lies_inside_the_picture(name, recipes):
    for recipe in recipes:
        check_inside(item_of(name, *recipe))


@pytest.mark.parametrize(("name", "difficulty"), extended_levels())
def test_an_extended_level_fits_its_canvas_and_its_answer_reads_back(name, difficulty):
    item = pinned_item(name, difficulty)
    check_inside(item)
    assert item.question.count("<answer>") == 1
    assert (
        read_answer(f"<answer>{item.answer}</answer>", TASKS[name].answer_type).value == item.answer
    )


def test_the_canvas_grows_at_the_last_two_levels():
    assert [canvas(level) for level in range(10)] == [(1536, 1024)] * 8 + [
        (3072, 2048),
        (4608, 3072),
    ]


def test_each_version_seeds_its_own_levels_alone():
    every_level = dict.fromkeys(range(10), Count(1, 4))

    def changed(**versions):
        old, new = toy(answers=every_level), toy(answers=every_level, **versions)
        items = {level: generate(new, 1, 0, level) for level in range(10)}
        return {
            level: item.generator_version
            for level, item in items.items()
            if item.scene != generate(old, 1, 0, level).scene
        }

    assert changed(version=2) == dict.fromkeys([1, 2, 3, 4, 5], 2)
    assert changed(extended_version=3) == dict.fromkeys([0, 6, 7, 8, 9], 3)


def test_shapes_are_painted_by_role_and_in_random_order_within_one():
    scenes = [generate(toy(), 0, index).scene for index in range(400)]
    assert {scene.shapes[-1].role for scene in scenes} == {Role.LABEL}
    places = Counter(np.argmax([disc.radius for disc in scene.select(Disc)]) for scene in scenes)
    assert chisquare([places[place] for place in range(4)]).pvalue > SURPRISE


def test_rejected_layouts_do_not_skew_the_answers():
    def fussy(row, rng, difficulty, answer):
        return row(rng, difficulty, answer) if rng.random() < 1 / answer**2 else None

    answers = Counter(generate(toy(fussy), 0, index).answer for index in range(400))
    assert chisquare([answers[answer] for answer in "1234"]).pvalue > SURPRISE


def test_a_task_that_never_succeeds_fails_with_its_recipe():
    with pytest.raises(RuntimeError, match=r"No legible layout .*'toy', 7, 2, 4"):
        generate(toy(lambda *_: None), 7, 2, 4)


def listed(walks):
    return [", ".join(walk) for walk in walks]


def evenly(*groups):
    """Each group is as likely as the next, and so is each answer within a group."""
    return {answer: 1 / len(groups) / len(group) for group in groups for answer in group}


SPACES = [
    (Count(5, 8), evenly("5678")),
    (Letter(5), evenly("ABCDE")),
    (Pair(4), evenly(["A-B", "A-C", "A-D", "B-C", "B-D", "C-D"])),
    (Walk("AB", 2, 3, "anywhere"), evenly(*(listed(product("AB", repeat=n)) for n in (2, 3)))),
    (Walk("AB", 2, 3, "apart"), evenly(listed(["AB", "BA"]), listed(["ABA", "BAB"]))),
    (Walk("ABC", 2, 2, "apart"), evenly(listed(["AB", "AC", "BA", "BC", "CA", "CB"]))),
    (Walk("ABCD", 1, 3, "nowhere"), evenly(*(listed(permutations("ABCD", n)) for n in (1, 2, 3)))),
    (
        Subset(4, 1, 2),
        {"none": 1 / 20}
        | {
            answer: 19 / 20 * share
            for answer, share in evenly("1234", listed(combinations("1234", 2))).items()
        },
    ),
]


@pytest.mark.parametrize(("space", "shares"), SPACES, ids=[str(space) for space, _ in SPACES])
def test_a_space_draws_uniformly_and_knows_how_often_a_guess_is_right(space, shares):
    rng = np.random.default_rng(0)
    answers = [space.text(space.draw(rng)) for _ in range(DRAWS)]
    counts = Counter(answers)
    assert set(counts) == set(shares)
    expected = [DRAWS * share for share in shares.values()]
    assert chisquare([counts[answer] for answer in shares], expected).pvalue > SURPRISE

    assert space.chance == pytest.approx(sum(share**2 for share in shares.values()))
    right = sum(guess == answer for guess, answer in zip(answers[::2], answers[1::2], strict=True))
    assert binomtest(right, DRAWS // 2, space.chance).pvalue > SURPRISE


@pytest.mark.parametrize("name", ["field_difference_spotting", "signal_difference_spotting"])
def test_none_is_the_answer_about_one_time_in_twenty(name):
    rng = np.random.default_rng(0)
    for space in TASKS[name].answers.values():
        empty = sum(space.text(space.draw(rng)) == "none" for _ in range(2000))
        assert binomtest(empty, 2000, 1 / 20).pvalue > SURPRISE


def test_blind_guessing_gets_at_most_eight_in_a_hundred_at_the_published_difficulty():
    assert np.mean([task.chance() for task in TASKS.values()]) <= 0.08


def test_no_constant_gets_over_eight_in_a_hundred_from_level_six():
    """Counts, letters and pairs are drawn uniformly, so a constant gets what chance does."""
    chances = [task.chance(n) for task in TASKS.values() for n in task.levels if n >= 6]
    assert len(chances) >= 17 * 4 and max(chances) <= 0.08


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"task": "maze_tracing"}, "Unknown task 'maze_tracing'. Did you mean maze_path_tracing"),
        ({"task": None}, "Unknown task None"),
        ({"seed": -1}, "seed must be a whole number from 0 to .*, not -1"),
        ({"seed": 2**63}, "seed must be a whole number"),
        ({"seed": "7"}, "seed must be a whole number .*, not '7'"),
        ({"seed": 1.5}, "seed must be a whole number .*, not 1.5"),
        ({"seed": None}, "seed must be a whole number .*, not None"),
        ({"seed": True}, "seed must be a whole number .*, not True"),
        ({"index": -1}, "index must be a whole number from 0"),
        ({"difficulty": -1}, "difficulty must be a whole number from 0 to 9, not -1"),
        ({"difficulty": 10}, "difficulty must be a whole number from 0 to 9, not 10"),
        ({"task": toy(), "difficulty": 0}, "toy has no difficulty 0. It has 1, 2, 3, 4, 5."),
        ({"task": toy(), "difficulty": 6}, "toy has no difficulty 6. It has 1, 2, 3, 4, 5."),
    ],
)
def test_a_bad_argument_is_named_with_what_is_allowed(arguments, message):
    with pytest.raises(InputError, match=message):
        generate(**{"task": "maze_path_tracing", "seed": 1, **arguments})


@pytest.mark.parametrize(
    ("style", "message"),
    [("scafold", "Did you mean scaffold"), ("photo", "generate --style photo")],
)
def test_a_style_that_cannot_be_painted_says_what_to_do(style, message):
    with pytest.raises(InputError, match=message):
        generate(toy(), 1).render(style)


def test_numpy_integers_give_the_same_item_as_plain_ones():
    assert generate(toy(), np.int64(5), np.uint8(2), np.int32(4)) == generate(toy(), 5, 2, 4)
