"""What a benchmark adds to a report."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from vqa_harness.core.benchmark import Benchmark
from vqa_harness.core.item import Item
from vqa_harness.report.content import Section
from vqa_harness.report.runs import Run

R = TypeVar("R")

# An attempt's id, repeat and rotation.
AttemptKey = tuple[str, int, int]


@dataclass(frozen=True)
class Result:
    """A published score. `by_group` holds those of its domains or families."""

    name: str
    kind: str
    score: float
    by_group: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Paper:
    """The authors' results, each of one pass over `items`, or over a group's `group_items`.

    With `divides_by_readable`, their scores leave out the replies that hold no answer. `remarks`
    say how a run was asked, where that bears on its place among them.
    """

    credit: str
    caveat: str
    results: Sequence[Result]
    items: int
    group_items: Mapping[str, int] = field(default_factory=dict)
    divides_by_readable: bool = False
    remarks: Callable[[Run], Sequence[str]] = lambda run: ()


@dataclass(frozen=True)
class Diagnosis:
    """Why a reply is wrong, in the view of `labeller`."""

    kind: str
    reason: str
    labeller: str


@dataclass(frozen=True)
class Analyses:
    """`source_point` turns the reading of a reply that is a point into source pixels."""

    paper: Paper
    sections: Callable[[Sequence[Run]], Sequence[Section]]
    diagnoses: Callable[[Run], Mapping[AttemptKey, Diagnosis]] | None = None
    source_point: Callable[[Item, str], tuple[float, float] | None] | None = None


@dataclass(frozen=True, kw_only=True)
class ReportedBenchmark(Benchmark[R]):
    """A benchmark with its sections of a report. The layers below know only the `Benchmark`."""

    analyses: Analyses
