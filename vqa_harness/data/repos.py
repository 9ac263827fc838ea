"""A dataset repository: a folder on this machine, or a commit on the Hub."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Protocol

from vqa_harness.core.errors import InputError
from vqa_harness.system.files import check_relative, digest_of, inside, sha256_of


class MissingFileError(InputError):
    """A repository lacks a file."""


class Repo(Protocol):
    @property
    def files(self) -> Sequence[str]:
        """Every file's path, sorted."""

    def fetch(self, path: str) -> Path:
        """A file on this machine. Raises `MissingFileError`."""


def checksum(path: Path) -> str:
    """A file's SHA-256, remembered for as long as the file stays as it is."""
    stat = path.stat()
    return _checksum(path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)


@lru_cache(maxsize=4096)
def _checksum(path: Path, *stamp: int) -> str:
    return sha256_of(path)


@dataclass(frozen=True)
class LocalRepo:
    folder: Path

    @classmethod
    def at(cls, folder: str | os.PathLike[str]) -> "LocalRepo":
        path = Path(folder).expanduser().resolve()
        if not path.is_dir():
            raise InputError(f"{folder} is not a folder. Name a release or a copy of the Hub repo.")
        return cls(path)

    def __str__(self) -> str:
        return str(self.folder)

    @cached_property
    def files(self) -> Sequence[str]:
        found = []
        for parent, folders, names in os.walk(self.folder):
            folders[:] = [name for name in folders if not name.startswith(".")]
            base = Path(parent).relative_to(self.folder)
            found += [(base / name).as_posix() for name in names if not name.startswith(".")]
        return sorted(found)

    def fetch(self, path: str) -> Path:
        # A snapshot in the Hub's cache is made of links to the cache's own files.
        linked = self._snapshot_commit is not None
        target = self.folder / check_relative(path) if linked else inside(self.folder, path)
        if not target.is_file():
            raise MissingFileError(f"{self.folder} has no file {path}.")
        return target

    def stamp(self) -> str:
        """Changes whenever any file does, without reading them."""
        stats = [(p, (self.folder / p).stat()) for p in self.files if (self.folder / p).exists()]
        return digest_of(
            [str(self), [(p, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for p, s in stats]]
        )

    def checksum_of(self, paths: Iterable[str]) -> str:
        return digest_of({path: checksum(self.fetch(path)) for path in paths})

    def is_download_of(self, revision: str, paths: Iterable[str]) -> bool:
        """Whether the Hub client's own records show these files, unchanged, at this revision."""
        return all(self._commit_of(path).startswith(revision) for path in paths)

    def _commit_of(self, path: str) -> str:
        file = self.fetch(path)
        record = self.folder / ".cache" / "huggingface" / "download" / f"{path}.metadata"
        if self._snapshot_commit and file.is_symlink():
            commit, etag = self._snapshot_commit, file.readlink().name
        elif record.is_file():
            commit, etag, *_ = [*record.read_text("utf-8", "replace").split(), "", ""]
        else:
            return ""
        # The Hub tags a large file by its SHA-256, and a small one by its git object name.
        return commit if etag == (checksum(file) if len(etag) == 64 else _git_name(file)) else ""

    @property
    def _snapshot_commit(self) -> str | None:
        parent = self.folder.parent
        cached = parent.name == "snapshots" and parent.parent.name.startswith("datasets--")
        return self.folder.name if cached else None


def _git_name(path: Path) -> str:
    header = b"blob %d\0" % path.stat().st_size
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.sha1(header)).hexdigest()
