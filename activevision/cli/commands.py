"""The verbs that only `activevision` has."""

from pathlib import Path
from typing import Any

import click

from activevision.cli.photo import generate_photos, photo_options
from vqa_harness.cli import options
from vqa_harness.cli.group import echo_json
from vqa_harness.core.errors import InputError


def _difficulty(text: str) -> int | str:
    from activevision.data.fresh import difficulty_option

    return difficulty_option(text)


size_options = options.together(
    options.item_option(
        "--per-task", type=int, help="Fresh items of each task and level.  [default: 5]"
    ),
    options.item_option(
        "--difficulty",
        type=_difficulty,
        metavar="LEVELS",
        help="0 to 9, or several, such as 1,3,5. The paper's is 3.  [default: 3]",
    ),
)

training_options = options.together(
    click.option(
        "--format",
        "trainer",
        type=click.Choice(["trl", "verl"], case_sensitive=False),
        help="Write training files for this trainer, at levels 0,1,2 unless told.",
    ),
    click.option(
        "--width", type=click.IntRange(min=1), help="Of training pictures.  [default: 768]"
    ),
    click.option("--jpeg", is_flag=True, help="Store training pictures as JPEG."),
    click.option("--solutions", is_flag=True, help="Add worked solutions to training rows."),
    click.option("--coordinates", help="The view of the solutions' points.  [default: source]"),
)


@click.command()
@click.argument("config", default="all")
@click.option("--seed", type=int, required=True, help="Keep it private for an unseen exam.")
@click.option("--out", type=options.PATH, required=True, help="The release's folder.")
@size_options
@click.option("--style", help="material, scaffold or photo.  [default: material]")
@click.option("--workers", type=click.IntRange(min=1), help="Processes.  [default: all cores]")
@click.option("--dask", metavar="ADDRESS", help="Make the shards on this Dask cluster.")
@training_options
@options.json_option
@photo_options
def generate(
    config: str,
    out: Path,
    style: str | None,
    workers: int | None,
    dask: str | None,
    trainer: str | None,
    as_json: bool,
    **photo: Any,
) -> None:
    """Write a validated release of fresh items, or training files. The same command again resumes.

    The options after --json are for --style photo, which pays an image model for each picture.
    """
    from activevision.benchmark import ACTIVEVISION
    from activevision.data.release import write_release
    from activevision.data.selection import open_items

    recipe = {name: photo.pop(name) for name in ("seed", "per_task", "difficulty")}
    training = {name: photo.pop(name) for name in ("width", "jpeg", "solutions", "coordinates")}
    training = {name: value for name, value in training.items() if value not in (None, False)}
    if training and not trainer:
        raise InputError(f"--{next(iter(training))} is for training files. Give --format too.")
    if style == "photo":
        if trainer:
            raise InputError("Training pictures are painted here. Use material or scaffold.")
        if workers or dask:
            raise InputError("Photographs wait on the API, so use --concurrency for them.")
        generate_photos(config, recipe, out, photo, as_json)
        return
    if given := [n for n, value in photo.items() if value is not False and value not in (None, ())]:
        raise InputError(f"--{given[0].replace('_', '-')} is for --style photo.")
    if workers and dask:
        raise InputError("With --dask the cluster sets the workers. Leave out --workers.")
    if trainer:
        from activevision.training.export import write_training_files

        manifest = write_training_files(
            config, out, trainer, **recipe, style=style, **training, workers=workers, dask=dask
        )
    else:
        items = open_items(config, **recipe, style=style)
        manifest = write_release(ACTIVEVISION, items, out, workers, dask)
    if as_json:
        echo_json({"out": str(out), **manifest.to_json()})
    else:
        kind = f"training rows for {trainer}" if trainer else "generated items (not the paper's)"
        click.echo(f"{out} holds {manifest.rows} {kind}.")


@click.command()
@click.argument("config", default="all")
@click.option("--out", type=options.PATH, default="docs", show_default=True, help="A folder.")
@click.option("--seed", type=int, default=0, show_default=True, help="Whose first items to show.")
@click.option("--difficulty", type=int, default=3, show_default=True, help="0 to 9.")
def gallery(config: str, out: Path, seed: int, difficulty: int) -> None:
    """Write a page that shows each task with its solution."""
    from activevision.cli.gallery import write_gallery

    click.echo(write_gallery(config, out, seed, difficulty))
