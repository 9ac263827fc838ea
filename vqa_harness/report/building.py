"""From runs to a whole report."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from vqa_harness.benchmark import Benchmark
from vqa_harness.report import scores
from vqa_harness.report.content import Section
from vqa_harness.report.runs import Run, labelled
from vqa_harness.report.verdict import Verdict, verdict


@dataclass(frozen=True)
class Report:
    """The first of the `sections` is the scores."""

    benchmark: Benchmark[Any]
    runs: Sequence[Run]
    verdict: Verdict
    sections: Sequence[Section]


def build(benchmark: Benchmark[Any], runs: Sequence[Run]) -> Report:
    runs = labelled(runs)
    sections = [
        scores.scores(runs),
        scores.breakdowns(benchmark, runs),
        scores.repeats(runs),
        scores.settings(runs),
    ]
    filled = [section for section in sections if section.tables or section.findings]
    return Report(benchmark, runs, verdict(runs), filled)
