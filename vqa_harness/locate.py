"""Find the data folders that ship with the package."""

from pathlib import Path
from typing import Literal

_HERE = Path(__file__).resolve().parent


def data_folder(name: Literal["schemas", "metrics", "dataset_cards"]) -> Path:
    """A wheel holds these folders inside this package; a checkout holds them at its root."""
    installed = _HERE / "data" / name
    return installed if installed.is_dir() else _HERE.parent / name
