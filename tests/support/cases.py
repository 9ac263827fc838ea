"""The model-labelled replies in tests/cases, each with its right reading."""

import json
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[1] / "cases"


def reading_of(case):
    """A case's label, or what the readers give in its place if they are known to miss it."""
    return case.get("known_miss", case["expected"])


def cases(name):
    return [json.loads(line) for line in (FOLDER / f"{name}.jsonl").read_bytes().splitlines()]
