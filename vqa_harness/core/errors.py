"""The expected errors. Each message names the cause and the remedy in one or two lines."""

import difflib
from collections.abc import Iterable
from numbers import Integral
from pathlib import Path
from typing import Self

from vqa_harness.core.usage import Usage


class InputError(ValueError):
    """A wrong call or bad input. The commands print it without a traceback and exit 2."""


class MissingExtraError(InputError, ImportError):
    """An optional dependency is not installed."""


class UnreachableError(InputError, ConnectionError):
    """The Hub does not answer, and the data is not in the cache."""


class ModelError(Exception):
    """A call brought no finished turn. The subclass says what to do next.

    It may have been billed all the same, and then carries what a `Reply` would.
    """

    usage: Usage | None = None
    cost: float | None = None
    workspace: Path | None = None

    def billed(
        self, usage: Usage | None, cost: float | None = None, workspace: Path | None = None
    ) -> Self:
        self.usage, self.cost, self.workspace = usage, cost, workspace
        return self


class TransientError(ModelError):
    """Worth another try: a rate limit, a server error, a time-out, a broken connection."""

    def __init__(self, message: str, retry_after_s: float | None = None) -> None:
        super().__init__(message)
        self.retry_after_s = retry_after_s


class RequestError(ModelError):
    """This request cannot succeed, but others may."""


class BlockedError(RequestError):
    """A gateway's filter stopped the request, and the model never saw it."""


class VideoRefusedError(RequestError):
    """The server does not take this video whole. Its frames may still be sent."""


class FatalError(ModelError):
    """No request can succeed: a bad key, an unknown model, a spent quota, a refused setting."""


def unknown_name(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a wrong name, offering the nearest right ones."""
    names = list(known)
    nearest = difflib.get_close_matches(str(name).lower(), names, n=3, cutoff=0.5)
    advice = f"Did you mean {' or '.join(nearest)}?" if nearest else f"Use {', '.join(names)}."
    return InputError(f"Unknown {kind} {name!r}. {advice}")


def whole_number(name: str, value: object, low: int, high: int | None = None) -> int:
    number = int(value) if isinstance(value, Integral) and not isinstance(value, bool) else None
    if number is not None and low <= number <= (number if high is None else high):
        return number
    span = f"of at least {low}" if high is None else f"from {low} to {high}"
    raise InputError(f"{name} must be a whole number {span}, not {value!r}.")


def some(names: Iterable[str], most: int = 10) -> str:
    """A list for a message: the first few names, and how many more there are."""
    listed = list(names)
    more = f" and {len(listed) - most} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + more
