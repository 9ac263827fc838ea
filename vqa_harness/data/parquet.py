"""Reading chosen rows of Parquet files, a few at a time."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from vqa_harness.core.errors import InputError

BATCH_ROWS = 4
BUFFER_BYTES = 1 << 20


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with pq.ParquetFile(path, buffer_size=BUFFER_BYTES, pre_buffer=False) as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"{path} is not a whole Parquet file. Download or make it again. ({error})"
        ) from None


def count_rows(path: Path) -> int:
    with _opened(path) as file:
        return int(file.metadata.num_rows)


def read_column(path: Path, name: str) -> list[Any]:
    with _opened(path) as file:
        if name not in file.schema_arrow.names:
            raise InputError(f"{path} has no column {name}.")
        return list(file.read([name]).column(0).to_pylist())


def read_rows(
    paths: Sequence[Path], indices: Sequence[int]
) -> Iterator[tuple[int, dict[str, Any]]]:
    """The rows at rising indices, counted through all the files."""
    start = 0
    for path in paths:
        with _opened(path) as file:
            for group in range(file.num_row_groups):
                stop = start + file.metadata.row_group(group).num_rows
                if wanted := set(indices[bisect_left(indices, start) : bisect_left(indices, stop)]):
                    batches = file.iter_batches(BATCH_ROWS, [group], use_threads=False)
                    rows = (batch.slice(n, 1) for batch in batches for n in range(len(batch)))
                    numbered = zip(range(start, max(wanted) + 1), rows, strict=False)
                    yield from ((n, row.to_pylist()[0]) for n, row in numbered if n in wanted)
                start = stop
