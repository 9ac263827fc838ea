"""Reading a table of whatever format, told by its content."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from vqa_harness.core.errors import InputError
from vqa_harness.data.tables.columns import Columns, Row
from vqa_harness.data.tables.grids import delimited_rows
from vqa_harness.data.tables.json_rows import REMARK, json_rows
from vqa_harness.data.text import decode, read_bytes

# A title such as "[Draft] results" opens with a bracket too.
_JSON_START = re.compile(rf'(\s*{REMARK})*+\s*(\{{|\[\s*[\[\]{{"])')


def read_table(
    path: Path, required: Sequence[str], *, aliases: Mapping[str, str] = {}
) -> Iterator[Row]:
    """The rows of a JSON Lines, JSON, CSV or TSV file, each with every `required` column.

    Column names are put in snake case, then looked up in `aliases`. CSV cells stay strings and
    JSON values keep their types. A file that is ambiguous, damaged or without rows raises
    `InputError` when the reading gets there.
    """
    text = decode(read_bytes(path), path)
    if not text.strip():
        raise InputError(f"{path} is empty. Check that it was saved.")
    read = json_rows if _JSON_START.match(text) else delimited_rows
    rows = read(text, str(path), Columns(tuple(required), aliases))
    if (first := next(rows, None)) is None:
        raise InputError(f"{path} holds no rows. Check that it was saved whole.")
    yield first
    yield from rows
