"""From a config and the options of `load_dataset` to a set of items."""

import os
from functools import partial
from pathlib import Path

from agentvqa.data.published import OFFLINE_ADVICE, PublishedPart, tables_of
from agentvqa.data.records import Record
from agentvqa.data.rows import from_stored_row
from agentvqa.data.sources import DOMAIN_ALIASES, DOMAIN_OF, REPO, REPO_NAMES, REVISION, SOURCES
from vqa_harness.core.errors import InputError, some
from vqa_harness.core.itemset import ItemSet, select
from vqa_harness.data.origins import Published, choose_repo
from vqa_harness.data.releases.manifest import MANIFEST, Manifest
from vqa_harness.data.releases.reader import open_release
from vqa_harness.data.repos import LocalRepo

PUBLISHED = Published(REPO, REVISION, REPO_NAMES, OFFLINE_ADVICE)
DEMO_FOLDER = Path(__file__).parents[1] / "demo"


def open_items(
    config: str = "all",
    *,
    data_dir: str | os.PathLike[str] | None = None,
    demo: bool = False,
    repo: str | None = None,
    revision: str | None = None,
    token: str | bool | None = None,
) -> ItemSet[Record]:
    if not isinstance(demo, bool):
        raise InputError(f"demo must be True or False, not {demo!r}.")
    if demo and (data_dir or repo or revision):
        raise InputError("The demo set is bundled. Use demo without data_dir, repo and revision.")
    if not (demo or data_dir or repo):
        select(config, DOMAIN_OF, DOMAIN_ALIASES)  # a wrong name needs no network to be told
    store = choose_repo(PUBLISHED, DEMO_FOLDER if demo else data_dir, repo, revision, token)
    if MANIFEST in store.files:
        return open_release(store, "agentvqa", config, from_stored_row, DOMAIN_ALIASES)

    config, groups = select(config, DOMAIN_OF, DOMAIN_ALIASES)
    tables = tables_of(store)
    if missing := [SOURCES[name].hub_name for name in groups if name not in tables]:
        held = f"It holds {some(tables)}" if tables else f"It has no {MANIFEST} either"
        raise InputError(f"{store} has no Parquet files for {some(missing)}. {held}.")
    origin, identity = PUBLISHED.identify(store, [path for name in groups for path in tables[name]])
    sizes = {name: SOURCES[name].rows for name in groups}
    part = partial(PublishedPart, store, tables, origin)
    stamp = store.stamp if isinstance(store, LocalRepo) else None
    return ItemSet(config, origin, identity, groups, sizes, part, stamp=stamp)


def sources_held(
    *,
    data_dir: str | os.PathLike[str] | None = None,
    demo: bool = False,
    repo: str | None = None,
    revision: str | None = None,
) -> dict[str, tuple[str, int]]:
    """The domain and size of each source that is there. The published set needs no network."""
    held = list(SOURCES)
    if demo or data_dir or repo or revision:
        store = choose_repo(PUBLISHED, DEMO_FOLDER if demo else data_dir, repo, revision)
        if MANIFEST in store.files:
            parts = Manifest.read(store, "agentvqa").parts
            return {name: (part.group, part.rows) for name, part in parts.items()}
        tables = tables_of(store)
        if not (held := [name for name in SOURCES if name in tables]):
            raise InputError(f"{store} has neither a {MANIFEST} nor Parquet files of a source.")
        if data_dir:
            part = partial(PublishedPart, store, tables, "custom")
            return {name: (DOMAIN_OF[name], len(part(name).ids)) for name in held}
    return {name: (DOMAIN_OF[name], SOURCES[name].rows) for name in held}
