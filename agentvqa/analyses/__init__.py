"""What AgentVQA adds to a report: the paper's figures, trajectories, errors and letter bias."""

from collections.abc import Sequence

from agentvqa.analyses.errors.shares import diagnoses, error_kinds
from agentvqa.analyses.letter_bias import letter_bias
from agentvqa.analyses.live import live_episodes
from agentvqa.analyses.paper import PAPER
from agentvqa.analyses.steps import action_misses, trajectories
from vqa_harness.core.item import Item
from vqa_harness.core.views import Point, find_view, points_in
from vqa_harness.report.analyses import Analyses
from vqa_harness.report.content import Section
from vqa_harness.report.runs import Run


def _sections(runs: Sequence[Run]) -> list[Section]:
    sections = live_episodes, action_misses, trajectories, error_kinds, letter_bias
    return [section(runs) for section in sections]


def _source_point(item: Item, reading: str) -> Point | None:
    pair = next(iter(points_in(reading)), None)
    if not (pair and item.coordinates and item.width and item.height and item.sent_size):
        return None
    return find_view(item.coordinates).read(pair, (item.width, item.height), item.sent_size)


ANALYSES = Analyses(PAPER, _sections, diagnoses, _source_point)
