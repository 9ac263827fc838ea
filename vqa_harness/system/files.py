"""Writing files so that a kill or a full disk never leaves half of one."""

import hashlib
import json
import os
import uuid
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from vqa_harness.core.errors import InputError

PROBE_WRITES = 8


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which takes the place of `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(data)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, _utf8(text))


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def json_line(value: object) -> bytes:
    return _utf8(json.dumps(value, ensure_ascii=False, allow_nan=False) + "\n")


def _utf8(text: str) -> bytes:
    # A lone surrogate becomes its \uXXXX escape, which JSON reads back as it was.
    return text.encode("utf-8", "backslashreplace")


def append_line(path: Path, value: object) -> None:
    """Add one JSON line to a log, on disk when this returns. One writer at a time."""
    with path.open("ab+", buffering=0) as file:
        _end_last_line(file)
        pending = memoryview(json_line(value))
        while pending:
            pending = pending[file.write(pending) :]
        os.fsync(file.fileno())


def check_appendable(path: Path) -> None:
    """Raise `OSError` now if a log cannot grow, before anything is paid for that goes into it."""
    with path.open("ab+", buffering=0) as file:
        _end_last_line(file)
        size = os.fstat(file.fileno()).st_size
        try:
            # Readers pass over blank lines, should a kill leave these.
            for _ in range(PROBE_WRITES):
                file.write(b"\n" * 1024)
            os.fsync(file.fileno())
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(path)) from None
        finally:
            with suppress(OSError):
                os.ftruncate(file.fileno(), size)


def _end_last_line(file: FileIO) -> None:
    """Drop what an interrupted write left, or end a whole line that lacks its newline."""
    file.seek(max(0, file.seek(0, os.SEEK_END) - 1))
    if file.read(1) in (b"", b"\n"):
        return
    with Path(str(file.name)).open("rb") as lines:
        [last] = deque(lines, maxlen=1)
    try:
        json.loads(last)
    except ValueError:
        file.truncate(file.tell() - len(last))
    else:
        file.write(b"\n")


def read_log(path: Path) -> Iterator[tuple[int, Any]]:
    """The line numbers and values of a log, without a half-written last line."""
    if not path.exists():
        return
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            try:
                value = json.loads(line)
            except (ValueError, RecursionError) as error:
                if not line.endswith(b"\n"):
                    return
                raise InputError(
                    f"{path}, line {number} is not JSON ({error}). Mend or delete that line."
                ) from None
            yield number, value


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}.") from None


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest_of(value: object) -> str:
    """The SHA-256 of a JSON value, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def check_relative(path: str) -> str:
    """Return a path taken from a data file, unless it could lead out of its folder."""
    windows = PureWindowsPath(path)
    if not path or "\0" in path or "://" in path or windows.anchor or ".." in windows.parts:
        raise InputError(f"The path {path!r} leaves its folder. Use a relative path inside it.")
    return PurePosixPath(*windows.parts).as_posix()


def inside(folder: Path, path: str) -> Path:
    """Resolve a path taken from a data file. Neither `..` nor a link may lead out of `folder`."""
    target = (folder / check_relative(path)).resolve()
    if not target.is_relative_to(folder.resolve()):
        raise InputError(f"The path {path!r} is a link out of {folder}. Copy the file there.")
    return target
