"""Spotting differences: misses and false alarms."""

from collections.abc import Sequence
from dataclasses import dataclass

from activevision.analyses.grouping import READABLE_ONLY, TASK, Answered, by_task
from activevision.scoring.answers import canonical
from vqa_harness.report.content import (
    RUN,
    Cell,
    Column,
    Interval,
    Section,
    Table,
    listed,
    with_span,
)
from vqa_harness.report.runs import Answers
from vqa_harness.stats.intervals import Estimate, estimate

# Below this share, a fault is a slip and not a habit.
HABIT_SHARE = 0.25

_SHARE = Column("share", "Share", "share", ranged=True)
_COLUMNS = (Column("fault", "Fault"), RUN, _SHARE, Column("n", "Items", "count"))


@dataclass(frozen=True)
class _Faults:
    misses: Estimate
    false_alarms: Estimate
    says_none: Estimate


def differences(answered: Answered) -> Section:
    tasks = [(task, *row) for task, runs in by_task(answered).items() for row in _rows(runs)]
    note = (
        "Misses: the share of the cells that differ which a reply does not name. False alarms: "
        "the share of replies that name a cell which does not differ. Says none: the share of "
        "replies that say “none” where something differs."
    )
    tables = [
        Table("differences", "Misses and false alarms", _COLUMNS, _rows(answered), note, _SHARE),
        Table("differences_by_task", "By task", (TASK, *_COLUMNS), tasks, "", _SHARE, None, True),
    ]
    findings = [f"{run.label} {_finding(_faults(items))}." for run, items in answered.items()]
    about = f"The tasks that ask which cells or segments differ. {READABLE_ONLY}"
    return Section("Differences", about, findings, tables=tables if answered else [])


def _rows(answered: Answered) -> list[Sequence[Cell]]:
    faults = {run: vars(_faults(items)) for run, items in answered.items()}
    return [
        (name.replace("_", " "), run.label, Interval.of(found[name]), found[name].n)
        for name in ("misses", "false_alarms", "says_none")
        for run, found in faults.items()
    ]


def _members(answer: str) -> set[str]:
    return set(answer.split(", ")) - {"none"}


def _faults(items: Sequence[Answers]) -> _Faults:
    misses, alarms, nones = [], [], []
    for item in items:
        true = _members(canonical(item.answer, "set"))
        named = [_members(reading) for _, reading in item.readings]
        alarms.append((sum(bool(cells - true) for cells in named), len(named)))
        if true:
            misses.append((sum(len(true - cells) for cells in named), len(true) * len(named)))
            nones.append((sum(not cells for cells in named), len(named)))
    return _Faults(estimate(misses), estimate(alarms), estimate(nones))


def _finding(faults: _Faults) -> str:
    misses, alarms, _ = (with_span(Interval.of(fault), "share") for fault in vars(faults).values())
    habits = [
        words
        for fault, words in (
            (faults.says_none, "leans to “none”"),
            (faults.misses, "overlooks differences"),
            (faults.false_alarms, "imagines differences"),
        )
        if fault.ci_low > HABIT_SHARE
    ]
    figures = [f"misses {misses} of the differences"] * bool(faults.misses.n)
    figures.append(f"raises false alarms in {alarms} of its replies")
    return f"{listed(habits) or 'shows no clear habit'}: it {listed(figures)}"
