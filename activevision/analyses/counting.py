"""Counting: the count given against the true one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median

from activevision.analyses.grouping import READABLE_ONLY, TASK, Answered, by_task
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
    counted,
    with_span,
    written,
)
from vqa_harness.report.runs import Answers, Run
from vqa_harness.stats.association import Line, fit_line, mean_interval

# One such reply would decide the slope alone.
WILD_COUNT = 1000
MIN_ITEMS = 5

_SLOPE = Column("slope", "Slope", "number", ranged=True)
_FIGURES = (
    _SLOPE,
    Column("slope_within_tasks", "Within tasks", "number", ranged=True),
    Column("mean_error", "Mean error", "number", ranged=True),
    ITEMS,
)


@dataclass(frozen=True)
class _Counts:
    """Each item's true count and the mean of those given, without the `wild` replies."""

    true: Sequence[int]
    given: Sequence[float]
    tasks: Sequence[str]
    wild: int

    @property
    def line(self) -> Line | None:
        return fit_line(self.true, self.given)

    @property
    def slope(self) -> Interval | None:
        return _slope_of(self.line)

    @property
    def slope_within_tasks(self) -> Interval | None:
        return _slope_of(fit_line(self.true, self.given, self.tasks))

    @property
    def error(self) -> Interval | None:
        found = mean_interval([a - b for a, b in zip(self.given, self.true, strict=True)])
        return Interval(*found) if found else None

    def cells(self) -> tuple[Cell, ...]:
        return self.slope, self.slope_within_tasks, self.error, len(self.true)


def counting(answered: Answered) -> Section:
    counts = {run: _counts(items) for run, items in answered.items()}
    rows = [(run.label, *each.cells()) for run, each in counts.items()]
    tasks = [
        (task, run.label, *_counts(items).cells())
        for task, runs in by_task(answered).items()
        for run, items in runs.items()
    ]
    crowding = [row for run, items in answered.items() for row in _crowding(run, items)]
    crowding.sort(key=lambda row: row[0] == "crowded")
    scenes = (Column("scenes", "Scenes"), RUN, *_FIGURES)
    note = "Each task's items are split at their median count."
    tables = [
        Table("counting", "All counting tasks", (RUN, *_FIGURES), rows, "", _SLOPE, 1.0),
        Table("counting_by_task", "By task", (TASK, RUN, *_FIGURES), tasks, "", _SLOPE, 1.0, True),
        Table("counting_by_crowding", "By crowding", scenes, crowding, note, _SLOPE, 1.0, True),
    ]
    about = (
        "A perfect counter has a slope of 1, on the dashed line. Below 1, the count given grows "
        "more slowly than the scene. Tasks differ in their counts, so even a guess that suits its "
        f"task has some slope; within tasks it has none. {READABLE_ONLY}"
    )
    return Section(
        "Counting",
        about,
        [f"{run.label} {_finding(each)}." for run, each in counts.items()],
        [_plot(run, each) for run, each in counts.items() if each.true],
        tables if rows else [],
    )


def _counts(items: Sequence[Answers]) -> _Counts:
    true, given, tasks, wild = [], [], [], 0
    for item in items:
        tame = [count for _, reading in item.readings if (count := int(reading)) <= WILD_COUNT]
        wild += len(item.readings) - len(tame)
        if tame:
            true.append(int(item.answer))
            given.append(fmean(tame))
            tasks.append(item.groups["task"])
    return _Counts(true, given, tasks, wild)


def _crowding(run: Run, items: Sequence[Answers]) -> list[Sequence[Cell]]:
    halves = defaultdict(list)
    for runs in by_task({run: items}).values():
        middle = median(int(item.answer) for item in runs[run])
        for item in runs[run]:
            halves["crowded" if int(item.answer) > middle else "sparse"].append(item)
    return [(half, run.label, *_counts(members).cells()) for half, members in halves.items()]


def _slope_of(line: Line | None) -> Interval | None:
    return Interval(line.slope, line.ci_low, line.ci_high) if line else None


def _finding(counts: _Counts) -> str:
    slope, within, error = counts.slope, counts.slope_within_tasks, counts.error
    items = counted(len(counts.true), "item")
    wild = f". Counts above {WILD_COUNT:,}, left out: {counts.wild}" * bool(counts.wild)
    if len(counts.true) < MIN_ITEMS or not slope or not error:
        return f"has too few different counts to judge: {items}{wild}"
    gap = written(abs(sum(counts.given) / sum(counts.true) - 1), "share")
    if error.is_below(0) or error.is_above(0):
        habit = f"{'undercounts' if error.value < 0 else 'overcounts'} by {gap}"
    elif (within or slope).is_below(1):
        habit = "gives counts that do not keep up with the scene"
    else:
        habit = "shows no clear bias in its counts"
    figures = f"the slope is {with_span(slope, 'number')} on {items}"
    if within and len(set(counts.tasks)) > 1:
        figures += f", and {with_span(within, 'number')} within tasks"
    return f"{habit}: {figures}{wild}"


def _plot(run: Run, counts: _Counts) -> Plot:
    """Items with the same two counts are one dot, so that a large run is no larger a plot."""
    dots = sorted(
        {(true, round(given)) for true, given in zip(counts.true, counts.given, strict=True)}
    )
    fit = (line.intercept, line.slope) if (line := counts.line) else None
    series = Series(run.label, run.label, [(x, Interval(y)) for x, y in dots], False, fit)
    axes = Axis("True count", "count"), Axis("Count given", "count")
    return Plot("Count given against true count", *axes, [series], square=True)
