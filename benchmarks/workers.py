"""`activevision generate` with two workers beside one, as whole commands.

Two virtual cores are seldom twice one, so it also times the machine's own ceiling: the same
pictures made by two processes that share nothing.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time

_PAINT = """
import sys, activevision
from vqa_harness.media.pictures import encode
for task in activevision.TASKS:
    encode(activevision.generate(task, 0).render(sys.argv[1]), "png")
"""


def generate_s(workers: int, per_task: int, style: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "activevision", "generate", "--seed", "0", "--out", folder]
        command += ["--per-task", str(per_task), "--style", style, "--workers", str(workers)]
        started = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        return time.perf_counter() - started


def side_by_side_s(processes: int, style: str) -> float:
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    started = time.perf_counter()
    command = [sys.executable, "-c", _PAINT, style]
    running = [subprocess.Popen(command, env=environment) for _ in range(processes)]
    if {process.wait() for process in running} != {0}:
        sys.exit("Painting failed.")
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--per-task", type=int, default=10)
    parser.add_argument("--style", default="material")
    options = parser.parse_args()
    one, two = (generate_s(workers, options.per_task, options.style) for workers in (1, 2))
    print(f"one worker: {one:.1f} s; two: {two:.1f} s; {one / two:.2f} times as fast")
    alone, together = (side_by_side_s(processes, options.style) for processes in (1, 2))
    print(f"two independent processes: {2 * alone / together:.2f} times as fast as one")


if __name__ == "__main__":
    main()
