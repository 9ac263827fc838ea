import io
import json

import datasets
import pytest
from PIL import Image

from activevision import training
from tests.support.commands import invoke

TASK = "stroke_match_counting"


def generate(out, *options):
    flags = ["--seed=3", "--per-task=2", "--style=scaffold", "--workers=1", "--out", out]
    return invoke("activevision", "generate", TASK, *flags, *options)


@pytest.fixture(scope="module")
def trl(tmp_path_factory):
    out = tmp_path_factory.mktemp("trl")
    result = generate(out, "--format=trl", "--difficulty=0", "--solutions", "--coordinates=gemini")
    assert result.stdout == f"{out} holds 2 training rows for trl.\n", result.stderr
    return out


def test_stock_datasets_loads_the_streams_rows_as_a_train_split(trl):
    stored = datasets.load_dataset(str(trl))
    options = {"style": "scaffold", "solutions": True, "coordinates": "gemini"}
    assert list(stored) == ["train"]
    for row, made in zip(stored["train"], training.dataset(TASK, 3, 2, 0, **options), strict=True):
        assert row["images"][0].tobytes() == made.pop("images")[0].tobytes()
        assert {name: row[name] for name in made} == made
    assert "Training data for trl" in (trl / "README.md").read_text()
    assert invoke("activevision", "validate", trl).exit_code == 0


def test_a_run_on_training_files_warns_and_records_it(trl, tmp_path):
    result = invoke(
        "activevision", "run", "--data-dir", trl, "--model=baseline:constant", "--out", tmp_path
    )
    assert (result.exit_code, result.stderr.count("are training data")) == (0, 1)
    assert '"split": "train"' in (tmp_path / "run.json").read_text()
    for name in ("summary.json", "report.html"):
        assert "are training data" in (tmp_path / name).read_text()


def test_training_files_are_not_exported_as_an_exam(trl, tmp_path):
    result = invoke("activevision", "export", "--data-dir", trl, "--out", tmp_path / "exam")
    assert (result.exit_code, "a release already" in result.stderr) == (2, True)


def test_a_folder_keeps_to_its_settings(trl):
    result = generate(trl, "--format=trl", "--difficulty=0", "--solutions", "--jpeg")
    assert (result.exit_code, "holds another release" in result.stderr) == (2, True)


def test_verls_rows_have_its_columns_and_are_scored_by_them(tmp_path):
    manifest = json.loads(generate(tmp_path, "--format=verl", "--jpeg", "--json").stdout)
    assert manifest["made_by"]["difficulty"] == [0, 1, 2]
    rows = datasets.load_dataset("parquet", data_files=f"{tmp_path}/data/*/*.parquet")["train"]
    assert len({row["extra_info"]["index"] for row in rows}) == len(rows) == 6
    for row in rows:
        picture = Image.open(io.BytesIO(row["images"][0]["bytes"]))
        assert (picture.format, picture.width) == ("JPEG", 768)
        assert row["prompt"][0]["content"].count("<image>") == 1
        key = row["reward_model"]["ground_truth"]
        reply = f"<answer>{key}</answer>"
        assert training.compute_score(row["data_source"], reply, key, row["extra_info"]) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--jpeg"], "--jpeg is for training files"),
        (["--format=verl", "--solutions"], "use --format trl"),
        (["--format=trl", "--difficulty=3"], "illegible at a width of 768"),
        (["--format=trl", "--style=photo"], "Use material or scaffold"),
    ],
)
def test_a_wrong_option_writes_nothing(tmp_path, options, message):
    result = generate(tmp_path / "out", *options)
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert not (tmp_path / "out").exists()
