"""Dataset cards: Markdown under a YAML header that says which files make each config."""

import re
from collections.abc import Mapping
from posixpath import normpath
from typing import Any

import yaml
from fsspec.utils import glob_translate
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
                for path in filter(re.compile(glob_translate(normpath(pattern))).match, tables)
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
