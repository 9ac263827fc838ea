"""Two contestants on the same items: by how much they differ, and whether that is chance."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from statistics import NormalDist

import numpy as np

from vqa_harness.stats.intervals import Z_95, t_95
from vqa_harness.stats.significance import ALPHA

POWER = 0.8
# The exact test takes about this many additions at most.
MAX_TEST_STEPS = 200_000_000

# An item's right attempts, and all its attempts.
Result = tuple[int, int]
# Both sides' results on an item, then its cluster if it may have one.
Pair = tuple[Result, Result] | tuple[Result, Result, Hashable]


@dataclass(frozen=True)
class Paired:
    """The first contestant's score less the second's, over `n` items.

    The first did better on `wins` of them and worse on `losses`. `mean_square` is the sum of the
    clusters' squared differences, over `n`.
    """

    n: int
    difference: float
    ci_low: float
    ci_high: float
    p: float
    wins: int
    losses: int
    mean_square: float

    def items_needed(self, alpha: float = ALPHA) -> int | None:
        """How many items would show a gap of this size 4 times in 5. None if there is no gap.

        This is Connor's formula, with a continuity correction since the test is exact.
        """
        if not self.difference:
            return None
        gap, normal = abs(self.difference), NormalDist()
        spread = normal.inv_cdf(1 - alpha / 2) * math.sqrt(self.mean_square)
        spread += normal.inv_cdf(POWER) * math.sqrt(max(self.mean_square - gap**2, 0))
        step = math.sqrt(self.mean_square * self.n / (self.wins + self.losses))
        return math.ceil(((spread + math.sqrt(spread**2 + 4 * gap * step)) / (2 * gap)) ** 2)


def differences_of(items: Iterable[Pair]) -> Iterator[tuple[Fraction, Hashable]]:
    """Each item's difference, with its cluster or None."""
    known: dict[tuple[Result, Result], Fraction] = {}
    for first, second, *cluster in items:
        if (first, second) not in known:
            known[first, second] = Fraction(*first) - Fraction(*second)
        yield known[first, second], cluster[0] if cluster else None


def paired(items: Iterable[Pair]) -> Paired:
    """Compare on at least one item. Its attempts are averaged, and a cluster is one unit of chance.

    The interval is Bonett and Price's: the normal one, after adding an item won by each side.
    With clusters it is Student's, and the added items weigh as much as a cluster's usual gap.
    """
    counts = Counter(differences_of(items))
    # How many units there are of each total difference and size.
    units: Counter[tuple[Fraction, int]] = Counter()
    clusters: dict[Hashable, tuple[Fraction, int]] = {}
    for (value, cluster), count in counts.items():
        if cluster is None:
            units[value, 1] += count
        else:
            gap, size = clusters.get(cluster, (Fraction(), 0))
            clusters[cluster] = gap + value * count, size + count
    units.update(clusters.values())
    gaps = Counter(gap for gap, _ in units.elements() if gap)
    n, total = counts.total(), float(sum(gap * count for gap, count in gaps.items()))
    # The size of the cluster that an average item is in.
    usual = sum(size**2 * count for (_, size), count in units.items()) / n
    added = math.sqrt(usual)
    centre = total / (n + 2 * added)
    squares = sum((float(gap) - size * centre) ** 2 * c for (gap, size), c in units.items())
    error = math.sqrt(squares + 2 * usual * (1 + centre**2)) / (n + 2 * added)
    half = error * (t_95(max(n / usual - 1, 1)) if usual > 1 else Z_95)
    return Paired(
        n,
        total / n,
        max(centre - half, -1.0),
        min(centre + half, 1.0),
        _sign_flip_p(gaps),
        sum(count for (value, _), count in counts.items() if value > 0),
        sum(count for (value, _), count in counts.items() if value < 0),
        float(sum(gap**2 * count for gap, count in gaps.items())) / n,
    )


def _sign_flip_p(differences: Mapping[Fraction, int]) -> float:
    """The share of all ways to swap the sides, unit by unit, that give a gap at least as wide.

    With one attempt an item, this is McNemar's exact test.
    """
    sides = [
        sum(sign * value * count for value, count in differences.items() if sign * value > 0)
        for sign in (1, -1)
    ]
    if sides[0] == sides[1]:
        return 1.0
    # Where whole numbers would be too large, the differences are rounded. The test stays exact,
    # since how they are weighed does not depend on their signs.
    affordable = MAX_TEST_STEPS / (sum(differences.values()) * float(sum(sides)) / 2)
    scale = min(math.lcm(*(value.denominator for value in differences)), max(int(affordable), 1))
    weights = {value: max(round(abs(value) * scale), 1) for value in differences}
    smaller = min(
        sum(weights[value] * count for value, count in differences.items() if sign * value > 0)
        for sign in (1, -1)
    )
    # The chance that the items won by one side weigh 0, 1, 2 and so on in all.
    chances = np.zeros(smaller + 1)
    chances[0] = 1
    for value, count in differences.items():
        for _ in range(count):
            chances *= 0.5
            chances[weights[value] :] += chances[: -weights[value]]
    return min(2 * float(chances.sum()), 1.0)
