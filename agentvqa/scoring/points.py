"""Reading the one point that a reply commits to."""

import re
from functools import partial

from vqa_harness.replies import Reading
from vqa_harness.replies.candidates import Candidate
from vqa_harness.replies.choice import choose
from vqa_harness.replies.marks import last_mark
from vqa_harness.replies.markup import plain
from vqa_harness.replies.phrases import REFUSAL, RETRACTION, phrases
from vqa_harness.replies.thinking import spoken

_NUMBER = r"[-+]?(?:[0-9]{1,9}(?:\.[0-9]{0,20})?|\.[0-9]{1,20})(?![0-9])"
_PAIR = rf"""\s{{0,3}}["']?({_NUMBER})["']?(?:\s?[,;]\s{{0,3}}|\s)["']?({_NUMBER})["']?\s{{0,3}}"""
_PLAIN = re.compile(rf"[\[(]{_PAIR}[\])]|<(?:point|click)>{_PAIR}</|\A{_PAIR}\.?\Z")
_NAMED_NUMBER = rf"""([xy])\d?["']?\s?[:=]\s?["']?({_NUMBER})(?:\s?px)?["']?[\s,;]{{0,4}}+"""
_NAMED = re.compile(
    rf"""\b{_NAMED_NUMBER}(?:and )?["']?(?!\1){_NAMED_NUMBER}(?P<box>["']?w(?:idth)?\b)?""",
    re.IGNORECASE,
)
_ASSERTION = phrases(
    r"""\b(?:so|thus|therefore|next|should)\b[^§¤]*\b(?:tap|click|is|be)(?: at| on)? ?§
    |^(?:tap|click|use)(?: at| on)? ?§|\b(?:right|correct) \w+ is(?: at)? §"""
)
# A point that is only named: an earlier one, or one that "would" do something.
_NAMED_ONLY = phrases(r"\b(?:last|previous|earlier) (?:action|click|tap|step)\b[^.§]*§|§ would\b")
_DENIED = re.compile(r"(?:\bnot|n't)(?: (?:at|be|on|tap|click)){0,2} [\[(]", re.IGNORECASE)


def read_point(reply: str | None, *, y_first: bool = False) -> tuple[float, float] | None:
    """The reply's point in the view's axis order, or None if it gives none or several.

    A plain pair keeps the order in which it is written. `y_first` orders a pair whose numbers
    are named, such as `x=3, y=4`.
    """
    text = spoken(reply)
    if isinstance(text, Reading):
        return None
    find = partial(_candidates, y_first)
    mark = last_mark(text)
    # A JSON field may hold a name, as in {"point_2d": [3, 4], "label": "the cup"}.
    if mark and (mark.name != "JSON field" or find(plain(mark.content))):
        text = mark.content
    text = plain(text)
    reading = choose(text, find, _ASSERTION)
    if reading and reading.value:
        pairs = {reading.value}
    elif (
        _DENIED.search(text)
        or RETRACTION.search(text)
        or REFUSAL.search(text.rpartition(" but ")[2])
    ):
        return None
    else:
        pairs = {
            pair
            for found in find(text)
            if not _NAMED_ONLY.search(_around(found, text))
            for pair in found.values
        }
    if len(pairs) != 1:
        return None
    first, second = map(float, pairs.pop().split())
    return first, second


def _around(found: Candidate, text: str) -> str:
    return f"{text[max(found.start - 60, 0) : found.start]}§{text[found.end : found.end + 8]}"


def _candidates(y_first: bool, text: str) -> list[Candidate]:
    pairs = {found.span(): [n for n in found.groups() if n] for found in _PLAIN.finditer(text)}
    for found in _NAMED.finditer(text):
        if not found["box"]:
            is_in_order = (found[1].lower() == "y") == y_first
            pairs[found.span()] = [found[2], found[4]] if is_in_order else [found[4], found[2]]
    return [
        Candidate(frozenset([f"{float(first)} {float(second)}"]), *span)
        for span, (first, second) in sorted(pairs.items())
    ]
