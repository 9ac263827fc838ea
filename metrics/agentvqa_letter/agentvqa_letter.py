"""Accuracy on AgentVQA's multiple-choice items, read from raw replies."""

import evaluate

from agentvqa.metric import LetterMetric
from vqa_harness.hf.metric import FEATURES

_INPUTS = """
Args:
    predictions: each item's raw reply. None or an empty reply is unanswered.
    references: each item's right letter, or its whole dataset row.
    options (optional): each item's option texts, as the model saw them.
    domains, sources (optional): each item's domain or source.
Returns:
    accuracy, accuracy_answered, ci_low, ci_high (fractions), n and unanswered (counts).
    With options also chance; with domains or sources also by_domain and by_source.
"""

_CITATION = """\
@misc{agentvqa,
  title = {AgentVQA: A Unified Benchmark for Agentic Visual Understanding},
  author = {Advait Gupta and Sachin Konan and Tom Yin and Gabriel Sarch and Zhuang Liu},
  eprint = {2610.31494},
  archivePrefix = {arXiv},
}
"""


class AgentvqaLetter(LetterMetric):
    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description=__doc__, citation=_CITATION, inputs_description=_INPUTS, features=FEATURES
        )
