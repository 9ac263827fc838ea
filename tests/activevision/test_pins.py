"""What each version of a generator makes is fixed. To change it, raise the task's `version`.

`python -m tests.activevision.test_pins` pins new versions, and leaves the old ones as they are.
"""

import json
from pathlib import Path

import pytest

from activevision import TASKS, generate
from vqa_harness.system.files import digest_of

PINS = Path(__file__).with_name("pins.json")


def fingerprint(task, difficulty):
    item = generate(task, 2026, 1, difficulty)
    return digest_of([item.question, item.answer, item.scene.digest()])[:12]


def name_of(task):
    return f"{task} v{TASKS[task].version}"


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(
    "difficulty", [1, 3, *(pytest.param(level, marks=pytest.mark.slow) for level in (2, 4, 5))]
)
def test_a_version_always_makes_the_same_item(task, difficulty):
    pinned = json.loads(PINS.read_text())[name_of(task)].split()
    assert fingerprint(task, difficulty) == pinned[difficulty - 1]


if __name__ == "__main__":
    pins = json.loads(PINS.read_text())
    for new in (task for task in TASKS if name_of(task) not in pins):
        pins[name_of(new)] = " ".join(fingerprint(new, level) for level in range(1, 6))
    PINS.write_text(json.dumps(pins, indent=2) + "\n")
