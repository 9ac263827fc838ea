"""Every fault of a release, or of a copy of a Hub repo, with its place."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from vqa_harness.core.benchmark import Benchmark
from vqa_harness.core.errors import InputError, UnreachableError
from vqa_harness.core.itemset import ItemSet, Part, configs_of
from vqa_harness.data.cards import CARD, config_files
from vqa_harness.data.parquet import read_rows
from vqa_harness.data.releases.manifest import MANIFEST, Manifest
from vqa_harness.data.repos import LocalRepo, checksum
from vqa_harness.system.prefetch import prefetch
from vqa_harness.system.schemas import schema_faults

R = TypeVar("R")


def release_faults(benchmark: Benchmark[R], folder: Path) -> Iterator[str]:
    repo = LocalRepo.at(folder)
    try:
        manifest = Manifest.read(repo, benchmark.name)
    except InputError as error:
        yield str(error)
        return
    yield from _file_faults(repo, manifest)
    schema = f"{benchmark.name}_{'item' if manifest.split == 'test' else 'training_row'}"
    seen: dict[str, str] = {}
    for name, listed in manifest.parts.items():
        try:
            items = benchmark.dataset.open(name, data_dir=folder)
            part = items.part(name)
            if len(part.ids) != listed.rows:
                yield f"{name}: {len(part.ids)} rows, but {MANIFEST} says {listed.rows}."
            expected = {
                benchmark.breakdowns[0]: listed.group,
                benchmark.breakdowns[1]: name,
                "origin": manifest.origin,
            }
            shards = [repo.fetch(shard) for shard in listed.shards]
            for index, row in read_rows(shards, range(len(part.ids))):
                for fault in _column_faults(schema, row, expected):
                    yield f"{name}, row {index}, {fault}."
            yield from _part_faults(benchmark, name, part, seen)
        except InputError as error:
            yield str(error)


def item_faults(
    benchmark: Benchmark[R], items: ItemSet[R], first_rows: int | None = None
) -> Iterator[str]:
    """The faults of items in the authors' layout."""
    yield from items.malformed.values()
    seen: dict[str, str] = {}
    for name in items.groups:
        try:
            part = items.part(name)
            if items.origin == "published" and len(part.ids) != items.sizes[name]:
                yield f"{name}: {len(part.ids)} rows, but {items.sizes[name]} were published."
            yield from _part_faults(benchmark, name, part, seen, first_rows)
        except UnreachableError:
            raise
        except InputError as error:
            yield str(error)


def _file_faults(repo: LocalRepo, manifest: Manifest) -> Iterator[str]:
    for path, expected in manifest.files.items():
        try:
            if checksum(repo.fetch(path)) != expected:
                yield f"{path}: its SHA-256 is not the one in {MANIFEST}."
        except InputError as error:
            yield str(error)
    shards = {shard for part in manifest.parts.values() for shard in part.shards}
    for path in sorted({CARD, *shards, *(p for p in repo.files if p.startswith("data/"))}):
        if path not in manifest.files:
            yield f"{path}: {MANIFEST} has no checksum for it."
    try:
        carded = config_files(repo, manifest.split)
    except InputError as error:
        yield str(error)
        return
    for config, parts in configs_of({n: p.group for n, p in manifest.parts.items()}).items():
        present = {s for part in parts for s in manifest.parts[part].shards if s in repo.files}
        if set(carded.get(config, ())) != present:
            yield f"{CARD}: config {config} does not list the files that {MANIFEST} gives it."


def _column_faults(
    schema: str, row: Mapping[str, Any], expected: Mapping[str, str]
) -> Iterator[str]:
    yield from schema_faults(schema, _as_json(row))
    for column, value in expected.items():
        if column in row and row[column] != value:
            yield f"field {column}: {row[column]!r}, but {MANIFEST} says {value!r}"


def _as_json(value: object) -> object:
    """A row as its schema sees it. The bytes of an image are checked by decoding them."""
    if isinstance(value, Mapping):
        return {key: _as_json(member) for key, member in value.items()}
    if isinstance(value, list):
        return [_as_json(member) for member in value]
    return "" if isinstance(value, bytes) else value


def _part_faults(
    benchmark: Benchmark[R],
    name: str,
    part: Part[R],
    seen: dict[str, str],
    first_rows: int | None = None,
) -> Iterator[str]:
    for index, item_id in enumerate(part.ids):
        place = f"{name}, row {index}"
        if seen.setdefault(item_id, place) != place:
            yield f"{place}, field id: {item_id!r} is also the id of {seen[item_id]}."

    def check(load: Callable[[], R]) -> list[str]:
        try:
            return benchmark.dataset.faults(load())
        except UnreachableError:
            raise
        except InputError as error:
            return str(error).splitlines()

    loads = part.read(range(len(part.ids))[:first_rows])
    for faults in prefetch(partial(check, load) for load in loads):
        yield from faults
