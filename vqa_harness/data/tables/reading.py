"""Reading a table of whatever format, told by its content."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from vqa_harness.core.errors import InputError
from vqa_harness.data.tables.columns import Columns, Row
from vqa_harness.data.tables.grids import delimited_rows, workbook_rows
from vqa_harness.data.tables.json_rows import REMARK, json_rows
from vqa_harness.data.text import decode, read_bytes

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx and .ods; .xls
# A title such as "[Draft] results" opens with a bracket too.
_JSON_START = re.compile(rf'(\s*{REMARK})*+\s*(\{{|\[\s*[\[\]{{"])')


def read_table(
    path: Path,
    required: Sequence[str],
    *,
    aliases: Mapping[str, str] = {},
    fallbacks: Mapping[str, str] = {},
) -> Iterator[Row]:
    """The rows of a JSON Lines, JSON, CSV, TSV or Excel file, each with every `required` column.

    Column names are put in snake case, then looked up in `aliases`, and in `fallbacks` for a
    column that is still missing. A spreadsheet's cells are strings and JSON values keep their
    types. A file that is ambiguous, damaged or without rows raises `InputError` when the reading
    gets there.
    """
    data, columns = read_bytes(path), Columns(tuple(required), aliases, fallbacks)
    if data.startswith(_WORKBOOK_STARTS):
        rows = workbook_rows(data, str(path), columns)
    elif not (text := decode(data, path)) or text.isspace():
        raise InputError(f"{path} is empty. Check that it was saved.")
    else:
        rows = (json_rows if _JSON_START.match(text) else delimited_rows)(text, str(path), columns)
    del data
    if (first := next(rows, None)) is None:
        raise InputError(f"{path} holds no rows. Check that it was saved whole.")
    yield first
    yield from rows
