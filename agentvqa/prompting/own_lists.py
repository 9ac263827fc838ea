"""Questions that hold a lettered or numbered list of their own, beside the options."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

_MARKER = r"(?<![\w.])\(?(?:{})(?:[.):]|\s+[-–])\s*"
_LETTERS = [re.compile(_MARKER.format(letter), re.IGNORECASE) for letter in "AB"]
_NUMBERS = [re.compile(_MARKER.format(number) + r"(?!\d)") for number in "12"]


def has_list(question: str) -> bool:
    return _holds(question, _LETTERS) or _holds(question, _NUMBERS)


def pins_order(question: str, options: Sequence[str]) -> bool:
    """Whether the question gives the letters a meaning that cannot move with the options."""
    return _holds(question, _LETTERS) and not _places(question, options)


def reordered(question: str, options: Sequence[str], shown: Sequence[str]) -> str:
    """The question with its own copy of the `options`, if it has one, in the order `shown`."""
    for (start, end), option in reversed(
        list(zip(_places(question, options), shown, strict=False))
    ):
        question = question[:start] + option + question[end:]
    return question


def _holds(question: str, markers: Sequence[re.Pattern[str]]) -> bool:
    first = markers[0].search(question)
    return bool(first and markers[1].search(question, first.end()))


def _places(question: str, options: Sequence[str]) -> list[tuple[int, int]]:
    """Where the question repeats each option after its letter. Empty unless it repeats them all."""
    places: list[tuple[int, int]] = []
    for index, option in enumerate(options):
        follows = _MARKER.format(ascii_uppercase[index + 1 : index + 2] or "$^")
        end = rf"(?=[.,;\s]*+(?:or\s+)?{follows})" if index + 1 < len(options) else r"(?!\w)"
        entry = re.compile(
            f"{_MARKER.format(ascii_uppercase[index])}({re.escape(option)}){end}", re.I
        )
        if not (found := entry.search(question, places[-1][1] if places else 0)):
            return []
        places.append(found.span(1))
    return places
