"""A score with its 95% interval."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from vqa_harness.stats.significance import ALPHA

Z_95 = 1.959963984540054

# An item's right attempts and all its attempts, then its cluster if it may have one.
Scored = tuple[float, int] | tuple[float, int, Hashable]


@dataclass(frozen=True)
class Estimate:
    """With no items there is no score, and the interval is everything."""

    score: float | None
    ci_low: float
    ci_high: float
    n: int


@dataclass(frozen=True)
class Sample:
    """The mean of `n` items, which is as certain as that of `effective` independent trials."""

    mean: float
    effective: float
    n: int


def wilson(share: float, n: float) -> tuple[float, float]:
    """Wilson's 95% interval for a share of `n` independent trials."""
    if n <= 0:
        return 0.0, 1.0
    pull = Z_95**2 / n
    centre = (share + pull / 2) / (1 + pull)
    half = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return (0.0 if share == 0 else centre - half), (1.0 if share == 1 else centre + half)


def estimate(items: Iterable[Scored]) -> Estimate:
    """Each item weighs the same. Its repeats are averaged, and a cluster is one unit of chance."""
    sample = sample_of(items)
    if sample is None:
        return Estimate(None, 0.0, 1.0, 0)
    return Estimate(sample.mean, *wilson(sample.mean, sample.effective), sample.n)


def sample_of(items: Iterable[Scored]) -> Sample | None:
    """None without items.

    Averages of repeats vary less than single attempts do, and the items of a cluster vary
    together. The effective size is the number of single attempts that would vary as much (Kish's).
    It lies between the number of clusters and the number of attempts.
    """
    attempts = 0
    shares = []
    for right, tried, *cluster in items:
        attempts += tried
        shares.append((right / tried, cluster[0] if cluster else None))
    if not shares:
        return None
    n, units = len(shares), by_cluster(shares)
    mean = min(sum(share for share, _ in shares) / n, 1.0)
    spread = mean * (1 - mean)
    effective = n**2 / sum(size**2 for _, size in units)
    if attempts > len(units) > 1 and spread > 0:
        variance = variance_of_mean(units, mean)
        if len(units) < n:
            variance *= (t_95(max(effective - 1, 1)) / Z_95) ** 2
        effective = min(max(spread / variance, effective), attempts) if variance else attempts
    return Sample(mean, effective, n)


def by_cluster(values: Iterable[tuple[float, Hashable]]) -> list[tuple[float, int]]:
    """Each cluster's total and size. A value whose cluster is None is a cluster of its own."""
    alone, clusters = [], dict[Hashable, tuple[float, int]]()
    for value, cluster in values:
        if cluster is None:
            alone.append((value, 1))
        else:
            total, size = clusters.get(cluster, (0, 0))
            clusters[cluster] = total + value, size + 1
    return [*alone, *clusters.values()]


def variance_of_mean(units: list[tuple[float, int]], mean: float) -> float:
    """From two clusters or more, with Bell and McCaffrey's correction for the large ones."""
    n = sum(size for _, size in units)
    return sum((total - size * mean) ** 2 / (1 - size / n) for total, size in units) / n**2


def t_95(degrees: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(degrees, 1 - ALPHA / 2))
