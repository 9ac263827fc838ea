import json
from itertools import islice

import numpy as np
import pytest

from activevision import training
from tests.activevision.training.test_stream import QUICK, stream

TASK, OTHER = QUICK
GROUP = 8


def feed(curriculum, scores, task=TASK):
    level = curriculum.levels[task]
    curriculum.update([task] * len(scores), [level] * len(scores), scores)
    return curriculum.levels[task]


def test_a_task_moves_alone_by_one_level_and_stays_within_the_levels():
    curriculum = training.Curriculum(QUICK, (0, 2, 5), window=4)
    assert [feed(curriculum, [1, 1]) for _ in range(6)] == [0, 2, 2, 5, 5, 5]
    assert curriculum.levels[OTHER] == 0
    assert [feed(curriculum, [0] * 4) for _ in range(3)] == [2, 0, 0]


def test_partial_credit_and_rows_of_an_earlier_level_move_nothing():
    curriculum = training.Curriculum(QUICK, window=4)
    assert feed(curriculum, [0.9] * 4) == 0
    assert feed(curriculum, [1] * 4) == 1
    curriculum.update([TASK] * 4, [0] * 4, [1] * 4)
    assert curriculum.levels[TASK] == 1


def test_a_model_that_only_guesses_is_moved_down():
    task = "arrow_chain_following"  # One of four letters at level 1.
    curriculum = training.Curriculum(task, window=8)
    assert (feed(curriculum, [1] * 8, task), feed(curriculum, [1, 0, 0, 0] * 2, task)) == (1, 0)


def test_most_groups_of_a_learning_model_are_neither_all_wrong_nor_all_right():
    rng = np.random.default_rng(0)
    curriculum, mixed = training.Curriculum(TASK, range(8)), []
    for ability in np.linspace(0, 7, 1500):
        right = rng.random(GROUP) < 1 / (1 + np.exp(2 * (curriculum.levels[TASK] - ability)))
        feed(curriculum, right)
        mixed.append(0 < right.sum() < GROUP)
    assert np.mean(mixed) > 0.8 and curriculum.levels[TASK] == 7


def test_an_open_stream_follows_the_rewards():
    curriculum = training.Curriculum(QUICK, window=1)
    rows = iter(stream(difficulty=curriculum).map(dict).with_format(None))
    batch = list(islice(rows, 2))
    columns = {name: [row[name] for row in batch] for name in batch[0]}
    replies = [f"<answer>{row['answer']}</answer>" * (row["task"] == TASK) for row in batch]
    assert sorted(curriculum.reward(completions=replies, **columns)) == [0, 1]
    assert {row["task"]: row["difficulty"] for row in islice(rows, 2)} == {TASK: 1, OTHER: 0}


def test_a_saved_state_goes_on_halfway_through_a_window():
    first, second = (training.Curriculum(QUICK, window=4) for _ in range(2))
    feed(first, [1] * 4)
    feed(first, [1] * 3)
    state = json.loads(json.dumps(first.state_dict()))
    second.load_state_dict(state)
    assert (second.levels[TASK], feed(second, [1])) == (1, 2)
    for other in (training.Curriculum(TASK), training.Curriculum(QUICK, (0, 2))):
        with pytest.raises(ValueError, match="other tasks or difficulties"):
            other.load_state_dict(state)
