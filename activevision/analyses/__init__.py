"""What ActiveVision adds to a report: the paper's figures, and its three signatures."""

from collections.abc import Sequence

from activevision.analyses.counting import counting
from activevision.analyses.differences import differences
from activevision.analyses.grouping import of_type
from activevision.analyses.paper import PAPER
from activevision.analyses.walks import walks
from vqa_harness.report.analyses import Analyses
from vqa_harness.report.content import Section
from vqa_harness.report.runs import Run


def _signatures(runs: Sequence[Run]) -> list[Section]:
    answered = {run: list(run.answers()) for run in runs}
    return [
        counting(of_type(answered, "integer")),
        walks(of_type(answered, "sequence")),
        differences(of_type(answered, "set")),
    ]


ANALYSES = Analyses(PAPER, _signatures)
