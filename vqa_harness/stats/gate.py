"""Whether one side is clearly worse in any group, allowing for the number of groups."""

from collections.abc import Mapping
from typing import Literal, TypeVar

from vqa_harness.stats.paired import Paired
from vqa_harness.stats.significance import ALPHA, holm

K = TypeVar("K")

Outcome = Literal["better", "worse", "cannot_tell"]


def outcome_of(result: Paired, p: float) -> Outcome:
    if p >= ALPHA or not result.difference:
        return "cannot_tell"
    return "better" if result.difference > 0 else "worse"


def corrected(groups: Mapping[K, Paired]) -> dict[K, float]:
    """Each group's p after Holm's correction, which losses and gains each get apart.

    The tests have two sides, so equal models are called worse in some group at most `ALPHA` / 2 of
    the time. The other half of a gate's risk is that of the overall test.
    """
    losses, gains = (
        holm([result.p if sign * result.difference > 0 else 1.0 for result in groups.values()])
        for sign in (-1, 1)
    )
    return dict(zip(groups, map(min, losses, gains), strict=True))
