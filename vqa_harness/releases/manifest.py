"""`release.json`: what made a release, what it holds, and each file's SHA-256."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

from vqa_harness.errors import InputError
from vqa_harness.files import read_json
from vqa_harness.repos import Repo
from vqa_harness.schemas import check_stored

MANIFEST = "release.json"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Listed:
    """One source or task: its domain or family, its size, and its shards in order."""

    group: str
    rows: int
    shards: tuple[str, ...]


@dataclass(frozen=True)
class Manifest:
    """`skipped` maps the id of each malformed row that an export left out to its fault."""

    benchmark: str
    origin: str
    package_version: str
    made_by: Mapping[str, Any]
    coordinates: str | None
    parts: Mapping[str, Listed]
    files: Mapping[str, str]
    skipped: Mapping[str, str]

    def to_json(self) -> dict[str, Any]:
        rows = sum(part.rows for part in self.parts.values())
        return {"format_version": FORMAT_VERSION, "rows": rows, **asdict(self)}

    @classmethod
    def read(cls, repo: Repo, benchmark: str) -> Self:
        values = read_json(repo.fetch(MANIFEST))
        check_stored("release", values, f"{repo}/{MANIFEST}", FORMAT_VERSION)
        if values["benchmark"] != benchmark:
            other = values["benchmark"]
            raise InputError(f"{repo} is a release of {other}. Open it with {other}.")
        parts = {
            name: Listed(part["group"], part["rows"], tuple(part["shards"]))
            for name, part in values["parts"].items()
        }
        manifest = cls(
            **{name: values[name] for name in cls.__dataclass_fields__} | {"parts": parts}
        )
        if values["rows"] != manifest.to_json()["rows"]:
            raise InputError(f"{repo}/{MANIFEST} is damaged: its parts do not add up to its rows.")
        return manifest
