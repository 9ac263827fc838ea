"""Loading by name. CI also runs these on the oldest supported `datasets`."""

import json
import re
import time
from pathlib import Path

import datasets
import pytest
from huggingface_hub import snapshot_download

import agentvqa
from tests.support.commands import python
from tests.support.copies import (
    AGENTVQA_COMMIT,
    AGENTVQA_REPO,
    agentvqa_row,
    image_cell,
    video_cell,
    write_agentvqa,
    write_real_agentvqa,
)
from vqa_harness.core.errors import InputError

COLUMNS = (
    "id source domain question options answer episode_goal action_history images video width "
    "height has_points coordinates target prompt origin digest"
)
TAPS = ["Tap: [50, 150]", "Tap: [100, 100]", "Swipe"]


def load(config, **options):
    return datasets.load_dataset("agentvqa", config, split="test", **options)


@pytest.fixture
def copy(tmp_path):
    folder = tmp_path / "copy"
    clips = [video_cell(folder, "OpenEQA", frames=5 + number) for number in range(3)]
    return write_agentvqa(
        folder,
        {
            "Screenspot-Pro": [agentvqa_row(number, Options=TAPS) for number in range(3)],
            "OpenEQA": [agentvqa_row(Video=clip) for clip in clips],
            "Atari": [agentvqa_row(), agentvqa_row(Answer=9), agentvqa_row(2)],
        },
    )


@pytest.fixture
def served(hub, copy):
    hub.add(AGENTVQA_REPO, AGENTVQA_COMMIT, copy)
    return hub


def test_there_are_29_configs():
    names = datasets.get_dataset_config_names("agentvqa")
    assert len(names) == 29
    assert {"all", "web", "aitw", "screenspot_pro", "vsi_bench", "3dsrbench"} <= set(names)


def test_a_source_loads_from_the_hub_and_nothing_else_is_fetched(served):
    loaded = datasets.load_dataset("agentvqa", "Screenspot-Pro")
    row = loaded["test"][1]
    assert list(loaded) == ["test"]
    assert list(row) == COLUMNS.split()
    assert (row["id"], row["answer"], row["origin"]) == ("screenspot_pro-1", "B", "published")
    assert (row["options"], row["images"][0].size, row["target"]) == (TAPS, (200, 400), None)
    assert "A. Tap: [50, 150]" in row["prompt"]
    assert served.downloads == ["README.md", "tables/orP-topsneercS/train-00000-of-00001.parquet"]


def test_a_stream_fetches_only_the_videos_it_reaches(served):
    row = next(iter(load("openeqa", streaming=True)))
    assert [Path(path).name for path in served.downloads if "media" in path] == [
        Path(row["video"]).name
    ]
    assert (row["width"], row["height"], row["images"]) == (64, 48, [])


def test_views_differ_in_points_and_not_in_digest(copy):
    rows = [
        load("screenspot_pro", data_dir=copy, coordinates=v)[0] for v in (None, "gemini", "qwen2.5")
    ]
    assert [row["options"][0] for row in rows] == [
        "Tap: [50, 150]",
        "Tap: [375, 250]",
        "Tap: [49, 147]",
    ]
    assert [row["coordinates"] for row in rows] == ["source", "1000-yx", "pixel-xy"]
    assert (rows[2]["images"][0].size, rows[2]["width"]) == ((196, 392), 200)
    assert len({row["digest"] for row in rows}) == 1


def test_points_convert_on_several_images_only_if_they_have_one_size(tmp_path):
    rows = [
        agentvqa_row(Options=TAPS, Images=[image_cell(), image_cell(size)])
        for size in ((200, 400), (400, 200))
    ]
    copy = write_agentvqa(tmp_path, {"ERQA": rows})
    stream = iter(load("erqa", data_dir=copy, coordinates="qwen3", streaming=True))
    assert next(stream)["options"][0] == "Tap: [250, 375]"
    with pytest.raises(InputError, match="erqa, row 1, field options: points need images of one"):
        next(stream)


@pytest.mark.parametrize("num_proc", [None, 2])
def test_a_malformed_row_is_named_and_not_dropped(copy, num_proc):
    with pytest.raises(InputError, match=r"(?s)atari, row 1, field Answer.*skip_invalid"):
        load("atari,openeqa", data_dir=copy, num_proc=num_proc)


def test_skipped_rows_are_listed_from_a_warm_cache_too(copy, caplog):
    for _ in range(2):
        caplog.clear()
        assert list(load("atari", data_dir=copy, skip_invalid=True)["id"]) == ["atari-0", "atari-2"]
        assert "Skipped atari-1: atari, row 1, field Answer" in caplog.text


def test_a_copy_needs_only_the_sources_asked_for(copy):
    assert load("openeqa", data_dir=copy)[0]["video"].startswith(str(copy))
    assert datasets.get_dataset_config_names("agentvqa", data_dir=copy)[-1] == "atari"
    with pytest.raises(InputError, match="no Parquet files for AitW, MONDAY, Screenspot"):
        load("web", data_dir=copy)


def test_a_copy_without_a_card_is_read_by_its_folders(copy):
    (copy / "README.md").unlink()
    (copy / "tables" / "AQEnepO").rename(copy / "OpenEQA")
    assert len(load("openeqa", data_dir=copy)) == 3


def test_a_copy_that_lacks_a_shard_is_refused(copy):
    (table,) = (copy / "tables" / "AQEnepO").iterdir()
    table.rename(table.with_name("train-00001-of-00002.parquet"))
    with pytest.raises(InputError, match="1 Parquet files, but their names say 2"):
        load("openeqa", data_dir=copy)


def test_the_cache_never_serves_other_files(tmp_path, monkeypatch):
    answers = []
    for place, answer in (("a", 0), ("b", 1), ("b", 2)):
        write_agentvqa(tmp_path / place / "copy", {"Atari": [agentvqa_row(Answer=answer)]})
        monkeypatch.chdir(tmp_path / place)
        answers.append(load("atari", data_dir="copy")[0]["answer"])
    assert answers == ["A", "B", "C"]


def test_another_revision_is_carried_and_is_not_the_published_set(served, tmp_path):
    served.add(
        AGENTVQA_REPO, "b" * 40, write_agentvqa(tmp_path / "new", {"Atari": [agentvqa_row(3)]})
    )
    row = load("atari", revision="main")[0]
    assert (row["answer"], row["origin"]) == ("D", "custom")
    with pytest.raises(InputError, match="has no revision 'v9'"):
        load("atari", revision="v9")


def test_a_video_comes_from_its_own_commit_under_either_repo_name(hub, tmp_path):
    clip = video_cell(tmp_path / "old", "MarioQA", commit="a" * 40)
    hub.add("zlab-princeton/AgentVQA", "a" * 40, tmp_path / "old")
    table = write_agentvqa(tmp_path / "new", {"MarioQA": [agentvqa_row(Video=clip)]})
    hub.add("zlab-princeton/AgentVQA", AGENTVQA_COMMIT, table)
    row = load("marioqa", repo="zlab-princeton/AgentVQA")[0]
    assert (Path(row["video"]).is_file(), row["origin"]) == (True, "published")


def test_a_video_that_does_not_match_its_name_is_refused(copy):
    for video in (copy / "media" / "OpenEQA").iterdir():
        video.write_bytes(video.read_bytes() + b"\0")
    with pytest.raises(
        InputError, match=r"openeqa, row 0, field video: .* does not match its checksum"
    ):
        load("openeqa", data_dir=copy)


@pytest.mark.parametrize("into_folder", [True, False])
def test_a_copy_is_published_only_if_its_download_records_show_it(
    served, copy, tmp_path, into_folder
):
    where = {"local_dir" if into_folder else "cache_dir": tmp_path / "download"}
    options = {"repo_type": "dataset", "revision": AGENTVQA_COMMIT, "endpoint": served.url}
    folder = Path(snapshot_download(AGENTVQA_REPO, **options, **where))
    assert load("openeqa", data_dir=folder)[0]["origin"] == "published"
    assert load("openeqa", data_dir=copy)[0]["origin"] == "custom"
    write_agentvqa(folder, {"OpenEQA": [agentvqa_row()]})
    assert load("openeqa", data_dir=folder)[0]["origin"] == "custom"


def test_without_the_hub_a_warm_cache_loads_and_a_cold_one_names_the_options(served):
    load("screenspot_pro")
    served.is_down = True
    assert len(load("screenspot_pro", coordinates="gemini")) == 3
    with pytest.raises(ConnectionError, match=r"data_dir=.*demo=True"):
        load("openeqa")


def test_a_hub_that_never_answers_is_given_up(hub, monkeypatch):
    monkeypatch.setattr("vqa_harness.data.hub.ANSWER_WITHIN_S", 0.05)
    monkeypatch.setattr(hub, "commit_of", lambda *_: time.sleep(1))
    with pytest.raises(ConnectionError, match="Timeout"):
        load("web")


@pytest.mark.parametrize(
    ("config", "options", "message"),
    [
        ("screenshot", {}, "Did you mean screenspot"),
        ("atari", {"coordinates": "xy"}, "Unknown coordinate view"),
        ("atari", {"coordinate": "gemini"}, "Did you mean coordinates"),
        ("atari", {"demo": True}, "without data_dir"),
        ("atari", {"revision": "main"}, "do not apply"),
    ],
)
def test_wrong_arguments_are_named(copy, config, options, message):
    with pytest.raises(InputError, match=message):
        load(config, data_dir=copy, **options)


def test_the_public_function_gives_the_same_rows(copy):
    ours = agentvqa.load_dataset("openeqa", data_dir=copy, split="test", streaming=True)
    assert list(ours) == list(load("openeqa", data_dir=copy))
    assert list(agentvqa.load_dataset("openeqa", data_dir=copy)) == ["test"]


def test_the_name_works_without_an_import_from_any_folder(served, tmp_path):
    (tmp_path / "agentvqa").mkdir()
    (tmp_path / "agentvqa" / "rows.csv").write_text("a\n1\n")
    program = (
        "from datasets import load_dataset\n"
        "print(len(load_dataset('agentvqa', 'screenspot_pro')['test']),"
        " load_dataset('./agentvqa', split='train')[0])"
    )
    assert python(program, tmp_path / "copy" / "..") == "3 {'a': 1}"


@pytest.mark.slow
def test_the_23_real_rows_give_the_right_answers_and_points_in_every_view(hub, tmp_path):
    examples = {
        e["source"].lower().replace("-", "_"): e for e in write_real_agentvqa(tmp_path / "real")
    }
    hub.add(AGENTVQA_REPO, AGENTVQA_COMMIT, tmp_path / "real")
    points = {
        "source": lambda x, y, w, h, sent: [x, y],
        "1000-yx": lambda x, y, w, h, sent: [round(y / h * 1000), round(x / w * 1000)],
        "1000-xy": lambda x, y, w, h, sent: [round(x / w * 1000), round(y / h * 1000)],
        "999-xy": lambda x, y, w, h, sent: [round(x / w * 999), round(y / h * 999)],
        "999-yx": lambda x, y, w, h, sent: [round(y / h * 999), round(x / w * 999)],
        "unit-xy": lambda x, y, w, h, sent: [round(x / w, 3), round(y / h, 3)],
        "pixel-xy": lambda x, y, w, h, sent: [round(x * sent[0] / w), round(y * sent[1] / h)],
    }
    for view, point in points.items():
        rows = load("all", coordinates=view)
        assert (len(rows), sum(rows["has_points"])) == (23, 5)
        for row in rows:
            example = examples[row["source"]]
            assert row["answer"] == "ABCDEFGH"[example["answer"]]
            for theirs, ours in zip(example["options"], row["options"], strict=True):
                if pair := row["has_points"] and re.search(r"\[.*\]", theirs):
                    expected = point(
                        *json.loads(pair[0]), *example["media"]["sizes"][0], row["images"][0].size
                    )
                    assert json.loads(re.search(r"\[.*\]", ours)[0]) == expected
                else:
                    assert ours == re.sub(r"^[AB]\. ", "", theirs.strip())
