"""The `validate` verb."""

import sys
from pathlib import Path

import click

from vqa_harness.cli import options
from vqa_harness.cli.app import BenchmarkCli
from vqa_harness.cli.group import INCOMPLETE, echo_json
from vqa_harness.core.errors import InputError
from vqa_harness.system.console import printable


def command(cli: BenchmarkCli) -> click.Command:
    @click.command()
    @click.argument("folder", type=options.PATH, required=False)
    @click.option("--hub", is_flag=True, help="Check the first rows of each source on the Hub.")
    @click.option("--repo", help="With --hub, another repo than the authors'.")
    @click.option("--revision", help="With --hub, another revision than the pinned one.")
    @options.json_option
    def validate(
        folder: Path | None, hub: bool, repo: str | None, revision: str | None, as_json: bool
    ) -> None:
        """List every fault of a release, a copy of the Hub repo or a run folder."""
        from vqa_harness.cli.checks import check_folder, check_hub

        if folder and not (hub or repo or revision):
            what, faults = check_folder(cli.load(), folder)
        elif hub and not folder:
            what, faults = check_hub(cli.load(), repo, revision)
        else:
            raise InputError("Give either a folder or --hub.")
        if as_json:
            echo_json({"checked": what, "valid": not faults, "faults": faults})
        else:
            verdict = f"Not valid: {what}. Faults: {len(faults)}." if faults else f"Valid: {what}."
            click.echo(printable("\n".join([*faults, verdict])))
        if faults:
            sys.exit(INCOMPLETE)

    return validate
