"""`agentvqa build`, with the commands that follow construction. Each imports what it needs."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from agentvqa.cli.collect import collect, construct
from agentvqa.cli.demo import demo
from agentvqa.prompting.options import AgentVQAOptions
from vqa_harness.cli import options
from vqa_harness.cli.group import INCOMPLETE, echo_json
from vqa_harness.cli.serve import name_option, port_option
from vqa_harness.system.console import dollars, printable

CURATE_PORT = 8641
VERIFY_PORT = 8642

_work = click.argument("work", type=click.Path(exists=True, file_okay=False, path_type=Path))


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(cls=_InOrder, commands=[collect, construct])
def build() -> None:
    """Curate a new release from episodes, stage by stage, in one work folder."""


@build.command()
@_work
@click.option(
    "--model",
    "specs",
    metavar="SPEC",
    multiple=True,
    required=True,
    help="A model to answer each item. Name several to learn where they agree.",
)
@click.option("--effort", help="Reasoning effort.")
@options.flags("Options", AgentVQAOptions, only="frames video")
@options.model_options
def screen(work: Path, specs: tuple[str, ...], **given: Any) -> None:
    """Stage 3: let models answer with and without the media. The same command again resumes."""
    from agentvqa.curation.screen import runs

    done = runs.screen(work, specs, **given)
    _show_status(work, only="Screen")
    if done.unpriced:
        rest = f" The other models cost {dollars(done.spent)}." * bool(done.spent)
        click.echo(printable(f"The cost of {', '.join(done.unpriced)} is unknown.{rest}"))
    else:
        click.echo(f"All screening so far has cost {dollars(done.spent)}.")
    for model, count in done.unfinished.items():
        said = f"{model}: {count} replies were empty, cut off or refused, and count for nothing."
        click.echo(printable(said), err=True)
    for shortfall in done.shortfalls:
        click.echo(printable(f"INCOMPLETE. {shortfall}"), err=True)
    if done.shortfalls:
        sys.exit(INCOMPLETE)


@build.command()
@_work
@name_option("Who decides.")
@port_option
def curate(work: Path, name: str, port: int | None) -> None:
    """Stage 4: keep, repair or reject each item, in a browser."""
    from agentvqa.curation.review.curate import curate_site
    from vqa_harness.web.server import serve_until_stopped

    serve_until_stopped(curate_site(work, name), port, CURATE_PORT)
    _show_status(work, only="Curate")


@build.command()
@_work
@name_option("Who answers. It is best not the curator.")
@port_option
def verify(work: Path, name: str, port: int | None) -> None:
    """Stage 5: answer the kept items without their key, in a browser."""
    from agentvqa.curation.review.verify import verify_site
    from vqa_harness.web.server import serve_until_stopped

    serve_until_stopped(verify_site(work, name), port, VERIFY_PORT)
    _show_status(work, only="Verify")


@build.command()
@_work
@options.json_option
def status(work: Path, as_json: bool) -> None:
    """Show how far each stage has come."""
    _show_status(work, as_json)


def _show_status(work: Path, as_json: bool = False, only: str = "") -> None:
    from agentvqa.curation.decisions import replay
    from agentvqa.curation.funnel import count_funnel, funnel_rows
    from agentvqa.curation.screen.flags import read_findings

    states = replay(work)
    funnel = count_funnel(work, states, read_findings(work, states))
    if as_json:
        echo_json(asdict(funnel))
        return
    for stage, extent, outcome in funnel_rows(funnel):
        if stage.endswith(only):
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
    stages = manifest.made_by["funnel"]["stages"]
    if lacking := [f"{stage} ({extent})" for stage, extent in stages.items() if extent != "ran"]:
        click.echo(f"Not every stage ran, and the card says so: {', '.join(lacking)}.", err=True)


build.add_command(demo)
