"""The commands of stages 1 and 2. Simulators and browsers are imported when they are used."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from agentvqa.curation.collect.trajectories import FORMATS
from vqa_harness.cli.group import INCOMPLETE
from vqa_harness.cli.options import model_options
from vqa_harness.core.errors import InputError
from vqa_harness.system.console import printable
from vqa_harness.system.extras import require

if TYPE_CHECKING:
    from agentvqa.curation.collect.collector import Source

MAX_UNBUILT_SHOWN = 10
SCENES = ("robotics", "spatial", "egocentric")

_work = click.argument("work", type=click.Path(file_okay=False, path_type=Path))
_seed = click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
_count = click.option(
    "--count",
    type=click.IntRange(min=1),
    default=20,
    show_default=True,
    help="Episodes of this seed to have for each domain. Raise it to add more.",
)
chromium_option = click.option(
    "--chromium",
    "executable",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    envvar="AGENTVQA_CHROMIUM",
    show_envvar=True,
    help="The browser to use, if not the one on the PATH.",
)


@click.group()
def collect() -> None:
    """Stage 1: add episodes to a work folder. The same command again resumes."""


@collect.command()
@_work
@click.argument("pages", nargs=-1)
@_count
@_seed
@click.option(
    "--device",
    "devices",
    type=click.Choice(["desktop", "phone"]),
    multiple=True,
    default=["desktop", "phone"],
    help="The screen size. Both are used unless one is named.",
)
@click.option("--source", default="browser", show_default=True, help="The config of these items.")
@chromium_option
def browser(work: Path, count: int, seed: int, source: str, **options: Any) -> None:
    """Web episodes from PAGES: HTML files, folders of them, or URLs.

    Without PAGES, it uses the sample pages that come with the package.
    """
    require("browser", "playwright")
    from agentvqa.curation.collect.browser import browser_source
    from agentvqa.curation.episodes.episode import source_name

    with browser_source(name=source_name(source), **options) as opened:
        _collect(work, opened, count, seed)


@collect.command()
@_work
@_count
@_seed
def minigrid(work: Path, count: int, seed: int) -> None:
    """Game episodes from MiniGrid."""
    require("minigrid", "minigrid")
    from agentvqa.curation.collect.gridworld import MINIGRID

    _collect(work, MINIGRID, count, seed)


@collect.command()
@_work
@_count
@_seed
@click.option(
    "--domain",
    "domains",
    type=click.Choice(SCENES),
    multiple=True,
    default=SCENES,
    help="All three are collected unless some are named.",
)
def mujoco(work: Path, count: int, seed: int, domains: tuple[str, ...]) -> None:
    """Robotics, spatial and egocentric episodes from MuJoCo."""
    require("mujoco", "mujoco")
    from agentvqa.curation.collect.scene.egocentric import EGOCENTRIC
    from agentvqa.curation.collect.scene.robotics import ROBOTICS
    from agentvqa.curation.collect.scene.spatial import SPATIAL

    for source in (ROBOTICS, SPATIAL, EGOCENTRIC):
        if source.domain in domains:
            _collect(work, source, count, seed)


def _collect(work: Path, source: "Source", count: int, seed: int) -> None:
    from agentvqa.curation.collect import collector

    done = collector.collect(work, source, count, seed)
    click.echo(f"{source.name}: {done.added} episodes added, {done.present} already there.")
    if done.missing:
        click.echo(
            f"{done.missing} episodes are missing: no new question with one visible answer was "
            "found. Name more pages, or lower --count.",
            err=True,
        )
        raise click.exceptions.Exit(INCOMPLETE)


@collect.command()
@_work
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--replace", is_flag=True, help="Let corrected episodes replace the old ones.")
def episodes(work: Path, file: Path, replace: bool) -> None:
    """Your own episodes, from a JSON Lines or CSV FILE that lies beside their media."""
    from agentvqa.curation.episodes.importer import import_episodes

    done = import_episodes(work, file, replace=replace)
    click.echo(f"{done.added} episodes added, {done.present} already there.")
    if done.replaced:
        click.echo(f"{done.replaced} replaced. Make their drafts anew: agentvqa build construct")


@collect.command()
@_work
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--format",
    "name",
    type=click.Choice(FORMATS, case_sensitive=False),
    required=True,
    help="What wrote the logs.",
)
@click.option(
    "--radius",
    type=click.IntRange(min=1),
    metavar="PIXELS",
    help="Where the log has no box, a point this near the logged one is right.",
)
@click.option("--goal", default="", help="The goal of the trajectories whose log has none.")
@click.option(
    "--include-failed",
    is_flag=True,
    help="Keep the steps of failed trajectories, and those that the log marks as mistakes.",
)
@click.option(
    "--tasks",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder with OSWorld's task files, which hold the goals.",
)
@click.option("--source", help="The config of these items.  [default: the format's name]")
def trajectories(
    work: Path,
    path: Path,
    name: str,
    tasks: Path | None,
    source: str | None,
    goal: str,
    **options: Any,
) -> None:
    """The steps in your agent's logs. PATH is one log, or a folder of them."""
    from agentvqa.curation.collect.trajectories.importer import ImportOptions, import_trajectories
    from agentvqa.curation.episodes.episode import source_name

    if tasks and name != "osworld":
        raise InputError("--tasks is for --format osworld. For other logs, give --goal.")
    read = import_module(f"agentvqa.curation.collect.trajectories.{name}").read
    chosen = ImportOptions(source_name(source or name), goal.strip(), **options)
    done = import_trajectories(work, read(path, tasks) if tasks else read(path), chosen)
    click.echo(f"{chosen.source}: {done.added} steps added, {done.present} already there.")
    if done.skipped:
        click.echo(f"{done.skipped} steps are left out ({done.report}):", err=True)
    for example in done.examples:
        click.echo(printable(f"  {example}"), err=True)
    if not done.added + done.present:
        raise InputError(f"No step of {path} could be used as --format {name}.")


@click.command()
@_work
@click.option("--options", type=int, default=4, show_default=True, help="The most options an item.")
@_seed
@click.option(
    "--model",
    "specs",
    metavar="SPEC",
    multiple=True,
    help="A model to write distractors, in place of the rules. Several take turns.",
)
@model_options
def construct(work: Path, options: int, seed: int, specs: tuple[str, ...], **settings: Any) -> None:
    """Stage 2: make a multiple-choice draft of each new episode."""
    from agentvqa.curation.construct import drafts
    from agentvqa.curation.construct.proposals import open_proposers
    from agentvqa.curation.work import UNBUILT

    if not specs and (given := [name for name, value in settings.items() if value]):
        raise InputError(f"--{given[0].replace('_', '-')} is for a model. Name one with --model.")
    proposers = open_proposers(specs, settings) if specs else None
    done = drafts.construct(work, options=options, seed=seed, proposers=proposers)
    click.echo(f"{done.added} drafts added, {done.present} already there.")
    if done.unbuilt:
        click.echo(f"{len(done.unbuilt)} episodes are not built ({work / UNBUILT}):", err=True)
    for episode_id, reason in list(done.unbuilt.items())[:MAX_UNBUILT_SHOWN]:
        click.echo(printable(f"  {episode_id}: {reason}"), err=True)
    if done.waiting or not done.added + done.present:
        raise click.exceptions.Exit(INCOMPLETE)
