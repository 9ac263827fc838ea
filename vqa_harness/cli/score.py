"""The `score` verb."""

from pathlib import Path
from typing import Any

import click

from vqa_harness.cli import options
from vqa_harness.cli.app import BenchmarkCli
from vqa_harness.cli.group import Verb
from vqa_harness.cli.run import show_summaries
from vqa_harness.core.errors import InputError
from vqa_harness.runs.options import ModelOptions


def command(cli: BenchmarkCli) -> click.Command:
    @click.command(cls=Verb)
    @click.argument("file", type=options.PATH)
    @click.option("--out", type=options.PATH, help="The run folder.  [default: under runs/]")
    @click.option("--model", metavar="NAME", help="What to call the model in reports.")
    @options.flags("Options", ModelOptions, only="name")
    @cli.options_for("score")
    @options.skip_invalid_option
    @options.json_option
    def score(file: Path, out: Path | None, as_json: bool, **arguments: Any) -> None:
        """Score replies that were made elsewhere.

        FILE is JSON Lines, JSON, CSV or Excel with the columns id and reply, an OpenAI batch's
        output, an Inspect log, an lmms-eval samples file or a folder of those. Given a run folder,
        this reads its raw replies anew.
        """
        from vqa_harness.api import write_reports
        from vqa_harness.runs.importing.harness_logs import lmms_files
        from vqa_harness.runs.importing.score import score_file, score_folders

        benchmark = cli.load()
        if not file.is_dir() or lmms_files(file):
            selection = cli.take_selection(arguments)
            results = [score_file(benchmark, file, out, selection, **arguments)]
        elif given := [
            n for n, value in arguments.items() if value is not None and value is not False
        ]:
            raise InputError(f"A run folder holds its own items, so {given[0]} does not apply.")
        else:
            results = score_folders(benchmark, file, out)
        verdict = write_reports(benchmark, results, out or file)
        summaries = [(folder.path, summary) for folder, summary in results]
        show_summaries(benchmark, summaries, as_json, verdict)

    return score
