import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import activevision
from activevision.scene import Disc

PAGE = Path(__file__).parents[2] / "docs" / "adding-a-task.md"


@pytest.fixture
def blocks():
    return re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)


def test_the_example_runs_and_its_scenes_have_their_answers(blocks, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(blocks), names)
    with Image.open("picture.png") as picture, Image.open("solution.png") as solution:
        assert picture.tobytes() != solution.tobytes()
    for difficulty in range(1, 6):
        item = activevision.generate(names["TASK"], 0, difficulty=difficulty)
        radii = [disc.radius for disc in item.scene.select(Disc)]
        assert str(radii.count(max(radii))) == item.answer


def test_saving_the_example_where_the_page_says_registers_it(blocks, tmp_path):
    shutil.copytree(Path(activevision.__file__).parent, tmp_path / "activevision")
    path = re.search(r"`(activevision/\S+\.py)`", PAGE.read_text(encoding="utf-8"))[1]
    (tmp_path / path).write_text(blocks[0], encoding="utf-8")
    code = (
        "import activevision\n"
        "from activevision.data.selection import open_items, tasks_held\n"
        "print(activevision.generate('large_stone_counting', 1).task)\n"
        "print(len(tasks_held()), len(open_items('distributed_scanning', seed=1).groups))"
    )
    output = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert output.split() == ["large_stone_counting", "17", "5"]
