"""What a report opens with, in plain words."""

from collections.abc import Sequence
from dataclasses import dataclass

from vqa_harness.report.runs import Run


@dataclass(frozen=True)
class Verdict:
    headline: str
    sentences: Sequence[str]


def verdict(runs: Sequence[Run]) -> Verdict:
    return Verdict(runs[0].label, [])
