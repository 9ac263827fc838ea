"""The `compare` verb."""

import sys
from pathlib import Path

import click

from vqa_harness.cli import options
from vqa_harness.cli.app import BenchmarkCli
from vqa_harness.cli.group import INCOMPLETE, echo_json
from vqa_harness.cli.report import naming_damage


def command(cli: BenchmarkCli) -> click.Command:
    @click.command()
    @click.argument("base", type=options.PATH)
    @click.argument("new", type=options.PATH)
    @options.json_option
    def compare(base: Path, new: Path, as_json: bool) -> None:
        """Test whether NEW is worse than BASE, overall or on any task or source.

        Each is a run folder, or a folder of one model's runs on separate items, such as levels.
        Exits 1 if NEW is clearly worse anywhere, or is incomplete.
        """
        from vqa_harness.report import gate
        from vqa_harness.runs.store.folder import run_folders

        benchmark = cli.load()
        with naming_damage(benchmark, [*run_folders(base), *run_folders(new)]):
            found = gate.compare(benchmark, base, new)
        if as_json:
            echo_json(found)
        else:
            click.echo(gate.comparison_text(benchmark, found))
        if not found["passed"]:
            sys.exit(INCOMPLETE)

    return compare
