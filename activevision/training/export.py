"""Training rows as files for TRL or verl: a release whose one split is `train`."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

import datasets

from activevision.benchmark import ACTIVEVISION
from activevision.data.fresh import Difficulty, FreshPart, levels_of
from activevision.data.records import IMAGE_PLACEHOLDER, Recipe, TaskFacts, features
from activevision.data.release import RowFormat, write_release
from activevision.data.selection import open_items
from activevision.generation import training_seed
from activevision.tasks import get_task
from activevision.training.rows import DEFAULT_LEVELS, DEFAULT_WIDTH_PX, RowOptions
from vqa_harness.core.errors import InputError
from vqa_harness.data.releases.manifest import Manifest
from vqa_harness.media import pictures

# With these, `run` and `validate` read a row without its task's code.
_ITEM_COLUMNS = ("category", "answer_type", "chance", "seed", "index", "style", "generator_version")


def write_training_files(
    config: str,
    out: Path,
    trainer: str,
    *,
    seed: int,
    per_task: int | None = None,
    difficulty: Difficulty | None = None,
    style: str | None = None,
    width: int = DEFAULT_WIDTH_PX,
    jpeg: bool = False,
    solutions: bool = False,
    coordinates: str = "source",
    workers: int | None = None,
    dask: str | None = None,
) -> Manifest:
    if solutions and trainer == "verl":
        raise InputError("verl's rows have no completion. For --solutions, use --format trl.")
    levels = levels_of(DEFAULT_LEVELS if difficulty is None else difficulty)
    items = open_items(config, seed=seed, per_task=per_task, difficulty=levels, style=style)
    options = RowOptions.parse(seed, items.identity["style"], width, solutions, coordinates)
    options.check([get_task(name) for name in items.groups], levels)
    # verl wants an index that no two rows share.
    firsts = dict(zip(items.sizes, accumulate(items.sizes.values(), initial=0), strict=False))
    rows = _StoredRows(options, trainer, "jpeg" if jpeg else "png", firsts)
    settings = {
        "split": "train",
        "format": trainer,
        "width": width,
        "pictures": rows.encoding,
        "solutions": solutions,
        "coordinates": options.view.name,
    }
    about = (
        f"Training data for {trainer}, from seed {seed}. No test seed makes any of these items. "
        "Do not report a score on them: a model may have been trained on them."
    )
    form = RowFormat(rows.features().arrow_schema, rows.row, about, settings)
    return write_release(ACTIVEVISION, items, out, workers, dask, form)


@dataclass(frozen=True)
class _StoredRows:
    options: RowOptions
    trainer: str
    encoding: pictures.Encoding
    first_indices: Mapping[str, int]

    def features(self) -> Any:
        of_items = features(_ITEM_COLUMNS)
        columns = {**self.options.features(), **{name: of_items[name] for name in _ITEM_COLUMNS}}
        if self.trainer == "verl":
            text, number = datasets.Value("string"), datasets.Value("int64")
            columns |= {
                "images": [{"bytes": datasets.Value("binary")}],
                "data_source": text,
                "reward_model": {"style": text, "ground_truth": text},
                "extra_info": {"split": text, "index": number, "task": text, "difficulty": number},
            }
        return datasets.Features(columns)

    def row(self, part: FreshPart, position: int) -> dict[str, Any]:
        task, (index, level) = part.task, part.place(position)
        row = self.options.row(task, index, level)
        recipe = Recipe(training_seed(part.seed), index, level, part.style, task.version_at(level))
        row |= vars(TaskFacts.of(task, level)) | vars(recipe)
        row["images"] = [{"bytes": pictures.encode(row["images"][0], self.encoding).data}]
        if self.trainer == "verl":
            row["prompt"][0]["content"] = IMAGE_PLACEHOLDER + row["prompt"][0]["content"]
            row |= {
                "data_source": f"activevision/{task.name}",
                "reward_model": {"style": "rule", "ground_truth": row["answer"]},
                "extra_info": {
                    "split": "train",
                    "index": self.first_indices[task.name] + position,
                    "task": task.name,
                    "difficulty": level,
                },
            }
        return row
