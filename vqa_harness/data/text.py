"""A user's file as text, whatever its encoding and compression."""

import gzip
import logging
import math
import zlib
from pathlib import Path

import charset_normalizer

from vqa_harness.core.errors import InputError
from vqa_harness.core.limits import MAX_FILE_BYTES

logger = logging.getLogger(__name__)

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_MAX_CHAOS = 0.2  # the library's own bound on what can be text
_CHUNK_BYTES = 1 << 20
_GZIP_MAGIC = b"\x1f\x8b"


def read_bytes(path: Path) -> bytes:
    """The content of a file or a pipe, unpacked if it is gzipped."""
    data = bytearray()
    try:
        with path.open("rb") as file:
            source = gzip.GzipFile(fileobj=file) if file.peek().startswith(_GZIP_MAGIC) else file
            while len(data) <= MAX_FILE_BYTES and (chunk := source.read(_CHUNK_BYTES)):
                data += chunk
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(f"{path} is a damaged gzip file ({error}). Copy it again.") from None
    except IsADirectoryError:
        raise InputError(f"{path} is a folder. Name a file.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path!s:.200}: {error.strerror}. Check the path.") from None
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{path} is above the limit of {MAX_FILE_BYTES // 10**6} MB. Split it.")
    return bytes(data)


def decode(data: bytes, path: Path) -> str:
    """The text, with its line endings as they are."""
    matches = charset_normalizer.from_bytes(data, threshold=math.inf, cp_isolation=_ENCODINGS)
    match = min(matches, key=_doubt, default=None)
    if match is None or _doubt(match)[0]:
        raise InputError(f"{path} is not a text file, or is damaged or cut off. Save it as UTF-8.")
    if match.encoding == "cp1252":
        logger.warning("%s is not UTF-8. Reading it as Windows-1252.", path)
    return str(match)


def _doubt(match: charset_normalizer.CharsetMatch) -> tuple[bool, bool]:
    """Valid UTF-8 is UTF-8. The library's own ranking takes "→ ≈ ×" for Windows-1252."""
    is_sure = match.bom or (match.encoding == "utf_8" and b"\0" not in match.raw[:4])
    return not is_sure and match.chaos > _MAX_CHAOS, not is_sure
