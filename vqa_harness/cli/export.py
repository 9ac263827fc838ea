"""The `export` verb."""

from pathlib import Path
from typing import Any

import click

from vqa_harness.cli import options
from vqa_harness.cli.app import BenchmarkCli
from vqa_harness.cli.group import Verb, echo_json
from vqa_harness.core.errors import InputError, whole_number


def command(cli: BenchmarkCli) -> click.Command:
    @click.command(cls=Verb, epilog=cli.config_help)
    @click.argument("config", default="all")
    @click.option("--out", type=options.PATH, required=True, help="The release's folder.")
    @cli.options_for("export")
    @click.option("--push", metavar="REPO", help="Upload the release to this Hub repo.")
    @click.option("--public", is_flag=True, help="With --push, do not keep the repo private.")
    @options.skip_invalid_option
    @options.json_option
    def export(
        config: str, out: Path, push: str | None, public: bool, as_json: bool, **arguments: Any
    ) -> None:
        """Write a release that stock `datasets` loads and the Hub accepts."""
        from vqa_harness.data.releases import export, upload
        from vqa_harness.runs.summary_text import ORIGIN_WORDS

        if public and not push:
            raise InputError("--public is for --push. Name the repo too.")
        benchmark, frames = cli.load(), arguments.get("frames")
        items = benchmark.dataset.open(config, **cli.take_selection(arguments))
        manifest = export.export(
            benchmark,
            items,
            out,
            coordinates=benchmark.dataset.view(items, arguments.get("coordinates")),
            frames=None if frames is None else whole_number("frames", frames, 1),
            skip_invalid=arguments["skip_invalid"],
        )
        url = upload.push(manifest, out, push, public) if push else None
        if as_json:
            echo_json({"out": str(out), "url": url, **manifest.to_json()})
        else:
            click.echo(f"{out} holds {manifest.rows} {ORIGIN_WORDS[manifest.origin]}.")
            click.echo(f"Pushed to {url}\n" if url else "", nl=False)

    return export
