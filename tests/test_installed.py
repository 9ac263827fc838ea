"""The package as users get it: from a wheel or from git, and used outside the checkout."""

import json
import os
import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from tests.support.commands import lines_of
from tests.support.copies import AGENTVQA_COMMIT, AGENTVQA_REPO, write_real_agentvqa

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parent.parent
MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
QUICKLY = ["--max-tokens", "8", "--extra-body", '{"processor": {"do_image_splitting": false}}']
USE = """
import sys
from datasets import load_dataset
import evaluate

assert "agentvqa" not in sys.modules
rows = load_dataset("activevision", "maze_path_tracing", seed=0, per_task=1, split="test")
exact = evaluate.load("activevision_exact").compute(predictions=rows["answer"], references=rows)
demo = load_dataset("agentvqa", "web", demo=True, split="test")
letter = evaluate.load("agentvqa_letter").compute(predictions=demo["answer"], references=demo)
print(exact["exact_match"], letter["accuracy"], sys.modules["agentvqa"].__file__)
"""


def call(*command, **options):
    done = subprocess.run(
        [str(part) for part in command], capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout.strip()


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_works_offline_from_any_folder(source, tmp_path):
    venv.create(tmp_path / "env", with_pip=True)
    tools = tmp_path / "env" / "bin"
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        call("git", "clone", ROOT, tmp_path / "clone")
        call(tools / "pip", "wheel", "--no-deps", "-w", tmp_path / "dist", tmp_path / "clone")
        (package,) = (tmp_path / "dist").iterdir()
    call(tools / "pip", "install", "--no-deps", package)
    # The dependencies are borrowed. A plain path does not run the .pth files that lie there.
    (packages,) = (tmp_path / "env" / "lib").glob("*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    assert not [name for name in ("metrics", "schemas", "tests") if (packages / name).exists()]

    offline = {
        "cwd": tmp_path,
        "env": os.environ | {"HF_HUB_OFFLINE": "1", "HF_DATASETS_CACHE": str(tmp_path / "c")},
    }
    assert (
        call(tools / "python", "-c", USE, **offline) == f"1.0 1.0 {packages}/agentvqa/__init__.py"
    )
    printed = call(
        tools / "agentvqa", "run", "--demo", "--model", "baseline:random", "--out", "r", **offline
    )
    assert "simulated" in printed
    assert call(tools / "agentvqa", "validate", "r", **offline).startswith("Valid")


def test_a_real_model_takes_fresh_items(tmp_path):
    command = [
        "run",
        "sequential_traversal",
        "--seed",
        "0",
        "--per-task",
        "1",
        "--model",
        f"hf:{MODEL}",
    ]
    summary = json.loads(
        call(sys.executable, "-m", "activevision", *command, *QUICKLY, "--out", tmp_path, "--json")
    )
    assert (summary["n"], summary["complete"]) == (5, True)
    assert all(
        line["reply"] and line["output_tokens"] for line in lines_of(tmp_path / "replies.jsonl")
    )


@pytest.fixture
def weights():
    from huggingface_hub import snapshot_download

    return snapshot_download(MODEL, ignore_patterns=["onnx/*"], etag_timeout=60)


def test_a_real_model_takes_the_23_real_rows_from_the_hub(weights, hub, tmp_path):
    write_real_agentvqa(tmp_path / "real")
    hub.add(AGENTVQA_REPO, AGENTVQA_COMMIT, tmp_path / "real")
    command = ["run", "--model", f"hf:{weights}", "--frames", "2", "--out", tmp_path / "run"]
    summary = json.loads(call(sys.executable, "-m", "agentvqa", *command, *QUICKLY, "--json"))
    assert (summary["n"], summary["origin"], summary["complete"]) == (23, "published", True)
    assert summary["unanswered"] < 12
