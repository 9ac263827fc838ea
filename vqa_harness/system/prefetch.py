"""Doing work on threads ahead of its use."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")

MAX_THREADS = 8


def cores() -> int:
    """The cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def prefetch(work: Iterable[Callable[[], T]], ahead: int = 4) -> Generator[T, None, None]:
    """The results of the calls in order, with up to `ahead` more under way or waiting."""
    pending: deque[Future[T]] = deque()
    threads = min(cores(), MAX_THREADS)
    pool = ThreadPoolExecutor(threads)
    # The results may be taken by many threads. If each of those read the work too, each would keep
    # an allocator's cache of Parquet pages, and memory would creep up by hundreds of megabytes.
    reader, calls = ThreadPoolExecutor(1), iter(work)
    try:
        while call := reader.submit(lambda: next(calls, None)).result():
            pending.append(pool.submit(call))
            if len(pending) > max(ahead, threads):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        reader.shutdown(wait=False)
        pool.shutdown(wait=False, cancel_futures=True)
