"""What an item costs at other sizes than the usual one: its layout and its material picture.

    python benchmarks/picture_sizes.py small
    python benchmarks/picture_sizes.py large

`small` is a JPEG 768 pixels wide, over levels 0 to 2, beside Pillow's default PNG encoding of a
full-size picture. `large` is a megapixel of level 9 beside one of level 5, with the most memory
that a process takes for it. Times are means of CPU time, without what a process makes only once.
"""

import argparse
import io
import math
import multiprocessing
import resource
import sys
import time
from collections.abc import Callable
from itertools import product

import numpy as np

from activevision import TASKS, generate
from activevision.task import canvas

SEED = 1
SMALL_WIDTH_PX = 768
MAX_SMALL_RATIO = 0.25
MAX_LARGE_RATIO = 2
MAX_MEMORY_MB = 2000


def item_ms(task: str, index: int, level: int, width: int | None = None) -> tuple[float, float]:
    """To lay an item out, and to paint it."""
    start = time.process_time()
    item = generate(task, SEED, index, level)
    laid_out = time.process_time()
    picture = item.render("material", width)
    if width:
        picture.save(io.BytesIO(), "JPEG")
    return 1000 * (laid_out - start), 1000 * (time.process_time() - laid_out)


def small(task: str, per_task: int) -> list[float]:
    full_size = generate(task, SEED, 0, 1).render("material")
    start = time.process_time()
    full_size.save(io.BytesIO(), "PNG")
    encoding = 1000 * (time.process_time() - start)
    item_ms(task, per_task, 1, SMALL_WIDTH_PX)
    times = [item_ms(task, *each, SMALL_WIDTH_PX) for each in product(range(per_task), (0, 1, 2))]
    layout, painting = np.mean(times, axis=0)
    return [layout, painting, encoding, (layout + painting) / encoding]


def large(task: str, per_task: int) -> list[float]:
    def per_megapixel(level: int, count: int) -> list[float]:
        times = np.mean([item_ms(task, index, level) for index in range(count)], axis=0)
        return list(times * 1e6 / math.prod(canvas(level)))

    item_ms(task, 0, 1)
    usual, largest = per_megapixel(5, 3 * per_task), per_megapixel(9, per_task)
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    return [*usual, *largest, memory, sum(largest) / sum(usual)]


def in_own_process(task: str, per_task: int) -> list[float]:
    """A process's peak memory never falls, so each task gets a new one."""
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply(large, (task, per_task))


def report(name: str, figures: list[float]) -> None:
    cells = [f"{figure:.0f}" for figure in figures[:-1]]
    print(f"| {name} | {' | '.join(cells)} | {figures[-1]:.2f} |", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("size", choices=["small", "large"])
    parser.add_argument("--per-task", type=int, default=3)
    parser.add_argument("--tasks", nargs="+", choices=list(TASKS), metavar="TASK")
    options = parser.parse_args()
    measure: Callable[[str, int], list[float]] = small
    columns, limit = ["layout, ms", "painting and JPEG, ms", "PNG, ms"], MAX_SMALL_RATIO
    if options.size == "large":
        stages = product((5, 9), ("layout", "painting"))
        columns = [*(f"level {level} {stage}, ms/MP" for level, stage in stages), "memory, MB"]
        measure, limit = in_own_process, MAX_LARGE_RATIO

    print(f"| task | {' | '.join(columns)} | ratio |\n|---|{'--:|' * (len(columns) + 1)}")
    rows = []
    item_ms(next(iter(TASKS)), 0, 1)
    for task in options.tasks or TASKS:
        rows.append(measure(task, options.per_task))
        report(f"`{task}`", rows[-1])
    mean, highest = np.mean(rows, axis=0), np.max(rows, axis=0)
    report("mean", list(mean))
    report("highest", list(highest))
    print(f"\nThe mean ratio is {mean[-1]:.2f}, and the target is at most {limit}.")
    return int(mean[-1] > limit or (options.size == "large" and highest[-2] > MAX_MEMORY_MB))


if __name__ == "__main__":
    sys.exit(main())
