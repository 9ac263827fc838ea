"""Count what the readers make of the labelled replies, and show that their time is linear.

    python benchmarks/reading.py

The growth column is the time for the long reply over the time for the short one, divided by the
ratio of their lengths: 1 is linear, and a quadratic reader would show 4.
"""

import argparse
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from activevision.scoring.answers import extract_answer, read_answer, read_strictly
from activevision.scoring.official import official_match
from agentvqa.scoring.letters import extract_letter
from agentvqa.scoring.points import read_point

CASES = Path(__file__).parents[1] / "tests" / "cases"
# By the pattern of their files.
LABELLED: dict[str, Callable[[dict[str, Any]], object]] = {
    "*letters": lambda case: extract_letter(case["reply"], case["options"]),
    "fresh_exact": lambda case: extract_answer(case["reply"], case["task"]),
    "points": lambda case: (point := read_point(case["reply"])) and list(point),
}

LENGTH_RATIO = 4
MAX_GROWTH = 2.0
# Below this a time is mostly noise.
MIN_TIMED_S = 0.05

OPTIONS = ["Move forward", "Turn left", "1, 2", "Tap: [945, 230]"]
READERS: dict[str, Callable[[str], object]] = {
    "letter": lambda reply: extract_letter(reply, OPTIONS),
    "integer": lambda reply: read_answer(reply, "integer"),
    "set": lambda reply: read_answer(reply, "set"),
    "sequence": lambda reply: read_answer(reply, "sequence"),
    "strict": lambda reply: read_strictly(reply, "sequence"),
    "official": lambda reply: official_match(reply, "C, A"),
    "point": read_point,
}
# Each is repeated to the length, and tried bare and inside an answer tag.
UNITS = [
    *["{", "}", "[", "(", "<", " ", "\n", "_", "\\", '"', "-", "7", "a", "\u0301\u0316"],
    *["<answer>", "<think>", "</think>", "\\boxed{", "\\boxed{A},", '"answer":"', "<|"],
    *[
        "Answer: ",
        "answer to ",
        "answer (",
        "1 + ",
        "Wait, ",
        "<answer></answer>",
        "The answer is B. ",
        "A ",
        "A. x\nB. y\n",
        "1, ",
        "1-99 ",
        "[1, 2]",
    ],
]


def print_accuracy() -> None:
    for pattern, read in LABELLED.items():
        files = CASES.glob(f"{pattern}.jsonl")
        cases = [json.loads(line) for file in files for line in file.read_bytes().splitlines()]
        pairs = [(read(case), case["expected"]) for case in cases]
        right = [found == label for found, label in pairs if label]
        wrong = sum(found not in (label, None) for found, label in pairs)
        print(f"{pattern}: read {sum(right)} of {len(right)}, misread {wrong} of {len(pairs)}")


def seconds(reader: Callable[[str], object], unit: str, chars: int) -> float:
    text = unit * (chars // len(unit))
    start = time.process_time()
    reader(f"x{text}x")
    reader(f"<answer>x{text}x</answer>")
    return (time.process_time() - start) / 2


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--chars", type=int, default=200_000, help="length of the long reply")
    chars = parser.parse_args().chars
    print_accuracy()
    print(f"{'reply of':<22}{'slowest reader':<16}{'seconds':>8}{'growth':>8}")
    worst_growth = 0.0
    for unit in UNITS:
        long = {name: seconds(reader, unit, chars) for name, reader in READERS.items()}
        slowest = max(long, key=long.__getitem__)
        short = seconds(READERS[slowest], unit, chars // LENGTH_RATIO)
        growth = long[slowest] / short / LENGTH_RATIO
        if long[slowest] >= MIN_TIMED_S:
            worst_growth = max(worst_growth, growth)
        print(f"{unit!a:<22}{slowest:<16}{long[slowest]:>8.2f}{growth:>8.2f}", flush=True)
    print(f"Worst growth: {worst_growth:.2f} (at most {MAX_GROWTH} passes)")
    return int(worst_growth > MAX_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
