"""From runs to a whole report."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from vqa_harness.report.analyses import ReportedBenchmark
from vqa_harness.report.content import Section
from vqa_harness.report.pooling import pooled
from vqa_harness.report.runs import Run, labelled
from vqa_harness.report.sections import scores
from vqa_harness.report.sections.ablations import ablations
from vqa_harness.report.sections.comparisons import all_pairs, comparisons
from vqa_harness.report.sections.difficulty import breaking_points, difficulty
from vqa_harness.report.sections.looking import looking
from vqa_harness.report.sections.matrix import matrix
from vqa_harness.report.sections.published import placement
from vqa_harness.report.sections.ranks import OtherScores, rank_agreement
from vqa_harness.report.sections.standings import Standings, standings
from vqa_harness.report.sections.sweeps import sweeps
from vqa_harness.report.sections.verdict import Verdict, verdict


@dataclass(frozen=True)
class Report:
    """The `runs` are pooled, from the highest score down. The first of the `sections` is scores."""

    benchmark: ReportedBenchmark[Any]
    runs: Sequence[Run]
    standings: Sequence[Standings]
    verdict: Verdict
    sections: Sequence[Section]


def build(
    benchmark: ReportedBenchmark[Any], runs: Sequence[Run], other: OtherScores | None = None
) -> Report:
    runs = scores.ranked(labelled(pooled(benchmark, runs)))
    pairs = all_pairs(runs)
    scales = standings(runs, pairs, benchmark.breakdowns[1])
    sections = [
        scores.scores(runs, [run for scale in scales for run in scale.leaders]),
        matrix(benchmark, runs, scales),
        breaking_points(benchmark, runs),
        difficulty(runs),
        looking(runs),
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
    return Report(benchmark, runs, scales, verdict(runs, pairs, scales), filled)
