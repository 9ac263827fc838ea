"""Single cells: numbers as people type them, and text that a spreadsheet must not run."""

import itertools
import math
import re
import reprlib
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal
from numbers import Real

from vqa_harness.core.errors import InputError

_PLAIN = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")
_GROUPED = re.compile(
    r"[+-]?[1-9]\d{0,2}(?P<mark>[., '’])\d{3}((?P=mark)\d{3})*((?!(?P=mark))[.,]\d+)?"
)
_COMMA_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_MISSING = {"", "-", "–", "—", "na", "n/a", "#n/a", "<na>", "nan", "none", "null", "\\n"}

_FORMULA_START = re.compile(r"[\t\r\n]|[\s\0\ufeff]*[=+\-@＝＋－＠]")
# Semicolons and tabs too: a spreadsheet may split at them, and so start a cell mid-text.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


def is_missing(value: object) -> bool:
    """Whether a cell is empty, or says so as pandas, R, a database or a person does."""
    if isinstance(value, str):
        return value.strip().lower() in _MISSING
    return value is None or value == [] or (isinstance(value, float) and math.isnan(value))


def count(value: object, place: str) -> int:
    """A cell as a whole number from 0. Here "1,400" and "1.400" can only be 1400."""
    if isinstance(value, str) and _THOUSANDS.fullmatch(value := value.strip()):
        if value.endswith(".000"):
            raise InputError(f"{place}: {value!r} is ambiguous. Write it without the point.")
        value = re.sub("[.,]", "", value)
    if (result := number(value, place)) < 0 or not result.is_integer():
        raise InputError(f"{place} cannot be {value!r}. Write a whole number.")
    return int(result)


def number(value: object, place: str, unit: str = "%$") -> float:
    """A cell as a finite number, without what the pattern `unit` matches.

    "58,5" and "58.5%" are both 58.5; "1,234" is ambiguous.
    """
    result = math.nan
    if isinstance(value, str):
        result = _typed_number(value, place, unit)
    elif isinstance(value, int | float) and not isinstance(value, bool):
        result = float(Decimal(value))  # infinite where float() of an integer would overflow
    if not math.isfinite(result):
        raise InputError(f"{place}: {reprlib.repr(value)} is not a number. Write one like 58.5.")
    return result


def _typed_number(cell: str, place: str, unit: str) -> float:
    # Full-width digits and no-break spaces become plain ones; a footnote's ² must not become a 2.
    text = "".join(
        character
        if unicodedata.category(character) == "No"
        else unicodedata.normalize("NFKC", character)
        for character in cell
    )
    text = re.sub(unit, "", text.replace("−", "-").strip(), count=1).strip()
    if _COMMA_EITHER_WAY.fullmatch(text):
        raise InputError(
            f"{place}: {cell!r} is ambiguous. Write {text.replace(',', '.')} or "
            f"{text.replace(',', '')}."
        )
    if _PLAIN.fullmatch(text):
        return float(text.replace(",", "."))
    if grouped := _GROUPED.fullmatch(text):
        return float(text.replace(grouped["mark"], "").replace(",", "."))
    return math.nan


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A CSV file's text. Text that a spreadsheet would run as a formula gets an apostrophe first.

    Numbers stay numbers, negative ones too. None and NaN are empty cells.
    """
    lines = (",".join(map(_csv_cell, row)) or '""' for row in itertools.chain([header], rows))
    return "".join(f"{line}\n" for line in lines)


def _csv_cell(value: object) -> str:
    if value is None or (isinstance(value, Real) and math.isnan(value)):
        return ""
    text = str(value)
    is_number = isinstance(value, Real | Decimal) and math.isfinite(value)
    if not is_number and _FORMULA_START.match(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
