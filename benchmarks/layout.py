"""Time laying out and drawing a scaffold, beside Pillow's default PNG encoding of that scaffold.

    python benchmarks/layout.py --difficulty 3 --per-task 30

Times are milliseconds of CPU an item, and a layout includes its rejected attempts. The ratio is
layout and drawing together over encoding. The last row is the mean of the rows above it.
"""

import argparse
import io
import time

import numpy as np
from numpy.typing import NDArray

from activevision import TASKS, generate
from activevision.task import LEVELS, PUBLISHED_DIFFICULTY

SEED = 1
MAX_MEAN_RATIO = 2
MAX_TASK_RATIO = 6


def stages_ms(task: str, index: int, difficulty: int) -> NDArray[np.float64]:
    """How long one item takes to lay out, to draw and to encode."""
    clock = [time.process_time()]
    item = generate(task, SEED, index, difficulty)
    clock.append(time.process_time())
    picture = item.render("scaffold")
    clock.append(time.process_time())
    picture.save(io.BytesIO(), "PNG")
    clock.append(time.process_time())
    return 1000 * np.diff(clock)


def row(name: str, figures: NDArray[np.float64]) -> str:
    layout, drawing, encoding, ratio = figures
    return f"| {name} | {layout:.0f} | {drawing:.0f} | {encoding:.0f} | {ratio:.2f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--difficulty", type=int, choices=LEVELS, default=PUBLISHED_DIFFICULTY)
    parser.add_argument("--per-task", type=int, default=30)
    parser.add_argument(
        "--tasks", nargs="+", choices=list(TASKS), default=list(TASKS), metavar="TASK"
    )
    options = parser.parse_args()
    if options.per_task < 1:
        parser.error("--per-task must be at least 1.")

    print(
        f"Difficulty {options.difficulty}, {options.per_task} items a task.\n\n"
        "| task | layout, ms | drawing, ms | PNG, ms | ratio |\n|---|--:|--:|--:|--:|"
    )
    table = []
    for task in options.tasks:
        # The first item pays for imports and fonts, so it is left out.
        times = [stages_ms(task, i, options.difficulty) for i in range(options.per_task + 1)][1:]
        layout, drawing, encoding = np.mean(times, axis=0)
        table.append(np.array([layout, drawing, encoding, (layout + drawing) / encoding]))
        print(row(f"`{task}`", table[-1]), flush=True)
    print(row("mean", np.mean(table, axis=0)))
    ratios = np.array(table)[:, -1]
    print(
        f"\nMean ratio {ratios.mean():.2f} (target: at most {MAX_MEAN_RATIO}). "
        f"Highest {ratios.max():.2f} (target: at most {MAX_TASK_RATIO})."
    )


if __name__ == "__main__":
    main()
