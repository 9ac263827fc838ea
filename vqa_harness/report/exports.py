"""A report for the terminal, for programs and for spreadsheets."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from vqa_harness.data.tables import csv_text
from vqa_harness.report.build import Report
from vqa_harness.report.content import Cell, Column, Interval, Table, tables_of, with_span
from vqa_harness.report.html.cards import outcome
from vqa_harness.runs.summary_text import ORIGIN_WORDS, short_form
from vqa_harness.system.console import printable
from vqa_harness.system.files import replacing, write_text

_MARKDOWN_SIGNS = re.compile(r"[\\`*\[\]<>|&~$#@]|(?<![^\W_])_|_(?![^\W_])")
_CONTENTS = "contents"
_CONTENTS_COLUMNS = [Column(key, key) for key in ("table", "section", "title")]
# The first release wrote no list of its tables.
_EARLY_TABLES = re.compile(
    r"(scores|by_(domain|source|category|task|difficulty)|rank_agreement(_runs)?)"
    r"(_published|_demo|_generated|_custom)?"
    r"|(history|no_image|acting)(_differences|_by_source|_by_task)?"
    r"|(counting|walks|differences)(_by_task|_by_crowding)?"
    r"|published(_web|_egocentric|_games|_robotics|_spatial|_distributed_scanning"
    r"|_sequential_traversal|_visual_attribute_transfer)?"
    r"|comparisons|pairs|effort|frames|repeats|settings|letters|error_agreement|error_kinds(_\d+)?"
)
_REPLY_FIELDS = (
    "repeat",
    "rotation",
    "status",
    "reply",
    "reading",
    "rule",
    "error",
    "cost",
    "seconds",
)


def terminal_text(report: Report) -> str:
    """The verdict, each run's short form, then the findings."""
    blocks = ["\n".join(report.verdict.lines)] if len(report.runs) > 1 else []
    for run in report.runs:
        summary = {**run.summary, "model": run.label, "name": None}
        blocks.append("\n".join([short_form(report.benchmark, summary), *run.note_lines]))
    blocks += [
        "\n".join([section.title, *(f"  {finding}" for finding in section.findings)])
        for section in report.sections
        if section.findings
    ]
    return printable("\n\n".join(blocks))


def to_json(report: Report) -> dict[str, Any]:
    return {
        "benchmark": report.benchmark.name,
        "verdict": " ".join(report.verdict.lines),
        "runs": [
            {"run": run.label, "folder": str(part.folder.path), **part.summary}
            for run in report.runs
            for part in run.parts
        ],
        "findings": {s.title: list(s.findings) for s in report.sections if s.findings},
        "tables": {
            table.name: [
                dict(zip(_keys(table), _values(table, r), strict=True)) for r in table.rows
            ]
            for table in _tables(report)
        },
    }


def markdown(report: Report) -> str:
    blocks = [f"# {_plain(report.verdict.headline)}", *map(_plain, report.verdict.lines[1:])]
    for run in report.runs:
        items = f"{report.benchmark.title} {run.summary['config']}, {ORIGIN_WORDS[run.origin]}."
        blocks.append("- " + _plain(" ".join([f"{run.label}: {items}", *run.caveats])))
    for section in report.sections:
        if not (section.findings or section.tables):
            continue
        findings = "\n".join(f"- {_plain(finding)}" for finding in section.findings)
        blocks += [f"## {section.title}", _plain(section.about), findings]
        for table in section.tables:
            blocks += [f"### {_plain(table.title)}", _markdown_table(table), _plain(table.note)]
    return "\n\n".join(filter(None, blocks))


def write_csv(report: Report, folder: Path) -> None:
    """A file for each table, and `replies.csv` with every reply in full.

    The tables that an earlier report left in the folder are removed, and no other file is.
    """
    tables = _tables(report)
    for path in _earlier_tables(folder):
        path.unlink()
    for table in tables:
        rows = (_values(table, row) for row in table.rows)
        write_text(folder / f"{table.name}.csv", csv_text(_keys(table), rows))
    header = ("run", "origin", "id", *report.benchmark.breakdowns, "answer", "outcome")
    with replacing(folder / "replies.csv") as temporary, temporary.open("wb") as file:
        # A line at a time, each as a header, since all the replies together may be large.
        for cells in chain([(*header, *_REPLY_FIELDS)], _replies(report)):
            file.write(csv_text(cells, []).encode("utf-8", "backslashreplace"))


def _tables(report: Report) -> list[Table]:
    """A list of the tables, then each of them."""
    rows = [(table.name, s.title, table.title) for s in report.sections for table in s.tables]
    return [Table(_CONTENTS, "", _CONTENTS_COLUMNS, rows), *tables_of(report.sections)]


def _earlier_tables(folder: Path) -> list[Path]:
    contents, files = folder / f"{_CONTENTS}.csv", sorted(folder.glob("*.csv"))
    if _starts_with(contents, "table,section,title"):
        lines = contents.read_text("utf-8-sig", "replace").splitlines()[1:]
        return [path for path in files if path.stem in (line.partition(",")[0] for line in lines)]
    if _starts_with(folder / "replies.csv", "run,origin,id,"):
        return [path for path in files if _EARLY_TABLES.fullmatch(path.stem)]
    return []


def _starts_with(path: Path, header: str) -> bool:
    if not path.is_file():
        return False
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(len(header)) == header


def _replies(report: Report) -> Iterator[Sequence[Any]]:
    for run in report.runs:
        items = {item.id: item for item in run.folder.items()}
        for attempt in run.folder.attempts():
            if item := items.get(attempt.id):
                groups = map(item.groups.get, report.benchmark.breakdowns)
                verdict = item.rotated(attempt.rotation).answer, outcome(attempt)
                fields = (getattr(attempt, name) for name in _REPLY_FIELDS)
                yield run.label, run.origin, item.id, *groups, *verdict, *fields


def _keys(table: Table) -> list[str]:
    return [
        key
        for column in table.columns
        for key in (column.key, f"{column.key}_low", f"{column.key}_high")[: 1 + 2 * column.ranged]
    ]


def _values(table: Table, row: Sequence[Cell]) -> list[object]:
    values: list[object] = []
    for column, cell in zip(table.columns, row, strict=True):
        if isinstance(cell, Interval):
            values += map(cell.known, (cell.value, cell.low, cell.high))
        else:
            values += [cell, None, None] if column.ranged else [cell]
    return values


def _markdown_table(table: Table) -> str:
    def cell(row: Sequence[Cell], column: Column) -> str:
        text = _plain(with_span(table.cell(row, column), column.unit))
        return text + " ▼" * table.is_flagged(row, column)

    columns = [column for column in table.columns if column.on_page]
    lines = [
        [_plain(column.title) for column in columns],
        ["---" if column.unit == "text" else "---:" for column in columns],
        *([cell(row, column) for column in columns] for row in table.rows),
    ]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _plain(text: str) -> str:
    """On one line, with nothing that Markdown would act on."""
    return _MARKDOWN_SIGNS.sub(r"\\\g<0>", printable(" ".join(text.split())))
