"""Whether another benchmark ranks models as this one does."""

import logging
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vqa_harness.core.errors import InputError, some
from vqa_harness.data.tables import Row, number, read_table
from vqa_harness.report.analyses import ReportedBenchmark
from vqa_harness.report.content import (
    Axis,
    Cell,
    Column,
    Interval,
    Plot,
    Section,
    Series,
    Table,
    listed,
    with_span,
    written,
)
from vqa_harness.report.runs import Run, by_origin, shared_digests
from vqa_harness.report.sections.scores import MAX_OPEN_ROWS, SCORE_AXIS, group_column
from vqa_harness.stats.association import MIN_RANKED, spearman
from vqa_harness.stats.significance import ALPHA

OVERALL = "overall"
MAX_PLOTS = 6

_RHO = Column("rho", "Spearman's ρ", "number", ranged=True)
_NO_SCORE = ("", "-", "–", "—", "n/a", "#n/a", "na", "nan", "none", "null")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class OtherScores:
    """A user's table. `scores` maps each benchmark's heading to the scores by model."""

    path: Path
    models: Sequence[str]
    scores: Mapping[str, Mapping[str, float]]


@dataclass(frozen=True)
class _Field:
    """The contestants that a table names. `scores` are by its names, overall and in each group."""

    name: str
    words: str
    scores: Mapping[str, Mapping[str, float]]


def read_scores(path: Path) -> OtherScores:
    """A `model` column, and one for each benchmark. Columns of words are passed over."""
    rows: dict[str, Row] = {}
    for row in read_table(path, ["model"], aliases={"model_name": "model"}):
        name = str(row.values["model"] or "").strip()
        if not _key(name):
            raise InputError(f"{row.place} names no model. Name it, or delete the row.")
        if (first := rows.setdefault(_key(name), row)) is not row:
            raise InputError(f"{name} is in {first.place} and in {row.place}. Keep one of them.")
    headings = {key: text for row in rows.values() for key, text in row.headings.items()}
    scores = {
        heading: found
        for column, heading in headings.items()
        if column != "model" and heading and (found := _column(rows.values(), column, heading))
    }
    if not scores:
        raise InputError(f"{path} has no column of scores. Put one beside the model column.")
    return OtherScores(path, [_model(row) for row in rows.values()], scores)


def rank_agreement(
    benchmark: ReportedBenchmark[Any], runs: Sequence[Run], other: OtherScores
) -> Section:
    key = benchmark.breakdowns[0]
    results = {_key(result.name): result for result in benchmark.analyses.paper.results}
    named = {model: results[_key(model)] for model in other.models if _key(model) in results}
    published = {model: {OVERALL: r.score, **r.by_group} for model, r in named.items()}
    fields = [
        *_own_fields(runs, key, other),
        _Field("published", "the published figures", published),
    ]
    usable = [field for field in fields if len(field.scores) >= MIN_RANKED]
    unknown = [model for model in other.models if all(model not in f.scores for f in fields)]
    if not usable:
        known = [run.label for run in runs] + [result.name for result in results.values()]
        raise InputError(
            f"Rank agreement needs {MIN_RANKED} models, and {other.path} names "
            f"{max(len(field.scores) for field in fields)} that were scored on the same items.\n"
            f"Name them as the runs or the published figures are named: {some(known)}."
        )
    findings, plots, tables = [], [], []
    for field in usable:
        rows = list(_agreements(field, other))
        findings += [_finding(field, row) for row in rows if row[1] == OVERALL]
        plots += [_plot(benchmark, field, *scores) for scores in other.scores.items()]
        columns = (Column("benchmark", "Benchmark"), group_column(key), _RHO)
        more = (Column("n", "Models", "count"), Column("p", "p", "p"))
        name, title = f"rank_agreement_{field.name}", f"Against {field.words}"
        note, folded = f"The models: {listed(list(field.scores))}.", len(rows) > MAX_OPEN_ROWS
        tables.append(Table(name, title, columns + more, rows, note, _RHO, 0.0, folded))
    if unknown:
        findings.append(f"Left out, since they match no run or published figure: {some(unknown)}.")
    about = (
        "At 1 both benchmarks put the models in one order, and at 0 the orders are unrelated. "
        "Each p is for its row alone, and the scores are taken as exact."
    )
    drawable = [plot for plot in plots if plot.series[0].points]
    return Section("Rank agreement", about, findings, drawable[:MAX_PLOTS], tables)


def _key(name: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def _model(row: Row) -> str:
    return str(row.values["model"]).strip()


def _column(rows: Iterable[Row], column: str, heading: str) -> dict[str, float]:
    scores, faults, signs = {}, [], {}
    for row in rows:
        cell = row.values.get(column)
        if str(cell).strip().lower() in _NO_SCORE:
            continue
        try:
            scores[_model(row)] = value = number(cell, f"{row.place}, {heading}")
        except InputError as error:
            faults.append((error, bool(re.fullmatch(r"\W*\d[\d.,\s%*†]*", str(cell)))))
            continue
        if "%" in str(cell) or 0 < value <= 1:
            signs["%" in str(cell)] = row.place
    if faults and (scores or any(is_numeric for _, is_numeric in faults)):
        raise faults[0][0]
    if len(signs) > 1:
        raise InputError(
            f"{heading} is a percentage in {signs[True]}, and may be a fraction in "
            f"{signs[False]}. Write them all one way."
        )
    return scores


def _own_fields(runs: Sequence[Run], key: str, other: OtherScores) -> Iterator[_Field]:
    cohorts = by_origin(run for run in runs if run.tallies)
    for origin, members in cohorts.items():
        matched = {model: run for model in other.models if (run := _run_of(model, members))}
        if len(set(matched.values())) < len(matched):
            raise InputError(f"Two rows of {other.path} name the same run. Keep one of them.")
        chosen = list(matched.values())
        digests = shared_digests(chosen) if chosen else []
        groups = defaultdict(list, {OVERALL: list(digests)})
        for digest in digests:
            groups[chosen[0].tallies[digest].groups.get(key, "")].append(digest)
        scores = {
            model: {group: run.scored_on(within)["score"] for group, within in groups.items()}
            for model, run in matched.items()
            if digests
        }
        if 0 < len(scores) < MIN_RANKED:
            logger.warning("%s names too few of the runs to rank them.", other.path)
        name = f"runs_{origin}" if len(cohorts) > 1 else "runs"
        yield _Field(name, f"these runs, on their {len(digests):,} shared {origin} items", scores)


def _run_of(model: str, runs: Sequence[Run]) -> Run | None:
    """A run goes by its label, with or without the provider, and else by its model's name."""
    for names in (
        (run.label for run in runs),
        (run.name for run in runs),
        (run.info.model for run in runs),
    ):
        found = [
            run
            for run, name in zip(runs, names, strict=True)
            if _key(model) in map(_key, (name, name.partition(":")[2], name.rpartition("/")[2]))
        ]
        if len(found) > 1:
            raise InputError(
                f"{model} could be several runs: {some(run.label for run in found)}.\n"
                "Write one of those names in its place."
            )
        if found:
            return found[0]
    return None


def _agreements(field: _Field, other: OtherScores) -> Iterator[Sequence[Cell]]:
    groups = list(next(iter(field.scores.values())))
    for heading, theirs in other.scores.items():
        models = [model for model in field.scores if model in theirs]
        # With one group, its row would repeat the overall one.
        for group in groups if len(groups) > 2 else [OVERALL]:
            ours = [field.scores[model][group] for model in models]
            found = spearman(ours, [theirs[model] for model in models])
            rho = Interval(found.rho, found.ci_low, found.ci_high) if found else None
            yield heading, group, rho, len(models), found.p if found else None


def _finding(field: _Field, row: Sequence[Cell]) -> str:
    heading, _, rho, models, p = row
    if not isinstance(rho, Interval) or not isinstance(p, float):
        return f"{heading} against {field.words}: too few models with different scores."
    words = "The orders agree" if rho.value > 0 else "The orders run against each other"
    return (
        f"{heading} against {field.words}: ρ is {with_span(rho, 'number')} over {models} models, "
        f"with p {written(p, 'p')}. {words if p < ALPHA else 'That could be chance'}."
    )


def _plot(
    benchmark: ReportedBenchmark[Any], field: _Field, heading: str, theirs: Mapping[str, float]
) -> Plot:
    models = [model for model in field.scores if model in theirs]
    points = [(theirs[model], Interval(field.scores[model][OVERALL])) for model in models]
    series = Series(field.words, "", points, joined=False, names=models)
    title = f"{benchmark.title} against {heading}"
    return Plot(title, Axis(heading, "number"), SCORE_AXIS, [series])
