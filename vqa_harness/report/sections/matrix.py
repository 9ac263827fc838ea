"""The one table to read first: every model on every task or source."""

from collections.abc import Iterator, Sequence
from typing import Any

from vqa_harness.core.benchmark import Benchmark
from vqa_harness.report.content import Cell, Column, Interval, Section, Table
from vqa_harness.report.runs import Run
from vqa_harness.report.sections.scores import cohorts, group_column
from vqa_harness.report.sections.standings import Standings

OVERALL = "overall"
_ITEMS = Column("n", "Items")


def matrix(benchmark: Benchmark[Any], runs: Sequence[Run], scales: Sequence[Standings]) -> Section:
    tables = list(matrices(benchmark, runs, scales)) if len(runs) > 1 else []
    return Section(f"Models by {benchmark.breakdowns[1]}", tables=tables)


def matrices(
    benchmark: Benchmark[Any], runs: Sequence[Run], scales: Sequence[Standings]
) -> Iterator[Table]:
    """A table for each origin, with a column for each run."""
    key = benchmark.breakdowns[1]
    weaknesses = [weakness for scale in scales for weakness in scale.weaknesses]
    for suffix, words, members in cohorts([run for run in runs if run.score]):
        groups = (tally.groups for run in members for tally in run.tallies.values())
        parts = benchmark.in_order({each[key] for each in groups if key in each})
        rows = [_row(OVERALL, [run.summary for run in members])]
        for part in parts:
            rows.append(_row(part, [run.summary.get(f"by_{key}", {}).get(part) for run in members]))
        # A run may be named anything, but two columns of a file may not share a key.
        keys = (f"run {r.label}" if r.label in (key, _ITEMS.key) else r.label for r in members)
        own = [Column(k, r.label, "share", ranged=True) for k, r in zip(keys, members, strict=True)]
        flagged = {
            (part, each.run.label)
            for each in weaknesses
            if each.run in members
            for part in each.parts
        }
        notes = (
            "Each score is over the run's own items, with its 95% interval.",
            "▼ Clearly worse than another model, after correcting for the number of tests."
            * bool(flagged),
        )
        yield Table(
            f"models_by_{key}{suffix}",
            f"Score by {key}{words}",
            (group_column(key), _ITEMS, *own),
            rows,
            " ".join(notes).strip(),
            flagged=flagged,
        )


def _row(name: str, scores: Sequence[Any]) -> Sequence[Cell]:
    fewest, most = (pick(score["n"] if score else 0 for score in scores) for pick in (min, max))
    items = str(most) if fewest == most else f"{fewest} to {most}"
    return name, items, *(Interval.of_score(score) if score else None for score in scores)
