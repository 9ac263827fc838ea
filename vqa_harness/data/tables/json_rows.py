"""Rows from JSON Lines, and from the shapes in which JSON holds a table."""

import itertools
import reprlib
from collections.abc import Iterator, Sequence
from typing import Any

from vqa_harness.core.errors import InputError, some
from vqa_harness.data.tables.columns import Columns, Row
from vqa_harness.data.tables.json_values import json_values


def json_rows(lines: Iterator[str], file: str, columns: Columns) -> Iterator[Row]:
    values = json_values(lines, file)
    opening = list(itertools.islice(values, 2))
    if len(opening) == 1:
        [(place, whole)] = opening
        if isinstance(whole, list):
            yield from _list_rows(whole, file, columns)
            return
        if isinstance(whole, dict):
            yield from _object_rows(whole, file, place, columns)
            return
    for place, value in itertools.chain(opening, values):
        if _is_list_of_objects(value) or value == []:
            yield from _list_rows(value, place, columns)
        else:
            yield _row(value, place, columns)


def _row(value: object, place: str, columns: Columns) -> Row:
    if not isinstance(value, dict):
        raise InputError(
            f"{place} is {reprlib.repr(value)}, not an object. Write each row as an object with "
            f"the keys {', '.join(columns.required)}."
        )
    return columns.row(place, value)


def _list_rows(items: Any, place: str, columns: Columns) -> Iterator[Row]:
    if items and _is_header(items[0]):
        yield from _grid_rows(items[0], items[1:], place, columns)
        return
    for number, item in enumerate(items, 1):
        yield _row(item, f"{place}, item {number}", columns)


def _grid_rows(
    header: Sequence[str], grid: Sequence[object], place: str, columns: Columns
) -> Iterator[Row]:
    headings = columns.named(header, place)
    for number, cells in enumerate(grid, 1):
        if not isinstance(cells, list) or len(cells) != len(header):
            raise InputError(
                f"{place}, item {number} is not a list of {len(header)} values. Give it one for "
                f"each of {some(header)}."
            )
        yield Row(f"{place}, item {number}", dict(zip(headings, cells, strict=True)), headings)


def _object_rows(whole: dict[str, Any], file: str, place: str, columns: Columns) -> Iterator[Row]:
    """The rows of a file that is one object: itself, its columns, its list or its entries."""
    if _holds_columns(whole, columns):
        return _column_rows(whole, file, columns)
    if columns.required and not columns.missing(whole):
        return iter([columns.row(place, whole)])
    if _is_header(whole.get("columns")) and isinstance(whole.get("data"), list):
        return _grid_rows(whole["columns"], whole["data"], file, columns)
    lists = [key for key, value in whole.items() if _is_list_of_objects(value)]
    fitting = [key for key in lists if not columns.missing(whole[key][0])]
    if len(fitting) > 1:
        raise InputError(f"{file} holds several lists of rows: {some(fitting)}. Keep one.")
    # A key that names a column shows a row that lacks another, rather than a key for each row.
    is_row = any(columns.is_wanted(columns.name(key)) for key in whole)
    if fitting or (len(lists) == 1 and not is_row):
        return _list_rows(whole[(fitting or lists)[0]], file, columns)
    if is_row or not columns.required:
        return iter([columns.row(place, whole)])
    if all(isinstance(value, dict) for value in whole.values()):
        return _keyed_rows(whole, file, columns)
    if len(columns.required) == 2 and not any(isinstance(v, dict | list) for v in whole.values()):
        return _keyed_rows({k: {columns.required[1]: v} for k, v in whole.items()}, file, columns)
    return iter([columns.row(place, whole)])


def _holds_columns(whole: dict[str, Any], columns: Columns) -> bool:
    if columns.missing(whole):
        return False
    # One required value that is a list proves little: a row may hold a list too.
    telling = [
        value
        for key, value in whole.items()
        if len(columns.required) < 2 or columns.name(key) in columns.required
    ]
    return len(telling) > 1 and {type(value) for value in telling} in ({list}, {dict})


def _column_rows(whole: dict[str, Any], file: str, columns: Columns) -> Iterator[Row]:
    """Columns as lists, or by row label as pandas writes them. A lone value is every row's."""
    cells = {
        heading: dict(enumerate(column, 1)) if isinstance(column, list) else column
        for heading, column in whole.items()
        if isinstance(column, list | dict)
    }
    (first, labels), *others = cells.items()
    for heading, column in others:
        if column.keys() != labels.keys():
            raise InputError(
                f"{file}: the columns {first!r} ({len(labels)} values) and {heading!r} "
                f"({len(column)}) do not line up. Give each column one value for each row."
            )
    for label in labels:
        record = whole | {heading: column[label] for heading, column in cells.items()}
        yield columns.row(f"{file}, item {label}", record)


def _keyed_rows(whole: dict[str, Any], file: str, columns: Columns) -> Iterator[Row]:
    """An object a row, under a key that is its first required column unless it has its own."""
    first = columns.required[0]
    for key, record in whole.items():
        own = {first: key} if first in columns.missing(record) else {}
        yield columns.row(f"{file}, key {key!r}", own | record)


def _is_list_of_objects(value: object) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _is_header(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, str) for v in value)
