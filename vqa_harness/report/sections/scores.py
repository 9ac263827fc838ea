"""The runs' own scores: overall, by group, across repeats, and the settings behind them."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from vqa_harness.core.benchmark import Benchmark
from vqa_harness.report.content import (
    CHANCE,
    ITEMS,
    RUN,
    SCORE,
    Axis,
    Cell,
    Column,
    Interval,
    Plot,
    Section,
    Series,
    Table,
    counted,
    written,
)
from vqa_harness.report.runs import Run, by_origin, shared_digests
from vqa_harness.runs.summary_text import ORIGIN_WORDS
from vqa_harness.stats.intervals import Scored, estimate

COST = Column("cost_per_reply", "Cost a reply", "dollars")
COST_AXIS = Axis("Cost a reply", "dollars", log=True)
SCORE_AXIS = Axis("Score", "share")
MAX_OPEN_ROWS = 30
MAX_SETTING_CHARS = 2000

_GROUP_TITLES = {"category": "family"}
_SCORES = (
    RUN,
    SCORE,
    ITEMS,
    CHANCE,
    Column("kind", "Kind"),
    COST,
    Column("seconds_per_reply", "Time a reply", "seconds"),
    Column("cost", "Cost", "dollars"),
    Column("complete", "Complete"),
    Column("origin", "Origin", on_page=False),
    Column("leader", "Leader", on_page=False),
)


def group_column(key: str) -> Column:
    return Column(key, _GROUP_TITLES.get(key, key).capitalize())


def cohorts(runs: Sequence[Run]) -> Iterator[tuple[str, str, list[Run]]]:
    """The runs of each origin, after what their tables add to a name and to a title."""
    groups = by_origin(runs)
    for origin, members in groups.items():
        several = len(groups) > 1
        yield f"_{origin}" * several, f", {origin} items" * several, members


def ranked(runs: Sequence[Run]) -> list[Run]:
    return sorted(runs, key=lambda run: -run.score.value if run.score else 1)


def scores(runs: Sequence[Run], leaders: Sequence[Run]) -> Section:
    tables = []
    for suffix, _, members in cohorts(runs):
        same = all(run.tallies.keys() == members[0].tallies.keys() for run in members)
        rows = [
            (
                *(run.label, run.score, run.summary["n"], run.summary["chance"], run.kind),
                *(run.for_each_reply("cost"), run.for_each_reply("seconds"), run.summary["cost"]),
                *(_completeness(run), run.origin, "yes" if run in leaders else "no"),
            )
            for run in ranked(members)
        ]
        title = f"On {ORIGIN_WORDS[members[0].origin]}"
        note = "" if same else "These runs scored different items, so their order proves nothing."
        if pools := [len(run.parts) for run in members if run.pooled_from]:
            note += f" Pooled by model: {sum(pools)} runs on separate items."
        tables.append(Table(f"scores{suffix}", title, _SCORES, rows, note.strip(), SCORE, CHANCE))
    return Section("Scores", tables=tables)


def _completeness(run: Run) -> str:
    if run.summary["complete"]:
        return "yes"
    return "stopped early" if run.stopped_early else "no"


def costs(runs: Sequence[Run]) -> Section:
    """Each score against its cost, where models with a known cost scored the same items."""
    plots = []
    for _, words, members in cohorts([run for run in runs if not run.is_acting]):
        priced = {run: cost for run in members if (cost := run.for_each_reply("cost"))}
        digests = shared_digests(list(priced)) if len({r.info.model for r in priced}) > 1 else []
        series = [
            Series(run.label, run.label, [(cost, score)])
            for run, cost in priced.items()
            if (score := Interval.of_score(run.scored_on(digests)))
        ]
        title = f"On {counted(len(digests), 'shared item')}{words}"
        plots += [Plot(title, COST_AXIS, SCORE_AXIS, series)] if series else []
    about = "Up and to the left is better. A run that was free, or of unknown cost, is not drawn."
    return Section("Score against cost", about, plots=plots)


def breakdowns(benchmark: Benchmark[Any], runs: Sequence[Run]) -> Section:
    tables = []
    for suffix, words, members in cohorts(runs):
        for key in benchmark.breakdowns:
            groups = defaultdict(list)
            for run in members:
                for name, group in run.summary.get(f"by_{key}", {}).items():
                    cells = Interval.of_score(group), group["n"], group["chance"]
                    groups[name].append((name, run.label, *cells))
            if len(groups) < 2:
                continue
            rows = [row for name in benchmark.in_order(groups) for row in groups[name]]
            column, is_detail = group_column(key), key != benchmark.breakdowns[0]
            tables.append(
                Table(
                    f"by_{key}{suffix}",
                    f"By {column.title.lower()}{words}",
                    (column, RUN, SCORE, ITEMS, CHANCE),
                    rows,
                    drawn=SCORE,
                    mark=CHANCE,
                    folded=len(rows) > MAX_OPEN_ROWS or (len(runs) > 1 and is_detail),
                )
            )
    about = "A small group has a wide interval, so a gap between two of them may be chance."
    return Section("Breakdowns", about, tables=tables)


def repeats(runs: Sequence[Run]) -> Section:
    findings = []
    rows: list[Sequence[Cell]] = []
    for run in runs:
        passes = _passes(run) if run.info.settings.get("repeats", 1) > 1 else []
        if not passes or not passes[0]:
            continue
        estimates = [estimate(items) for items in passes]
        rows += [(run.label, k, Interval.of(e), e.n) for k, e in enumerate(estimates, 1)]
        shares = [each.score or 0.0 for each in estimates]
        unsteady = sum(len(set(item)) > 1 for item in zip(*passes, strict=True))
        findings.append(
            f"{run.label}: {len(passes)} repeats score from {written(min(shares), 'share')} to "
            f"{written(max(shares), 'share')}. The verdict changes on {unsteady:,} of "
            f"{counted(len(passes[0]), 'item')}."
        )
    columns = (RUN, Column("repeat", "Repeat", "count"), SCORE, ITEMS)
    votes = [row for run in runs for row in _vote_rows(run)]
    together = (RUN, Column("measure", "Measure"), SCORE, ITEMS)
    tables = [
        Table("votes", "The repeats together", together, votes, drawn=SCORE),
        Table("repeats", "Each repeat alone", columns, rows, drawn=SCORE),
    ]
    about = (
        "Majority vote scores the commonest answer, and tied answers share the credit. pass@k is "
        "how often k replies hold a right one, so guessing raises it too. All but the mean are on "
        "the items that have a reply in every repeat."
    )
    return Section("Spread across repeats", about, findings, tables=tables if rows else [])


def _vote_rows(run: Run) -> list[Sequence[Cell]]:
    if "majority_vote" not in run.summary:
        return []
    measures = {"mean": run.summary, "majority vote": run.summary["majority_vote"]}
    measures |= {f"pass@{k}": each for k, each in run.summary["pass_at"].items()}
    return [(run.label, name, Interval.of_score(m), m["n"]) for name, m in measures.items()]


def _passes(run: Run) -> list[list[Scored]]:
    """For each repeat, the right and all attempts at the items that every repeat reached."""
    tried: dict[int, Counter[str]] = defaultdict(Counter)
    right: dict[int, Counter[str]] = defaultdict(Counter)
    clusters = {item.id: item.cluster for item in run.folder.items()}
    ids = {item_id: item_id for item_id in clusters}
    for attempt in run.folder.attempts():
        if attempt.status != "failed" and (item_id := ids.get(attempt.id)):
            tried[attempt.repeat][item_id] += 1
            right[attempt.repeat][item_id] += bool(attempt.correct)
    whole = [item_id for item_id in ids if all(item_id in made for made in tried.values())]
    passes: list[list[Scored]] = [
        [(right[k][i], tried[k][i], clusters[i]) for i in whole] for k in sorted(tried)
    ]
    return passes if len(passes) > 1 else []


def settings(runs: Sequence[Run]) -> Section:
    rows = []
    for run in runs:
        info = run.info
        made = {"package_version": info.package_version, "created": info.created}
        for name, value in {**info.data, **info.settings, **made}.items():
            if value is not None:
                text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
                cut = "…" * (len(text) > MAX_SETTING_CHARS)
                rows.append((run.label, name, text[:MAX_SETTING_CHARS] + cut))
    columns = (RUN, Column("setting", "Setting"), Column("value", "Value"))
    table = Table("settings", "The items and the settings", columns, rows, folded=True)
    return Section("Settings", tables=[table] if rows else [])
