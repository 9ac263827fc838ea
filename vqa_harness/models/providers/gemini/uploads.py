"""Videos in Gemini's file store: each is uploaded once, waited for, and deleted at the end."""

import logging
import mimetypes
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from vqa_harness.core.errors import RequestError, TransientError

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
        self._names: list[str] = []
        self._locks: defaultdict[Path, threading.Lock] = defaultdict(threading.Lock)
        self._guard = threading.Lock()
        self._closed = threading.Event()

    def ready(self, video: Path) -> "types.File":
        """The stored copy of a video, once the service can use it."""
        with self._guard:
            lock = self._locks[video]
        with lock:
            if video not in self._files:
                self._files[video] = self._upload(video)
            file = self._files[video] = self._wait_for(self._files[video])
        if file.state == "FAILED":
            reason = file.error.message if file.error else "no reason given"
            raise RequestError(f"Gemini cannot process this video: {reason}")
        return file

    def forget(self, video: Path) -> None:
        """The service no longer has the copy, so the next request uploads another."""
        self._files.pop(video, None)

    def delete_all(self) -> None:
        self._closed.set()
        names, self._names = self._names, []
        with ThreadPoolExecutor(DELETE_THREADS) as pool:
            left = sum(not deleted for deleted in pool.map(self._delete, names))
        if left:
            log.warning("%d uploaded videos were not deleted. Gemini drops them in 48 hours.", left)

    def _upload(self, video: Path) -> "types.File":
        mime = mimetypes.guess_type(video)[0] or ""
        try:
            if video.stat().st_size > MAX_VIDEO_BYTES:
                raise RequestError("The video is above Gemini's limit of 2 GB.")
            # Given a path, the SDK would send the file's name along.
            with video.open("rb") as content:
                file = self._client.files.upload(
                    file=content,
                    config={"mime_type": mime if mime.startswith("video/") else "video/mp4"},
                )
        except OSError as error:
            raise RequestError(f"Cannot read the video {video}: {error.strerror}.") from None
        if not file.name:
            raise ValueError("an upload without a name")
        self._names.append(file.name)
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
