"""How two measures of the same things go together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from vqa_harness.stats.intervals import Z_95, t_95

MIN_RANKED = 4
MAX_PERMUTED = 8


@dataclass(frozen=True)
class Agreement:
    rho: float
    ci_low: float
    ci_high: float
    p: float


@dataclass(frozen=True)
class Line:
    """The interval is the slope's."""

    intercept: float
    slope: float
    ci_low: float
    ci_high: float


def spearman(first: Sequence[float], second: Sequence[float]) -> Agreement | None:
    """None for fewer than `MIN_RANKED` pairs, or if either side is all one value.

    Up to `MAX_PERMUTED` pairs, p counts every ordering, since the usual formula gives 0 for four
    that agree. The interval is Fisher's, with Bonett and Wright's standard error.
    """
    n = len(first)
    if n < MIN_RANKED or len(set(first)) == 1 or len(set(second)) == 1:
        return None
    from scipy import stats

    result = stats.spearmanr(first, second)
    rho, p = float(result.statistic), float(result.pvalue)
    if n <= MAX_PERMUTED:
        x, y = (stats.rankdata(values) - (n + 1) / 2 for values in (first, second))
        p = float(np.mean(np.abs(np.array(list(permutations(y))) @ x) >= abs(x @ y)))
    # Perfect agreement would have an interval of no width, so it takes that of one swapped pair.
    nearest = 1 - 12 / (n * (n**2 - 1))
    centre = math.atanh(min(max(rho, -nearest), nearest))
    half = Z_95 * math.sqrt((1 + rho**2 / 2) / (n - 3))
    low, high = math.tanh(centre - half), math.tanh(centre + half)
    return Agreement(rho, min(low, rho), max(high, rho), p)


def fit_line(
    xs: Sequence[float], ys: Sequence[float], groups: Sequence[str] | None = None
) -> Line | None:
    """The least-squares line, or None if the points leave its slope or its error open.

    With `groups`, each has an intercept of its own, so the slope is the one within them.
    """
    x, y = np.asarray(xs, dtype=float), np.asarray(ys, dtype=float)
    _, group, sizes = np.unique(groups or [""] * len(x), return_inverse=True, return_counts=True)
    degrees = len(x) - len(sizes) - 1
    if degrees < 1:
        return None
    across, up = (values - (np.bincount(group, values) / sizes)[group] for values in (x, y))
    if not (spread := float(across @ across)):
        return None
    slope = float(across @ up) / spread
    half = t_95(degrees) * math.sqrt(np.sum((up - slope * across) ** 2) / degrees / spread)
    return Line(float(y.mean() - slope * x.mean()), slope, slope - half, slope + half)


def mean_interval(values: Sequence[float]) -> tuple[float, float, float] | None:
    """The mean and the ends of Student's interval. None for fewer than two values."""
    if len(values) < 2:
        return None
    mean = float(np.mean(values))
    half = t_95(len(values) - 1) * float(np.std(values, ddof=1)) / math.sqrt(len(values))
    return mean, mean - half, mean + half


def cohens_kappa(pairs: Sequence[tuple[str, str]]) -> float | None:
    """Agreement beyond what two labellers' habits give. None if both use one label only."""
    first, second = ([pair[side] for pair in pairs] for side in (0, 1))
    chance = sum(first.count(label) * second.count(label) for label in set(first))
    agreed = sum(a == b for a, b in pairs) * len(pairs)
    return (agreed - chance) / (len(pairs) ** 2 - chance) if chance < len(pairs) ** 2 else None
