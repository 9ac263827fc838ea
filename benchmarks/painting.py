"""Time the material style beside Pillow's default PNG encoding of the picture that it makes.

    python benchmarks/painting.py

Times are medians of CPU time. The noise tiles are made once in a process, and are timed apart.
"""

import argparse
import io
import statistics
import sys
import time

from activevision import TASKS, generate
from activevision.scene import Scene
from activevision.styles.material import paint

MAX_RATIO = 1.5


def seconds(scene: Scene) -> tuple[float, float]:
    """To paint a scene, and to encode the result."""
    start = time.process_time()
    picture = paint(scene)
    painted = time.process_time()
    picture.save(io.BytesIO(), "PNG")
    return painted - start, time.process_time() - painted


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--per-task", type=int, default=5)
    parser.add_argument("--difficulty", type=int, default=3)
    arguments = parser.parse_args()

    print("| task | painting, ms | PNG, ms | ratio |\n|---|--:|--:|--:|")
    rows, first_use = [], 0.0
    for task in TASKS:
        indices = range(arguments.per_task)
        scenes = [generate(task, 0, index, arguments.difficulty).scene for index in indices]
        cold, _ = seconds(scenes[0])
        times = [seconds(scene) for scene in scenes]
        first_use = first_use or cold - times[0][0]
        rows.append([statistics.median(column) for column in zip(*times, strict=True)])
        report(task, *rows[-1])
    report("mean", *(statistics.mean(column) for column in zip(*rows, strict=True)))
    worst = max(painting / encoding for painting, encoding in rows)
    print(f"\nThe first picture of a process takes {1000 * first_use:.0f} ms more.")
    print(f"The highest ratio is {worst:.2f}, and the limit is {MAX_RATIO}.")
    return int(worst > MAX_RATIO)


def report(name: str, painting: float, encoding: float) -> None:
    times = f"{1000 * painting:.0f} | {1000 * encoding:.0f}"
    print(f"| {name} | {times} | {painting / encoding:.2f} |", flush=True)


if __name__ == "__main__":
    sys.exit(main())
