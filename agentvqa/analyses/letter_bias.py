"""Whether a model leans to a letter, whatever stands beside it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import NormalDist
from string import ascii_uppercase

from vqa_harness.report.content import (
    ADJUSTED_P,
    ITEMS,
    RUN,
    Column,
    Interval,
    Section,
    Table,
    written,
)
from vqa_harness.report.runs import Answers, Run
from vqa_harness.stats.intervals import estimate
from vqa_harness.stats.significance import ALPHA, holm

_PICKED = Column("picked", "Picked", "share", ranged=True)
_EVEN = Column("even_handed", "Without a bias", "share")
_COLUMNS = (
    RUN,
    Column("letter", "Letter"),
    _PICKED,
    _EVEN,
    Column("right", "The right one", "share"),
    ITEMS,
    ADJUSTED_P,
)


@dataclass
class _Letter:
    """Sums over items. `even` is what a model would pick that is right on the same attempts, and
    spreads its wrong ones evenly. `variance` is the most that `picked` could then vary by.
    """

    picks: dict[tuple[int, int, str | None], int] = field(default_factory=lambda: defaultdict(int))
    picked: float = 0.0
    right: float = 0.0
    even: float = 0.0
    variance: float = 0.0

    @property
    def p(self) -> float:
        """Two-sided, by the normal curve with a continuity correction."""
        excess = abs(self.picked - self.even) - 0.5
        if excess <= 0 or not self.variance:
            return 1.0
        return 2 * NormalDist().cdf(-excess / math.sqrt(self.variance))


def letter_bias(runs: Sequence[Run]) -> Section:
    findings, rows = [], []
    for run in runs:
        items = [item for item in run.answers() if item.options > 1 and item.readings]
        letters = _letters(items)
        favoured = []
        for (name, letter), p in zip(
            letters.items(), holm([x.p for x in letters.values()]), strict=True
        ):
            picks = (pick for pick, count in letter.picks.items() for _ in range(count))
            picked, even = Interval.of(estimate(picks)), letter.even / len(items)
            rows.append((run.label, name, picked, even, letter.right / len(items), len(items), p))
            if p < ALPHA and letter.picked > letter.even:
                favoured.append(
                    f"{run.label} favours {name}: it picks it in {written(picked, 'share')} of its "
                    f"answers, against {written(even, 'share')} without a bias."
                )
        findings += favoured or [f"{run.label} shows no clear bias for a letter."] * bool(items)
    about = (
        "How often each letter is picked, as it was shown. The tick is a model with the same right "
        "answers that spreads its wrong ones evenly. --rotate-options averages a bias out."
    )
    folded = len({row[0] for row in rows}) > 1
    table = Table("letters", "Letters picked", _COLUMNS, rows, "", _PICKED, _EVEN, folded)
    return Section("Letter bias", about, findings, tables=[table] if rows else [])


def _letters(items: Sequence[Answers]) -> dict[str, _Letter]:
    most = max((item.options for item in items), default=0)
    letters = {name: _Letter() for name in ascii_uppercase[:most]}
    # By letter and cluster: a trajectory's steps may all go astray the same way.
    strays: dict[tuple[str, str], list[float]] = defaultdict(list)
    for item in items:
        key, tried = ascii_uppercase.index(item.answer), len(item.readings)
        shown = [
            (ascii_uppercase[(key - steps) % item.options], read) for steps, read in item.readings
        ]
        for place, (name, letter) in enumerate(letters.items()):
            picked = sum(read == name for _, read in shown)
            hits = sum(right == read == name for right, read in shown)
            # The wrong attempts that could have gone to this letter, and its even share of each.
            open_to = sum(right not in (read, name) for right, read in shown) * (
                place < item.options
            )
            share = 1 / (item.options - 1)
            letter.picks[picked, tried, item.cluster] += 1
            letter.picked += picked / tried
            letter.right += sum(right == name for right, _ in shown) / tried
            letter.even += (hits + open_to * share) / tried
            letter.variance += (open_to / tried) ** 2 * share * (1 - share)
            if item.cluster:
                strays[name, item.cluster].append((picked - hits - open_to * share) / tried)
    for (name, _), excesses in strays.items():
        letters[name].variance += max(sum(excesses) ** 2 - sum(x**2 for x in excesses), 0)
    return letters
