"""How often the 95% intervals hold the true score, averaged over true scores from 5% to 95%.

    python benchmarks/interval_coverage.py

A correlation of 0 makes an item's repeats independent, and one of 1 makes them identical.
"""

import argparse

import numpy as np

from vqa_harness.stats.intervals import estimate

TRUE_SCORES = np.linspace(0.05, 0.95, 91)
SIZES = (40, 85, 1000)
# Repeats, and the correlation between the repeats of one item.
DESIGNS = ((1, 1.0), *((r, c) for r in (2, 3, 5, 10) for c in (0.0, 0.3, 0.7, 1.0)))


def coverage(items: int, repeats: int, correlation: float, trials: int, seed: int = 0) -> float:
    """`trials` runs are simulated at each true score, each on items of its own."""
    rng = np.random.default_rng(seed)
    covered = 0
    for truth in TRUE_SCORES:
        shape = (trials, items)
        if correlation in (0, 1):
            ease = rng.random(shape) < truth if correlation else np.full(shape, truth)
        else:
            weight = 1 / correlation - 1
            ease = rng.beta(truth * weight, (1 - truth) * weight, shape)
        for rights in rng.binomial(repeats, ease).tolist():
            found = estimate((right, repeats) for right in rights)
            covered += found.ci_low <= truth <= found.ci_high
    return covered / (trials * len(TRUE_SCORES))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100, help="runs at each true score")
    trials = parser.parse_args().trials
    print("repeats  correlation", *(f"{size:>5} items" for size in SIZES))
    for repeats, correlation in DESIGNS:
        shares = (coverage(size, repeats, correlation, trials) for size in SIZES)
        print(f"{repeats:>7}  {correlation:>11}", *(f"{share:>11.1%}" for share in shares))


if __name__ == "__main__":
    main()
