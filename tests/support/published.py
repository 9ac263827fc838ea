"""Other people's data, read where it lies beside the checkout. It is never copied here."""

import json
from pathlib import Path

import pytest

FOLDER = Path(__file__).resolve().parents[3] / "shared" / "published"


def published_path(name):
    path = FOLDER / name
    if not path.exists():
        pytest.skip(f"the published file {name} is not beside the checkout")
    return path


def published_rows(name):
    return [json.loads(line) for line in published_path(name).read_bytes().splitlines()]
