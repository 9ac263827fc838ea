"""A release as a set of items."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Generic, TypeVar

from vqa_harness.core.errors import InputError, some
from vqa_harness.core.itemset import ItemSet, select
from vqa_harness.data.parquet import read_column, read_rows
from vqa_harness.data.releases.manifest import MANIFEST, TRAINING_DATA, Manifest
from vqa_harness.data.repos import LocalRepo, Repo, checksum
from vqa_harness.system.files import digest_of

R = TypeVar("R")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Release:
    """`intact` is False once a shard differs from the manifest: its rows vouch for nothing."""

    repo: Repo
    manifest: Manifest
    intact: bool = True

    @property
    def origin(self) -> str:
        return self.manifest.origin if self.intact else "custom"


# Makes a record from a release, the name of a part, a row's number in it, and the row.
Parser = Callable[[Release, str, int, Mapping[str, Any]], R]


@dataclass(frozen=True)
class ReleasePart(Generic[R]):
    release: Release
    parse: Parser[R]
    name: str

    @cached_property
    def _shards(self) -> list[Path]:
        repo, manifest = self.release.repo, self.release.manifest
        paths = {shard: repo.fetch(shard) for shard in manifest.parts[self.name].shards}
        for shard, path in paths.items():
            if self.release.intact and checksum(path) != manifest.files.get(shard):
                raise InputError(f"{shard} in {repo} does not match its checksum in {MANIFEST}.")
        return list(paths.values())

    @cached_property
    def ids(self) -> Sequence[str]:
        return [str(value) for shard in self._shards for value in read_column(shard, "id")]

    def read(self, indices: Sequence[int]) -> Iterator[Callable[[], R]]:
        for index, row in read_rows(self._shards, indices):
            yield partial(self.parse, self.release, self.name, index, row)


def open_release(
    repo: Repo, benchmark: str, config: str, parse: Parser[R], aliases: Mapping[str, str] = {}
) -> ItemSet[R]:
    manifest = Manifest.read(repo, benchmark)
    config, groups = select(config, {name: p.group for name, p in manifest.parts.items()}, aliases)
    listed = {s: manifest.files.get(s) for name in groups for s in manifest.parts[name].shards}
    found = listed
    if isinstance(repo, LocalRepo):
        found = {shard: checksum(repo.fetch(shard)) for shard in listed}
    if changed := [shard for shard in listed if found[shard] != listed[shard]]:
        logger.warning("%s changed after the release was made, so it is custom.", some(changed, 3))
    if manifest.split == "train":
        logger.warning(TRAINING_DATA)
    # A part that lost every row is not listed, and any config of several parts may lack it.
    lost = [
        n
        for n in manifest.skipped
        if n in groups or (n not in manifest.parts and config not in groups)
    ]
    skipped = {item_id: fault for name in lost for item_id, fault in manifest.skipped[name].items()}
    release = Release(repo, manifest, intact=not changed)
    return ItemSet(
        config,
        release.origin,
        {"checksum": digest_of(found)} | ({"split": "train"} if manifest.split == "train" else {}),
        groups,
        {name: manifest.parts[name].rows for name in groups},
        partial(ReleasePart, release, parse),
        None if manifest.coordinates == "source" else manifest.coordinates,
        extra_columns=tuple(manifest.columns),
        skipped=skipped,
        stamp=repo.stamp if isinstance(repo, LocalRepo) else None,
    )
