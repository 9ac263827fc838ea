"""A paired test that stays valid however often it is looked at, and whenever it is stopped."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from vqa_harness.stats.intervals import by_cluster
from vqa_harness.stats.paired import Pair, Paired, differences_of, paired
from vqa_harness.stats.significance import ALPHA

# The share of the disagreements that one side wins has a Beta prior with both parameters at this.
PRIOR_WINS = 10
_SHARES = (np.arange(400) + 0.5) / 400
_LOG_ODDS = np.log(_SHARES / (1 - _SHARES))
_LOG_PRIOR = (PRIOR_WINS - 1) * np.log(_SHARES * (1 - _SHARES))
_LOG_PRIOR -= np.logaddexp.reduce(_LOG_PRIOR)


class Evidence:
    """An e-value against "both sides are equal": a mixture of bets on who wins the next unit.

    If they are equal, the chance that it ever reaches 1 / p is at most p (Ville's inequality).
    """

    def __init__(self) -> None:
        self._log_wealth = _LOG_PRIOR.copy()

    def add(self, difference: float) -> None:
        """An item's difference, or the sum of those of a whole cluster."""
        if difference:
            self._log_wealth += math.log(2) - np.logaddexp(0, -_LOG_ODDS * difference)

    @property
    def p(self) -> float:
        return math.exp(-max(float(np.logaddexp.reduce(self._log_wealth)), 0))

    @property
    def is_settled(self) -> bool:
        return self.p < ALPHA


def paired_after_stopping(items: Iterable[Pair]) -> Paired:
    """As `paired`, for items whose number was chosen by looking at them.

    The interval is a confidence sequence: Robbins' normal mixture, with the test's prior.
    """
    pairs = list(items)
    found, evidence = paired(pairs), Evidence()
    units = by_cluster((float(value), cluster) for value, cluster in differences_of(pairs))
    for total, _ in units:
        evidence.add(total)
    prior = 2 * PRIOR_WINS - 1
    spread = prior + sum((total - size * found.difference) ** 2 for total, size in units)
    half = math.sqrt(spread * math.log(spread / prior / ALPHA**2)) / found.n
    low, high = max(found.difference - half, -1.0), min(found.difference + half, 1.0)
    return replace(found, ci_low=low, ci_high=high, p=evidence.p)
