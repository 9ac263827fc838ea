"""Dataset cards: Markdown under a YAML header that says which files make each config."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

import yaml
from huggingface_hub import DatasetCard

from vqa_harness.core.errors import InputError
from vqa_harness.data.repos import Repo

CARD = "README.md"


def config_files(repo: Repo, split: str) -> dict[str, list[str]]:
    """The Parquet files of each config's split, by the repo's card."""
    if CARD not in repo.files:
        return {}
    tables = [path for path in repo.files if path.endswith(".parquet")]
    text = repo.fetch(CARD).read_text("utf-8-sig", "replace")
    try:
        return {
            str(config["config_name"]): [
                path
                for pattern in _patterns(config, split)
                for path in tables
                if _matches(path.split("/"), [p for p in pattern.split("/") if p not in ("", ".")])
            ]
            for config in DatasetCard(text).data.get("configs", [])
        }
    except (yaml.YAMLError, ValueError, KeyError, TypeError, AttributeError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"The configs in {repo}/{CARD} cannot be read: {cause}.") from None


def _patterns(config: Mapping[str, Any], split: str) -> list[str]:
    entries = config.get("data_files") or "**"
    patterns = []
    for entry in entries if isinstance(entries, list) else [entries]:
        if isinstance(entry, str):
            patterns.append(entry)
        elif entry["split"] == split:
            patterns += [entry["path"]] if isinstance(entry["path"], str) else entry["path"]
    return [f"{config.get('data_dir') or '.'}/{pattern}" for pattern in patterns]


def _matches(path: Sequence[str], pattern: Sequence[str]) -> bool:
    if not path or not pattern:
        return not path and not pattern
    if pattern[0] == "**":
        return any(_matches(path[skip:], pattern[1:]) for skip in range(len(path) + 1))
    return fnmatchcase(path[0], pattern[0]) and _matches(path[1:], pattern[1:])
