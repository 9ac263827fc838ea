"""The media that a page may load, each under a token that says nothing about it."""

import secrets
import threading
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

MEDIA_ROUTE = "/media/"
# The oldest entries give way, so memory does not grow with the number of items.
MAX_SHELVED_BYTES = 200_000_000
MAX_ENTRIES = 512


@dataclass(frozen=True)
class Media:
    """`content` is the bytes, a file, or a call that makes the file when it is first wanted."""

    mime: str
    content: bytes | Path | Callable[[], Path]

    @property
    def held_bytes(self) -> int:
        return len(self.content) if isinstance(self.content, bytes) else 0


class MediaStore:
    def __init__(self) -> None:
        self._entries: OrderedDict[str, Media] = OrderedDict()
        self._lock = threading.Lock()

    def put(self, *media: Media) -> list[str]:
        """Their addresses. What is put together is there together, however large."""
        added = {MEDIA_ROUTE + secrets.token_hex(16): entry for entry in media}
        with self._lock:
            while self._entries and (
                len(self._entries) > MAX_ENTRIES
                or sum(entry.held_bytes for entry in self._entries.values()) > MAX_SHELVED_BYTES
            ):
                self._entries.popitem(last=False)
            self._entries |= added
        return list(added)

    def get(self, address: str) -> Media | None:
        with self._lock:
            return self._entries.get(address)
