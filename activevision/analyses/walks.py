"""Walks: the share that is still right after each step."""

from collections.abc import Sequence
from itertools import takewhile

from activevision.analyses.grouping import READABLE_ONLY, TASK, Answered, by_task
from activevision.scoring.answers import canonical
from vqa_harness.report.content import (
    RUN,
    Axis,
    Column,
    Interval,
    Plot,
    Section,
    Series,
    Table,
    counted,
    with_span,
)
from vqa_harness.report.runs import Answers
from vqa_harness.stats.intervals import Estimate, estimate

_RIGHT = Column("still_right", "Still right", "share", ranged=True)
_COLUMNS = (RUN, Column("step", "Step", "count"), _RIGHT, Column("n", "Walks this long", "count"))


def walks(answered: Answered) -> Section:
    curves = {run: _curve(items) for run, items in answered.items()}
    rows = [
        (run.label, step, Interval.of(right), right.n)
        for run, curve in curves.items()
        for step, right in enumerate(curve, 1)
    ]
    plots, task_rows = [], []
    for task, runs in by_task(answered).items():
        series = []
        for run, items in runs.items():
            steps = [(k, Interval.of(right), right.n) for k, right in enumerate(_curve(items), 1)]
            task_rows += [(task, run.label, *step) for step in steps]
            series.append(Series(run.label, run.label, [(k, y) for k, y, _ in steps if y]))
        title = task.replace("_", " ").capitalize()
        plots.append(Plot(title, Axis("Step", "count"), Axis("Still right", "share"), series))
    tables = [
        Table("walks", "Step by step", _COLUMNS, rows, drawn=_RIGHT, folded=True),
        Table("walks_by_task", "By task", (TASK, *_COLUMNS), task_rows, drawn=_RIGHT, folded=True),
    ]
    about = (
        "Among the walks with at least so many steps, the share whose letters are all right up to "
        f"there. {READABLE_ONLY}"
    )
    findings = [f"{run.label} {_finding(curve)}." for run, curve in curves.items()]
    return Section("Walks", about, findings, plots, tables if rows else [])


def _curve(items: Sequence[Answers]) -> list[Estimate]:
    """The share still right after step 1, step 2 and so on."""
    walked = []
    for item in items:
        true = canonical(item.answer, "sequence").split(", ")
        agreeing = (map(str.__eq__, true, reading.split(", ")) for _, reading in item.readings)
        walked.append((len(true), [sum(takewhile(bool, steps)) for steps in agreeing]))
    return [
        estimate(
            (sum(right >= step for right in rights), len(rights))
            for length, rights in walked
            if length >= step
        )
        for step in range(1, max(length for length, _ in walked) + 1)
    ]


def _finding(curve: Sequence[Estimate]) -> str:
    for step, right in enumerate(curve, 1):
        if right.ci_high < 0.5:
            return f"loses most walks by step {step}: {_still_right(right)}"
    # The last steps may be those of a few long walks alone.
    usual = [right for right in curve if 2 * right.n >= curve[0].n]
    for step, right in enumerate(usual, 1):
        if (right.score or 0) < 0.5:
            return f"may lose most walks by step {step}: {_still_right(right)}"
    return f"keeps at least half of its walks to step {len(usual)}: {_still_right(usual[-1])}"


def _still_right(right: Estimate) -> str:
    return f"{with_span(Interval.of(right), 'share')} of {counted(right.n, 'walk')} are still right"
