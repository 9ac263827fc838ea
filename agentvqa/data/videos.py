"""A row's video: a file that is fetched and verified only when it is needed."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from agentvqa.data.sources import REPO_NAMES
from vqa_harness.core.errors import InputError, UnreachableError
from vqa_harness.data.hub import HubRepo, cache_folder
from vqa_harness.data.repos import LocalRepo, MissingFileError, Repo, checksum
from vqa_harness.system.files import check_relative, write_bytes

_ADDRESS = re.compile(r"hf://datasets/([^/@]+/[^/@]+)@([^/]+)/(.+)")
_SHA256 = re.compile(r"[0-9a-f]{64}")


@dataclass(frozen=True)
class Video:
    """The file `path` in the first of `repos` that has it."""

    path: str
    sha256: str
    repos: tuple[Repo, ...]

    @classmethod
    def of_file(cls, file: Path) -> "Video":
        """The file may be a link into the Hub's cache, which only its target's name can open."""
        target = file.resolve()
        if not target.is_file():
            raise MissingFileError(f"The video {file} does not exist.")
        return cls(target.name, checksum(target), (LocalRepo(target.parent),))

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.path).suffix or ".mp4"

    @property
    def is_local(self) -> bool:
        return any(isinstance(r, LocalRepo) and (r.folder / self.path).exists() for r in self.repos)

    def fetch(self) -> Path:
        missing = None
        for repo in self.repos:
            try:
                file = repo.fetch(self.path)
            except MissingFileError as error:
                missing = missing or error
                continue
            except UnreachableError as error:
                raise UnreachableError(f"{missing} {error}" if missing else str(error)) from None
            if checksum(file) != self.sha256:
                raise InputError(f"{file} does not match its checksum. Delete it and get it again")
            return file
        raise missing or MissingFileError(self.path)


def locate_video(cell: object, repo: Repo, offline_advice: str) -> Video:
    """The video that a cell names: by its Hub address, by a path in `repo`, or by its bytes."""
    if isinstance(cell, Mapping):
        if data := cell.get("bytes"):
            file = cache_folder("videos") / f"{hashlib.sha256(data).hexdigest()}.mp4"
            if not file.exists():
                write_bytes(file, data)
            return Video.of_file(file)
        cell = cell.get("path")
    if not isinstance(cell, str):
        raise InputError(f"{cell!r} is not the address of a video")

    repos: tuple[Repo, ...] = (repo,)
    if address := _ADDRESS.fullmatch(cell):
        name, revision, cell = address[1], unquote(address[2]), address[3]
        theirs = name.lower() in REPO_NAMES
        if isinstance(repo, HubRepo) and (
            name.lower() == repo.name.lower() or (theirs and repo.name.lower() in REPO_NAMES)
        ):
            repos = (repo,) if revision == repo.commit else (replace(repo, revision=revision), repo)
        elif theirs:
            repos = (repo, HubRepo(name, revision, offline_advice))
        elif isinstance(repo, HubRepo):
            raise InputError(f"the video is in another repo, {name}")
    path = check_relative(cell)
    video = Video(path, PurePosixPath(path).stem, repos)
    if _SHA256.fullmatch(video.sha256):
        return video
    return replace(video, sha256=checksum(repos[0].fetch(path)))
