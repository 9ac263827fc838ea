"""Majority vote and pass@k over a run's repeats."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from vqa_harness.runs.store.folder import RunFolder
from vqa_harness.stats.intervals import estimate
from vqa_harness.stats.repeats import Vote, majority_vote, pass_at


def voted(folder: RunFolder, repeats: int, clusters: Mapping[str, str | None]) -> dict[str, Any]:
    """The summary's fields, over the questions with every repeat. `clusters` are by item id.

    Each rotation of an item is a question of its own, since its letters mean other options.
    """
    votes: dict[tuple[str, int], list[Vote]] = defaultdict(list)
    for attempt in folder.attempts():
        if attempt.status != "failed" and attempt.id in clusters:
            votes[attempt.id, attempt.rotation].append((attempt.reading, bool(attempt.correct)))
    whole = defaultdict(list)
    for (item_id, _), cast in votes.items():
        if len(cast) == repeats:
            whole[item_id].append(cast)

    def scored(credit: Callable[[Sequence[Vote]], float]) -> dict[str, Any]:
        shares = ((sum(map(credit, each)) / len(each), 1, clusters[i]) for i, each in whole.items())
        return asdict(estimate(shares))

    def passing(k: int) -> dict[str, Any]:
        return scored(lambda cast: pass_at(k, sum(is_right for _, is_right in cast), repeats))

    sizes = sorted({repeats, *(2**power for power in range(1, repeats.bit_length()))})
    return {"majority_vote": scored(majority_vote), "pass_at": {str(k): passing(k) for k in sizes}}
