"""Exact match on ActiveVision's items, read from raw replies."""

import evaluate

from activevision.metric import ExactMetric
from vqa_harness.hf.metric import FEATURES

_INPUTS = """
Args:
    predictions: each item's raw reply. None or an empty reply is unanswered.
    references: each item's right answer, or its whole dataset row.
    tasks, difficulties (optional): each item's task, and its difficulty if that is not 3.
    protocol (optional, in compute): "default", or "official" for the authors' rule.
Returns:
    exact_match, ci_low, ci_high (fractions), n and unanswered (counts).
    With tasks also chance, by_task and by_category.
    If the other protocol scores differently, also exact_match_official or exact_match_default.
"""

_CITATION = """\
@misc{activevision,
  title = {An Exam for Active Observers},
  author = {Jiarui Zhang and Muzi Tao and Shangshang Wang and Ollie Liu and Xuezhe Ma
            and Willie Neiswanger},
  eprint = {2607.16165},
  archivePrefix = {arXiv},
}
"""


class ActivevisionExact(ExactMetric):
    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description=__doc__, citation=_CITATION, inputs_description=_INPUTS, features=FEATURES
        )
