"""What each version of a generator makes is fixed. To change it, raise the task's `version`.

`python -m tests.activevision.test_pins` pins new versions, and leaves the old ones as they are.

Levels 0 and 6 to 9 follow `extended_version`, and are pinned in pins/FAMILY.json.
`python -m tests.activevision.test_pins TASK...` pins those levels of the named tasks anew.
"""

import json
import sys
from pathlib import Path

import pytest

from activevision import TASKS
from activevision.task import EXTENDED_LEVELS
from tests.activevision.items import extended_levels, pinned_item
from vqa_harness.system.files import digest_of

PINS = Path(__file__).with_name("pins.json")


def fingerprint(task, difficulty):
    item = pinned_item(task, difficulty)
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


def extended_pins(task):
    """The file of a task's extended levels, and their name in it."""
    family, version = TASKS[task].category, TASKS[task].extended_version
    return PINS.with_suffix("") / f"{family}.json", f"{task} v{version}"


@pytest.mark.parametrize(("task", "difficulty"), extended_levels())
def test_an_extended_version_always_makes_the_same_item(task, difficulty):
    file, name = extended_pins(task)
    assert fingerprint(task, difficulty) == json.loads(file.read_text())[name][str(difficulty)]


def pin_new_versions():
    pins = json.loads(PINS.read_text())
    for new in (task for task in TASKS if name_of(task) not in pins):
        pins[name_of(new)] = " ".join(fingerprint(new, level) for level in range(1, 6))
    PINS.write_text(json.dumps(pins, indent=2) + "\n")


def pin_extended_levels(task):
    file, name = extended_pins(task)
    levels = [level for level in EXTENDED_LEVELS if level in TASKS[task].answers]
    made = {str(level): fingerprint(task, level) for level in levels}
    pins = json.loads(file.read_text()) | {name: made}
    file.write_text(json.dumps(pins, indent=2, sort_keys=True) + "\n")


if __name__ == "__main__":
    pin_new_versions()
    for named in sys.argv[1:]:
        pin_extended_levels(named)
