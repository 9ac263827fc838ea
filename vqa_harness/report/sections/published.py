"""Runs on the published items, among the authors' figures."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from vqa_harness.report.analyses import Paper, ReportedBenchmark
from vqa_harness.report.content import (
    ITEMS,
    ROUNDING,
    SCORE,
    Cell,
    Column,
    Interval,
    Section,
    Table,
    listed,
    written,
)
from vqa_harness.report.runs import Run
from vqa_harness.runs.store.summary import Tally, scored, tallies
from vqa_harness.stats.intervals import estimate, wilson

_DEPARTURES = {"prompt": "its own prompt", "system": "a system prompt", "tools": "tools"}
_COLUMNS = (
    Column("name", "Contestant"),
    SCORE,
    ITEMS,
    Column("kind", "Kind"),
    Column("figure", "Figure"),
)


def placement(benchmark: ReportedBenchmark[Any], runs: Sequence[Run]) -> Section:
    paper, key = benchmark.analyses.paper, benchmark.breakdowns[0]
    published = [run for run in runs if run.origin == "published" and run.tallies]
    homes = {run: _home(paper, key, run) for run in published}
    scored_items = {run: list(tallies(run.folder, run.info).values()) for run in published}

    def within(run: Run, group: str | None) -> list[Tally]:
        return [t for t in scored_items[run] if t.tried and group in (None, t.groups.get(key))]

    tables = []
    for group in (None, *paper.group_items):
        placed = [run for run in published if group or homes[run] is None]
        rows = [row for run in placed for row in _own_rows(paper, run, within(run, group))]
        if rows:
            rows += _paper_rows(paper, group)
            rows.sort(key=lambda row: -row[1].value if isinstance(row[1], Interval) else 0)
            name, title = (f"published_{group}", group) if group else ("published", "overall")
            table = Table(name, title.capitalize(), _COLUMNS, rows, drawn=SCORE, strangers=True)
            tables.append(replace(table, folded=group not in homes.values()))
    findings = [_finding(paper, run, home, within(run, home)) for run, home in homes.items()]
    about = f"{paper.caveat} Their intervals are worked out here. {paper.credit}"
    return Section("Among the published figures", about, findings, tables=tables)


def _home(paper: Paper, key: str, run: Run) -> str | None:
    """The one group that holds all of a run's items, if the paper has figures for it."""
    group, *others = {tally.groups.get(key) for tally in run.tallies.values()}
    return group if not others and group in paper.group_items else None


def _own_rows(paper: Paper, run: Run, items: Sequence[Tally]) -> Iterator[Sequence[Cell]]:
    if not items:
        return
    yield run.label, Interval.of_score(scored(items)), len(items), run.kind, "this report"
    read = estimate(
        (t.right, t.tried - t.unanswered, t.cluster) for t in items if t.tried > t.unanswered
    )
    if paper.divides_by_readable and read.n and any(tally.unanswered for tally in items):
        yield run.label, Interval.of(read), read.n, run.kind, "readable replies only"


def _paper_rows(paper: Paper, group: str | None) -> Iterator[Sequence[Cell]]:
    items = paper.group_items[group] if group else paper.items
    for result in paper.results:
        score = result.by_group[group] if group else result.score
        # The people's figure is a mean over several, whose own scores are not given.
        bounds = () if result.kind == "people" else wilson(score, items)
        yield result.name, Interval(score, *bounds), items, result.kind, "published"


def _finding(paper: Paper, run: Run, group: str | None, own_items: Sequence[Tally]) -> str:
    own = scored(own_items)
    theirs = [row[1] for row in _paper_rows(paper, group) if isinstance(row[1], Interval)]
    above = sum(figure.value > own["score"] + ROUNDING for figure in theirs)
    inside = sum(own["ci_low"] <= figure.value <= own["ci_high"] for figure in theirs)
    items = paper.group_items[group] if group else paper.items
    finding = (
        f"{run.label} scores {written(own['score'], 'share')}{f' in {group}' if group else ''}. Of "
        f"the {len(theirs)} published figures, it is below {above or 'none'}, and its interval "
        f"holds {inside or 'none'}."
    )
    if own["n"] < items:
        finding += f" It scored only {own['n']:,} of their {items:,} items: not like for like."
    extras = [words for name, words in _DEPARTURES.items() if run.info.settings.get(name)]
    if departures := run.ablations + extras:
        finding += f" It departs from their protocol: {listed(departures)}."
    return " ".join([finding, *paper.remarks(run)])
