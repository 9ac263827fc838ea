"""`release.json`: what made a release, what it holds, and each file's SHA-256."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any, Self

from vqa_harness.core.errors import InputError
from vqa_harness.data.repos import Repo
from vqa_harness.system.files import read_json
from vqa_harness.system.schemas import check_stored

MANIFEST = "release.json"
FORMAT_VERSION = 1
TRAINING_DATA = "These items are training data, which a model may have learnt. Test with --seed."


def split_of(made_by: Mapping[str, Any]) -> str:
    """A release's one split: "train" for training data, else "test"."""
    return "train" if made_by.get("split") == "train" else "test"


@dataclass(frozen=True)
class Listed:
    """One source or task: its domain or family, its size, and its shards in order."""

    group: str
    rows: int
    shards: tuple[str, ...]


@dataclass(frozen=True)
class Manifest:
    """`skipped` holds the malformed rows that an export left out: by part, each id's fault."""

    benchmark: str
    origin: str
    package_version: str
    made_by: Mapping[str, Any]
    coordinates: str | None
    columns: Sequence[str]
    parts: Mapping[str, Listed]
    files: Mapping[str, str]
    skipped: Mapping[str, Mapping[str, str]]

    @property
    def rows(self) -> int:
        return sum(part.rows for part in self.parts.values())

    @property
    def split(self) -> str:
        return split_of(self.made_by)

    def to_json(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION, "rows": self.rows, **asdict(self)}

    @classmethod
    def read(cls, repo: Repo, benchmark: str) -> Self:
        values = read_json(repo.fetch(MANIFEST))
        check_stored("release", values, f"{repo}/{MANIFEST}", FORMAT_VERSION)
        if values["benchmark"] != benchmark:
            other = values["benchmark"]
            raise InputError(f"{repo} is a release of {other}. Open it with {other}.")
        values["parts"] = {
            name: Listed(part["group"], part["rows"], tuple(part["shards"]))
            for name, part in values["parts"].items()
        }
        manifest = cls(**{field.name: values[field.name] for field in fields(cls)})
        if values["rows"] != manifest.rows:
            raise InputError(f"{repo}/{MANIFEST} is damaged: its parts do not add up to its rows.")
        return manifest
