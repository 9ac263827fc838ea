"""Reading the one point that a reply commits to."""

import re

from vqa_harness.reading import Reading
from vqa_harness.reading.cues import RETRACTION, cue_ends
from vqa_harness.reading.marks import last_mark
from vqa_harness.reading.markup import plain
from vqa_harness.reading.thinking import spoken

MAX_CUES = 5

_NUMBER = r"[-+]?(?:[0-9]{1,9}(?:\.[0-9]{0,20})?|\.[0-9]{1,20})(?![0-9])"
_VALUE = rf"""["']?\s?[:=]\s?["']?({_NUMBER})(?:\s?px)?["']?"""
_PAIR = rf"""\s{{0,3}}["']?({_NUMBER})["']?(?:\s?[,;]\s{{0,3}}|\s)["']?({_NUMBER})["']?\s{{0,3}}"""
_POINT = re.compile(
    rf"[\[(]{_PAIR}[\])]|<(?:point|click)>{_PAIR}</|\A{_PAIR}\.?\Z"
    rf"|\bx\d?{_VALUE}[\s,;]{{0,4}}(?:and )?[\"']?y\d?{_VALUE}"
    rf"|\b(?P<y_key>y)\d?{_VALUE}[\s,;]{{0,4}}(?:and )?[\"']?x\d?{_VALUE}",
    re.IGNORECASE,
)
_FIRST_KEYED_GROUP = 7


def read_point(reply: str | None, *, y_first: bool = False) -> tuple[float, float] | None:
    """The reply's point in the view's axis order, or None if it gives none or several.

    A plain pair keeps the order in which it is written. `y_first` orders a pair whose numbers
    are named, such as `x=3, y=4`.
    """
    text = spoken(reply)
    if isinstance(text, Reading):
        return None
    mark = last_mark(text)
    passage = plain(mark.content if mark else text)
    if mark and mark.name == "JSON field" and not _points(passage, y_first):
        passage = plain(text)  # Such as {"point_2d": [3, 4], "label": "the cup"}.
    for start in [*cue_ends(passage, MAX_CUES), 0]:
        stated = passage[start:].strip()
        points = _points(stated.partition("\n")[0], y_first) if start else set()
        if points := points or _points(stated, y_first):
            return points.pop() if len(points) == 1 and not RETRACTION.search(stated) else None
    return None


def _points(text: str, y_first: bool) -> set[tuple[float, float]]:
    """The distinct points in a text, up to the second."""
    points: set[tuple[float, float]] = set()
    for found in _POINT.finditer(text):
        first, second = (float(part) for part in found.groups() if part and part not in "yY")
        keyed = (found.lastindex or 0) >= _FIRST_KEYED_GROUP
        swapped = keyed and bool(found["y_key"]) != y_first
        points.add((second, first) if swapped else (first, second))
        if len(points) > 1:
            break
    return points
