"""Rows under a header, which may have a title above it: CSV and its relatives."""

import csv
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from vqa_harness.core.errors import InputError
from vqa_harness.core.limits import MAX_FILE_BYTES
from vqa_harness.data.tables.columns import Columns, Row

logger = logging.getLogger(__name__)

_SEPARATORS = ",\t;|:"
_HEADER_SEARCH_LINES = 30
_SNIFFED_CHARS = 1000
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
# Empty rows, Excel's note of the separator, and the fence and rule of a Markdown table.
_FILLER = re.compile(r'[\s",;|]*+(sep=.\W*|```\w*\s*)?|[|: ]*+-[-:\s]*+\|[-|:\s]*', re.IGNORECASE)
_PANDAS_NO_NAME = re.compile(r"Unnamed: \d+")
_QUOTING = 'Put a cell that holds a separator, a line break or " in quotes, and double each " in it'

# A row's place, for messages, and its cells.
Record = tuple[str, Sequence[str]]


def delimited_rows(text: str, file: str, columns: Columns) -> Iterator[Row]:
    lines = _LINE.findall(text)
    filled = (n for n, line in enumerate(lines) if not _FILLER.fullmatch(line))
    starts = list(islice(filled, _HEADER_SEARCH_LINES)) or [0]
    # A heading may hold line breaks, so a header can reach into the lines below.
    heads = ([line[:_SNIFFED_CHARS] for line in lines[n : n + 10]] for n in starts)
    start = starts[_header_among([next(csv.reader(h, _dialect(h[0]))) for h in heads], columns)]
    if start != starts[0]:
        logger.warning(
            "%s: the header is on line %d. Passing over the text above.", file, start + 1
        )
    return _rows(_records(lines, start, file), columns)


def _header_among(rows: Sequence[Sequence[str]], columns: Columns) -> int:
    """The first row with the most required columns. A lone cell is more likely a title."""
    merits = [(-len(columns.missing(row)), sum(map(_is_name, row)) > 1) for row in rows]
    return merits.index(max(merits))


def _dialect(header: str) -> type[csv.Dialect]:
    """Only the header tells the separator: the cells below may hold any of them."""
    header = header[:_SNIFFED_CHARS]
    sniffer = csv.Sniffer()
    sniffer.preferred = sorted(_SEPARATORS, key=lambda mark: (mark == ":", header.find(mark)))
    try:
        dialect = sniffer.sniff(header, _SEPARATORS)
    except csv.Error:
        return csv.excel  # one column
    dialect.quotechar, dialect.doublequote = '"', True
    return dialect


def _records(lines: Sequence[str], start: int, file: str) -> Iterator[Record]:
    dialect = _dialect(lines[start])
    is_markdown = dialect.delimiter == "|" and any(map(_FILLER.fullmatch, lines[start:][1:2]))
    header: list[str] = []
    while start < len(lines):
        place = f"{file}, line {start + 1}"
        reader = csv.reader((lines[n] for n in range(start, len(lines))), dialect, strict=True)
        # The limit is the whole process's, so it is raised for no longer than it must be.
        limit = csv.field_size_limit(MAX_FILE_BYTES)
        try:
            cells = next(reader)
        except csv.Error:
            raise InputError(
                f"{place}: a quote opens a cell and does not close at its end (read up to line "
                f"{start + reader.line_num}). {_QUOTING}."
            ) from None
        finally:
            csv.field_size_limit(limit)
        header = header or cells
        if cells is header or not _FILLER.fullmatch(lines[start]):
            # Spreadsheets leave out a row's last empty cells, but they end its line.
            if (absent := header[len(cells) :]) and lines[start + reader.line_num - 1][
                -1
            ] not in "\r\n":
                raise InputError(f"{place} ends before the column {absent[0]!r}. Is it cut off?")
            yield place, [cell.strip() for cell in cells] if is_markdown else cells
        start += reader.line_num


def _rows(records: Iterator[Record], columns: Columns) -> Iterator[Row]:
    """The first record is the header."""
    place, header = next(records)
    positions = [position for position, cell in enumerate(header) if _is_name(cell)]
    headings = columns.named((header[position] for position in positions), place)
    for place, cells in records:
        if _bare(cells) in ([], _bare(header)):  # joining files end to end repeats the header
            continue
        # Nameless columns before the first that has a name are an index, as pandas and R write it.
        for position in set(range(min(positions, default=0), len(cells))) - set(positions):
            if cells[position].strip():
                raise InputError(
                    f"{place} has more cells than the header names: cell {position + 1} has no "
                    f"heading. {_QUOTING}, or name the column."
                )
        values = {
            n: cells[at] for n, at in zip(headings, positions, strict=True) if at < len(cells)
        }
        if absent := [name for name in columns.required if name not in values]:
            raise InputError(
                f"{place} ends before the column {absent[0]!r}. Mend or delete the line if it is "
                "cut off or not a row; write an empty cell with its separator."
            )
        yield Row(place, dict.fromkeys(headings, "") | values, headings)


def _is_name(cell: str) -> bool:
    return bool(cell.strip()) and not _PANDAS_NO_NAME.fullmatch(cell)


def _bare(cells: Iterable[str]) -> list[str]:
    return [bare for cell in cells if (bare := cell.lstrip("\ufeff").strip())]
