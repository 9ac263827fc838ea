"""What training costs: a row, a reward, and the memory of a long stream.

    python benchmarks/training.py
    python benchmarks/training.py --memory-rows 10000

A row is 768 pixels wide, in the material style, with its worked solution, over levels 0 to 2. Its
peer is Pillow's default PNG encoding of a full-size material picture. Times are CPU time.
"""

import argparse
import io
import resource
import sys
import time
from collections import defaultdict
from itertools import islice
from statistics import fmean

from activevision import TASKS, generate, training

MAX_ROW_RATIO = 0.25
MAX_REWARD_MS = 1
MAX_GROWTH = 1.1


def png_ms(task: str) -> float:
    picture = generate(task, 0, 0, 1).render("material")
    start = time.process_time()
    picture.save(io.BytesIO(), "PNG")
    return 1000 * (time.process_time() - start)


def speed(rounds: int) -> bool:
    rows = iter(training.dataset(solutions=True))
    list(islice(rows, len(TASKS)))  # Textures that a process makes only once.
    row_ms, reward_ms = defaultdict(list), []
    for _ in range(rounds * len(TASKS)):
        start = time.process_time()
        row = next(rows)
        made = time.process_time()
        assert training.reward([row["completion"]], [row["answer"]], [row["task"]]) == [1]
        reward_ms.append(1000 * (time.process_time() - made))
        row_ms[row["task"]].append(1000 * (made - start))
    table = {f"`{task}`": (fmean(row_ms[task]), png_ms(task)) for task in TASKS}
    table["mean"] = mean, png = tuple(map(fmean, zip(*table.values(), strict=True)))
    print("| task | row, ms | PNG, ms | ratio |\n|---|--:|--:|--:|")
    for name, (ours, peer) in table.items():
        print(f"| {name} | {ours:.0f} | {peer:.0f} | {ours / peer:.2f} |")
    print(f"\nThe reward of a worked solution takes {fmean(reward_ms):.2f} ms.")
    return mean / png <= MAX_ROW_RATIO and fmean(reward_ms) < MAX_REWARD_MS


def memory(count: int) -> bool:
    rows, peaks = iter(training.dataset(solutions=True)), []
    for tenth in range(1, 11):
        for _ in islice(rows, count // 10):
            pass
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000)
        print(f"After {tenth * (count // 10):,} rows the peak is {peaks[-1]:.0f} MB.", flush=True)
    return peaks[-1] <= MAX_GROWTH * peaks[0]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=6, help="Rows of each task.")
    parser.add_argument("--memory-rows", type=int, help="Measure memory over this many instead.")
    options = parser.parse_args()
    sys.exit(not (memory(options.memory_rows) if options.memory_rows else speed(options.rounds)))
