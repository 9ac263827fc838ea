"""Finding the part of a reply that is marked as its answer: a tag, a box or a JSON field."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

_TAG = re.compile(r"<\s?(/?)\s?(?:final[_ -]?)?answer\s?>", re.IGNORECASE)
_BOX_PART = re.compile(r"(\\(?:boxed|fbox) ?\{|<\|begin_of_box\|>)|(\{)|\}|<\|end_of_box\|>")
_VALUE = r"""["']\s*+:\s*+(?:
    "((?:[^"\\]|\\.)*+)" | '((?:[^'\\]|\\.)*+)' | (\[[^\[\]]*+\]|[\w.-]++) )"""
_ANSWER_FIELD = re.compile(
    rf"""["'](?:(?:final|correct|best)[_ ]?)?answer(?:[_ ]?(?:letter|choice))?{_VALUE}""",
    re.IGNORECASE | re.VERBOSE,
)
_CHOICE_FIELD = re.compile(
    rf"""["'](?:(?:final|correct|best|selected|chosen)[_ ]?)?
    (?:choice|option|letter|label|selected|selection|prediction|result){_VALUE}""",
    re.IGNORECASE | re.VERBOSE,
)
_OR = re.compile(r"[\s$*,]{0,6}(?:or|/)[\s$*]{0,6}")
_OR_AND = re.compile(r"[ $*]{0,6}(?:,? ?(?:or|and)|[,/])[ $*]{0,6}")


@dataclass(frozen=True)
class Mark:
    """`content` still has its markup. `start` and `end` span the whole mark in the reply."""

    content: str
    start: int
    end: int
    name: str


def last_mark(text: str) -> Mark | None:
    """The last complete answer tag or, without one, the last box or JSON answer."""
    if tag := last_tag(text):
        return tag
    marks = [mark for mark in (_last(_boxes(text), text, _OR_AND), _field(text)) if mark]
    return max(marks, key=lambda mark: mark.end, default=None)


def last_tag(text: str) -> Mark | None:
    return _last(_tags(text), text, _OR)


def _last(marks: Iterable[Mark], text: str, joiner: re.Pattern[str]) -> Mark | None:
    """The last mark. Marks that are joined, as in "[A] or [B]", count as one that holds both."""
    parts: list[str] = []
    start = 0
    last = None
    for mark in marks:
        if last and (joined := joiner.fullmatch(text, last.end, mark.start)):
            parts += joined[0], mark.content
        else:
            parts, start = [mark.content], mark.start
        last = mark
    return Mark(" ".join(parts), start, last.end, last.name) if last else None


def _tags(text: str) -> Iterator[Mark]:
    opener = None
    for tag in _TAG.finditer(text):
        if opener and tag[1]:
            yield Mark(text[opener.end() : tag.start()], opener.start(), tag.end(), "answer tag")
        opener = None if tag[1] else tag


def _boxes(text: str) -> Iterator[Mark]:
    """The innermost complete boxes."""
    if "box" not in text:
        return
    opener = None
    depth = 0
    for part in _BOX_PART.finditer(text):
        if part[1]:
            opener, depth = part, 1
        elif opener:
            depth += 1 if part[2] else -1
            if depth == 0:
                yield Mark(text[opener.end() : part.start()], opener.start(), part.end(), "box")
                opener = None


def _field(text: str) -> Mark | None:
    """Fields are matched, not parsed, since models' JSON is often cut off or badly quoted."""
    fields = list(_ANSWER_FIELD.finditer(text))
    if not fields:
        fields = list(_CHOICE_FIELD.finditer(text))
        if len(fields) != 1:  # Several such fields list the options.
            return None
    field = fields[-1]
    return Mark(field[1] or field[2] or field[3] or "", field.start(), field.end(), "JSON field")
