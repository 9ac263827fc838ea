"""A dataset repository on the Hugging Face Hub. Files are fetched one by one, when reached."""

import re
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from vqa_harness.core.errors import InputError, UnreachableError
from vqa_harness.data.repos import MissingFileError
from vqa_harness.system.files import check_relative, digest_of, read_json, write_json

T = TypeVar("T")

ANSWER_WITHIN_S = 6.0
LISTING_WITHIN_S = 120.0
_COMMIT = re.compile(r"[0-9a-f]{7,40}")


@dataclass(frozen=True)
class HubRepo:
    """`offline_advice` ends the message when the Hub cannot be reached."""

    name: str
    revision: str
    offline_advice: str
    token: str | bool | None = field(default=None, repr=False)

    def __str__(self) -> str:
        return f"{self.name}@{self.revision[:7]}"

    @cached_property
    def commit(self) -> str:
        """A commit's name never moves, so only a branch or a tag needs the Hub each time."""
        if len(self.revision) == 40 and _COMMIT.fullmatch(self.revision):
            return self.revision
        known = self._note("commit", self.revision)
        if not (_COMMIT.fullmatch(self.revision) and known.exists()):
            try:
                write_json(known, self._live_commit)
            except UnreachableError:
                if not known.exists():
                    raise
        return str(read_json(known))

    @cached_property
    def files(self) -> Sequence[str]:
        from huggingface_hub import HfApi
        from huggingface_hub.hf_api import RepoFile

        def listing() -> list[str]:
            tree = HfApi(token=self.token).list_repo_tree(
                self.name, recursive=True, revision=self.commit, repo_type="dataset"
            )
            return sorted(entry.path for entry in tree if isinstance(entry, RepoFile))

        known = self._note("files", self.commit)
        if not known.exists():
            self._check_reachable()
            write_json(known, self._call(lambda: _within(LISTING_WITHIN_S, listing)))
        return list(read_json(known))

    def fetch(self, path: str) -> Path:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        path = check_relative(path)
        cached = try_to_load_from_cache(self.name, path, revision=self.commit, repo_type="dataset")
        if isinstance(cached, str):
            return Path(cached)
        self._check_reachable()

        def download() -> str:
            return hf_hub_download(
                self.name, path, repo_type="dataset", revision=self.commit, token=self.token
            )

        return Path(self._call(download, path))

    def _check_reachable(self) -> str:
        """The client's own calls can hang for minutes, so a quick one goes first."""
        return self._live_commit

    @cached_property
    def _live_commit(self) -> str:
        from huggingface_hub import HfApi

        def ask() -> str:
            api = HfApi(token=self.token)
            info = api.dataset_info(self.name, revision=self.revision, timeout=ANSWER_WITHIN_S)
            return str(info.sha)

        return self._call(lambda: _within(ANSWER_WITHIN_S, ask))

    def _call(self, call: Callable[[], T], path: str | None = None) -> T:
        from huggingface_hub import errors

        try:
            return call()
        except errors.HFValidationError as error:
            raise InputError(f"{self.name!r} is not the name of a Hub repo: {error}") from None
        except errors.RevisionNotFoundError:
            raise InputError(f"{self.name} has no revision {self.revision!r}.") from None
        except Exception as error:
            status = getattr(getattr(error, "response", None), "status_code", None)
            if path and status == 404:
                raise MissingFileError(f"{self} has no file {path}.") from None
            if isinstance(error, OSError) and error.filename:
                raise
            cause = f"HTTP {status}" if status else type(error).__name__
            access = " If it is private or gated, log in first." if status in (401, 403) else ""
            raise UnreachableError(
                f"Cannot get {self} from the Hub ({cause}).{access}\n{self.offline_advice}"
            ) from None

    def _note(self, kind: str, revision: str) -> Path:
        from huggingface_hub import constants

        return cache_folder(kind) / f"{digest_of([constants.ENDPOINT, self.name, revision])}.json"


def cache_folder(name: str) -> Path:
    """A folder of ours in the Hub client's cache."""
    from huggingface_hub import cached_assets_path

    return cached_assets_path("agentvqa", subfolder=name)


def _within(seconds: float, call: Callable[[], T]) -> T:
    """A deadline that also covers looking up the host's name."""
    outcome: Future[T] = Future()

    def work() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return outcome.result(seconds)
