"""One writer to a folder at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from vqa_harness.core.errors import InputError


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make the folder if need be. The lock ends with its process, however that ends."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock", timeout=0, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"Another process is writing to {folder}. Wait for it.") from None
    try:
        yield
    finally:
        lock.release()


def is_taken(folder: Path) -> bool:
    """Whether something is at this path, other than a folder of hidden files such as the lock."""
    return folder.is_file() or (folder.is_dir() and any(p.name[0] != "." for p in folder.iterdir()))
