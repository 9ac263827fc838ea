"""Items that several tests look at, made once."""

from functools import cache

import pytest

from activevision import TASKS, generate
from activevision.task import EXTENDED_LEVELS

SLOW_LEVELS = (6, 8, 9)


@cache
def pinned_item(task, difficulty):
    return generate(task, 2026, 1, difficulty)


def extended_levels(*tasks):
    """Parameters (task, difficulty) for each extended level of these tasks, or of all tasks."""
    return [
        pytest.param(task, level, marks=[pytest.mark.slow] if level in SLOW_LEVELS else [])
        for task in tasks or TASKS
        for level in EXTENDED_LEVELS
        if level in TASKS[task].answers
    ]
