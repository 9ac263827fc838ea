"""Parsing the kinds of cell that the authors' rows and ours have in common."""

from collections.abc import Mapping

from PIL import Image

from agentvqa.data.records import Still
from vqa_harness.core.errors import InputError
from vqa_harness.core.limits import MAX_OPTIONS
from vqa_harness.data.repos import Repo


def required_text(cell: object) -> str:
    if not isinstance(cell, str) or not cell.strip():
        raise InputError(f"expected text, found {cell!r:.60}")
    return cell.strip()


def optional_text(cell: object) -> str:
    """A list of steps becomes one step a line."""
    if isinstance(cell, list) and all(isinstance(step, str) for step in cell):
        cell = "\n".join(cell)
    if not isinstance(cell, str | None):
        raise InputError(f"expected text, found {cell!r:.60}")
    return (cell or "").strip()


def check_option_count(count: int) -> None:
    if not 2 <= count <= MAX_OPTIONS:
        raise InputError(f"an item needs 2 to {MAX_OPTIONS} options, and this one has {count}")


def still(cell: object, repo: Repo | None) -> Still:
    """An image that is embedded, decoded already, or named by its path in `repo`."""
    if isinstance(cell, Mapping):
        cell = cell.get("bytes") or cell.get("path")
    if isinstance(cell, bytes | Image.Image):
        return cell
    if isinstance(cell, str) and repo:
        return repo.fetch(cell).read_bytes()
    raise InputError(f"expected an image, found {cell!r:.60}")
