"""Keeping the right option from state out.

Someone who cannot see the picture can still rank the options: by place in the list, by length, by
how central a point is. A balancer tracks how far the right option's ranks are from even so far, and
each new item takes the one of its possible option sets that evens them out. Random sets would not
do: a target near an edge is seldom the most central point, and the others must make up for it.
"""

import math
import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import lru_cache

from agentvqa.curation.draft import Draft
from vqa_harness.core.views import points_in

# What is ranked, how many options there are, and a rank among them.
Cell = tuple[str, int, int]

# How much chance goes into a choice, in items of imbalance. It keeps the next letter unforeseeable.
LOOSENESS = 1.0
MAX_COMPARED_CHARS = 200
# Many ranks are kept even, and they would otherwise outvote the verbs.
VERB_WEIGHT = 2
_ARGUMENTS = re.compile(r' ["\[].*')
_WORD = re.compile(r"\w+")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")


class RankBalancer:
    """Kept for all pointing items, for all others, and for each kind of question."""

    def __init__(self, drafts: Sequence[Draft]) -> None:
        self._excess: defaultdict[tuple[object, Cell], float] = defaultdict(float)
        for draft in drafts:
            self._enter(draft)

    def choose(self, candidates: Sequence[Draft], rng: random.Random) -> Draft:
        """Pick one of an episode's drafts, put its options in order, and enter it."""
        best = min(candidates, key=lambda draft: self._cost(draft, _ranks(draft), rng))
        right = best.right_option
        wrong = [option for option in best.options if option != right]
        rng.shuffle(wrong)
        orders = [
            replace(best, options=(*wrong[:at], right, *wrong[at:]), answer=letter)
            for at, letter in enumerate(best.letters)
        ]
        chosen = min(orders, key=lambda draft: self._cost(draft, _place(draft), rng))
        self._enter(chosen)
        return chosen

    def _cost(self, draft: Draft, ranks: dict[Cell, float], rng: random.Random) -> float:
        worsening = sum(
            self._excess[group, cell] * excess
            for group in _groups(draft)
            for cell, excess in ranks.items()
        )
        # Rounded, so that the order in which a resumed balancer was summed cannot tip a choice.
        return round(worsening, 6) + LOOSENESS * rng.gauss()

    def _enter(self, draft: Draft) -> None:
        for cell, excess in (_ranks(draft) | _place(draft)).items():
            for group in _groups(draft):
                self._excess[group, cell] += excess


def _groups(draft: Draft) -> tuple[object, ...]:
    return draft.has_points, (draft.source, draft.kind, draft.has_points)


def _place(draft: Draft) -> dict[Cell, float]:
    return _excess("place", range(len(draft.options)), draft.letters.index(draft.answer))


def _ranks(draft: Draft) -> dict[Cell, float]:
    ranks: dict[Cell, float] = {}
    for name, scores in _blind_scores(draft):
        ranks |= _excess(name, scores, draft.letters.index(draft.answer))
    if draft.step and draft.step.actions:
        # A verb with its key or direction, as one who only counts these could tell them apart.
        kinds = [_ARGUMENTS.sub("", option) for option in draft.options]
        right = kinds[draft.letters.index(draft.answer)]
        for kind in dict.fromkeys(kinds):
            ranks[kind, 0, 0] = VERB_WEIGHT * ((kind == right) - kinds.count(kind) / len(kinds))
    return ranks


def _excess(name: str, scores: Sequence[float], right: int) -> dict[Cell, float]:
    """How much more than its even share each rank gets of the right option. Ties share it."""
    count, own = len(scores), round(scores[right], 6)
    held = [round(score, 6) == own for score in sorted(scores)]
    return {(name, count, rank): on / sum(held) - 1 / count for rank, on in enumerate(held)}


def _blind_scores(draft: Draft) -> Iterator[tuple[str, Sequence[float]]]:
    options = draft.options
    yield "length", [len(option) for option in options]
    yield "likeness", [sum(_likeness(one, other) for other in options) for one in options]
    words = [set(_WORD.findall(option.lower())) for option in options]
    yield "shared words", [sum(len(a & b) / max(1, len(a | b)) for b in words) for a in words]
    if draft.has_points:
        points = [found[0] for found in map(points_in, options) if found]
        if len(points) == len(options):
            xs, ys = zip(*points, strict=True)
            mean = sum(xs) / len(xs), sum(ys) / len(ys)
            middle = draft.width / 2, draft.height / 2
            gaps = [sorted(math.dist(one, other) for other in points) for one in points]
            yield from (("x", xs), ("y", ys))
            yield "from the options' centre", [math.dist(point, mean) for point in points]
            yield "from the picture's centre", [math.dist(point, middle) for point in points]
            yield "from all others", [sum(row) for row in gaps]
            yield "from the nearest other", [row[1] for row in gaps]
    else:
        numbers = [float(found[0]) for found in map(_NUMBER.search, options) if found]
        if len(numbers) == len(options):
            yield "number", numbers


@lru_cache(maxsize=4096)
def _likeness(one: str, other: str) -> float:
    if one == other:
        return 1
    return SequenceMatcher(None, one[:MAX_COMPARED_CHARS], other[:MAX_COMPARED_CHARS]).ratio()
