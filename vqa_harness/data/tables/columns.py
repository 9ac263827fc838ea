"""Rows, and the names of their columns."""

import re
import reprlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from vqa_harness.core.errors import InputError, some

_INVISIBLE = re.compile("[\ufeff\u200b-\u200f\u2060]")
_GAPS = re.compile(r"[\s\-\u2010-\u2015]+")


@dataclass(frozen=True)
class Row:
    """One row of a user's table."""

    place: str  # for messages, such as "replies.csv, line 7"
    values: Mapping[str, object]  # by column name
    headings: Mapping[str, str] = field(default_factory=dict)  # column name -> as it was written


@dataclass(frozen=True)
class Columns:
    """What a caller asks of a table's columns."""

    required: tuple[str, ...]
    aliases: Mapping[str, str]

    def name(self, heading: str) -> str:
        name = _GAPS.sub("_", _INVISIBLE.sub("", heading).strip().lower())
        return self.aliases.get(name, name)

    def is_wanted(self, name: str) -> bool:
        return name in self.required or name in self.aliases.values()

    def missing(self, headings: Iterable[str]) -> list[str]:
        names = {self.name(heading) for heading in headings}
        return [name for name in self.required if name not in names]

    def named(self, headings: Iterable[str], place: str) -> dict[str, str]:
        """Each heading under its name, in order. Twins that nobody asked for are numbered."""
        written = list(headings)
        named: dict[str, str] = {}
        for position, heading in enumerate(written, 1):
            name = self.name(heading)
            if name in named and self.is_wanted(name):
                raise InputError(
                    f"{place}: the columns {named[name]!r} and {heading!r} both stand for "
                    f"{name!r}. Rename or delete one. Found: {_listed(written)}."
                )
            while name in named:
                name = f"{name}_{position}"
            named[name] = heading.strip()
        if missing := [name for name in self.required if name not in named]:
            raise InputError(
                f"{place} has no column {' or '.join(map(repr, missing))}. Found: "
                f"{_listed(written)}. Name the columns {', '.join(self.required)}."
            )
        return named

    def row(self, place: str, record: object) -> Row:
        if not isinstance(record, dict):
            raise InputError(
                f"{place} is {reprlib.repr(record)}, not an object. Write each row as an object "
                f"with the keys {', '.join(self.required)}."
            )
        headings = self.named(record, place)
        return Row(place, dict(zip(headings, record.values(), strict=True)), headings)


def _listed(headings: Iterable[str]) -> str:
    return some(map(reprlib.repr, headings), most=20) or "none"
