"""A score with its 95% interval."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

Z_95 = 1.959963984540054


@dataclass(frozen=True)
class Estimate:
    """With no items there is no score, and the interval is everything."""

    score: float | None
    ci_low: float
    ci_high: float
    n: int


def wilson(share: float, n: float) -> tuple[float, float]:
    """Wilson's 95% interval for a share of `n` independent trials."""
    if n <= 0:
        return 0.0, 1.0
    pull = Z_95**2 / n
    centre = (share + pull / 2) / (1 + pull)
    half = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return (0.0 if share == 0 else centre - half), (1.0 if share == 1 else centre + half)


def estimate(items: Iterable[tuple[int, int]]) -> Estimate:
    """Score items given as (right attempts, attempts), each item weighing the same.

    Repeats are averaged first, and the interval is over items. Averages vary less than single
    attempts do, so Wilson's formula takes the number of single attempts that would vary as much
    (Kish's effective size). It lies between the number of items and the number of attempts.
    """
    n = attempts = 0
    total = squares = 0.0
    for right, tried in items:
        n += 1
        attempts += tried
        total += right / tried
        squares += (right / tried) ** 2
    if n == 0:
        return Estimate(None, 0.0, 1.0, 0)
    mean = total / n
    spread = mean * (1 - mean)
    effective = float(n)
    if attempts > n > 1 and spread > 0:
        variance = max(squares - n * mean**2, 0.0) / (n - 1)
        effective = min(max(n * spread / variance, n), attempts) if variance else attempts
    return Estimate(mean, *wilson(mean, effective), n)
