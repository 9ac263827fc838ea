"""Scores over the levels of difficulty, and the level at which each model breaks."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

from vqa_harness.core.benchmark import Benchmark
from vqa_harness.report.content import (
    ITEMS,
    RUN,
    Axis,
    Cell,
    Column,
    Interval,
    Plot,
    Section,
    Series,
    Table,
    with_span,
    written,
)
from vqa_harness.report.runs import Run
from vqa_harness.report.sections.scores import SCORE_AXIS, cohorts, group_column
from vqa_harness.runs.store.summary import Tally, scored
from vqa_harness.stats.breaking_point import Level, breaking_point
from vqa_harness.stats.intervals import sample_of

# Where a figure outside the levels tried is drawn.
BEYOND_LEVELS = 0.5

Levels = Mapping[int, Sequence[Tally]]

_POINT = Column("breaking_point", "Breaking point", "level", ranged=True)
_POSITION = Column("position", "Position", on_page=False)
_FIGURES = (RUN, _POINT, _POSITION, Column("levels", "Levels tried"), ITEMS)
_PLACES = {
    "below": "below the lowest level tried:",
    "within": "at difficulty",
    "above": "above the highest level tried:",
}


def difficulty(runs: Sequence[Run]) -> Section:
    """Each difficulty has items of its own, so this curve pairs nothing."""
    findings, plots = [], []
    for _, words, members in cohorts(runs):
        curves = {run: levels for run in members if (levels := _levels(run))}
        tried = sorted({level for levels in curves.values() for level in levels})
        if len(tried) < 2:
            continue
        series = []
        for run, levels in curves.items():
            scores = {k: y for k in levels if (y := Interval.of_score(scored(levels[k])))}
            partial = _partial_levels(run)
            points = [(tried.index(level), score) for level, score in scores.items()]
            hollow = [tried.index(level) for level in scores if level in partial]
            series.append(Series(run.label, run.label, points, hollow=hollow))
            figures = (
                f"{written(score, 'share')} at {level}"
                + f" (incomplete, n = {len(levels[level]):,})" * (level in partial)
                for level, score in scores.items()
            )
            findings.append(f"{run.label}: {', '.join(figures)}.")
        axis = Axis("Difficulty", "text", names=list(map(str, tried)))
        plots.append(Plot(f"Score against difficulty{words}", axis, SCORE_AXIS, series))
    about = "Each difficulty has items of its own. A hollow dot is a level of an incomplete run."
    return Section("Difficulty", about, findings, plots)


def breaking_points(benchmark: Benchmark[Any], runs: Sequence[Run]) -> Section:
    family_key, part_key = benchmark.breakdowns[:2]
    findings: list[str] = []
    tables = []
    for suffix, words, members in cohorts(runs):
        rows: list[Sequence[Cell]] = []
        by_family: dict[str, list[Sequence[Cell]]] = defaultdict(list)
        for run in members:
            levels = _levels(run)
            rows += _rows(run, levels, part_key)
            for family in run.summary.get(f"by_{family_key}", ()):
                own = {
                    level: [t for t in tallies if t.groups.get(family_key) == family]
                    for level, tallies in levels.items()
                }
                by_family[family] += [(family, *row) for row in _rows(run, own, part_key)]
        if not rows:
            continue
        rows.sort(key=lambda row: -row[1].value if isinstance(row[1], Interval) else 0)
        findings += map(_finding, rows)
        name = f"breaking_points{suffix}"
        tables.append(Table(name, f"Overall{words}", _FIGURES, rows, drawn=_POINT))
        if len(by_family) > 1:
            columns = (group_column(family_key), *_FIGURES)
            rows = [row for family in by_family.values() for row in family]
            title = f"By {columns[0].title.lower()}{words}"
            tables.append(Table(f"{name}_by_{family_key}", title, columns, rows, drawn=_POINT))
    about = (
        "The difficulty at which the score falls halfway from perfect to guessing, on a logistic "
        f"curve. Higher is better. Only the {part_key}s that were scored at every level count."
    )
    return Section("Breaking point", about, findings, tables=tables)


def _levels(run: Run) -> Levels:
    levels = defaultdict(list)
    for part in run.parts:
        for tally in part.tallies.values():
            level = str(tally.groups.get("difficulty", part.info.data.get("difficulty")))
            if level.isdecimal():
                levels[int(level)].append(tally)
    return dict(sorted(levels.items()))


def _partial_levels(run: Run) -> set[int]:
    return {level for part in run.parts if not part.summary["complete"] for level in _levels(part)}


def _rows(run: Run, levels: Levels, part_key: str) -> Iterator[Sequence[Cell]]:
    """One row, if the items allow it. A level with other tasks would bend the curve."""
    held = [{tally.groups.get(part_key) for tally in each} for each in levels.values() if each]
    everywhere = set.intersection(*held) if held else set()
    fitted = []
    for level, tallies in levels.items():
        kept = [tally for tally in tallies if tally.groups.get(part_key) in everywhere]
        if sample := sample_of((tally.right, tally.tried, tally.cluster) for tally in kept):
            fitted.append(Level(level, sample, fmean(tally.chance for tally in kept)))
    if found := breaking_point(fitted):
        lowest, highest = fitted[0].difficulty, fitted[-1].difficulty
        value, low, high = (
            min(max(figure, lowest - BEYOND_LEVELS), highest + BEYOND_LEVELS)
            for figure in (found.value, found.ci_low, found.ci_high)
        )
        yield (
            run.label,
            Interval(value, low, high, within=(lowest, highest)),
            {-math.inf: "below", math.inf: "above"}.get(found.value, "within"),
            ", ".join(str(level.difficulty) for level in fitted),
            sum(level.sample.n for level in fitted),
        )


def _finding(row: Sequence[Cell]) -> str:
    label, point, position, *_ = row
    return f"{label} breaks {_PLACES[str(position)]} {with_span(point, 'level')}."
