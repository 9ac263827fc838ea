"""Opening a user's file as text, whatever its encoding and compression."""

import codecs
import gzip
import io
import logging
import re
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, cast

from vqa_harness.core.errors import InputError

logger = logging.getLogger(__name__)

_HEAD_BYTES = 4096
_MAX_CONTROL_SHARE = 0.05
_GZIP_MAGIC = b"\x1f\x8b"
_SAVE_AS_TEXT = 'Save it as "CSV UTF-8" or as JSON Lines.'

# UTF-32's little-endian mark begins with UTF-16's, so it comes first.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_BINARY_KINDS = {
    b"PK\x03\x04": "an .xlsx workbook or another zip archive",
    b"\xd0\xcf\x11\xe0": "an .xls workbook or another Office file",
    b"PAR1\x15": "a Parquet file",
    b"%PDF-": "a PDF file",
    b"{\\rtf": "a rich-text file",
}
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x19]")
_NON_ASCII_RUN = re.compile(rb"[\x80-\xff]{5,}")


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    """The file's text, with its line endings as they are."""
    try:
        with ExitStack() as stack:
            file = _open_bytes(path, stack)
            encoding = _encoding(file, path)
            file.seek(0)
            yield stack.enter_context(io.TextIOWrapper(file, encoding, newline=""))
    except UnicodeError as error:
        raise InputError(f"{path} is damaged or cut off ({error}). {_SAVE_AS_TEXT}") from None
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(f"{path} is a damaged gzip file ({error}). Copy it again.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def _open_bytes(path: Path, stack: ExitStack) -> IO[bytes]:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a JSON Lines, JSON or CSV file.")
    file: IO[bytes] = stack.enter_context(path.open("rb"))
    if not file.seekable():
        # Telling the encoding takes a pass of its own, and a pipe can be read only once.
        pipe, file = file, stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(pipe, file)
        file.seek(0)
    compressed = file.read(len(_GZIP_MAGIC)) == _GZIP_MAGIC
    file.seek(0)
    if compressed:
        return cast(IO[bytes], stack.enter_context(gzip.GzipFile(fileobj=file, mode="rb")))
    return file


def _encoding(file: IO[bytes], path: Path) -> str:
    head = file.read(_HEAD_BYTES)
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if head.startswith(mark):
            return encoding
    for magic, kind in _BINARY_KINDS.items():
        if head.startswith(magic):
            raise InputError(f"{path} is {kind}. {_SAVE_AS_TEXT}")
    if re.match(rb"([\t-~]\0){4}", head):
        return "utf-16-le"
    if re.match(rb"(\0[\t-~]){4}", head):
        return "utf-16-be"
    if len(_CONTROL_BYTE.findall(head)) > max(1, _MAX_CONTROL_SHARE * len(head)):
        raise InputError(f"{path} is not a text file. {_SAVE_AS_TEXT}")
    file.seek(0)
    return _unmarked_encoding(file, path)


def _unmarked_encoding(file: IO[bytes], path: Path) -> str:
    """UTF-8, or else Windows-1252 if the whole file looks like it."""
    first_other = None
    could_be_western = True
    for number, line in enumerate(file, 1):
        if line.isascii():
            continue
        readable = line.decode("utf-8", "ignore")
        if first_other is None and len(readable.encode()) < len(line):
            first_other = number
        could_be_western = could_be_western and readable.isascii() and _looks_western(line)
    if first_other is None:
        return "utf-8"
    if not could_be_western:
        raise InputError(
            f"{path}, line {first_other} is not UTF-8: the file is cut off, or in a mixed or "
            f"unknown encoding. {_SAVE_AS_TEXT}"
        )
    logger.warning("%s, line %d is not UTF-8. Reading the file as Windows-1252.", path, first_other)
    return "cp1252"


def _looks_western(line: bytes) -> bool:
    # Nearly any bytes decode as Windows-1252, but only other scripts fill whole words with them.
    if any(len(set(run)) > 3 for run in _NON_ASCII_RUN.findall(line)):
        return False
    return "\ufffd" not in line.decode("cp1252", "replace")
