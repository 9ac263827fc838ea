"""`agentvqa build`, with the commands that follow construction. Each imports what it needs."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from agentvqa.curation.commands_collect import collect, construct
from agentvqa.curation.demo import demo
from vqa_harness.cli import options
from vqa_harness.cli.group import echo_json
from vqa_harness.console import printable

_work = click.argument("work", type=click.Path(exists=True, file_okay=False, path_type=Path))


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(cls=_InOrder, commands=[collect, construct])
def build() -> None:
    """Curate a new release from episodes, stage by stage, in one work folder."""


@build.command()
@_work
@options.json_option
def status(work: Path, as_json: bool) -> None:
    """Show how far each stage has come."""
    from agentvqa.curation.decisions import read_decisions, replay
    from agentvqa.curation.funnel import count_funnel, funnel_rows, read_findings
    from agentvqa.curation.work import read_drafts

    standings = replay(read_drafts(work), read_decisions(work))
    funnel = count_funnel(work, standings, read_findings(work, standings))
    if as_json:
        echo_json(asdict(funnel))
        return
    for stage, extent, outcome in funnel_rows(funnel):
        click.echo(printable(f"{stage:<14}{extent:<13}{outcome}"))


@build.command()
@_work
@click.option("--out", type=options.PATH, required=True, help="The folder for the release.")
@click.option(
    "--only",
    type=click.Choice(["kept", "verified"]),
    help="Release only the items that people have kept, or verified.",
)
@click.option("--drop-flagged", is_flag=True, help="Leave out flagged items that no one kept.")
def release(work: Path, out: Path, **choices: Any) -> None:
    """Write a validated release, with a card that says which stages ran."""
    from agentvqa.curation.release import write_release

    manifest = write_release(work, out, **choices)
    left_out = ", ".join(f"{n} {cause}" for cause, n in manifest.made_by["left_out"].items())
    click.echo(f"{manifest.rows} items are in {out}." + f" Left out: {left_out}." * bool(left_out))
    for stage, extent in manifest.made_by["funnel"]["stages"].items():
        if extent != "ran":
            click.echo(f"The card says so: {stage} {extent.replace('skip', 'was skip')}.", err=True)


build.add_command(demo)
