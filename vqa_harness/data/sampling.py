"""Choosing the items of a run, and the order in which they are asked."""

import hashlib
import heapq
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import TypeVar

from vqa_harness.core.errors import InputError
from vqa_harness.core.itemset import ItemSet, Part, loaders
from vqa_harness.core.limits import MAX_RUN_ITEMS

R = TypeVar("R")
T = TypeVar("T")

# Parts are read in the order of their rows, so about this many are held to be asked in another.
ROWS_HELD = 64
# Generated items are independent draws, so a sample of a huge set may come from its start.
GENERATED_POOL = 100_000

# Each part that was opened, with the rising indices of the items chosen from it.
Chosen = dict[str, tuple[Part[R], Sequence[int]]]


def sample(items: ItemSet[R], limit: int | None, seed: int) -> Chosen[R]:
    """Open the parts, and choose up to `limit` items in proportion to their sizes.

    Every part gets one item before any gets two, a part that gets none is not opened, and a
    larger limit keeps the items of a smaller one.
    """
    if limit is None:
        parts = {name: items.part(name) for name in items.groups}
        check_count(parts.values())
        return {name: (part, range(len(part.ids))) for name, part in parts.items()}
    turns = _turns(items.groups, seed)
    parts = {name: items.part(name) for name in sorted(turns, key=turns.__getitem__)[:limit]}
    if limit > MAX_RUN_ITEMS:
        check_count(parts.values())
    pool = max(limit, GENERATED_POOL) if items.origin == "generated" else None
    queue = []
    for name, part in parts.items():
        lots = ((_lot(seed, id), i) for i, id in enumerate(islice(part.ids, pool)))
        drawn = heapq.nsmallest(limit, lots)
        queue += [(k / len(part.ids), turns[name], name, i) for k, (_, i) in enumerate(drawn)]
    chosen: dict[str, list[int]] = {name: [] for name in items.groups}
    for *_, name, index in sorted(queue)[:limit]:
        chosen[name].append(index)
    return {name: (parts[name], sorted(indices)) for name, indices in chosen.items() if indices}


def check_count(parts: Iterable[Part[R]]) -> None:
    if (total := sum(len(part.ids) for part in parts)) > MAX_RUN_ITEMS:
        raise InputError(
            f"That is {total:,} items, and a run holds at most {MAX_RUN_ITEMS:,}. Choose fewer."
        )


def fair_ids(
    items: ItemSet[R], chosen: Chosen[R], seed: int, clusters: Mapping[str, str]
) -> Iterator[str]:
    """The ids, in an order whose every prefix is a fair sample.

    The items of one of these `clusters`, which are by id, follow each other within their part.
    """
    return _merged(
        items, chosen, seed, clusters, lambda part, order: enumerate(part.ids[i] for i in order)
    )


def in_fair_order(
    items: ItemSet[R],
    chosen: Chosen[R],
    seed: int,
    is_wanted: Callable[[str], bool],
    clusters: Mapping[str, str],
) -> Iterator[tuple[str, Callable[[], R]]]:
    """The wanted ones of `fair_ids`, with their loaders."""
    total = sum(len(indices) for _, indices in chosen.values())

    def stream(
        part: Part[R], order: Sequence[int]
    ) -> Iterator[tuple[int, tuple[str, Callable[[], R]]]]:
        ranked = ((k, index) for k, index in enumerate(order) if is_wanted(part.ids[index]))
        while block := list(islice(ranked, ROWS_HELD * len(order) // max(total, 1) + 1)):
            loads = dict(loaders(part, sorted(index for _, index in block)))
            for k, index in block:
                yield k, (part.ids[index], loads.pop(part.ids[index]))

    return _merged(items, chosen, seed, clusters, stream)


def _merged(
    items: ItemSet[R],
    chosen: Chosen[R],
    seed: int,
    clusters: Mapping[str, str],
    stream: Callable[[Part[R], Sequence[int]], Iterable[tuple[int, T]]],
) -> Iterator[T]:
    """`stream` takes a part's indices in their order, and yields entries with their ranks in it."""
    turns = _turns(items.groups, seed)

    def placed(name: str) -> Iterator[tuple[float, tuple[int, bytes], T]]:
        part, order = chosen[name]
        # Generated items are independent draws already.
        if items.origin != "generated":
            order = sorted(order, key=lambda i: _lot(seed, clusters.get(part.ids[i], part.ids[i])))
        return ((k / len(order), turns[name], entry) for k, entry in stream(part, order))

    return (entry for *_, entry in heapq.merge(*map(placed, chosen), key=lambda each: each[:2]))


def _turns(groups: Mapping[str, str], seed: int) -> dict[str, tuple[int, bytes]]:
    """An order of the parts in which every group has its first before any has its second."""
    turns: dict[str, tuple[int, bytes]] = {}
    for group in set(groups.values()):
        members = sorted((n for n in groups if groups[n] == group), key=lambda n: _lot(seed, n))
        turns |= {name: (turn, _lot(seed, group)) for turn, name in enumerate(members)}
    return turns


def _lot(seed: int, text: str) -> bytes:
    return hashlib.sha256(f"{seed} {text}".encode()).digest()
