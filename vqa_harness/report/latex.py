"""The table of models by task or source, for a paper."""

from vqa_harness.report.build import Report
from vqa_harness.report.content import Table, span, written
from vqa_harness.report.sections.matrix import matrices
from vqa_harness.runs.summary_text import ORIGIN_WORDS
from vqa_harness.system.console import printable

_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "–": "--"}
    # At the start of a row, these would be read as arguments of the line break before it.
    | {"[": "{[}", "]": "{]}", "*": "{*}"}
)


def latex_tables(report: Report) -> str:
    """One table for each origin. It needs the booktabs package."""
    tables = matrices(report.benchmark, report.runs, report.standings)
    return "\n\n".join(_table(report, table) for table in tables)


def _table(report: Report, table: Table) -> str:
    runs = [run for run in report.runs if run.label in (c.title for c in table.columns[2:])]
    caption = f"Score (%) on {report.benchmark.title}, {ORIGIN_WORDS[runs[0].origin]}."
    caption += " The second row is the 95% interval of the first."
    if incomplete := [run.label for run in runs if not run.summary["complete"]]:
        caption += f" Incomplete: {', '.join(incomplete)}."
    rows = [
        [
            _text(str(row[0]).replace("_", " ")),
            *(_text(written(table.cell(row, c), c.unit).rstrip("%")) for c in table.columns[1:]),
        ]
        for row in table.rows
    ]
    spans = (span(run.score, "share").replace("%", "") for run in runs)
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_text(caption)}}}",
        rf"\begin{{tabular}}{{l{'r' * (len(table.columns) - 1)}}}",
        r"\toprule",
        _line([_text(column.title) for column in table.columns]),
        r"\midrule",
        _line(rows[0]),
        _line(["", "", *(rf"{{\scriptsize {each}}}" for each in spans)]),
        r"\midrule",
        *map(_line, rows[1:]),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines)


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _text(text: str) -> str:
    return printable(" ".join(text.split())).translate(_ESCAPES)
