"""The options of a run, parsed once from a command or a call."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Self

from vqa_harness.core.benchmark import PromptOptions
from vqa_harness.core.errors import InputError, unknown_name, whole_number
from vqa_harness.core.request import Request
from vqa_harness.data.tables import parse_json
from vqa_harness.data.templates import read_template
from vqa_harness.models.base import Connection, ModelSettings
from vqa_harness.models.dispatch import DEFAULT_RETRIES, CallLimits
from vqa_harness.models.prices import Price, parse_price

# Each has a flag that turns it off, and Python callers may spell it either way.
_NEGATED = {"no_history": "history", "no_image": "image"}
_OTHERS = (
    *("model", "model_name", "out", "limit", "sample_seed", "skip_invalid", "dry_run"),
    *("price", "concurrency", "retries", "max_cost"),
)


@dataclass(frozen=True)
class ModelOptions:
    """A model, and how to reach and pay it. `function` is the user's own, if it is one.

    `efforts` holds several in a sweep. `temperature_given` tells "unset" from "the protocol's".
    """

    settings: ModelSettings
    connection: Connection
    efforts: tuple[str | None, ...] = (None,)
    temperature_given: bool = False
    function: Callable[[Request], Any] | None = None
    price: Price | None = None
    concurrency: int | None = None
    retries: int = DEFAULT_RETRIES
    max_cost: float | None = None

    @classmethod
    def parse(cls, options: Mapping[str, Any]) -> Self:
        """Take what concerns the model from the options of a command, and ignore the rest."""
        given = {name: value for name, value in options.items() if value is not None}
        model, name = given.get("model"), given.get("model_name")
        if callable(model):
            spec = f"function:{name or getattr(model, '__name__', type(model).__name__)}"
        elif not isinstance(model, str):
            raise InputError('Give a model: a spec such as "openai:NAME", or a function.')
        elif name:
            raise InputError("model_name is for a function. A spec names its model itself.")
        else:
            spec = model

        unset = str(given.get("temperature")).lower() == "none"
        values: dict[str, Any] = {
            "spec": spec,
            "effort": None,
            "temperature": None if unset else _number(given, "temperature"),
            "extra_body": _extra_body(given.get("extra_body")),
            **{n: whole_number(n, given[n], 1) for n in ("max_tokens", "max_images") if n in given},
        }
        settings = {f.name: given[f.name] for f in fields(ModelSettings) if f.name in given}
        connection = {f.name: given[f.name] for f in fields(Connection) if f.name in given}
        parsed = cls(
            ModelSettings(**settings | values),
            replace(Connection(**connection), timeout=_number(given, "timeout")),
            tuple(str(e).lower() for e in _several("effort", given.get("effort"))) or (None,),
            "temperature" in given,
            model if callable(model) else None,
            _price(given.get("price")),
            whole_number("concurrency", given["concurrency"], 1)
            if "concurrency" in given
            else None,
            whole_number("retries", given.get("retries", DEFAULT_RETRIES), 0),
            _number(given, "max_cost"),
        )
        parsed.pace(1)
        return parsed

    def pace(self, usual_concurrency: int, spent: float = 0.0) -> CallLimits:
        return CallLimits(self.concurrency or usual_concurrency, self.retries, self.max_cost, spent)


@dataclass(frozen=True)
class RunOptions:
    """`frame_counts` holds several in a sweep."""

    model: ModelOptions
    asking: PromptOptions
    frame_counts: tuple[int | None, ...] = (None,)
    out: Path | None = None
    limit: int | None = None
    sample_seed: int = 0
    skip_invalid: bool = False
    dry_run: bool = False

    @classmethod
    def parse(cls, **options: Any) -> Self:
        given = {name: value for name, value in options.items() if value is not None}
        for negated, name in _NEGATED.items():
            if given.pop(negated, False):
                given[name] = False
        groups = (ModelSettings, Connection, PromptOptions)
        known = {*_OTHERS, *_NEGATED, *(field.name for group in groups for field in fields(group))}
        known -= {"spec", "prompt_version"}
        for name in given.keys() - known:
            raise unknown_name("option", name, sorted(known))
        for name in ("image", "history", "rotate_options", "skip_invalid", "dry_run"):
            if not isinstance(given.get(name, False), bool):
                raise InputError(f"{name} must be True or False, not {given[name]!r}.")

        asking: dict[str, Any] = {
            f.name: given[f.name] for f in fields(PromptOptions) if f.name in given
        } | {
            "frames": None,
            "repeats": whole_number("repeats", given.get("repeats", 1), 1),
            "prompt": read_template(given["prompt"]) if "prompt" in given else None,
        }
        counts = [
            whole_number("frames", int(n) if isinstance(n, str) and n.isdecimal() else n, 1)
            for n in _several("frames", given.get("frames"))
        ]
        return cls(
            ModelOptions.parse(given),
            PromptOptions(**asking),
            tuple(dict.fromkeys(counts)) or (None,),
            Path(os.fspath(given["out"])).expanduser() if "out" in given else None,
            whole_number("limit", given["limit"], 1) if "limit" in given else None,
            whole_number("sample_seed", given.get("sample_seed", 0), 0),
            given.get("skip_invalid", False),
            given.get("dry_run", False),
        )


def _several(name: str, value: object) -> list[Any]:
    """One value, a list of them, or text with commas."""
    if value is None:
        return []
    listed = value if isinstance(value, Sequence) and not isinstance(value, str) else [value]
    values: list[Any] = []
    for entry in listed:
        values += (
            [p.strip().lower() for p in entry.split(",")] if isinstance(entry, str) else [entry]
        )
    if "" in values:
        raise InputError(f"{name} has an empty entry: {value!r}.")
    return list(dict.fromkeys(values))


def _number(given: Mapping[str, Any], name: str) -> float | None:
    if name not in given:
        return None
    value = given[name]
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not 0 <= number < math.inf:
        raise InputError(f"{name} must be a number of at least 0, not {value!r}.")
    return number


def _extra_body(value: object) -> Mapping[str, Any] | None:
    if isinstance(value, str):
        try:
            value = parse_json(value)
        except InputError as error:
            raise InputError(f"extra_body is not JSON: {error}") from None
    if not isinstance(value, Mapping | None):
        raise InputError('extra_body must be a JSON object, such as {"top_p": 0.9}.')
    return value or None


def _price(value: object) -> Price | None:
    if isinstance(value, list | tuple):
        value = ",".join(map(str, value))
    return None if value is None else parse_price(str(value))
