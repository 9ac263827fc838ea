"""How well strategies that never see the picture do on a work folder's drafts.

Usage: python benchmarks/blind_guessing.py WORK

It shares no code with the construction that it measures. Options that tie share the credit.
"""

import math
import re
import statistics
import sys
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from pathlib import Path

from agentvqa.curation.draft import Draft
from agentvqa.curation.work import read_drafts

# A strategy scores each option and picks the highest. Where it does not apply, it gives None.
Strategy = Callable[[Draft], Sequence[float] | None]


def _points(draft: Draft) -> list[tuple[float, float]]:
    found = [re.search(r"\[([\d.]+), *([\d.]+)\]", option) for option in draft.options]
    return [(float(p[1]), float(p[2])) for p in found if p] if all(found) else []


def _letter(letter: str) -> Strategy:
    return lambda draft: (
        [own == letter for own in draft.letters] if letter in draft.letters else None
    )


def _opposite(strategy: Strategy) -> Strategy:
    return lambda draft: (scores := strategy(draft)) and [-score for score in scores]


def _longest(draft: Draft) -> list[float]:
    return [len(option) for option in draft.options]


def _most_central(draft: Draft) -> list[float] | None:
    if not (points := _points(draft)):
        return None
    centre = [statistics.mean(axis) for axis in zip(*points, strict=True)]
    return [-math.dist(point, centre) for point in points]


def _nearest_the_middle(draft: Draft) -> list[float] | None:
    return [-math.dist(p, (draft.width / 2, draft.height / 2)) for p in _points(draft)] or None


def _in_closest_pair(draft: Draft) -> list[float] | None:
    points = _points(draft)
    return [-min(math.dist(p, q) for q in points if q is not p) for p in points] or None


def _median_number(draft: Draft) -> list[float] | None:
    if not all(option.isdigit() for option in draft.options):
        return None
    numbers = [int(option) for option in draft.options]
    return [-abs(number - statistics.median(numbers)) for number in numbers]


def _most_alike(draft: Draft) -> list[float]:
    options = draft.options
    return [sum(SequenceMatcher(None, a, b).ratio() for b in options) for a in options]


def _most_shared_words(draft: Draft) -> list[float]:
    words = [set(re.findall(r"\w+", option.lower())) for option in draft.options]
    return [sum(len(a & b) / max(1, len(a | b)) for b in words) for a in words]


STRATEGIES: dict[str, Strategy] = {
    **{f"always {letter}": _letter(letter) for letter in "ABCD"},
    "longest option": _longest,
    "shortest option": _opposite(_longest),
    "most central point": _most_central,
    "least central point": _opposite(_most_central),
    "point nearest the picture's centre": _nearest_the_middle,
    "a point of the closest pair": _in_closest_pair,
    "median number": _median_number,
    "most like the others, by letters": _most_alike,
    "most like the others, by words": _most_shared_words,
}


def edges(drafts: Sequence[Draft]) -> dict[str, tuple[float, int]]:
    """Each strategy's score less chance, in points, and how many drafts it applies to."""
    found = {}
    for name, strategy in STRATEGIES.items():
        gains = []
        for draft in drafts:
            if scores := strategy(draft):
                picked = [math.isclose(score, max(scores)) for score in scores]
                credit = picked[draft.letters.index(draft.answer)] / sum(picked)
                gains.append(credit - 1 / len(scores))
        if gains:
            found[name] = 100 * statistics.mean(gains), len(gains)
    return found


def main(work: Path) -> None:
    drafts = read_drafts(work)
    columns = edges(drafts), edges([draft for draft in drafts if draft.has_points])
    print("| strategy | all items | pointing items |\n|---|---|---|")
    for name in columns[0]:
        cells = ["{:+.1f} (n = {})".format(*c[name]) if name in c else "" for c in columns]
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
