"""What several replies to one question are worth together."""

import math
from collections import Counter
from collections.abc import Sequence

# What a reply was read as, and whether that is right.
Vote = tuple[str | None, bool]


def majority_vote(votes: Sequence[Vote]) -> float:
    """Whether the commonest answer is right. Tied ones share the credit, and None has no vote."""
    counts = Counter(vote for vote in votes if vote[0] is not None)
    most = max(counts.values(), default=0)
    tied = [is_right for (_, is_right), count in counts.items() if count == most]
    return sum(tied) / len(tied) if tied else 0.0


def pass_at(k: int, right: int, tried: int) -> float:
    """The chance that k of these replies, drawn at random, hold a right one (Chen et al., 2021)."""
    return 1 - math.comb(tried - right, k) / math.comb(tried, k)
