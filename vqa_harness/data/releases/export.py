"""Writing any selection of items as a release."""

import logging
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from vqa_harness.core.benchmark import Benchmark
from vqa_harness.core.errors import InputError
from vqa_harness.core.itemset import BadRows, ItemSet, loaders
from vqa_harness.data.releases.claim import claimed
from vqa_harness.data.releases.manifest import MANIFEST, Manifest, split_of
from vqa_harness.data.releases.validation import release_faults
from vqa_harness.data.releases.writer import Shard, seal, write_shard
from vqa_harness.data.repos import LocalRepo
from vqa_harness.system.console import progress
from vqa_harness.system.prefetch import prefetch

R = TypeVar("R")

ROWS_PER_SHARD = 200

ABOUT_ORIGIN = {
    "published": "These are the authors' published items. Their terms apply: see Licences.",
    "demo": "These demo items are simulated, unreviewed by people, and not the paper's items.",
    "generated": "These items are generated. They are not the paper's, and score on another scale.",
    "custom": "These are custom items. Do not compare their scores with the paper's figures.",
}

logger = logging.getLogger(__name__)


def export(
    benchmark: Benchmark[R],
    items: ItemSet[R],
    out: Path,
    *,
    coordinates: str | None = None,
    frames: int | None = None,
    skip_invalid: bool = False,
) -> Manifest:
    """With `frames`, each video is replaced by that many sampled frames."""
    if split_of(items.identity) == "train":
        raise InputError("Training files are a release already. Copy or upload their folder.")
    made_by = {
        "command": "export",
        "config": items.config,
        **items.identity,
        "coordinates": coordinates,
        "frames": frames,
    }
    with claimed(out, made_by):
        if (out / MANIFEST).exists():
            manifest = Manifest.read(LocalRepo.at(out), benchmark.name)
            if (skip_invalid or not manifest.skipped) and not any(release_faults(benchmark, out)):
                logger.info("%s already holds this export.", out)
                return manifest
            (out / MANIFEST).unlink()
        return write_items(benchmark, items, out, made_by, skip_invalid)


def write_items(
    benchmark: Benchmark[R],
    items: ItemSet[R],
    out: Path,
    made_by: Mapping[str, Any],
    skip_invalid: bool = False,
    about: str = "",
) -> Manifest:
    """Write the shards and seal them. `about` opens the card, in place of an export's words."""
    coordinates, frames = made_by.get("coordinates"), made_by.get("frames")
    schema = benchmark.dataset.features(items, frames=bool(frames)).arrow_schema
    shards, media = [], set[str]()
    bad_rows = {"all": items.bad_rows(skip_invalid)} | {
        name: BadRows(skip_invalid) for name in items.groups
    }

    def convert(load: Callable[[], R]) -> dict[str, Any]:
        row, files = benchmark.dataset.export_row(load(), out, coordinates, frames)
        media.update(files)
        return row

    def rows(work: Iterator[Callable[[], dict[str, Any] | None]]) -> Iterator[dict[str, Any]]:
        for row in prefetch(work):
            bar.update()
            if row:
                yield row

    parts = {name: items.part(name) for name in items.groups}
    with progress(sum(len(part.ids) for part in parts.values()), "item") as bar:
        for name, part in parts.items():
            for number, start in enumerate(range(0, len(part.ids), ROWS_PER_SHARD)):
                indices = range(len(part.ids))[start : start + ROWS_PER_SHARD]
                work = (
                    partial(bad_rows[name].read, item_id, partial(convert, load))
                    for item_id, load in loaders(part, indices)
                )
                shards.append(Shard(name, items.groups[name], number))
                write_shard(out / shards[-1].path, rows(work), schema)

    skipped = {name: bad.skipped for name, bad in bad_rows.items() if bad.skipped}
    about = about or f"An export of `{items.config}`. {ABOUT_ORIGIN[items.origin]}"
    if coordinates:
        about += f" Points are in the `{coordinates}` view."
    if frames:
        about += f" Each video is replaced by up to {frames} of its frames."
    if skipped:
        about += (
            f" It is incomplete: {sum(map(len, skipped.values()))} malformed rows were left out."
        )
    return seal(
        benchmark,
        out,
        shards,
        origin=items.origin,
        made_by=made_by,
        about=about,
        other_files=media,
        coordinates=coordinates,
        skipped=skipped,
    )
