"""The `score` verb."""

from pathlib import Path
from typing import Any

import click

from vqa_harness.cli import options
from vqa_harness.cli.running import show_summaries
from vqa_harness.cli.verbs import Front
from vqa_harness.errors import InputError


def command(front: Front) -> click.Command:
    @click.command()
    @click.argument("file", type=options.PATH)
    @click.option("--out", type=options.PATH, help="The run folder.  [default: under runs/]")
    @click.option("--model", metavar="NAME", help="What to call the model in reports.")
    @front.options_for("score")
    @options.skip_invalid_option
    @options.json_option
    def score(file: Path, out: Path | None, as_json: bool, **arguments: Any) -> None:
        """Score replies that were made elsewhere.

        FILE is JSON Lines, JSON or CSV with the columns id and reply, an Inspect log, an lmms-eval
        samples file or a folder of those. Given a run folder, this reads its raw replies anew.
        """
        from vqa_harness.runs.harness_logs import lmms_files
        from vqa_harness.runs.scoring import score_file, score_folders

        benchmark = front.load()
        if not file.is_dir() or lmms_files(file):
            selection = front.take_selection(arguments)
            results = [score_file(benchmark, file, out, selection, **arguments)]
        elif given := [
            n for n, value in arguments.items() if value is not None and value is not False
        ]:
            raise InputError(f"A run folder holds its own items, so {given[0]} does not apply.")
        else:
            results = score_folders(benchmark, file, out)
        show_summaries(benchmark, [(folder.path, summary) for folder, summary in results], as_json)

    return score
