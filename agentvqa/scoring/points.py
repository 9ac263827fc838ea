"""Reading the one point that a reply commits to."""

import re
from collections.abc import Iterator

from vqa_harness.replies import Reading
from vqa_harness.replies.cues import REFUSAL, RETRACTION, cue_ends
from vqa_harness.replies.marks import last_mark
from vqa_harness.replies.markup import plain
from vqa_harness.replies.thinking import spoken

MAX_CUES = 5

_NUMBER = r"[-+]?(?:[0-9]{1,9}(?:\.[0-9]{0,20})?|\.[0-9]{1,20})(?![0-9])"
_PAIR = rf"""\s{{0,3}}["']?({_NUMBER})["']?(?:\s?[,;]\s{{0,3}}|\s)["']?({_NUMBER})["']?\s{{0,3}}"""
_PLAIN = re.compile(rf"[\[(]{_PAIR}[\])]|<(?:point|click)>{_PAIR}</|\A{_PAIR}\.?\Z")
_NAMED_NUMBER = rf"""([xy])\d?["']?\s?[:=]\s?["']?({_NUMBER})(?:\s?px)?["']?[\s,;]{{0,4}}+"""
_NAMED = re.compile(
    rf"""\b{_NAMED_NUMBER}(?:and )?["']?(?!\1){_NAMED_NUMBER}(?P<box>["']?w(?:idth)?\b)?""",
    re.IGNORECASE,
)
_DENIED = re.compile(r"(?:\bnot|n't)(?: (?:at|be|on|tap|click)){0,2} [\[(]", re.IGNORECASE)


def read_point(reply: str | None, *, y_first: bool = False) -> tuple[float, float] | None:
    """The reply's point in the view's axis order, or None if it gives none or several.

    A plain pair keeps the order in which it is written. `y_first` orders a pair whose numbers
    are named, such as `x=3, y=4`.
    """
    text = spoken(reply)
    if isinstance(text, Reading):
        return None
    for passage, sequel in _passages(text):
        points = _points(passage, y_first)
        if points:
            is_withdrawn = _DENIED.search(passage) or RETRACTION.search(sequel)
            return points.pop() if len(points) == 1 and not is_withdrawn else None
    return None


def _passages(text: str) -> Iterator[tuple[str, str]]:
    """Where the point may be, the clearest place first, each with the text from there on."""
    if mark := last_mark(text):
        # A JSON field may hold a name, as in {"point_2d": [3, 4], "label": "the cup"}.
        if mark.name != "JSON field":
            text = mark.content
        else:
            yield plain(mark.content), ""
    text = plain(text)
    for start in cue_ends(text, MAX_CUES):
        stated = text[start:].strip()
        yield stated.partition("\n")[0], stated
        yield stated, stated
    prose, _, last_line = text.rpartition("\n")
    if _PLAIN.fullmatch(last_line) and prose.rstrip().endswith((".", ":")):
        yield last_line, ""
    if not REFUSAL.search(text.rpartition(" but ")[2]):
        yield text, text


def _points(text: str, y_first: bool) -> set[tuple[float, float]]:
    points = set()
    for found in _PLAIN.finditer(text):
        first, second = (float(number) for number in found.groups() if number)
        points.add((first, second))
    for found in _NAMED.finditer(text):
        if not found["box"]:
            first, second = float(found[2]), float(found[4])
            is_in_order = (found[1].lower() == "y") == y_first
            points.add((first, second) if is_in_order else (second, first))
    return points
