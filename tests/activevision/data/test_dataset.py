"""Loading by name. CI also runs these on the oldest supported `datasets`."""

from collections import Counter
from itertools import product

import datasets
import numpy as np
import pytest

import activevision
from activevision.data.selection import open_items
from tests.support.commands import invoke
from tests.support.copies import (
    ACTIVEVISION_COMMIT,
    ACTIVEVISION_REPO,
    activevision_items,
    write_activevision,
)
from tests.support.published import published_rows
from vqa_harness.core.errors import InputError

COLUMNS = "id task category question answer answer_type image prompt origin digest"


def load(config, **options):
    return datasets.load_dataset("activevision", config, split="test", **options)


def test_there_are_21_configs():
    names = datasets.get_dataset_config_names("activevision")
    assert (len(names), len(activevision.TASKS)) == (21, 17)
    assert {"all", "sequential_traversal", "maze_path_tracing"} <= set(names)


def test_published_items_load_without_other_tasks_pictures(hub, tmp_path):
    items = activevision_items() + activevision_items("tangled_loop_counting")
    hub.add(ACTIVEVISION_REPO, ACTIVEVISION_COMMIT, write_activevision(tmp_path / "repo", items))
    row = load("region_counting")[2]
    assert list(row) == COLUMNS.split()
    assert (row["answer"], row["answer_type"], row["origin"]) == ("12", "integer", "published")
    assert (row["prompt"], row["image"].size) == (items[2]["question"], (96, 64))
    assert not [path for path in hub.downloads if "TAN" in path]
    assert activevision.build_request(row).images[0].tobytes() == row["image"].tobytes()


def test_the_85_real_items_load(hub, tmp_path):
    items = published_rows("activevision_items.jsonl")
    hub.add(ACTIVEVISION_REPO, ACTIVEVISION_COMMIT, write_activevision(tmp_path / "repo", items))
    assert {r["id"]: r["answer"] for r in load("all")} == {i["id"]: i["answer"] for i in items}
    assert invoke("activevision", "validate", "--hub").exit_code == 0


@pytest.mark.parametrize("count", [3.0, "3.0"])
def test_a_count_may_be_written_as_pandas_writes_it(tmp_path, count):
    items = activevision_items()
    items[1]["answer"] = count
    write_activevision(tmp_path, items)
    assert load("region_counting", data_dir=tmp_path)[1]["answer"] == "3"


def test_without_the_hub_the_offline_options_are_named(hub):
    hub.is_down = True
    with pytest.raises(ConnectionError, match=r"seed=.*data_dir="):
        load("all")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"answer": "many"}, r"REG-1 \(.*line 2\), field answer"),
        ({"answer": 3.5}, "field answer: .* not of the type integer"),
        ({"file_name": "../../x.png"}, "field file_name: .* leaves its folder"),
        ({"file_name": "absent.png"}, "field file_name: .* has no file data/absent.png"),
        ({"task": "regions"}, "line 2, field task: Unknown task 'regions'"),
    ],
)
def test_a_malformed_row_is_named_or_skipped(tmp_path, change, message):
    items = activevision_items()
    items[1] |= change
    write_activevision(tmp_path, items)
    with pytest.raises(InputError, match=message):
        load("region_counting", data_dir=tmp_path)
    assert len(load("region_counting", data_dir=tmp_path, skip_invalid=True)) == 4


def test_fresh_rows_are_the_generators_items():
    row = load("maze_path_tracing", seed=7, per_task=2, difficulty=1, style="scaffold")[1]
    item = activevision.generate("maze_path_tracing", 7, 1, 1)
    assert list(row) == [
        *COLUMNS.split(),
        "seed",
        "index",
        "difficulty",
        "style",
        "generator_version",
    ]
    assert (row["question"], row["answer"], row["origin"]) == (
        item.question,
        item.answer,
        "generated",
    )
    assert row["image"].tobytes() == item.render("scaffold").tobytes()


def test_a_stream_makes_only_what_is_read(monkeypatch):
    made = []

    def generate(*recipe):
        made.append(recipe)
        return activevision.generate(*recipe)

    monkeypatch.setattr("activevision.data.fresh.generate", generate)
    stream = datasets.load_dataset("activevision", seed=0, per_task=10**8, streaming=True)["test"]
    assert next(iter(stream))["style"] == "material"
    assert len(made) == 1


def test_several_difficulties_give_each_levels_own_items():
    options = {"seed": 7, "per_task": 2, "style": "scaffold"}
    both = load("arrow_chain_following", difficulty=[2, 1], **options)
    apart = [row for d in (1, 2) for row in load("arrow_chain_following", difficulty=d, **options)]
    assert sorted(both, key=lambda row: row["id"]) == apart


@pytest.mark.parametrize(
    ("spellings", "stored", "versions"),
    [
        ([3, "3", [3], (3, 3), None], 3, 1),
        (
            ["1,3,5", " 5, 1,3", [5, 3, 1], range(1, 6, 2), np.array([1, 3, 5])],
            [1, 3, 5],
            [1, 1, 1],
        ),
    ],
)
def test_a_set_has_one_identity_however_its_difficulty_is_spelled(spellings, stored, versions):
    for spelling in spellings:
        assert open_items("region_counting", seed=1, difficulty=spelling).identity == {
            "seed": 1,
            "per_task": 5,
            "difficulty": stored,
            "style": "material",
            "generator_versions": {"region_counting": versions},
        }


def test_a_stream_deals_the_tasks_and_levels_in_turn(monkeypatch):
    monkeypatch.setattr(
        "activevision.data.fresh.FreshPart.record", lambda part, position: part.ids[position]
    )
    monkeypatch.setattr("activevision.data.records.to_row", lambda id: {"id": id})

    def dealt(per_task):
        stream = load("all", seed=0, per_task=per_task, difficulty="1,3,5", streaming=True)
        assert stream.num_shards == 17
        return stream.select_columns("id")

    ids = [row["id"] for row in dealt(10**8).take(51)]
    tasks, _, levels, _ = zip(*(item_id.split("-") for item_id in ids), strict=True)
    assert tasks == tuple(activevision.TASKS) * 3
    assert sorted(Counter(levels[:17]).values()) == [5, 6, 6]
    assert len(set(ids)) == 51 and all(item_id.endswith("-0") for item_id in ids)

    whole = [row["id"] for row in dealt(2)]
    assert whole[:51] == ids
    assert sorted(whole) == sorted(
        f"{task}-s0-d{level}-{index}"
        for task, level, index in product(activevision.TASKS, (1, 3, 5), (0, 1))
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"per_task": 3}, "Give a seed too"),
        ({"seed": -1}, "seed must be a whole number"),
        ({"seed": 1, "per_task": 0}, "per_task must be"),
        ({"seed": 1, "difficulty": 10}, "difficulty must be"),
        ({"seed": 1, "difficulty": "1,,3"}, "difficulty must be .*, not ''"),
        ({"seed": 1, "difficulty": "1-3"}, "difficulty must be .*, not '1-3'"),
        ({"seed": 1, "difficulty": [1, 2.5]}, "difficulty must be .*, not 2.5"),
        ({"seed": 1, "difficulty": []}, r"difficulty must be .*, not \[\]"),
        ({"seed": 1, "per_task": 10**9 + 1}, "per_task must be .* to 1000000000"),
        ({"seed": 1, "style": "photo"}, "activevision generate"),
        ({"seed": 1, "data_dir": "."}, "without data_dir"),
    ],
)
def test_wrong_arguments_are_named(options, message):
    with pytest.raises(InputError, match=message):
        load("all", **options)
