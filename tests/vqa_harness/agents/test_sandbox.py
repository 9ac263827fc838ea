"""What an agent can see. These look only at the test's own files and at our packages."""

import json
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import activevision
import agentvqa
import vqa_harness
from tests.support.providers import REQUEST
from vqa_harness.agents import sandbox

pytestmark = pytest.mark.slow

LOOKER = """
import json, os
print(json.dumps([path for path in {paths!r} if os.path.exists(path)]))
"""


def looker(paths):
    return LOOKER.format(paths=[str(path) for path in paths])


@pytest.mark.parametrize("no_sandbox", [False, True], ids=["sandbox", "control"])
def test_the_answers_the_run_the_home_and_our_code_are_out_of_sight(
    scripted, tmp_path, home, no_sandbox
):
    private = [tmp_path / "release/answers.json", tmp_path / "runs/a/items.jsonl"]
    private += [home / ".cache/huggingface/rows.arrow", home / "beside-the-script.txt"]
    private += [tmp_path / "temporary/frames.bin"]
    for path in private:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("7")
    private += [Path(package.__file__) for package in (activevision, agentvqa, vqa_harness)]
    seen = json.loads(scripted(looker(private), no_sandbox=no_sandbox).ask(REQUEST).text)
    assert seen == ([str(path) for path in private] if no_sandbox else [])


def test_a_file_named_in_the_command_is_not_shown_unless_it_is_the_script(start, home):
    (home / "answers.py").write_text("7")
    (home / "agent.py").write_text("import os, sys; print(os.path.exists(sys.argv[1]))")
    agent = start("agent:custom", agent_command=f"python {home}/agent.py {home}/answers.py")
    assert agent.ask(REQUEST).text == "False"


def test_only_its_own_folders_can_be_written(scripted):
    source = """
        import os, sys, numpy
        places = [".", os.environ["HOME"], "/tmp", sys.argv[0], sys.prefix, numpy.__file__]
        print(*(os.access(place, os.W_OK) for place in places))
    """
    assert scripted(source).ask(REQUEST).text == "True True True False False False"


def test_opencv_and_scikit_image_work_inside(scripted):
    source = """
        import cv2, skimage.measure
        image = cv2.imread("image.png")
        print(image.shape, skimage.measure.label(image[..., 2]).max())
    """
    assert scripted(source).ask(REQUEST).text == "(48, 64, 3) 1"


def test_packages_and_caches_inside_a_shown_folder_are_hidden(scripted, tmp_path, monkeypatch):
    """As in a container image, where everything is installed into the system's own Python."""
    lib = tmp_path / "usr/lib"
    files = ["libz.so", "python3.11/site-packages/activevision/task.py", "cache/rows.arrow"]
    files.append("python3/dist-packages/activevision/task.py")
    for name in files:
        (lib / name).parent.mkdir(parents=True, exist_ok=True)
        (lib / name).touch()
    monkeypatch.setattr(sandbox, "_SYSTEM", (*sandbox._SYSTEM, lib))
    monkeypatch.setenv("HF_HOME", str(lib / "cache"))
    seen = json.loads(scripted(looker(lib / name for name in files)).ask(REQUEST).text)
    assert seen == [str(lib / "libz.so")]


def test_our_packages_are_hidden_when_they_share_a_venv_in_the_home_with_numpy(home):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", home / "venv"], check=True)
    (site,) = home.glob("venv/lib/python*/site-packages")
    ours = Path(vqa_harness.__file__).parent
    subprocess.run(["cp", "-r", ours, site], check=True)
    for pattern in ("numpy*", "PIL", "pillow*"):
        found = Path(sysconfig.get_path("purelib")).glob(pattern)
        subprocess.run(["cp", "-r", *found, site], check=True)
    (home / "agent.py").write_text("import numpy\n" + looker([site / "numpy", site / ours.name]))
    code = """
from vqa_harness.models import base, registry
from vqa_harness.core.request import Request
settings = base.ModelSettings("agent:custom", agent_command="python agent.py")
agent = registry.open_model(settings, base.Connection())
agent.start()
print(agent.ask(Request("?")).text)
"""
    seen = subprocess.check_output([home / "venv/bin/python", "-I", "-c", code], cwd=home)
    assert json.loads(seen) == [str(site / "numpy")]
