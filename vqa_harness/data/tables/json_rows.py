"""Rows from JSON Lines, and from the shapes in which JSON holds a table."""

import json
import re
import reprlib
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from vqa_harness.core.errors import InputError, some
from vqa_harness.core.limits import MAX_JSON_DEPTH
from vqa_harness.data.tables.columns import Columns, Row

# A comment or a code fence. No line of JSON begins as they do.
REMARK = r"(?:#|//|```)[^\r\n]*"
_ALL_BUT_BRACKETS = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[^\[\]{}"]+')
# Files joined end to end bring their byte-order marks along, and lines cut from a list its commas.
_NEXT_VALUE = re.compile(r"[^\s,\ufeff]")


def parse_json(text: str) -> object:
    """One JSON value, or an `InputError` whose message a caller can put after a place."""
    try:
        return _DECODER.decode(_shallow(text))
    except ValueError as error:
        raise InputError(_fault(error)) from None


def json_rows(text: str, file: str, columns: Columns) -> Iterator[Row]:
    """The file may hold any number of JSON values, however they are spread over lines."""
    text = re.sub(rf"(?m)^[ \t]*{REMARK}", "", text.replace("\r\n", "\n").replace("\r", "\n"))
    start = end = 0
    line = 1
    while found := _NEXT_VALUE.search(text, end):
        line, start = line + text.count("\n", start, found.start()), found.start()
        try:
            value, stop = _DECODER.raw_decode(text if end else _shallow(text), start)
        except ValueError as error:
            raise InputError(f"{file}, line {line}: {_fault(error)}") from None
        is_alone = not end and not _NEXT_VALUE.search(text, stop)
        place, end = f"{file}, line {line}", stop
        rows = _rows_in(value, file, columns) if is_alone and isinstance(value, dict) else value
        if isinstance(rows, list):
            yield from _listed(rows, file if is_alone else place, columns)
        else:
            yield columns.row(place, rows)


def _listed(items: list[Any], place: str, columns: Columns) -> Iterator[Row]:
    """A list of objects, or of lists under a header."""
    header = items[0] if items and isinstance(items[0], list) else []
    for number, item in enumerate(items[1:] if header else items, 1):
        if header and not (isinstance(item, list) and len(item) == len(header)):
            raise InputError(f"{place}, item {number} is not a list of {len(header)} values.")
        record = dict(zip(map(str, header), item, strict=True)) if header else item
        yield columns.row(f"{place}, item {number}", record)


def _rows_in(whole: dict[str, Any], file: str, columns: Columns) -> list[Any] | dict[str, Any]:
    """The rows of a file that is one object, in any way that pandas writes one; or its one row."""
    required = [value for key, value in whole.items() if columns.name(key) in columns.required]
    if not columns.missing(whole):
        # One required value that is a list proves little: a row may hold a list too.
        telling = required if len(required) > 1 else list(whole.values())
        if len(telling) > 1 and set(map(type, telling)) in ({list}, {dict}):
            return _transposed(whole, file)
        if required:
            return whole
    if isinstance(whole.get("columns"), list) and isinstance(whole.get("data"), list):
        return [whole["columns"], *whole["data"]]
    lists = [k for k, v in whole.items() if isinstance(v, list) and v and isinstance(v[0], dict)]
    fitting = [key for key in lists if not columns.missing(whole[key][0])]
    if len(fitting) > 1:
        raise InputError(f"{file} holds several lists of rows: {some(fitting)}. Keep one.")
    # A key that names a column shows a row that lacks another, rather than a key for each row.
    is_row = any(columns.is_wanted(columns.name(key)) for key in whole)
    if fitting or (len(lists) == 1 and not is_row):
        return list(whole[(fitting or lists)[0]])
    if is_row or not columns.required:
        return whole
    first, *others = columns.required
    if all(isinstance(value, dict) for value in whole.values()):
        return [{first: k} | v if first in columns.missing(v) else v for k, v in whole.items()]
    if len(others) == 1 and not any(isinstance(value, dict | list) for value in whole.values()):
        return [{first: key, others[0]: value} for key, value in whole.items()]
    return whole


def _transposed(whole: dict[str, Any], file: str) -> list[Any]:
    """From columns as lists, or by row label. A lone value is every row's."""
    cells = {
        heading: dict(enumerate(column)) if isinstance(column, list) else column
        for heading, column in whole.items()
        if isinstance(column, list | dict)
    }
    labels, *others = cells.values()
    if any(column.keys() != labels.keys() for column in others):
        raise InputError(f"{file}: its columns do not line up. Give each one value for each row.")
    return [
        whole | {heading: column[label] for heading, column in cells.items()} for label in labels
    ]


def _shallow(text: str) -> str:
    depths = accumulate(1 if mark in "[{" else -1 for mark in _ALL_BUT_BRACKETS.sub("", text))
    if any(depth > MAX_JSON_DEPTH for depth in depths):
        raise InputError(f"JSON nested more than {MAX_JSON_DEPTH} deep. Close or flatten it.")
    return text


def _fault(error: ValueError) -> str:
    if isinstance(error, InputError):
        return str(error)
    if not isinstance(error, json.JSONDecodeError):
        return "a number has thousands of digits. Put it in quotes."
    if error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated"):
        return "the JSON is cut off, or a quote or bracket is not closed. Mend or delete it."
    cause = f"{error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}"
    return f"not JSON ({cause}). Mend or delete it."


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(record := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"the key {reprlib.repr(key)} is twice in one object. Keep one.")
    return record


# Not strict: a tab typed into a string can mean only itself.
_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats, strict=False)
