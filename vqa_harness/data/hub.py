"""A dataset repository on the Hugging Face Hub. Files are fetched one by one, when reached."""

import re
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

import huggingface_hub as hub  # it imports each name on first use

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
        known = self._note("files", self.commit)
        if not known.exists():
            self._check_reachable()
            listing = partial(self._api.list_repo_files, revision=self.commit, repo_type="dataset")
            write_json(known, sorted(self._call(listing, within_s=LISTING_WITHIN_S)))
        return list(read_json(known))

    def fetch(self, path: str) -> Path:
        place: dict[str, Any] = {"filename": check_relative(path), "revision": self.commit}
        cached = hub.try_to_load_from_cache(self.name, repo_type="dataset", **place)
        if isinstance(cached, str):
            return Path(cached)
        self._check_reachable()
        download = partial(self._api.hf_hub_download, repo_type="dataset", **place)
        return Path(self._call(download, path))

    @property
    def _api(self) -> "hub.HfApi":
        return hub.HfApi(token=self.token)

    def _check_reachable(self) -> str:
        """The client's own calls can hang for minutes, so a quick one goes first."""
        return self._live_commit

    @cached_property
    def _live_commit(self) -> str:
        ask = partial(self._api.dataset_info, revision=self.revision, timeout=ANSWER_WITHIN_S)
        return str(self._call(ask, within_s=ANSWER_WITHIN_S).sha)

    def _call(self, call: Callable[[str], T], path: str = "", within_s: float | None = None) -> T:
        """`call` takes the repo's name."""
        from huggingface_hub import errors

        try:
            return _within(within_s, partial(call, self.name)) if within_s else call(self.name)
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
        key = digest_of([self._api.endpoint, self.name, revision])
        return cache_folder(kind) / f"{key}.json"


def cache_folder(name: str) -> Path:
    """A folder of ours in the Hub client's cache."""
    return hub.cached_assets_path("agentvqa", subfolder=name)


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
