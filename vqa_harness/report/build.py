"""From runs to a whole report."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from vqa_harness.report.analyses import ReportedBenchmark
from vqa_harness.report.content import Section
from vqa_harness.report.runs import Run, labelled
from vqa_harness.report.sections import scores
from vqa_harness.report.sections.ablations import ablations
from vqa_harness.report.sections.comparisons import all_pairs, comparisons
from vqa_harness.report.sections.published import placement
from vqa_harness.report.sections.ranks import OtherScores, rank_agreement
from vqa_harness.report.sections.sweeps import sweeps
from vqa_harness.report.sections.verdict import Verdict, verdict


@dataclass(frozen=True)
class Report:
    """The `runs` go from the highest score down. The first of the `sections` is their scores."""

    benchmark: ReportedBenchmark[Any]
    runs: Sequence[Run]
    verdict: Verdict
    sections: Sequence[Section]


def build(
    benchmark: ReportedBenchmark[Any], runs: Sequence[Run], other: OtherScores | None = None
) -> Report:
    runs = scores.ranked(labelled(runs))
    pairs = all_pairs(runs)
    sections = [
        scores.scores(runs),
        comparisons(runs, pairs),
        scores.costs(runs),
        *sweeps(runs),
        *ablations(benchmark, runs),
        scores.breakdowns(benchmark, runs),
        placement(benchmark, runs),
        *benchmark.analyses.sections(runs),
        scores.repeats(runs),
        *([rank_agreement(benchmark, runs, other)] if other else []),
        scores.settings(runs),
    ]
    filled = [
        section for section in sections if section.tables or section.findings or section.plots
    ]
    return Report(benchmark, runs, verdict(runs, pairs), filled)
