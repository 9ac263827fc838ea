"""Find the data folders that ship with the package."""

from pathlib import Path
from typing import Literal

_PACKAGE = Path(__file__).resolve().parents[1]


def data_folder(name: Literal["schemas", "metrics", "dataset_cards"]) -> Path:
    """A wheel holds these folders inside this package; a checkout holds them at its root."""
    installed = _PACKAGE / "bundled" / name
    return installed if installed.is_dir() else _PACKAGE.parent / name
