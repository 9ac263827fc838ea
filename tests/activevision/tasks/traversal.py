"""The items on which the tasks that follow a walk are tested."""

from dataclasses import replace

import numpy as np
import pytest

from activevision import generate
from tests.activevision.items import SLOW_LEVELS, pinned_item
from tests.activevision.tasks.networks import SWEEPS

# Without seeds, a level stands for its pinned item.
EVERY_LEVEL = [
    *SWEEPS,
    *(
        pytest.param(
            level, (), id=f"{level}-pinned", marks=[pytest.mark.slow] * (level in SLOW_LEVELS)
        )
        for level in (0, 6, 7, 8, 9)
    ),
    pytest.param(0, range(20), id="0-20", marks=pytest.mark.slow),
]


def items_of(task, difficulty, seeds):
    """Level 0 comes at half its size, at which it must still keep every rule."""
    items = [generate(task, seed, difficulty=difficulty) for seed in seeds]
    for item in items or [pinned_item(task, difficulty)]:
        yield item if difficulty else halved(item)


def halved(item):
    half = item.scene.at_width(item.scene.width // 2)
    marks = tuple(mark.scaled(0.5) for mark in item.evidence.marks)
    return replace(item, scene=half, evidence=replace(item.evidence, marks=marks))


def assert_ranges_widely(points, scene):
    assert (np.ptp(points, axis=0) > 0.59 * np.array([scene.width, scene.height])).all()
