"""Runs of one model that differ in one setting, as curves."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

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
)
from vqa_harness.report.related_runs import families, reworded
from vqa_harness.report.runs import Run, shared_digests
from vqa_harness.report.sections.comparisons import OWN_FAMILY, Comparison, compared
from vqa_harness.report.sections.scores import COST, COST_AXIS, SCORE_AXIS

_EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")


def sweeps(runs: Sequence[Run]) -> list[Section]:
    return [_effort(runs), _frames(runs)]


def _linked(family: Sequence[Run]) -> Iterator[list[Run]]:
    """A family split into the sweeps over separate sets of items."""
    parts: list[list[Run]] = []
    for run in family:
        if part := next((part for part in parts if shared_digests([*part, run])), None):
            part.append(run)
        else:
            parts.append([run])
    return (part for part in parts if len(part) > 1)


def _sweeps_of(runs: Sequence[Run], setting: str, order: Callable[[Any], Any]) -> list[list[Run]]:
    return [
        sorted(part, key=lambda run: order(run.info.settings.get(setting)))
        for family in families(runs, setting)
        for part in _linked(family)
        if len({run.info.settings.get(setting) for run in part}) > 1
    ]


def _effort_order(effort: object) -> tuple[int, int, str]:
    """The model's default comes first, then named efforts, then budgets of tokens."""
    name = str(effort or "")
    if name in _EFFORTS:
        return 1, _EFFORTS.index(name), name
    return (2, int(name), name) if name.isdecimal() else (3 * bool(name), 0, name)


def _effort(runs: Sequence[Run]) -> Section:
    rows: list[Sequence[Cell]] = []
    plots, ends = [], []
    for sweep in _sweeps_of(runs, "effort", _effort_order):
        digests = shared_digests(sweep)
        efforts = [str(run.info.settings.get("effort") or "default") for run in sweep]
        scores = [run.scored_on(digests) for run in sweep]
        costs = [run.for_each_reply("cost") for run in sweep]
        for run, effort, score, cost in zip(sweep, efforts, scores, costs, strict=True):
            cells = Interval.of_score(score), score["n"], score["chance"], effort, cost
            rows.append((run.label, *cells, run.for_each_reply("output_tokens")))
        # A curve against cost needs every cost. Without one, the efforts stand in their order.
        axis = COST_AXIS if all(costs) else Axis("Effort", "text", names=efforts)
        places = filter(None, costs) if all(costs) else range(len(sweep))
        plots.append(_curve(sweep, axis, places, scores, efforts if all(costs) else ()))
        ends.append((sweep[-1], sweep[0], digests))
    tokens = Column("output_tokens_per_reply", "Output tokens a reply", "count")
    columns = (RUN, SCORE, ITEMS, CHANCE, Column("effort", "Effort"), COST, tokens)
    tables = [Table("effort", "By effort", columns, rows, drawn=SCORE, mark=CHANCE)]
    findings = [pair.sentence() + _cost_ratio(pair) for pair in compared(ends)]
    about = f"What more reasoning buys, on the items that every effort scored. {OWN_FAMILY}"
    return Section("Effort", about, findings, plots, tables if rows else [])


def _cost_ratio(pair: Comparison) -> str:
    more, less = (run.for_each_reply("cost") for run in (pair.first, pair.second))
    return f" It costs {more / less:.1f} times as much a reply." if more and less else ""


def _frames(runs: Sequence[Run]) -> Section:
    rows: list[Sequence[Cell]] = []
    plots, ends, which, unused = [], [], [], []
    for sweep in _sweeps_of(runs, "frames", lambda frames: frames or 0):
        # The prompt gives the frames' times, unless it is a user's template that leaves them out.
        videos = reworded(sweep)
        digests = videos or (shared_digests(sweep) if sweep[0].info.settings.get("prompt") else [])
        if not digests:
            unused.append(f"{_sweep_name(sweep)} was asked the same at every number of frames.")
            continue
        counts = [run.info.settings.get("frames") for run in sweep]
        scores = [run.scored_on(digests) for run in sweep]
        for run, count, score in zip(sweep, counts, scores, strict=True):
            rows.append((run.label, count, Interval.of_score(score), score["n"], score["chance"]))
        axis = Axis("Frames", "text", names=list(map(str, counts)))
        plots.append(_curve(sweep, axis, range(len(sweep)), scores))
        ends.append((sweep[-1], sweep[0], digests))
        which.append("with a video" if videos else "")
    columns = (RUN, Column("frames", "Frames", "count"), SCORE, ITEMS, CHANCE)
    tables = [Table("frames", "By number of frames", columns, rows, drawn=SCORE, mark=CHANCE)]
    findings = [*map(Comparison.sentence, compared(ends), which), *unused]
    about = f"The items with a video, since the others are asked alike at every count. {OWN_FAMILY}"
    return Section("Frames", about, findings, plots, tables if rows else [])


def _curve(
    sweep: Sequence[Run],
    axis: Axis,
    places: Iterable[float],
    scores: Sequence[dict[str, Any]],
    names: Sequence[str] = (),
) -> Plot:
    values = filter(None, map(Interval.of_score, scores))
    model = _sweep_name(sweep)
    series = Series(model, sweep[0].label, list(zip(places, values, strict=True)), names=names)
    return Plot(f"Score against {axis.title.lower()}", axis, SCORE_AXIS, [series])


def _sweep_name(sweep: Sequence[Run]) -> str:
    """From the first run's label to the last's, since one model may have several sweeps."""
    first, last = sweep[0], sweep[-1]
    return f"{first.label} to {last.label.removeprefix(f'{first.name} ')}"
