"""Runs compared in pairs, on the items that both scored."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

from vqa_harness.report.content import (
    ADJUSTED_P,
    DIFFERENCE,
    ITEMS,
    Cell,
    Column,
    Interval,
    Section,
    Table,
    counted,
    p_value,
    span,
    written,
)
from vqa_harness.report.pairing import paired_on
from vqa_harness.report.runs import Run, shared_digests
from vqa_harness.report.sections.scores import MAX_OPEN_ROWS, ranked
from vqa_harness.stats.paired import Paired
from vqa_harness.stats.significance import ALPHA, holm

MAX_FINDINGS = 3
MAX_NEIGHBOURS = 5
OWN_FAMILY = "The tests here are corrected among themselves, not with those under Comparisons."

_COLUMNS = (
    Column("first", "This run"),
    Column("second", "Minus"),
    DIFFERENCE,
    Column("verdict", "Verdict"),
    ITEMS,
    ADJUSTED_P,
    Column("items_needed", "Items needed to detect this gap", "count"),
)
_DETAILS = (
    *_COLUMNS[:2],
    Column("first_score", "Its score", "share"),
    Column("second_score", "The other's", "share"),
    Column("wins", "Items won", "count"),
    Column("losses", "Items lost", "count"),
    Column("unshared", "Items that only one scored", "count"),
    Column("p", "p, alone", "p"),
)


@dataclass(frozen=True)
class Comparison:
    """`first` less `second`, as one of a `family` of so many tests."""

    first: Run
    second: Run
    result: Paired
    p_adjusted: float
    family: int

    @property
    def is_clear(self) -> bool:
        return self.p_adjusted < ALPHA

    @property
    def difference(self) -> Interval:
        return Interval(self.result.difference, self.result.ci_low, self.result.ci_high)

    @property
    def unshared(self) -> int:
        return len(self.first.tallies) + len(self.second.tallies) - 2 * self.result.n

    @property
    def items_needed(self) -> int | None:
        needed = None if self.is_clear else self.result.items_needed(ALPHA / self.family)
        if needed is None:
            return None
        needed = max(needed, self.result.n + 1)
        # Rounded up to two digits, since the gap that it rests on is itself an estimate.
        return needed + -needed % int(10 ** max(len(str(needed)) - 2, 0))

    @property
    def verdict(self) -> str:
        if not self.is_clear:
            return "cannot tell"
        return "better" if self.result.difference > 0 else "worse"

    def sentence(self, items: str = "") -> str:
        """`items` says which they are, if they were chosen from those that the runs share."""
        first, second, result = self.first.label, self.second.label, self.result
        shared = items or ("that both scored" if self.unshared else "")
        count = counted(result.n, "item")
        figures = (
            f"{written(result.difference, 'points')} points on "
            f"{f'the {count} {shared}' if shared else count} "
            f"(95% interval {span(self.difference, 'points')}, "
            f"{'corrected ' * (self.family > 1)}{p_value(self.p_adjusted)})"
        )
        if self.is_clear:
            return f"{first} is {self.verdict} than {second}: {figures}."
        remedy = "With no gap, no number of items can be named."
        if self.items_needed:
            remedy = f"If that gap is real, about {self.items_needed:,} items would show it."
        return f"Cannot tell {first} from {second}: {figures}. {remedy}"


def compared(pairs: Iterable[tuple[Run, Run, Sequence[str]]]) -> list[Comparison]:
    """Test each pair on the items of these digests, as one family. A pair with none is dropped."""
    found = [(a, b, paired_on(a, b, digests)) for a, b, digests in pairs if digests]
    adjusted = holm([result.p for *_, result in found])
    return [Comparison(*each, p, len(found)) for each, p in zip(found, adjusted, strict=True)]


def all_pairs(runs: Sequence[Run]) -> list[Comparison]:
    """Every pair that was set the same task on some of the same items, the higher score first."""
    pairs = (pair for pair in combinations(ranked(runs), 2) if _same_task(*pair))
    return compared(_higher_first(*pair, shared_digests(pair)) for pair in pairs)


def comparisons(runs: Sequence[Run], pairs: Sequence[Comparison]) -> Section:
    findings = [pair.sentence() for pair in pairs]
    if len(pairs) > MAX_FINDINGS:
        neighbours = [set(two) for two in pairwise(ranked(runs))][:MAX_NEIGHBOURS]
        findings = [pair.sentence() for pair in pairs if {pair.first, pair.second} in neighbours]
        clear = sum(pair.is_clear for pair in pairs)
        findings.append(f"Of all {len(pairs)} pairs, {clear} can be told apart.")
        if partial := sum(pair.unshared > 0 for pair in pairs):
            findings.append(f"Pairs compared on only the items that they share: {partial}.")
    apart = [
        f"{a.label} and {b.label} scored no item in common, so they are not compared."
        for a, b in combinations(runs, 2)
        if _same_task(a, b) and not shared_digests([a, b])
    ]
    if len(apart) > MAX_FINDINGS:
        apart = [f"Pairs that scored no item in common, and are not compared: {len(apart)}."]
    about = (
        "Each pair is compared item by item, with an exact test. The verdict follows p, after "
        "Holm's correction for the number of pairs. Each interval is its pair's alone, so it may "
        "miss zero where the verdict is “cannot tell”."
        + " A run that stopped early is judged by the sequential test, which allows for that."
        * any(run.stopped_early for run in runs)
    )
    tables = [
        differences("comparisons", pairs, folded=len(pairs) > MAX_OPEN_ROWS),
        Table("pairs", "The counts behind them", _DETAILS, list(map(_details, pairs)), folded=True),
    ]
    return Section("Comparisons", about, findings + apart, tables=tables if pairs else [])


def differences(name: str, pairs: Sequence[Comparison], folded: bool) -> Table:
    rows = [
        (
            *(pair.first.label, pair.second.label, pair.difference, pair.verdict),
            *(pair.result.n, pair.p_adjusted, pair.items_needed),
        )
        for pair in pairs
    ]
    note = "The items needed detect a true gap of the size seen at least 4 times in 5."
    return Table(name, "Paired differences", _COLUMNS, rows, note, DIFFERENCE, 0.0, folded)


def _same_task(first: Run, second: Run) -> bool:
    return first.is_acting == second.is_acting


def _higher_first(a: Run, b: Run, digests: Sequence[str]) -> tuple[Run, Run, Sequence[str]]:
    behind = digests and a.scored_on(digests)["score"] < b.scored_on(digests)["score"]
    return (b, a, digests) if behind else (a, b, digests)


def _details(pair: Comparison) -> tuple[Cell, ...]:
    runs = pair.first, pair.second
    return (
        *(run.label for run in runs),
        *(run.scored_on(shared_digests(runs))["score"] for run in runs),
        *(pair.result.wins, pair.result.losses, pair.unshared, pair.result.p),
    )
