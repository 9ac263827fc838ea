"""What this benchmark adds to a report."""

from agentvqa.analyses.paper import PAPER
from vqa_harness.report.analyses import Analyses

ANALYSES = Analyses(PAPER, lambda runs: [])
