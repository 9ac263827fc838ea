"""Seeded simulations of what `compare`, `run --against` and the report's intervals promise.

    python benchmarks/comparing.py [--trials N]

Two models disagree on 30% of the items. True curves over difficulty are logistic.
"""

import argparse
from collections.abc import Iterator
from itertools import product

import numpy as np

from vqa_harness.stats.breaking_point import Level, breaking_point
from vqa_harness.stats.gate import corrected, outcome_of
from vqa_harness.stats.intervals import Sample, estimate
from vqa_harness.stats.paired import Pair, paired
from vqa_harness.stats.sequential import Evidence, paired_after_stopping

DISAGREEMENT = 0.3
TASKS = 17
LEVELS = (1, 3, 5, 7, 9)
CHANCE = 0.1
RUN_ITEMS = 1000
STEPS = (2, 20)


def differences(rng: np.random.Generator, items: int, gap: float) -> list[int]:
    won, lost = (DISAGREEMENT + gap) / 2, (DISAGREEMENT - gap) / 2
    return list(rng.choice([1, -1, 0], items, p=[won, lost, 1 - DISAGREEMENT]).tolist())


def pairs(gaps: list[int], cluster: int | None = None) -> Iterator[Pair]:
    return (((int(gap > 0), 1), (int(gap < 0), 1), cluster) for gap in gaps)


def gate_failures(per_task: int, trials: int, collapsed: int = 0) -> float:
    """How often the gate fails. On the `collapsed` tasks, every disagreement is a loss."""
    rng, failed = np.random.default_rng([1, per_task]), 0
    for _ in range(trials):
        tasks = [differences(rng, per_task, -DISAGREEMENT * (k < collapsed)) for k in range(TASKS)]
        overall = paired(pair for task in tasks for pair in pairs(task))
        groups = {k: paired(pairs(task)) for k, task in enumerate(tasks)}
        tests = [(overall, overall.p), *((groups[k], p) for k, p in corrected(groups).items())]
        failed += any(outcome_of(*test) == "worse" for test in tests)
    return failed / trials


def early_stops(gap: float, trials: int) -> tuple[float, float, float]:
    """How often a run stops early, its median items, and how often the interval holds the gap."""
    rng, used, stopped, covered = np.random.default_rng(2), [], 0, 0
    for _ in range(trials):
        evidence, gaps = Evidence(), differences(rng, RUN_ITEMS, gap)
        for count, difference in enumerate(gaps, 1):
            evidence.add(difference)
            if difference and evidence.is_settled:
                gaps = gaps[:count]
                break
        found = paired_after_stopping(pairs(gaps))
        used.append(len(gaps))
        stopped += evidence.is_settled
        covered += found.ci_low <= gap <= found.ci_high
    return stopped / trials, float(np.median(used)), covered / trials


def breaking_point_coverage(per_level: int, trials: int) -> float:
    """True points lie from 2 to 8, and slopes from 0.5 to 2 in log odds a level."""
    rng, covered = np.random.default_rng([3, per_level]), 0
    for _ in range(trials):
        truth, slope = rng.uniform(2, 8), rng.uniform(0.5, 2)
        scores = CHANCE + (1 - CHANCE) / (1 + np.exp(slope * (np.array(LEVELS) - truth)))
        seen = rng.binomial(per_level, scores) / per_level
        samples = (Sample(score, per_level, per_level) for score in seen)
        found = breaking_point([Level(d, s, CHANCE) for d, s in zip(LEVELS, samples, strict=True)])
        covered += bool(found and found.ci_low <= truth <= found.ci_high)
    return covered / trials


def steps(rng: np.random.Generator, size: int, truth: float, correlation: float) -> list[int]:
    weight = 1 / correlation - 1
    ease = rng.beta(truth * weight, (1 - truth) * weight)
    return list((rng.random(size) < ease).astype(int).tolist())


def trajectory_coverage(count: int, correlation: float, trials: int) -> tuple[float, ...]:
    """How often the interval holds a score, and a difference, and would if steps stood alone.

    Last, how often equal models stop early. Each model has its own luck on each trajectory.
    """
    rng, totals = np.random.default_rng([4, count]), np.zeros(4)
    for _ in range(trials):
        truth, other = rng.uniform(0.15, 0.85, 2)
        sizes = rng.integers(*STEPS, count, endpoint=True).tolist()
        first, twin, second = (
            [steps(rng, size, score, correlation) for size in sizes]
            for score in (truth, truth, other)
        )
        score = estimate((right, 1, k) for k, each in enumerate(first) for right in each)
        naive = estimate((right, 1) for each in first for right in each)
        gap = paired(
            ((a, 1), (b, 1), k)
            for k in range(count)
            for a, b in zip(first[k], second[k], strict=True)
        )
        evidence = Evidence()
        for ours, theirs in zip(first, twin, strict=True):
            if not evidence.is_settled:
                evidence.add(sum(ours) - sum(theirs))
        totals += (
            score.ci_low <= truth <= score.ci_high,
            gap.ci_low <= truth - other <= gap.ci_high,
            naive.ci_low <= truth <= naive.ci_high,
            evidence.is_settled,
        )
    return tuple(totals / trials)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000, help="simulations for each figure")
    trials = parser.parse_args().trials
    for per_task in (5, 20, 60):
        equal, collapsed = (gate_failures(per_task, trials, count) for count in (0, 2))
        print(
            f"Gate, {TASKS} tasks of {per_task} items: fails {equal:.1%} of equal models, and "
            f"{collapsed:.1%} of those that lose 30 points on two tasks"
        )
    for gap in (0.0, 0.05, 0.1, 0.2):
        stopped, median, covered = early_stops(gap, trials)
        print(
            f"Early stop, gap of {100 * gap:.0f} points: stops {stopped:.1%} of runs, median "
            f"{median:.0f} of {RUN_ITEMS} items, interval holds {covered:.1%}"
        )
    for per_level in (17, 85, 340):
        covered = breaking_point_coverage(per_level, trials)
        print(f"Breaking point, {per_level} items a level: interval holds {covered:.1%}")
    for count, correlation in product((10, 30, 100), (0.1, 0.4, 0.8)):
        print(
            "{} trajectories, correlation {}: interval holds {:.1%} of scores and {:.1%} of "
            "differences (by step: {:.1%} of scores); equal models stop early {:.1%}".format(
                count, correlation, *trajectory_coverage(count, correlation, trials)
            )
        )


if __name__ == "__main__":
    main()
