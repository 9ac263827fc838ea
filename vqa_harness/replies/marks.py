"""Finding the part of a reply that is marked as its answer: a tag, a box or a JSON field."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from vqa_harness.replies import Reading
from vqa_harness.replies.markup import plain
from vqa_harness.replies.phrases import CORRECTION, RETRACTION
from vqa_harness.replies.thinking import spoken

Reader = Callable[[str], Reading | None]

# The brackets may be escaped, as in HTML or in Markdown.
_TAG = re.compile(
    r"(?:\\?<|&lt;|\[)\s?\\?(/?)\s?(?:final[_ -]?)?answer\s?(?:\\?>|&gt;|\])", re.IGNORECASE
)
_BOX_PART = re.compile(r"(\\(?:boxed|fbox) ?\{|<\|begin_of_box\|>)|(\{)|\}|<\|end_of_box\|>")
_VALUE = r"""["']\s*+:\s*+(?:
    "((?:[^"\\]|\\.)*+)" | '((?:[^'\\]|\\.)*+)' | (\[[^\[\]]*+\]|[\w.-]++) )"""
_ANSWER_FIELD = re.compile(
    rf"""["'](?:(?:final|correct|best)[_ ]?)?answer(?:[_ ]?(?:letter|choice))?{_VALUE}""",
    re.IGNORECASE | re.VERBOSE,
)
_CHOICE_FIELD = re.compile(
    rf"""["'](?:(?:final|correct|best|selected|chosen)[_ ]?)?
    (?:choice|option|letter|label|selected|selection|prediction|result|count|total){_VALUE}""",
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


def read_marked(reply: str | None, read_mark: Reader, read_prose: Reader, noun: str) -> Reading:
    """What a reply's mark holds, unless the reply goes on to change it; or else what it says.

    `noun` names the kind of answer in the rule of a mark that holds none.
    """
    text = spoken(reply)
    if isinstance(text, Reading):
        return text
    if mark := last_mark(text):
        reading = read_mark(innermost(mark))
        value = reading.value if reading else None
        later = plain(_TAG.split(text[mark.end :], maxsplit=1)[0])
        if CORRECTION.search(later) or RETRACTION.search(later) or "final answer" in later.lower():
            changed = read_prose(f"Answer: {value}.\n{later}" if value else later)
            if changed and changed.value != value:
                return changed
        # A box may hold a step of the working.
        if reading or mark.name != "box":
            return Reading(value, mark.name if value else f"no single {noun} in the {mark.name}")
    return read_prose(plain(text)) or Reading(None, "no final answer")


def innermost(mark: Mark) -> str:
    """A mark's plain text, or that of a mark inside it, as with a box in a tag."""
    return plain((last_mark(mark.content) or mark).content)


def last_mark(text: str) -> Mark | None:
    """The last complete answer tag or, without one, the last box or JSON answer."""
    if tag := last_tag(text):
        return tag
    marks = [mark for mark in (_last(_boxes(text), text, _OR_AND), _field(text)) if mark]
    return max(marks, key=lambda mark: mark.end, default=None)


def last_tag(text: str) -> Mark | None:
    """Tags that quote the format do not count: empty ones, and those that are called "tags"."""
    found = list(tags(text))
    filled = [t for t in found if t.content.strip(" \n.…") and not text.startswith(" tag", t.end)]
    return _last(filled or [tag for tag in found if tag.end == len(text)], text, _OR)


def sole_tag(text: str) -> Mark | None:
    """The answer tag of a text that has no other, nor a stray half of one."""
    return last_tag(text) if len(list(islice(_TAG.finditer(text), 3))) == 2 else None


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


def tags(text: str) -> Iterator[Mark]:
    """Every complete answer tag."""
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
