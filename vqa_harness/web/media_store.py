"""The media that a page may load, each under a token that says nothing about it."""

import io
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

# The oldest entries give way, so memory does not grow with the number of items.
MAX_HELD_BYTES = 200_000_000
MAX_ENTRIES = 512


@dataclass(frozen=True)
class Media:
    """`content` is the bytes, or a call that gives the file, and may first have to make it."""

    mime: str
    content: bytes | Callable[[], Path]

    def source(self) -> io.BytesIO | Path:
        return self.content().resolve() if callable(self.content) else io.BytesIO(self.content)


class MediaStore(dict[str, Media]):
    """By address. Only a page's actions add to it, and they run one at a time."""

    def put(self, *media: Media) -> list[str]:
        """Their addresses. What is put together is there together, however large."""
        while len(self) > MAX_ENTRIES or self._held_bytes() > MAX_HELD_BYTES:
            del self[next(iter(self))]
        added = {f"/media/{secrets.token_hex(16)}": entry for entry in media}
        self.update(added)
        return list(added)

    def _held_bytes(self) -> int:
        return sum(len(entry.content) for entry in self.values() if not callable(entry.content))
