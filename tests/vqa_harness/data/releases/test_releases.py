import hashlib
import json
import os

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from huggingface_hub import DatasetCard
from jsonschema import Draft202012Validator

import activevision
import agentvqa
from agentvqa.data.sources import SOURCES
from tests.support.commands import invoke, python
from tests.support.copies import (
    AGENTVQA_COMMIT,
    AGENTVQA_REPO,
    activevision_items,
    agentvqa_row,
    video_cell,
    write_activevision,
    write_agentvqa,
)
from vqa_harness.core.errors import InputError
from vqa_harness.system.package_data import data_folder

BOTH = "aitw,marioqa"


@pytest.fixture
def copy(tmp_path):
    folder = tmp_path / "copy"
    taps = [agentvqa_row(n, Options=["[50, 150]", "[9, 9]", "up"]) for n in range(3)]
    return write_agentvqa(
        folder, {"AitW": taps, "MarioQA": [agentvqa_row(Video=video_cell(folder, "MarioQA"))]}
    )


@pytest.fixture
def export(hub, copy, tmp_path):
    hub.add(AGENTVQA_REPO, AGENTVQA_COMMIT, copy)

    def exported(*options):
        result = invoke("agentvqa", "export", BOTH, "--out", tmp_path / "release", *options)
        assert result.exit_code == 0, result.stderr
        return tmp_path / "release"

    return exported


def rows_of(config, **options):
    return list(agentvqa.load_dataset(config, split="test", **options))


def test_stock_datasets_loads_an_export_by_path(export, tmp_path):
    release = export("--coordinates", "gemini")
    program = (
        "import sys, datasets\n"
        f"row = datasets.load_dataset({str(release)!r}, 'web', split='test')[0]\n"
        f"rows = datasets.load_dataset({str(release)!r}, split='test')\n"
        "print(row['options'][0], row['images'][0].size, rows[3]['video'][:14],"
        " 'agentvqa' in sys.modules)"
    )
    printed = python(program, tmp_path, env=os.environ | {"AGENTVQA_NO_AUTOLOAD": "1"})
    assert printed == "[375, 250] (200, 400) media/marioqa/ False"
    assert DatasetCard.load(release / "README.md").data.license == "other"


def test_an_export_keeps_digests_and_origin_and_is_never_converted_twice(export):
    release = export("--coordinates", "gemini")
    assert rows_of("web", data_dir=release) == rows_of("aitw", coordinates="gemini")
    with pytest.raises(InputError, match="already in the 1000-yx view"):
        rows_of("web", data_dir=release, coordinates="qwen3")


def test_exported_frames_are_asked_like_their_video(export):
    (video,), (frames,) = rows_of("marioqa"), rows_of("marioqa", data_dir=export("--frames", "4"))
    assert (frames["video"], len(frames["images"]), frames["digest"]) == (None, 4, video["digest"])
    assert agentvqa.build_request(frames).text == agentvqa.build_request(video, frames=4).text


def test_an_export_never_writes_over_other_files(export, copy):
    release = export()
    assert export() == release
    assert invoke("agentvqa", "export", "aitw", "--out", release).exit_code == 2
    assert invoke("agentvqa", "export", "aitw", "--out", copy).exit_code == 2


def test_a_run_on_an_export_that_skipped_rows_is_incomplete(tmp_path):
    copy = write_agentvqa(tmp_path / "c", {"Atari": [agentvqa_row(), agentvqa_row(Answer=7)]})
    invoke(
        "agentvqa", "export", "atari", "--data-dir", copy, "--out", tmp_path / "e", "--skip-invalid"
    )
    summary = agentvqa.run("all", "baseline:random", tmp_path / "run", data_dir=tmp_path / "e")
    assert (summary["complete"], list(summary["skipped"]), summary["missing"]) == (
        False,
        ["atari-1"],
        0,
    )


def test_a_push_is_private_warns_and_loads_back(export, hub):
    release = export()
    (release / "notes.txt").write_text("not for the Hub")
    result = invoke("agentvqa", "export", BOTH, "--out", release, "--push", "me/set")
    assert (result.exit_code, hub.private["me/set"]) == (0, True), result.stderr
    assert "authors' data" in result.stderr
    assert "notes.txt" not in list(hub.repos["me/set"].values())[-1]
    assert [row["id"] for row in rows_of("games", repo="me/set")] == ["marioqa-0"]
    hub.private["me/set"] = False
    refused = invoke("agentvqa", "export", BOTH, "--out", release, "--push", "me/set")
    assert (refused.exit_code, "is public" in refused.stderr) == (2, True)


def rewrite(release, shard, change):
    table = pq.read_table(release / shard)
    pq.write_table(pa.Table.from_pylist(change(table.to_pylist()), table.schema), release / shard)


def test_a_changed_shard_is_no_longer_published(export):
    release = export()
    before = rows_of("aitw", data_dir=release)[0]
    rewrite(release, "data/aitw/test-00000.parquet", lambda rows: [rows[0] | {"answer": "C"}])
    after = rows_of("aitw", data_dir=release)[0]
    assert (before["origin"], after["origin"]) == ("published", "custom")
    assert before["digest"] != after["digest"]


def test_every_fault_of_a_release_is_listed_with_its_place(export):
    release, shard = export(), "data/aitw/test-00000.parquet"

    def spoil(rows):
        broken = {"images": [{"bytes": rows[0]["images"][0]["bytes"][:200], "path": None}]}
        missed = {"id": "new", "target": {"box": [0, 0, 5, 5], "runs": None}}
        return [
            rows[0] | {"answer": "F"},
            rows[1] | broken,
            rows[2] | {"id": "aitw-0", "digest": "x"},
            rows[0] | missed,
        ]

    rewrite(release, shard, spoil)
    manifest = json.loads((release / "release.json").read_text())
    manifest["files"][shard] = hashlib.sha256((release / shard).read_bytes()).hexdigest()
    manifest["files"]["../outside"] = "0" * 64
    (release / "release.json").write_text(json.dumps(manifest))
    next(release.glob("media/*/*")).write_bytes(b"")
    result = invoke("agentvqa", "validate", release)
    assert result.exit_code == 1
    for fault in (
        "aitw: 4 rows, but release.json says 3",
        "aitw, row 0, field answer: 'F' is not among the 3 options",
        "aitw, row 1, field images: the image is damaged",
        "aitw, row 2, field id: 'aitw-0' is also the id of aitw, row 0",
        "aitw, row 2, field digest: 'x' does not match",
        "aitw, row 3, field target: the right option A misses it",
        ".mp4: its SHA-256 is not the one",
        "'../outside' leaves its folder",
    ):
        assert fault in result.stdout


def test_a_release_from_a_later_version_says_so(export):
    manifest = export() / "release.json"
    manifest.write_text(manifest.read_text().replace('"format_version": 1', '"format_version": 2'))
    with pytest.raises(InputError, match="Upgrade agentvqa"):
        rows_of("all", data_dir=manifest.parent)


def test_copies_of_both_hub_repos_are_validated(copy, tmp_path):
    pictures = write_activevision(tmp_path / "pictures", activevision_items())
    for name, folder, lost in (
        ("agentvqa", copy, "media/*/*"),
        ("activevision", pictures, "data/*2.png"),
    ):
        assert invoke(name, "validate", folder).exit_code == 0
        next(folder.glob(lost)).unlink()
        result = invoke(name, "validate", folder)
        assert (result.exit_code, "has no file" in result.stdout) == (1, True)


def test_the_hub_check_reads_the_first_rows_of_each_source(hub, tmp_path):
    sources = {source.hub_name: [agentvqa_row()] * source.rows for source in SOURCES.values()}
    sources["ERQA"][1] = sources["Atari"][30] = agentvqa_row(Answer=9)
    hub.add(AGENTVQA_REPO, AGENTVQA_COMMIT, write_agentvqa(tmp_path / "repo", sources))
    faults = json.loads(invoke("agentvqa", "validate", "--hub", "--json").stdout)["faults"]
    assert faults == ["erqa, row 1, field Answer: 9 points outside the 4 options."]


def test_fresh_items_export_and_come_back_the_same(tmp_path):
    options = {"seed": 3, "per_task": 1, "style": "scaffold"}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    invoke("activevision", "export", "maze_path_tracing", "--out", tmp_path / "e", *flags)
    stored = activevision.load_dataset("all", data_dir=tmp_path / "e", split="test")
    assert stored[0] == activevision.load_dataset("maze_path_tracing", split="test", **options)[0]


@pytest.mark.parametrize("package", [agentvqa, activevision])
def test_each_card_parses_and_names_every_config(package):
    import datasets

    card = DatasetCard.load(data_folder("dataset_cards") / f"{package.__name__}.md")
    assert card.data.license
    assert [
        n for n in datasets.get_dataset_config_names(package.__name__) if f"`{n}`" not in card.text
    ] == []


@pytest.mark.parametrize(
    "path", sorted(data_folder("schemas").iterdir()), ids=lambda path: path.name
)
def test_each_schema_is_a_valid_2020_12_schema(path):
    schema = json.loads(path.read_text())
    Draft202012Validator.check_schema(schema)
    assert not Draft202012Validator(schema).is_valid({})
