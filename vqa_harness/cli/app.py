"""Puts a benchmark's command together."""

import importlib
from collections.abc import Callable, Mapping, MutableMapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from vqa_harness.cli.group import Group
from vqa_harness.cli.options import Options, together
from vqa_harness.version import VERSION

if TYPE_CHECKING:
    from vqa_harness.report.analyses import ReportedBenchmark
    from vqa_harness.web.exam.site import Examiner

# Each is a module here whose `command(cli)` makes the verb.
VERBS = ("list", "run", "compare", "score", "report", "validate", "export", "serve")


@dataclass(frozen=True)
class BenchmarkCli:
    """A benchmark as the command line sees it.

    `selection_options` choose its items, and fill the arguments named in `selection`. `extras`
    are its own options for each verb. `added` sizes the generated configs that `all` leaves out.
    `configs` explains CONFIG, and `example` is the arguments of a first run.
    """

    name: str
    load: Callable[[], "ReportedBenchmark[Any]"]
    selection: tuple[str, ...]
    selection_options: Options
    extras: Mapping[str, Options]
    examiner: Callable[[], "Examiner[Any]"]
    configs: str
    example: str
    added: Callable[..., Mapping[str, int]] | None = None

    def options_for(self, verb: str) -> Options:
        return together(self.selection_options, self.extras.get(verb, together()))

    @property
    def config_help(self) -> str:
        return (
            f"CONFIG chooses the items: all (the default), {self.configs}, or several with commas. "
            f"`{self.name} list` shows them."
        )

    def take_selection(self, arguments: MutableMapping[str, Any]) -> dict[str, Any]:
        return {name: arguments.pop(name) for name in self.selection}


def command_group(cli: BenchmarkCli, about: str) -> click.Group:
    settings = {"help_option_names": ["-h", "--help"], "max_content_width": 100}
    group = Group(cli.name, help=about, context_settings=settings)
    for verb in VERBS:
        group.add_command(importlib.import_module(f"{__package__}.{verb}").command(cli))
    return click.version_option(VERSION, prog_name=cli.name)(group)
