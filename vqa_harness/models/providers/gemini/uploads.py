"""Videos in Gemini's file store: each is uploaded once, waited for, and deleted after use."""

import logging
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from vqa_harness.core.errors import RequestError, TransientError, VideoRefusedError
from vqa_harness.models.turns import video_mime

if TYPE_CHECKING:
    from google.genai import Client, types

log = logging.getLogger(__name__)

FIRST_POLL_S = 0.25
LONGEST_POLL_S = 5.0
DELETE_TIMEOUT_MS = 10_000
DELETE_THREADS = 16
MAX_VIDEO_BYTES = 2 * 1024**3


class Uploads:
    def __init__(self, client: "Client", timeout_s: float) -> None:
        self._client = client
        self._timeout_s = timeout_s
        self._files: dict[Path, types.File] = {}
        self._names: set[str] = set()
        self._users: Counter[Path] = Counter()
        self._unwanted: set[Path] = set()
        self._locks: defaultdict[Path, threading.Lock] = defaultdict(threading.Lock)
        self._guard = threading.Lock()
        self._closed = threading.Event()

    @contextmanager
    def stored(self, video: Path | None) -> Iterator["types.File | None"]:
        """The stored copy of a video, once the service can use it. It is not deleted meanwhile."""
        if video is None:
            yield None
            return
        with self._guard:
            self._users[video] += 1
            lock = self._locks[video]
        try:
            with lock:
                file = self._files[video] = self._files.get(video) or self._upload(video)
                file = self._files[video] = self._wait_for(file)
            if file.state == "FAILED":
                reason = file.error.message if file.error else "no reason given"
                raise VideoRefusedError(f"Gemini cannot process this video: {reason}")
            yield file
        finally:
            with self._guard:
                self._users[video] -= 1
            self._delete_if_unwanted(video)

    def forget(self, video: Path) -> None:
        with self._guard:
            self._unwanted.add(video)
        self._delete_if_unwanted(video)

    def expired(self, video: Path) -> None:
        """The service no longer has the copy, so the next request uploads another."""
        self._files.pop(video, None)

    def delete_all(self) -> None:
        self._closed.set()
        names, self._names = self._names, set()
        with ThreadPoolExecutor(DELETE_THREADS) as pool:
            left = sum(not deleted for deleted in pool.map(self._delete, names))
        if left:
            log.warning("%d uploaded videos were not deleted. Gemini drops them in 48 hours.", left)

    def _delete_if_unwanted(self, video: Path) -> None:
        with self._guard:
            if self._users[video] or video not in self._unwanted:
                return
            self._unwanted.remove(video)
            file = self._files.pop(video, None)
        # One that stays is tried again at the end.
        if file and file.name and not self._closed.is_set() and self._delete(file.name):
            self._names.discard(file.name)

    def _upload(self, video: Path) -> "types.File":
        try:
            if video.stat().st_size > MAX_VIDEO_BYTES:
                raise VideoRefusedError("The video is above Gemini's limit of 2 GB.")
            # Given a path, the SDK would send the file's name along.
            with video.open("rb") as content:
                config: types.UploadFileConfigDict = {"mime_type": video_mime(video)}
                file = self._client.files.upload(file=content, config=config)
        except OSError as error:
            raise RequestError(f"Cannot read the video {video}: {error.strerror}.") from None
        if not file.name:
            raise ValueError("an upload without a name")
        self._names.add(file.name)
        return file

    def _wait_for(self, file: "types.File") -> "types.File":
        deadline, pause = time.monotonic() + self._timeout_s, FIRST_POLL_S
        while file.state not in ("ACTIVE", "FAILED"):
            if time.monotonic() > deadline or self._closed.wait(pause):
                raise TransientError("Gemini is still processing the video.")
            pause = min(2 * pause, LONGEST_POLL_S)
            file = self._client.files.get(name=file.name or "")
        return file

    def _delete(self, name: str) -> bool:
        import httpx2
        from google.genai import errors

        try:
            self._client.files.delete(
                name=name, config={"http_options": {"timeout": DELETE_TIMEOUT_MS}}
            )
        except errors.APIError as error:
            return error.code in (403, 404)
        except (httpx2.RequestError, ValueError):
            return False
        return True
