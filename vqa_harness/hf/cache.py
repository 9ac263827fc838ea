"""What keeps the cache of `datasets` honest."""

import hashlib
import importlib.util
import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from vqa_harness.core.itemset import ItemSet
from vqa_harness.data.hub import cache_folder
from vqa_harness.system.files import digest_of, read_json, write_json

# No row is made by the code in these folders, so editing it keeps the cache.
NOT_FOR_ROWS = {
    *("agents", "analyses", "cli", "curation", "integrations", "live"),
    *("models", "report", "runs", "stats", "web"),
}


def cache_key(package: str, items: ItemSet[Any], options: object) -> str:
    """Covers the code, the data and the options, so that a change to any misses the cache."""
    data = [items.config, items.origin, dict(items.identity), items.stamp and items.stamp()]
    return digest_of([_code(package), _code("vqa_harness"), data, options])[:32]


@cache
def _code(package: str) -> str:
    spec = importlib.util.find_spec(package)
    digest = hashlib.sha256()
    for folder in (spec and spec.submodule_search_locations) or ():
        for file in sorted(Path(folder).rglob("*.py")):
            if file.relative_to(folder).parts[0] not in NOT_FOR_ROWS:
                digest.update(file.read_bytes())
    return digest.hexdigest()


@dataclass(frozen=True)
class SkippedRows:
    """The rows that a cached dataset lacks, so that a warm load lists them too."""

    key: str

    @property
    def _folder(self) -> Path:
        return cache_folder("skipped") / self.key

    def add(self, item_id: str, fault: str) -> None:
        # One file a row, since several processes may build one dataset.
        write_json(self._folder / f"{digest_of(item_id)}.json", [item_id, fault])

    def read(self) -> dict[str, str]:
        return dict(sorted(read_json(file) for file in self._folder.glob("*.json")))

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
