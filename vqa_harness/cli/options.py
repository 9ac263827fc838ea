"""Options that several verbs take. They carry the names of the Python arguments."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import click

from vqa_harness.core.options import declared
from vqa_harness.models.base import Connection, ModelSettings
from vqa_harness.models.dispatch import CallLimits
from vqa_harness.models.registry import SPECS
from vqa_harness.runs.options import ModelOptions, RunOptions

F = TypeVar("F", bound=Callable[..., Any])
Options = Callable[[Any], Any]

PATH = click.Path(path_type=Path)


def together(*options: Options) -> Callable[[F], F]:
    """Several options as one decorator, listed in this order."""

    def apply(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return apply


class Flag(click.Option):
    """An option that `--help` lists under a heading."""

    def __init__(self, *args: Any, heading: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.heading = heading


def flags(heading: str, *classes: Any, only: str = "", but: str = "") -> Options:
    """The flags of the options that these dataclasses declare. Names are set apart by spaces."""
    made = []
    for name, option in declared(*classes).items():
        if name in (only.split() or [name]) and name not in but.split():
            spelling = "--" + "no-" * (option.default is True) + name.replace("_", "-")
            kind: dict[str, Any] = {"metavar": option.metavar, "multiple": option.sweeps}
            kind = {"is_flag": True} if isinstance(option.default, bool) else kind
            made.append(click.option(spelling, cls=Flag, heading=heading, help=option.help, **kind))
    return together(*made)


item_option = partial(click.option, cls=Flag, heading="Items")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
skip_invalid_option = flags("Items", RunOptions, only="skip_invalid")
repo_options = together(
    item_option("--data-dir", type=PATH, help="A release, or a copy of the Hub repo."),
    item_option("--repo", help="Another Hub repo than the authors'."),
    item_option("--revision", help="Another revision than the pinned one."),
)
pace_options = flags(
    "Speed and cost",
    CallLimits,
    Connection,
    ModelOptions,
    only="concurrency retries max_cost timeout price",
)
agent_options = flags("Coding agents", ModelSettings, only="agent_command no_sandbox")
# All that `ModelOptions.parse` takes, except --model, --name and --effort.
model_options = together(
    flags("Model", ModelSettings, Connection, but="effort timeout agent_command no_sandbox"),
    pace_options,
)

MODEL_HELP = f"{SPECS}, python:MODULE:FUNCTION, baseline:random or baseline:constant."
