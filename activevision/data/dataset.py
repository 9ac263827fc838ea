"""ActiveVision's items: finding them, checking them, and writing them as rows."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from activevision.data import records
from activevision.data.fresh import FRESH_ID, difficulty_option
from activevision.data.records import Record
from activevision.data.selection import open_items, tasks_held
from activevision.tasks import find_task
from vqa_harness.core.errors import InputError
from vqa_harness.core.itemset import ItemSet


class ActiveVisionDataset:
    def open(self, config: str, **selection: Any) -> ItemSet[Record]:
        return open_items(config, **selection)

    def parts(self, **selection: Any) -> Mapping[str, tuple[str, int]]:
        return tasks_held(**selection)

    def locate(self, ids: Sequence[str], **selection: Any) -> tuple[str, dict[str, Any]]:
        """The ids of fresh items hold their seed and difficulty, but not their style."""
        fresh = [
            match for match in map(FRESH_ID.fullmatch, ids) if match and find_task(match["task"])
        ]
        if not fresh or selection.keys() & {"data_dir", "repo", "revision"}:
            return ",".join(self.parts(**selection)), selection
        implied = {
            "seed": int(fresh[0]["seed"]),
            "difficulty": difficulty_option(int(match["difficulty"]) for match in fresh),
            "per_task": max(int(match["index"]) for match in fresh) + 1,
        }
        return ",".join({match["task"] for match in fresh}), implied | selection

    def view(self, items: ItemSet[Record], coordinates: str | None) -> None:
        if coordinates is not None:
            raise InputError("ActiveVision's items have no points, so coordinates does not apply.")

    def faults(self, record: Record) -> list[str]:
        record.image()
        return []

    def features(self, items: ItemSet[Record], frames: bool = False) -> Any:
        return records.features(items.extra_columns)

    def row(self, record: Record, coordinates: str | None = None) -> dict[str, Any]:
        return records.to_row(record)

    def export_row(
        self, record: Record, out: Path, coordinates: str | None, frames: int | None
    ) -> tuple[dict[str, Any], list[str]]:
        return records.to_row(record), []
