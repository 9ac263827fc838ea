"""Turning a short plain text into an answer of one type, in its canonical form.

Form is checked, never range: difficulty changes the ranges.
"""

import re
from collections.abc import Callable

from activevision.answer_spaces import AnswerType
from vqa_harness.replies.numbers import with_digits

MAX_ANSWER_CHARS = 3000
MAX_RANGE_LENGTH = 1000

_UNCOMMITTED = re.compile(
    r"\b(?:or|either|not|cannot|unable|unknown|unsure|unclear|n/a|least|most|than|over|under"
    r"|except|up to|thousand|a hundred|minus|negative|etc|impossible|no one)\b|n't\b|或"
    r"|[≥≤±…]|(?<![-=])[<>] ?\d|\d\+(?! ?\d)|\.\.\.|[,>] ?\?|,[^,/]*+/|/[^,/]*+,",
    re.IGNORECASE,
)
_ASIDE = re.compile(r"(?<=\w) \([^()]*+\)\.?\Z")
_SECOND_THOUGHT = re.compile(r"\b(?:or|maybe|possibly|perhaps|could|might|if)\b", re.IGNORECASE)
_NUMBER = re.compile(r"(?:(?<![\w-])-(?=\d))?\d++(?:\.\d++)?")
_RANGE = re.compile(
    r"(?<![\d-])(?<!- )(\d{1,4}) ?(?:-|to|through) ?(\d{1,4})(?! ?-|\d)", re.IGNORECASE
)
NOTHING = (
    r"none(?: (?:of \w+ (?:\w+ )?)?(?:differs?|are different))?|empty(?: set)?"
    r"|no (?:\w+ )?(?:differ\w*+|cells|segments)(?: \w+){0,2}?"
)
_NOTHING = re.compile(rf"\W*+(?:{NOTHING})\W*+|\[ ?\]|∅|\\emptyset", re.IGNORECASE)
_WORD = re.compile(r"[A-Za-z]++(?:'[a-z]++|\d++)?")
_ARTICLE_OR_PRONOUN = re.compile(
    r"\b(?:a|I|^A)(?= (?!(?:and|to|then|is|connects)\b)[a-z]{2})", re.MULTILINE
)
_NOT_RUN_TOGETHER = {"NONE", "NULL", "NO", "YES", "ANSWER", "START", "END", "AND", "THEN", "TO"}


def parse(text: str, answer_type: AnswerType) -> str | None:
    """The one answer in `text`, whatever nouns stand around it, or None."""
    if len(text) > MAX_ANSWER_CHARS:
        return None
    aside = _ASIDE.search(text)
    if aside and not _SECOND_THOUGHT.search(aside[0]):
        before = _parse(text[: aside.start()], answer_type)
        # "14 (8 left, 6 right)" explains its answer, but "14 (15)" gives two.
        if before is not None and len(aside[0].split()) > 1:
            return before
    return _parse(text, answer_type)


def _parse(text: str, answer_type: AnswerType) -> str | None:
    return None if _UNCOMMITTED.search(text) else _PARSERS[answer_type](text)


def _whole_numbers(text: str) -> set[int]:
    """The numbers in a text, or none at all if one is negative or a fraction."""
    parts = [number.partition(".") for number in _NUMBER.findall(text)]
    if any(whole.startswith("-") or fraction.strip("0") for whole, _, fraction in parts):
        return set()
    return {int(whole) for whole, _, _ in parts}


def _integer(text: str) -> str | None:
    if _NOTHING.fullmatch(text):
        return "0"
    result = text.rpartition("=")[2]
    digits = with_digits(result)
    # "7 + 7" and "1, 1" hold one distinct number, and it is not their answer.
    if re.search(r"\d ?[-+x×/,] ?\d|\d \d", digits):
        return None
    numbers = _whole_numbers(digits)
    return str(numbers.pop()) if len(numbers) == 1 else None


def _set(text: str) -> str | None:
    if _NOTHING.fullmatch(text):
        return "none"
    if re.search(r"\b(?:none|no|but|same|maybe|possibly|perhaps)\b", text, re.IGNORECASE):
        return None
    numbers = _whole_numbers(_RANGE.sub(_spelled_out, with_digits(text)))
    return ", ".join(map(str, sorted(numbers))) or None


def _spelled_out(span: re.Match[str]) -> str:
    members = range(int(span[1]), int(span[2]) + 1)
    return " ".join(map(str, members)) if 0 < len(members) <= MAX_RANGE_LENGTH else span[0]


def _letters(text: str) -> list[str]:
    words = _WORD.findall(_ARTICLE_OR_PRONOUN.sub("", text))
    if not all(word.replace("'", "").isalpha() for word in words):
        return []
    # Letters may be run together: in capitals, or in lower case if nothing else is there.
    runs = [
        word.upper()
        for word in words
        if len(word) == 1 or word.isupper() or (len(words) == 1 and word.islower())
    ]
    runs = [run for run in runs if run.isalpha() and run not in _NOT_RUN_TOGETHER]
    lengths = [len(run) for run in runs]
    # Past Z, labels have two letters, as in "Z, AA, AB".
    return runs if lengths.count(2) > 1 and max(lengths) == 2 else list("".join(runs))


def _letter(text: str) -> str | None:
    letters = _letters(text)
    return letters[0] if len(letters) == 1 else None


def _pair(text: str) -> str | None:
    letters = _letters(text)
    return "-".join(sorted(letters)) if len(letters) == len(set(letters)) == 2 else None


def _sequence(text: str) -> str | None:
    return ", ".join(_letters(text)) or None


_PARSERS: dict[AnswerType, Callable[[str], str | None]] = {
    "integer": _integer,
    "letter": _letter,
    "sequence": _sequence,
    "pair": _pair,
    "set": _set,
}
