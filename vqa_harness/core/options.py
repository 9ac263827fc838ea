"""Declaring an option once, as a field of a dataclass.

Its flag, its help, its Python keyword, its checks and its entry in `run.json` all follow from that.
"""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from itertools import product
from typing import Any, TypeVar

from vqa_harness.core.errors import InputError, unknown_name, whole_number

T = TypeVar("T")

# Takes an option's name and its value, as typed or as given in Python. Raises `InputError`.
Parser = Callable[[str, Any], Any]


@dataclass(frozen=True)
class Option:
    """An option whose default is a bool is a flag. One that `sweeps` may be given a list.

    One that `needs` another applies only where that other is not at its default.
    """

    default: Any
    help: str
    parse: Parser
    metavar: str | None
    sweeps: bool
    needs: str | None


def text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise InputError(f"{name} must be text, not {value!r}.")
    return value


def _flag(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{name} must be True or False, not {value!r}.")
    return value


def whole(low: int, high: int | None = None) -> Parser:
    def parse(name: str, value: object) -> int:
        typed = isinstance(value, str) and value.strip().isdecimal() and len(value) < 100
        return whole_number(name, int(str(value)) if typed else value, low, high)

    return parse


def number(high: float = math.inf) -> Parser:
    def parse(name: str, value: Any) -> float:
        try:
            amount = math.nan if isinstance(value, bool) else float(value)
        except (TypeError, ValueError):
            amount = math.nan
        if not (math.isfinite(amount) and 0 <= amount <= high):
            span = "of at least 0" if high == math.inf else f"from 0 to {high:,.0f}"
            raise InputError(f"{name} must be a number {span}, not {value!r}.")
        return amount

    return parse


def one_of(*choices: str) -> Parser:
    def parse(name: str, value: object) -> object:
        if value not in choices:
            raise unknown_name(name.replace("_", " "), value, choices)
        return value

    return parse


def option(
    default: Any,
    help: str,
    metavar: str | None = None,
    parse: Parser = text,
    sweeps: bool = False,
    needs: str | None = None,
) -> Any:
    """A dataclass field that users can set."""
    declaration = Option(
        default, help, _flag if isinstance(default, bool) else parse, metavar, sweeps, needs
    )
    return field(default=default, metadata={Option: declaration})


def declared(*classes: Any) -> dict[str, Option]:
    return {f.name: f.metadata[Option] for c in classes for f in fields(c) if Option in f.metadata}


def known_options(given: Mapping[str, Any], classes: Sequence[Any], *others: str) -> dict[str, Any]:
    """The options that are set. One that is on by default may also be spelt `no_NAME=True`."""
    options, values = declared(*classes), {k: v for k, v in given.items() if v is not None}
    negated = {f"no_{name}": name for name, option in options.items() if option.default is True}
    for name in values.keys() - {*options, *negated, *others}:
        raise unknown_name("option", name, sorted({*options, *negated, *others}))
    for spelling, name in negated.items():
        if values.pop(spelling, False):
            values[name] = False
    return values


def several(name: str, value: object) -> list[Any]:
    """One value, a list of them, or text with commas."""
    listed = value if isinstance(value, Collection) and not isinstance(value, str) else [value]
    values: list[Any] = []
    for entry in listed:
        values += [part.strip() for part in entry.split(",")] if isinstance(entry, str) else [entry]
    if "" in values:
        raise InputError(f"{name} has an empty entry: {value!r}.")
    return values


def grid(cls: Callable[..., T], given: Mapping[str, Any], **fixed: Any) -> list[tuple[str, T]]:
    """An instance for each combination of the swept options, named by those that vary."""
    options, choices = declared(cls), {}
    for name, option in options.items():
        if name not in fixed and (value := given.get(name)) is not None:
            parsed = [
                option.parse(name, v) for v in (several(name, value) if option.sweeps else [value])
            ]
            if parsed:
                choices[name] = list(dict.fromkeys(parsed)) if option.sweeps else parsed

    def applies(name: str, row: Mapping[str, Any]) -> bool:
        other = options[name].needs
        return other is None or row.get(other) not in (None, options[other].default)

    rows = [dict(zip(choices, row, strict=True)) for row in product(*choices.values())]
    rows = [{name: value for name, value in row.items() if applies(name, row)} for row in rows]
    for name in choices.keys() - {name for row in rows for name in row}:
        raise InputError(f"{name} applies only with --{options[name].needs}. Give that too.")
    named = {"_".join(f"{n}-{v}" for n, v in r.items() if len(choices[n]) > 1): r for r in rows}
    return [(name, cls(**row, **fixed)) for name, row in named.items()]


def parse(cls: Callable[..., T], given: Mapping[str, Any], **fixed: Any) -> T:
    """The one instance, for a command that does not sweep."""
    (name, instance), *others = grid(cls, given, **fixed)
    if others:
        raise InputError(f"This command does not sweep. Give --{name.partition('-')[0]} one value.")
    return instance
