import pickle
from collections import Counter
from itertools import islice

import datasets
import numpy as np
import pytest
from datasets.distributed import split_dataset_by_node

import activevision
from activevision import TASKS, training
from activevision.generation import MAX_SEED, training_item
from tests.activevision.training.test_solutions import points_of

QUICK = ["field_difference_spotting", "signal_difference_spotting"]


def stream(config=QUICK, **options):
    return training.dataset(config, **{"difficulty": 0, "style": "scaffold"} | options)


def ids(rows):
    return [row["id"] for row in rows]


def test_a_row_is_a_chat_with_a_picture_and_the_exams_question():
    rows = training.dataset(QUICK[0], seed=3)
    row = next(iter(rows))
    item = training_item(QUICK[0], 3, 0, 0)
    assert isinstance(rows, datasets.IterableDataset)
    columns = {"prompt", "images", "answer", "task", "difficulty", "id", "digest"}
    assert set(rows.column_names) == set(row) == columns
    assert row["prompt"] == [{"role": "user", "content": item.question}]
    assert row["images"] == [item.render("material", width=768)]
    assert (row["answer"], row["task"], row["difficulty"]) == (item.answer, QUICK[0], 0)


def test_every_round_has_every_task_and_the_levels_are_even():
    rows = list(stream("all", size=34, difficulty=(0, 1)))
    rounds = [[row["task"] for row in half] for half in (rows[:17], rows[17:])]
    assert sorted(rounds[0]) == sorted(rounds[1]) == sorted(TASKS) and rounds[0] != rounds[1]
    assert set(Counter((row["task"], row["difficulty"]) for row in rows).values()) == {1}


def test_a_seed_fixes_the_rows_and_a_size_cuts_the_endless_stream():
    rows = list(stream(size=6))
    assert rows == list(islice(stream(), 6)) == list(stream(size=6, shards=4))
    assert rows == list(pickle.loads(pickle.dumps(stream(size=6))))
    assert len({row["digest"] for row in [*rows, *stream(size=6, seed=1)]}) == 12


@pytest.mark.parametrize("seed", [0, 7, MAX_SEED])
def test_no_test_seed_reaches_a_training_item(seed):
    item = training_item(QUICK[1], seed, 0, 1)
    assert item.scene.digest() != activevision.generate(QUICK[1], seed, 0, 1).scene.digest()
    with pytest.raises(ValueError, match="seed must be a whole number from 0"):
        activevision.generate(QUICK[1], item.seed, 0, 1)
    with pytest.raises(ValueError, match="seed must be a whole number from 0"):
        activevision.load_dataset(QUICK[1], seed=item.seed)


@pytest.mark.parametrize("ranks", [2, 3])
def test_ranks_divide_the_rows_among_them(ranks):
    shares = [ids(split_dataset_by_node(stream(size=8), rank, ranks)) for rank in range(ranks)]
    assert sorted(each for share in shares for each in share) == sorted(ids(stream(size=8)))
    endless = [islice(split_dataset_by_node(stream(), rank, ranks), 2) for rank in range(ranks)]
    assert len({row["digest"] for share in endless for row in share}) == 2 * ranks


def test_ranks_that_sample_groups_get_one_shard(monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    options = {}, {"solutions": True}, {"shards": 8}
    assert [stream(**more).num_shards for more in options] == [1, 960, 8]


@pytest.mark.slow
@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_workers_repeat_no_row_and_follow_a_curriculum(start):
    data = pytest.importorskip("torch.utils.data")
    curriculum = training.Curriculum(QUICK, (0, 1), window=1)
    loader = data.DataLoader(
        stream(size=6, difficulty=curriculum),
        batch_size=None,
        num_workers=2,
        multiprocessing_context=start,
        persistent_workers=True,
    )
    assert sorted(ids(loader)) == sorted(ids(stream(size=6)))
    curriculum.update(QUICK, [0, 0], [1, 1])
    assert sorted(ids(loader)) == sorted(ids(stream(size=6, difficulty=1)))


def test_a_stream_resumes_from_its_state():
    first, second = stream(), stream()
    rows = iter(first)
    list(islice(rows, 3))
    second.load_state_dict(first.state_dict())
    assert ids(islice(second, 2)) == ids(islice(rows, 2))


@pytest.mark.parametrize(
    ("coordinates", "width", "size"),
    [("source", 768, (768, 512)), ("source", None, (1536, 1024)), ("qwen2.5", 768, (756, 504))],
)
def test_a_solutions_pixels_are_those_of_its_picture(coordinates, width, size):
    task = "stroke_match_counting"
    (row,) = stream(task, size=1, solutions=True, coordinates=coordinates, width=width)
    (picture,), (message,) = row["images"], row["completion"]
    x, y = points_of(message["content"]).astype(int).T
    assert (picture.size, message["role"], len(x)) == (size, "assistant", int(row["answer"]))
    assert np.asarray(picture.convert("L"))[y, x].max() < 128


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"difficulty": (0, 3)}, "Difficulty 3 is illegible at a width of 768. Use at least 1024"),
        ({"difficulty": 9, "width": None, "coordinates": "qwen2.5"}, "shrinks pictures"),
        ({"width": 2000}, "width must be a whole number from 1 to 1536"),
        ({"width": 0}, "width must be"),
        ({"difficulty": ()}, "difficulty must be"),
        ({"size": -1}, "size must be"),
        ({"seed": -1}, "seed must be"),
        ({"style": "photo"}, "paid"),
        ({"coordinates": "gemeni"}, "Did you mean gemini"),
        ({"config": "maze_tracing"}, "Did you mean maze_path_tracing"),
        ({"difficulty": training.Curriculum(QUICK[0])}, "lacks signal_difference_spotting"),
    ],
)
def test_a_wrong_option_is_refused_before_the_first_row(options, message):
    with pytest.raises(ValueError, match=message):
        stream(**options)
