"""Reading a table of whatever format, told by its content."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType

from vqa_harness.core.errors import InputError
from vqa_harness.data.tables.columns import Columns, Row
from vqa_harness.data.tables.delimited import delimited_rows
from vqa_harness.data.tables.json_rows import json_rows
from vqa_harness.data.tables.json_values import is_remark
from vqa_harness.data.tables.text import open_text

# A title such as "[Draft] results" opens with a bracket too.
_JSON_START = re.compile(r'\s*(\{|\[\s*([\[\]{"]|$))')


def read_table(
    path: Path, required: Sequence[str], *, aliases: Mapping[str, str] = MappingProxyType({})
) -> Iterator[Row]:
    """The rows of a JSON Lines, JSON, CSV or TSV file, each with every `required` column.

    Column names are put in snake case, then looked up in `aliases`. CSV cells stay strings and
    JSON values keep their types. A file that is ambiguous, damaged or without rows raises
    `InputError` when the reading gets there.
    """
    columns = Columns(tuple(required), aliases)
    with open_text(path) as text:
        opening = []
        for line in text:
            opening.append(line)
            if line.strip() and not is_remark(line):
                break
        if not any(map(str.strip, opening)):
            raise InputError(f"{path} is empty. Check that it was saved.")
        read = json_rows if _JSON_START.match(opening[-1]) else delimited_rows
        rows = read(itertools.chain(opening, text), str(path), columns)
        first = next(rows, None)
        if first is None:
            raise InputError(f"{path} holds no rows. Check that it was saved whole.")
        yield first
        yield from rows
