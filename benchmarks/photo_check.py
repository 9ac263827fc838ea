"""How often the photo check passes a faithful picture, and catches a changed one.

Material pictures stand in for photographs. Run it from the checkout's root, as
`python -m benchmarks.photo_check`.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from itertools import product

import numpy as np

import activevision
from activevision.photo.check import compare
from tests.support.repainting import CHANGES, changed, photographed


def verdicts(task: str, seed: int, index: int) -> tuple[bool, bool]:
    """Whether the faithful picture passed, and whether the changed one was caught."""
    rng = np.random.default_rng([seed, index, list(activevision.TASKS).index(task)])
    scene = activevision.generate(task, seed, index).scene
    wrong = changed(scene, CHANGES[index % len(CHANGES)], rng)
    passed = not compare(scene, photographed(scene, rng))
    return passed, bool(compare(scene, photographed(wrong, rng)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--per-task", type=int, default=12)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    tasks, count = list(activevision.TASKS), options.per_task
    with ProcessPoolExecutor(options.workers) as pool:
        jobs = zip(*product(tasks, [options.seed], range(count)), strict=True)
        results = np.array(list(pool.map(verdicts, *jobs))).reshape(len(tasks), count, 2)
    print("| task | faithful passed | changed caught |\n|---|---|---|")
    for task, (passed, caught) in zip(tasks, results.sum(1), strict=True):
        print(f"| `{task}` | {passed} of {count} | {caught} of {count} |")
    passed, caught = results.mean((0, 1))
    print(f"| all | {passed:.1%} | {caught:.1%} |\n")
    for number, change in enumerate(CHANGES):
        print(f"{change}: {results[:, number :: len(CHANGES), 1].mean():.1%} caught")


if __name__ == "__main__":
    main()
