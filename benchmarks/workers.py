"""`activevision generate` with two workers beside one, as whole commands."""

import argparse
import subprocess
import sys
import tempfile
import time


def seconds(workers: int, per_task: int, style: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "activevision", "generate", "--seed", "0", "--out", folder]
        command += ["--per-task", str(per_task), "--style", style, "--workers", str(workers)]
        started = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--per-task", type=int, default=5)
    parser.add_argument("--style", default="material")
    options = parser.parse_args()
    one, two = (seconds(workers, options.per_task, options.style) for workers in (1, 2))
    print(f"one worker: {one:.1f} s; two: {two:.1f} s; {one / two:.2f} times as fast")


if __name__ == "__main__":
    main()
