"""The places where a reply names something that could be its answer."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise

from vqa_harness.replies.phrases import CORRECTION, phrases

_REPEATS = phrases(r"[ .,:(=|>-]{0,4}(?:the |an? )?")
_OR = phrases(
    r"""[,.]? \(?(?:(?:or|nor|and/or|vs\.?|ou|oder|o|или)(?: maybe| possibly| perhaps| else)?
    |(?:but )?(?:maybe|possibly|perhaps)) (?:the |an? )?| ?[/或]者? ?"""
)
_AND = phrases(r"(?:,? (?:and|&|\+|und|et|y|и) | ?[,;和] ?| \(?|-|\n(?:answer: )?)(?:the |an? )?")
_OWN_CLAUSE = re.compile(r" (?:is|isn't|was|would|will|does|doesn't|has|only|\w{2,}[^s\W]s)\b")
_ENDS_LINE = re.compile(r"[.)]?(?:\n|\Z)")
_HEADING = re.compile(r"(?:^|(?<=[.;!?] )|(?<=\n))(?:\d\. )?[^\w\n¤]{0,3}(¤)(?=[.:)|]| [-|]|\n|\Z)")
_OTHERS = phrases(r"\b(?:others?|remaining|the rest|why not|alternatives)\b")


@dataclass(frozen=True)
class Candidate:
    """One possible answer, or several in one breath ("A or C"), or none that can be parsed.

    A label is an option's letter, with or without its text.
    """

    values: frozenset[str]
    start: int
    end: int
    is_label: bool = False


def mask(text: str, candidates: Iterable[Candidate]) -> tuple[str, dict[int, Candidate]]:
    """The text with `¤` for each candidate, so that its words sway no rule; and where each is.

    Neighbours become one if they repeat each other or are offered together.
    """
    masked, end = "", 0
    placed: dict[int, Candidate] = {}
    for new in candidates:
        if new.start < end:
            continue
        old, gap, end = placed.get(len(masked) - 1), text[end : new.start], new.end
        if old and (values := _joint_values(text, old, new)) is not None:
            end += "(" in gap and text.startswith(")", end)
            new = Candidate(values, old.start, end, old.is_label or new.is_label)
        else:
            masked += f"{gap}¤"
        placed[len(masked) - 1] = new
    return masked + text[end:], placed


def _joint_values(text: str, old: Candidate, new: Candidate) -> frozenset[str] | None:
    gap = text[old.end : new.start]
    both = old.values | new.values if old.values and new.values else frozenset()
    if _OR.fullmatch(gap):
        return both
    if old.is_label and not new.is_label:  # "B. Turn right", where that is the text of C.
        return both if _REPEATS.fullmatch(gap) and _ENDS_LINE.match(text, new.end) else None
    if new.is_label and new.values <= old.values and "." not in gap and _REPEATS.fullmatch(gap):
        return new.values if not old.is_label or old.values == new.values else None
    if "\n" in gap and (new.values <= old.values or not _ENDS_LINE.match(text, new.end)):
        return None
    if "(" in gap and not text.startswith(")", new.end):  # A remark, as in "14 (2 are small)".
        return None
    return both if _AND.fullmatch(gap) and not _OWN_CLAUSE.match(text, new.end) else None


def list_entries(masked: str, candidates: Mapping[int, Candidate]) -> set[int]:
    """The positions of the labels that head a list of the options: in order, and laid out alike."""
    headings = [h.start(1) for h in _HEADING.finditer(masked) if candidates[h.start(1)].is_label]
    entries: set[int] = set()
    for first, second in pairwise(headings):
        between = masked[first:second]
        old, new = (candidates[p].values or {""} for p in (first, second))
        is_alike = len({bool(_ENDS_LINE.match(masked, p + 1)) for p in (first, second)}) == 1
        if first in entries:
            goes_on = is_alike or "\n\n" not in between
        else:
            goes_on = is_alike and not (_OTHERS.search(between) or CORRECTION.search(between))
        if goes_on and max(old) < min(new):
            entries |= {first, second}
    return entries
