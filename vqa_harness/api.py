"""A whole run, from its options to its report. Both benchmarks' `run` and commands call this."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from vqa_harness.core.request import Request
from vqa_harness.report import gate
from vqa_harness.report.analyses import ReportedBenchmark
from vqa_harness.report.build import build
from vqa_harness.report.html.page import write_page
from vqa_harness.report.runs import open_run, shared_digests
from vqa_harness.runs.dry_run import dry_run
from vqa_harness.runs.early_stop import Base
from vqa_harness.runs.execute import execute
from vqa_harness.runs.options import RunOptions
from vqa_harness.runs.plan import Plan, plan_runs
from vqa_harness.runs.store.folder import REPORT, RunFolder
from vqa_harness.runs.store.summary import write_summary
from vqa_harness.system.console import messages, printable

StrPath = str | os.PathLike[str]
Summary = dict[str, Any]
# A spec or a function, or for a grid a list of those, or of dicts with a model's own options.
Models = str | Callable[[Request], Any] | Sequence[Any]

logger = logging.getLogger(__name__)


def run(
    benchmark: ReportedBenchmark[Any], config: Any, selection: Mapping[str, Any], **options: Any
) -> Summary | list[Summary]:
    """The summary, or one for each run of a grid. A dry run gives estimates instead."""
    with messages():
        parsed = RunOptions.parse(benchmark.options, **options)
        results = carry_out(benchmark, plan_runs(benchmark, config, selection, parsed))
    return results if len(results) > 1 else results[0]


def carry_out(
    benchmark: ReportedBenchmark[Any], plan: Plan, tell: Callable[[str], object] = logger.info
) -> list[Summary]:
    """`tell` gets the verdict on a grid."""
    base = _base_of(plan, plan.options.against) if plan.options.against else None
    if plan.options.dry_run:
        return [dry_run(plan, run) for run in plan.runs]
    try:
        execute(plan, base)
    finally:
        ended = [(run.folder, run.summary) for run in plan.runs if run.summary]
        if verdict := write_reports(benchmark, ended, plan.out):
            tell(verdict)
    return [summary for _, summary in ended]


def _base_of(plan: Plan, path: Path) -> Base:
    base = gate.open_side(plan.benchmark, path)
    for run in plan.runs:
        gate.check_comparable(base, run.items.origin, run.info.settings)
    usable = set(shared_digests([base]))
    return {i.id: base.tallies[i.digest] for i in base.folder.items() if i.digest in usable}


def compare(benchmark: ReportedBenchmark[Any], base: StrPath, new: StrPath) -> dict[str, Any]:
    with messages():
        return gate.compare(benchmark, Path(base).expanduser(), Path(new).expanduser())


def finish(benchmark: ReportedBenchmark[Any], folder: RunFolder) -> Summary:
    """Write a run's summary and its report. The caller holds the folder's lock."""
    summary = write_summary(benchmark, folder)
    write_reports(benchmark, [(folder, summary)], folder.path)
    return summary


def write_reports(
    benchmark: ReportedBenchmark[Any], ended: Sequence[tuple[RunFolder, Summary]], out: Path
) -> str:
    """A page for each run. Several get one in `out` too, whose verdict is returned."""
    runs = [open_run(benchmark, *each) for each in ended]
    for each in runs:
        write_page(build(benchmark, [each]), each.folder.path / REPORT)
    if len(runs) < 2:
        return ""
    report = build(benchmark, runs)
    write_page(report, out / REPORT)
    return printable("\n".join([*report.verdict.lines, f"The sweep's report: {out / REPORT}"]))
