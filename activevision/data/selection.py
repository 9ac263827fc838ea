"""From a config and the options of `load_dataset` to a set of items."""

import os
from contextlib import suppress
from functools import partial
from typing import Any

from activevision.data.fresh import open_fresh
from activevision.data.published import ITEMS_PER_TASK, PUBLISHED, Metadata, PublishedPart
from activevision.data.records import Record, from_stored_row
from activevision.tasks import FAMILY_OF
from vqa_harness.core.errors import InputError, some
from vqa_harness.core.itemset import ItemSet, select
from vqa_harness.data.origins import choose_repo
from vqa_harness.data.releases.manifest import MANIFEST, Manifest
from vqa_harness.data.releases.reader import open_release
from vqa_harness.data.repos import LocalRepo


def open_items(
    config: str = "all",
    *,
    seed: int | None = None,
    per_task: int | None = None,
    difficulty: int | None = None,
    style: str | None = None,
    data_dir: str | os.PathLike[str] | None = None,
    repo: str | None = None,
    revision: str | None = None,
    token: str | bool | None = None,
) -> ItemSet[Record]:
    config, groups = select(config, FAMILY_OF)
    if seed is not None:
        if data_dir or repo or revision:
            raise InputError(
                "A seed makes fresh items. Use it without data_dir, repo and revision."
            )
        return open_fresh(config, groups, seed, per_task, difficulty, style)
    if (per_task, difficulty, style) != (None, None, None):
        raise InputError("per_task, difficulty and style are for fresh items. Give a seed too.")

    store = choose_repo(PUBLISHED, data_dir, repo, revision, token)
    if MANIFEST in store.files:
        return open_release(store, "activevision", config, from_stored_row)
    metadata = Metadata.read(store)
    if missing := [task for task in groups if task not in metadata.rows]:
        strays = f" {some(metadata.strays.values(), 1)}" if metadata.strays else ""
        raise InputError(f"{store} has no items of {some(missing)}.{strays}")
    paths, present = [metadata.path], set(store.files)
    for row in (row for task in groups for row in metadata.rows[task]):
        # A bad or absent picture is reported with its row, when that is reached.
        with suppress(InputError):
            if (path := metadata.picture_of(row)) in present and isinstance(store, LocalRepo):
                store.fetch(path)
                paths.append(path)
    origin, identity = PUBLISHED.identify(store, paths)
    return ItemSet(
        config,
        origin,
        identity,
        groups,
        dict.fromkeys(groups, ITEMS_PER_TASK),
        partial(PublishedPart, store, metadata, origin),
        malformed=metadata.strays,
    )


def tasks_held(**selection: Any) -> dict[str, tuple[str, int]]:
    """The family and size of each task that is there. The published set needs no network."""
    given = {key: value for key, value in selection.items() if value is not None}
    if not given:
        return {task: (family, ITEMS_PER_TASK) for task, family in FAMILY_OF.items()}
    if given.keys() - {"data_dir", "repo", "revision"}:
        items = open_items(**given)
        return {task: (family, items.sizes[task]) for task, family in items.groups.items()}
    store = choose_repo(PUBLISHED, given.get("data_dir"), given.get("repo"), given.get("revision"))
    if MANIFEST in store.files:
        parts = Manifest.read(store, "activevision").parts
        return {task: (part.group, part.rows) for task, part in parts.items()}
    if not (rows := Metadata.read(store).rows):
        raise InputError(f"{store} holds no item of a known task.")
    return {task: (family, len(rows[task])) for task, family in FAMILY_OF.items() if task in rows}
