"""Dataset cards: Markdown under a YAML header that says which files make each config."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

import yaml

from vqa_harness.core.errors import InputError
from vqa_harness.data.repos import Repo

CARD = "README.md"
_HEADER = re.compile(r"\s*---\n(.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)


def split_card(text: str) -> tuple[dict[str, Any], str]:
    """A card's header and its body."""
    match = _HEADER.match(text)
    header = yaml.safe_load(match[1]) if match else None
    return header if isinstance(header, dict) else {}, text[match.end() :] if match else text


def join_card(header: Mapping[str, Any], body: str) -> str:
    return f"---\n{yaml.safe_dump(dict(header), sort_keys=False, allow_unicode=True)}---\n\n{body}"


def config_files(repo: Repo, split: str) -> dict[str, list[str]]:
    """The Parquet files of each config's split, by the repo's card."""
    if CARD not in repo.files:
        return {}
    tables = [path for path in repo.files if path.endswith(".parquet")]
    try:
        header, _ = split_card(repo.fetch(CARD).read_text("utf-8-sig", "replace"))
        return {
            str(config["config_name"]): [
                path
                for pattern in _patterns(config, split)
                for path in tables
                if _matches(path.split("/"), [p for p in pattern.split("/") if p not in ("", ".")])
            ]
            for config in header.get("configs") or []
        }
    except (yaml.YAMLError, KeyError, TypeError, AttributeError) as error:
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
