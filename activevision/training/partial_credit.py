"""Credit for a walk or a set that is partly right, and nearer than luck would bring it.

Let p be the probability that a blind guess of the same size comes at least as near. Over any
blind strategy 1/√p - 1 averages at most 1, so a credit of at most `BLIND_ALLOWANCE` times that
averages at most `BLIND_ALLOWANCE`. A guess that cannot miss, such as every cell, has p = 1.
"""

import math
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from activevision.answer_spaces import AnswerSpace, Subset, Walk

MAX_CREDIT = 0.5
BLIND_ALLOWANCE = 0.01


def partial_credit(guess: str, key: str, space: AnswerSpace[Any]) -> float:
    """From 0 to below `MAX_CREDIT`, for a wrong answer. Both texts are in canonical form."""
    if isinstance(space, Walk):
        share, luck = _walk_overlap(guess.split(", "), key.split(", "), space)
    elif isinstance(space, Subset) and "none" not in (guess, key):
        share, luck = _set_overlap(_cells(guess), _cells(key), space)
    else:
        return 0.0
    return min(MAX_CREDIT * share, BLIND_ALLOWANCE * (luck**-0.5 - 1))


def _walk_overlap(guess: Sequence[str], key: Sequence[str], space: Walk) -> tuple[float, float]:
    """Only the right beginning counts: after one slip, a match says nothing of the tracing."""
    right = len(list(takewhile(bool, map(str.__eq__, guess, key))))
    if not right or len(guess) > space.longest:
        return 0, 1
    # Letters are dealt at random, but for one that a task may reserve. Real walks often turn
    # back, so each later letter is taken to be as easy to guess as a coin's side.
    first = 1 / max(len(space.alphabet) - 1, 1)
    return right / max(len(guess), len(key)), first * 0.5 ** (right - 1)


def _set_overlap(guess: set[int], key: set[int], space: Subset) -> tuple[float, float]:
    if not all(1 <= cell <= space.cells for cell in guess | key):
        return 0, 1
    hits, others = len(guess & key), space.cells - len(key)
    ways = sum(
        math.comb(len(key), count) * math.comb(others, len(guess) - count)
        for count in range(hits, min(len(guess), len(key)) + 1)
    )
    return hits / len(guess | key), ways / math.comb(space.cells, len(guess))


def _cells(answer: str) -> set[int]:
    return set(map(int, answer.split(", ")))
