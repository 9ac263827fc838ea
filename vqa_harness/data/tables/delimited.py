"""Rows from CSV and its relatives."""

import csv
import itertools
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from vqa_harness.core.errors import InputError
from vqa_harness.data.tables.columns import Columns, Row

logger = logging.getLogger(__name__)

_SEPARATORS = ",\t;|"
_HEADER_SEARCH_LINES = 30
_HEADER_SEARCH_CHARS = 100_000  # of each line
_MAX_CELL_CHARS = 2**31 - 1  # the most that the csv module takes on every platform

_SEPARATOR_LINE = re.compile(r'\s*"?sep=([^"\r\n])"?[,;\t]*\s*', re.IGNORECASE)
_PANDAS_NO_NAME = re.compile(r"Unnamed: \d+")
_MARKDOWN_RULE = re.compile(r"[|: ]*-[-|:\s]*")
_QUOTING = 'Put a cell that holds a separator, a line break or " in quotes, and double each " in it'


@dataclass(frozen=True)
class _Header:
    start: int  # how many lines are above it
    separator: str
    spaced: bool  # a space follows every separator, as people type it
    cells: Sequence[str]


@dataclass(frozen=True)
class _Record:
    place: str
    cells: Sequence[str]
    ended: bool  # by a line break


def delimited_rows(lines: Iterator[str], file: str, columns: Columns) -> Iterator[Row]:
    head = _head(lines)
    header = _find_header(head, columns)
    positions = [position for position, cell in enumerate(header.cells) if _is_name(cell)]
    headings = columns.named(
        (header.cells[position] for position in positions), f"{file}, line {header.start + 1}"
    )
    if any(_has_words(line) for line in head[: header.start]):
        logger.warning(
            "%s: the header is on line %d. Passing over the text above it.", file, header.start + 1
        )
    position_of = dict(zip(headings, positions, strict=True))
    is_markdown = header.separator == "|" and any(
        map(_MARKDOWN_RULE.fullmatch, head[header.start + 1 : header.start + 2])
    )
    records = _records(itertools.chain(head[header.start :], lines), file, header)
    written = _bare(header.cells)
    for record in itertools.islice(records, 2 if is_markdown else 1, None):
        # Joining files end to end repeats the header, and copying from a chat brings a fence.
        if _bare(record.cells) in ([], written, ["```"]):
            continue
        _check_width(record, header, position_of, columns.required)
        cells = [cell.strip() for cell in record.cells] if is_markdown else record.cells
        values = {name: cells[at] if at < len(cells) else "" for name, at in position_of.items()}
        yield Row(record.place, values, headings)


def _head(lines: Iterator[str]) -> list[str]:
    """The lines among which the header must be. Empty rows do not count towards them."""
    head = []
    filled = 0
    while filled < _HEADER_SEARCH_LINES and (line := next(lines, None)) is not None:
        head.append(line)
        filled += _has_words(line)
    return head


def _has_words(line: str) -> bool:
    return bool(line.strip(_SEPARATORS + ' "\r\n')) and not _SEPARATOR_LINE.fullmatch(line)


def _find_header(head: Sequence[str], columns: Columns) -> _Header:
    """The first line with the most required columns, split by the separator that shows them."""
    lines = [line[:_HEADER_SEARCH_CHARS] for line in head]
    declared = next(filter(None, map(_SEPARATOR_LINE.fullmatch, lines)), None)
    separators = declared[1] + _SEPARATORS if declared else _SEPARATORS
    candidates = [
        _header_at(lines, start, separator)
        for start, line in enumerate(lines)
        if _has_words(line)
        for separator in separators
    ]

    def merit(header: _Header) -> tuple[int, bool, int, int]:
        names = sum(map(_is_name, header.cells))
        return -len(columns.missing(header.cells)), names > 1, -header.start, names

    return max(candidates, key=merit, default=_Header(0, ",", False, []))


def _header_at(lines: Sequence[str], start: int, separator: str) -> _Header:
    # A heading may hold line breaks, so the header can reach into the lines below.
    below = lines[start : start + _HEADER_SEARCH_LINES]
    spaced = 0 < below[0].count(separator) == below[0].count(separator + " ")
    cells = _next_cells(csv.reader(below, delimiter=separator, skipinitialspace=spaced))
    return _Header(start, separator, spaced, cells or [])


def _records(lines: Iterable[str], file: str, header: _Header) -> Iterator[_Record]:
    ended = True

    def watched() -> Iterator[str]:
        nonlocal ended
        for line in lines:
            ended = line.endswith(("\n", "\r"))
            yield line

    reader = csv.reader(
        watched(), delimiter=header.separator, skipinitialspace=header.spaced, strict=True
    )
    while True:
        place = f"{file}, line {header.start + reader.line_num + 1}"
        try:
            cells = _next_cells(reader)
        except csv.Error:
            raise InputError(
                f"{place}: a quote opens a cell and does not close at its end (read up to line "
                f"{header.start + reader.line_num}). {_QUOTING}."
            ) from None
        if cells is None:
            return
        yield _Record(place, cells, ended)


def _next_cells(reader: Iterator[list[str]]) -> list[str] | None:
    # The limit is the whole process's, so it is raised for no longer than it must be.
    limit = csv.field_size_limit(_MAX_CELL_CHARS)
    try:
        return next(reader, None)
    finally:
        csv.field_size_limit(limit)


def _check_width(
    record: _Record, header: _Header, position_of: dict[str, int], required: Sequence[str]
) -> None:
    # Columns without a name before the first that has one are an index, as pandas and R write it.
    named = set(position_of.values())
    for position in range(min(named, default=0), len(record.cells)):
        if position not in named and record.cells[position].strip():
            raise InputError(
                f"{record.place} has more cells than the header names: cell {position + 1} has no "
                f"heading. {_QUOTING}, or name the column."
            )
    # Spreadsheets leave out empty cells at the end of a row, but so does a write that was cut off.
    absent = [name for name, position in position_of.items() if position >= len(record.cells)]
    if absent and (not record.ended or any(name in required for name in absent)):
        raise InputError(
            f"{record.place} ends before the column {absent[0]!r}. Mend or delete the line if it "
            f"is cut off or not a row; write an empty cell with its {header.separator!r}."
        )


def _is_name(cell: str) -> bool:
    return bool(cell.strip()) and not _PANDAS_NO_NAME.fullmatch(cell)


def _bare(cells: Sequence[str]) -> list[str]:
    return [bare for cell in cells if (bare := cell.lstrip("\ufeff").strip())]
