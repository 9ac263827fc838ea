"""The CPU time, memory and size of a run's page, at 1,000 items and at 10,000.

    python benchmarks/report.py

The items share a few real pictures, and each page is written by a process of its own.
"""

import json
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from activevision.benchmark import ACTIVEVISION
from vqa_harness.api import finish
from vqa_harness.runs.store.folder import ITEMS, REPLIES, REPORT, RunFolder
from vqa_harness.system.files import digest_of, json_line

SIZES = (1000, 10_000)


def enlarged(small: RunFolder, path: Path, size: int) -> RunFolder:
    folder = RunFolder(shutil.copytree(small.path, path))
    folder.write_info(replace(small.info(), planned=size))
    attempts = {attempt.id: attempt for attempt in small.attempts()}
    with (path / ITEMS).open("wb") as items, (path / REPLIES).open("wb") as replies:
        for number, item in enumerate(islice(cycle(small.items()), size)):
            name = f"{item.id}-{number}"
            items.write(json_line(replace(item, id=name, digest=digest_of(name)).to_json()))
            replies.write(json_line(vars(replace(attempts[item.id], id=name))))
    return folder


def measure(path: Path) -> None:
    started = time.process_time()
    finish(ACTIVEVISION, RunFolder(path))
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(json.dumps([time.process_time() - started, peak_mb]))


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        small = RunFolder(Path(scratch, "small"))
        command = ["run", "--model", "baseline:random", "--seed", "0", "--per-task", "1"]
        subprocess.run(
            [sys.executable, "-m", "activevision", *command, "--out", small.path],
            check=True,
            capture_output=True,
        )
        peaks = []
        for size in SIZES:
            path = enlarged(small, Path(scratch, str(size)), size).path
            seconds, peak_mb = json.loads(subprocess.check_output([sys.executable, __file__, path]))
            peaks.append(peak_mb)
            page_mb = (path / REPORT).stat().st_size / 1e6
            print(f"{size:>6} items: {seconds:.1f} s, peak {peak_mb:.0f} MB, page {page_mb:.1f} MB")
    print(f"Peak at {SIZES[1]} over peak at {SIZES[0]}: {peaks[1] / peaks[0]:.2f}")


if __name__ == "__main__":
    measure(Path(sys.argv[1])) if sys.argv[1:] else main()
