"""From a config and the options of `load_dataset` to a set of items."""

import logging
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias

from activevision.data.fresh import DEFAULT_PER_TASK, Difficulty, levels_of, open_fresh
from activevision.data.published import ITEMS_PER_TASK, PUBLISHED, Metadata, PublishedPart
from activevision.data.records import Record, from_stored_row
from activevision.task import Task
from activevision.tasks import FAMILY_OF, TASKS, added_tasks, get_task
from vqa_harness.core.errors import InputError, some
from vqa_harness.core.itemset import ItemSet, configs_of, select
from vqa_harness.data.origins import choose_repo
from vqa_harness.data.releases.manifest import MANIFEST, Manifest
from vqa_harness.data.releases.reader import open_release
from vqa_harness.data.repos import LocalRepo

# "all", a family or a task; several of them, as a list or joined by commas.
Config: TypeAlias = str | Task[Any] | Sequence[str | Task[Any]]

logger = logging.getLogger(__name__)


def open_items(
    config: Config = "all",
    *,
    seed: int | None = None,
    per_task: int | None = None,
    difficulty: Difficulty | None = None,
    style: str | None = None,
    data_dir: str | os.PathLike[str] | None = None,
    repo: str | None = None,
    revision: str | None = None,
    token: str | bool | None = None,
) -> ItemSet[Record]:
    if seed is not None:
        if data_dir or repo or revision:
            raise InputError(
                "A seed makes fresh items. Use it without data_dir, repo and revision."
            )
        return open_fresh(*select_tasks(config), seed, per_task, difficulty, style)
    if any(option is not None for option in (per_task, difficulty, style)):
        raise InputError("per_task, difficulty and style are for fresh items. Give a seed too.")

    config = config_text(config)
    # A release names its own tasks. Otherwise a wrong name is refused before the Hub is asked.
    if not (data_dir or repo):
        _select_published(config)
    store = choose_repo(PUBLISHED, data_dir, repo, revision, token)
    if MANIFEST in store.files:
        return open_release(store, "activevision", config, from_stored_row)
    config, groups = _select_published(config)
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


def select_tasks(config: Config) -> tuple[str, dict[str, Task[Any]]]:
    """The usual spelling of a config, and its tasks: the published ones first."""
    published, added = _split(config_text(config))
    spelling, groups = select(published, FAMILY_OF) if published else ("", {})
    tasks = {name: get_task(name) for name in (*groups, *added)}
    return ",".join(filter(None, [spelling, *added])), tasks


def _select_published(config: str) -> tuple[str, dict[str, str]]:
    if added := _split(config)[1]:
        raise InputError(f"No items of {some(added)} were published. Give a seed for fresh ones.")
    return select(config, FAMILY_OF)


def config_text(config: Config) -> str:
    """A config as names joined by commas. This process will know its `Task`s by their names."""
    names = []
    for entry in config if isinstance(config, list | tuple) and config else [config]:
        if isinstance(entry, str):
            names.append(entry)
        elif isinstance(entry, Task):
            if entry.name not in FAMILY_OF or entry is not TASKS[entry.name]:
                added_tasks().admit(entry)
            names.append(entry.name)
        else:
            raise InputError(f"A config is a name, a Task or a list of them, not {entry!r:.60}.")
    return ",".join(names)


def _split(config: str) -> tuple[list[str], list[str]]:
    """The names of published configs, and those of added tasks."""
    names, configs = config.split(","), configs_of(FAMILY_OF)
    added = {name for name in names if name not in configs and added_tasks().find(name)}
    for name in (published := [name for name in names if name not in added]):
        try:
            select(name, FAMILY_OF)
        except InputError:
            raise added_tasks().missing("config", name, configs) from None
    return published, sorted(added)


def added_sizes(**selection: Any) -> dict[str, int]:
    """How many fresh items each installed task would give. Broken ones are warned of."""
    if selection.get("data_dir") or selection.get("repo"):
        return {}
    for fault in added_tasks().faults.values():
        logger.warning("%s", fault)
    size = (selection.get("per_task") or DEFAULT_PER_TASK) * len(
        levels_of(selection.get("difficulty"))
    )
    return dict.fromkeys(added_tasks().installed, size)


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
