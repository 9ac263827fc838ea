"""Writing fresh items as a release, shard by shard, on this machine or on a Dask cluster."""

import io
import math
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    Executor,
    Future,
    ProcessPoolExecutor,
    wait,
)
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from activevision.data.dataset import ActiveVisionDataset
from activevision.data.fresh import FreshPart, levels_of, versions_of
from activevision.data.records import Record, to_row
from activevision.task import PUBLISHED_DIFFICULTY, canvas
from vqa_harness.core.benchmark import Benchmark
from vqa_harness.core.errors import InputError
from vqa_harness.core.itemset import ItemSet
from vqa_harness.data.releases.claim import claimed
from vqa_harness.data.releases.manifest import Manifest, split_of
from vqa_harness.data.releases.writer import Shard, seal, write_rows
from vqa_harness.system.console import progress
from vqa_harness.system.extras import require
from vqa_harness.system.files import write_bytes
from vqa_harness.system.prefetch import cores
from vqa_harness.version import VERSION

# A kill loses the shards in hand, so they are small, and grow only to keep their number down.
MIN_SHARD_ITEMS = 5
MAX_SHARD_ITEMS = 50
SHARDS_PER_TASK = 20
MAX_RELEASE_ITEMS = 10**7
CONNECT_WITHIN_S = 10
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


@dataclass(frozen=True)
class RowFormat:
    """How items become a release's rows. `settings` join those that identify the release."""

    schema: Any
    row: Callable[[FreshPart, int], Mapping[str, Any]]
    about: str
    settings: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def for_exam(cls, items: ItemSet[Record]) -> "RowFormat":
        return cls(ActiveVisionDataset().features(items).arrow_schema, _exam_row, about(items))


def _exam_row(part: FreshPart, position: int) -> Mapping[str, Any]:
    return to_row(part.record(position))


@dataclass(frozen=True)
class ShardJob:
    """`recipe` is the set's identity. Every worker must have its versions, and the package's."""

    shard: Shard
    recipe: Mapping[str, Any]
    indices: range
    form: RowFormat
    package_version: str = VERSION

    def make(self) -> bytes:
        """The Parquet file. It comes back as bytes, so that workers need no shared disk."""
        part = FreshPart.of(self.recipe, self.shard.part)
        versions = (self.package_version, self.recipe["generator_versions"][self.shard.part])
        if (found := (VERSION, versions_of(part.task, part.levels))) != versions:
            raise InputError(
                f"A worker has agentvqa and generator versions {found}, not {versions}. "
                "Install the same version on every machine."
            )
        file = io.BytesIO()
        write_rows(file, (self.form.row(part, i) for i in self.indices), self.form.schema)
        return file.getvalue()


def write_release(
    benchmark: Benchmark[Record],
    items: ItemSet[Record],
    out: Path,
    workers: int | None = None,
    dask: str | None = None,
    form: RowFormat | None = None,
) -> Manifest:
    """Make the shards that `out` lacks, and seal it. `items` are fresh ones."""
    check_size(items, MAX_RELEASE_ITEMS)
    form = form or RowFormat.for_exam(items)
    made_by = {"command": "generate", "config": items.config, **items.identity, **form.settings}
    jobs = list(_jobs(items, form))
    with claimed(out, made_by):
        pending = [job for job in jobs if not (out / job.shard.path).exists()]
        total, left = (sum(len(job.indices) for job in listed) for listed in (jobs, pending))
        if pending:
            pool = _cluster(dask) if dask else _processes(min(workers or cores(), len(pending)))
            with pool as (executor, slots), progress(total, "item", total - left) as bar:
                for job, data in _made(executor, pending, slots):
                    write_bytes(out / job.shard.path, data)
                    bar.update(len(job.indices))
        shards = [job.shard for job in jobs]
        return seal(benchmark, out, shards, origin="generated", made_by=made_by, about=form.about)


def check_size(items: ItemSet[Record], most: int) -> None:
    if (total := sum(items.sizes.values())) > most:
        raise InputError(
            f"That is {total:,} items, and such a release holds at most {most:,}. "
            "Lower --per-task, or write several releases from different seeds."
        )


def relative_area(items: ItemSet[Record]) -> int:
    """How many times the usual canvas the largest picture of a fresh set is."""
    largest = canvas(levels_of(items.identity["difficulty"])[-1])
    return math.prod(largest) // math.prod(canvas(PUBLISHED_DIFFICULTY))


def about(items: ItemSet[Record]) -> str:
    """What a card says of fresh items."""
    recipe = items.identity
    *lower, highest = map(str, levels_of(recipe["difficulty"]))
    levels = f"each of the difficulties {', '.join(lower)} and" if lower else "difficulty"
    return (
        f"Fresh items from seed {recipe['seed']}: {recipe['per_task']} of each task, at {levels} "
        f"{highest}, in the {recipe['style']} style. Their answers come from their "
        "geometry. They are not the paper's items, and scores on them are a separate scale."
    )


def _jobs(items: ItemSet[Record], form: RowFormat) -> Iterator[ShardJob]:
    for task, family in items.groups.items():
        indices = range(items.sizes[task])
        size = min(max(len(indices) // SHARDS_PER_TASK, MIN_SHARD_ITEMS), MAX_SHARD_ITEMS)
        # A shard travels in memory, so it holds fewer of the large pictures.
        size = math.ceil(size / relative_area(items))
        for number, start in enumerate(indices[::size]):
            shard = Shard(task, family, number, split_of(form.settings))
            yield ShardJob(shard, items.identity, indices[start : start + size], form)


def _made(
    executor: Executor, jobs: Iterable[ShardJob], slots: int
) -> Iterator[tuple[ShardJob, bytes]]:
    """Shards as they are finished, with no more in hand than keeps the workers busy."""
    waiting, running = iter(jobs), dict[Future[bytes], ShardJob]()
    while True:
        running |= {
            executor.submit(job.make): job for job in islice(waiting, 2 * slots - len(running))
        }
        if not running:
            return
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            yield running.pop(future), future.result()


@contextmanager
def _processes(workers: int) -> Iterator[tuple[Executor, int]]:
    # Workers inherit these. Threads of their own for linear algebra would only fight each other.
    added = [name for name in _THREAD_VARIABLES if name not in os.environ]
    os.environ.update(dict.fromkeys(added, "1"))
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _follow_parent)
    try:
        yield pool, workers
    except BrokenExecutor:
        raise InputError(
            "A worker was killed, perhaps for lack of memory. The same command goes on from here, "
            "also with fewer --workers."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)
        for name in added:
            del os.environ[name]


def _follow_parent() -> None:
    """End a worker quietly at Ctrl-C, and when its parent is killed."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Executor, int]]:
    require("dask", "distributed")
    from distributed import Client

    try:
        client = Client(address, timeout=CONNECT_WITHIN_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address} ({error}).") from None
    with client:
        # A cluster that grows on demand starts with no workers.
        yield client.get_executor(pure=False), max(sum(client.nthreads().values()), cores())
