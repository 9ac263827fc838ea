"""A run with something taken away, beside the same model's usual run."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from vqa_harness.core.benchmark import Benchmark
from vqa_harness.report.content import (
    CHANCE,
    ITEMS,
    RUN,
    SCORE,
    Cell,
    Interval,
    Section,
    Table,
    counted,
)
from vqa_harness.report.pairing import grouped
from vqa_harness.report.related_runs import families, reworded
from vqa_harness.report.runs import Run, shared_digests
from vqa_harness.report.sections.comparisons import OWN_FAMILY, compared, differences
from vqa_harness.report.sections.scores import group_column


@dataclass(frozen=True)
class _Ablation:
    """A run with `setting` at `value`. `touched` finds the items to compare, `which` names them."""

    name: str
    title: str
    about: str
    setting: str
    value: object
    touched: Callable[[Sequence[Run]], Sequence[str]] = shared_digests
    which: str = ""

    def applies(self, run: Run) -> bool:
        return bool(run.info.settings.get(self.setting) == self.value)


_HISTORY = _Ablation(
    "history",
    "History on and off",
    "What hiding the action history costs, on the items that have one.",
    "history",
    False,
    reworded,
    "with a history",
)
_IMAGE = _Ablation(
    "no_image",
    "Without the image",
    "What is left of the score when the model gets the text alone.",
    "image",
    False,
)
_ACTING = _Ablation(
    "acting",
    "Acting, not picking",
    "Giving the point itself, beside picking it among options. Each has its own guessing floor.",
    "answer_mode",
    "action",
)


def ablations(benchmark: Benchmark[Any], runs: Sequence[Run]) -> list[Section]:
    history, image, acting = (
        _section(ablation, benchmark.breakdowns[1], runs)
        for ablation in (_HISTORY, _IMAGE, _ACTING)
    )
    paired = {run for run, _ in _pairs(_ACTING, runs)}
    left_out = [
        f"{run.label} left out {counted(run.summary['left_out'], 'item')} with no target to act on."
        + " Add this model's multiple-choice run to the report, to see both." * (run not in paired)
        for run in runs
        if run.is_acting
    ]
    return [history, image, replace(acting, findings=[*acting.findings, *left_out])]


def _pairs(ablation: _Ablation, runs: Sequence[Run]) -> Iterator[tuple[Run, Run]]:
    for family in families(runs, ablation.setting):
        for ablated, usual in product(filter(ablation.applies, family), family):
            if not ablation.applies(usual) and shared_digests([ablated, usual]):
                yield ablated, usual


def _section(ablation: _Ablation, part_key: str, runs: Sequence[Run]) -> Section:
    tests = [(*pair, ablation.touched(pair)) for pair in _pairs(ablation, runs)]
    pairs = compared(tests)
    findings = [pair.sentence(ablation.which) for pair in pairs]
    overall: list[Sequence[Cell]] = []
    by_part: dict[str, list[Sequence[Cell]]] = defaultdict(list)
    for ablated, usual, digests in tests:
        if not digests:
            findings.append(f"{ablated.label} and {usual.label} were sent the same prompts.")
            continue
        overall += _rows((usual, ablated), digests)
        for part, chosen in grouped(usual, part_key, digests).items():
            by_part[part] += [(part, *row) for row in _rows((usual, ablated), chosen)]

    name, columns = ablation.name, (RUN, SCORE, ITEMS, CHANCE)
    tables = [
        Table(name, "On the same items", columns, overall, drawn=SCORE, mark=CHANCE),
        differences(f"{name}_differences", pairs, folded=True),
    ]
    if len(by_part) > 1:
        rows = [row for part in by_part.values() for row in part]
        keyed, title = (group_column(part_key), *columns), f"By {part_key}"
        tables.append(Table(f"{name}_by_{part_key}", title, keyed, rows, "", SCORE, CHANCE, True))
    about = f"{ablation.about} {OWN_FAMILY}"
    return Section(ablation.title, about, findings, tables=tables if pairs else [])


def _rows(runs: Sequence[Run], digests: Sequence[str]) -> list[Sequence[Cell]]:
    scores = ((run, run.scored_on(digests)) for run in runs)
    return [(run.label, Interval.of_score(s), s["n"], s["chance"]) for run, s in scores]
