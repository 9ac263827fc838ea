"""The `run` verb."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from vqa_harness.cli import options
from vqa_harness.cli.app import BenchmarkCli
from vqa_harness.cli.group import INCOMPLETE, echo_json

if TYPE_CHECKING:
    from vqa_harness.core.benchmark import Benchmark


def command(cli: BenchmarkCli) -> click.Command:
    @click.command()
    @click.argument("config", default="all")
    @click.option("--model", required=True, metavar="SPEC", help=options.MODEL_HELP)
    @click.option("--out", type=options.PATH, help="The run folder.  [default: under runs/]")
    @cli.options_for("run")
    @click.option("--limit", type=int, help="Ask a sample of this many, spread evenly.")
    @click.option("--sample-seed", type=int, help="Which sample --limit takes.  [default: 0]")
    @click.option("--effort", multiple=True, help="Reasoning effort. A list, as low,high, sweeps.")
    @click.option("--repeats", type=int, help="Ask each item this many times.")
    @click.option("--no-image", is_flag=True, help="Send the text alone.")
    @click.option("--prompt", type=options.PATH, metavar="FILE", help="Your own prompt template.")
    @options.model_options
    @options.agent_options
    @options.skip_invalid_option
    @click.option("--dry-run", is_flag=True, help="Show the first request and estimate the cost.")
    @options.json_option
    def run(config: str, as_json: bool, **arguments: Any) -> None:
        """Ask a model, score it and write a report. The same command again resumes."""
        from vqa_harness.runs.dry_run import dry_run_text
        from vqa_harness.runs.options import RunOptions
        from vqa_harness.runs.runner import run_arms

        benchmark, selection = cli.load(), cli.take_selection(arguments)
        parsed = RunOptions.parse(**arguments)
        results = run_arms(benchmark, config, selection, parsed)
        if not parsed.dry_run:
            show_summaries(benchmark, [(arm.folder.path, r) for arm, r in results], as_json)
        elif as_json:
            echo_json(results[0][1] if len(results) == 1 else [plan for _, plan in results])
        else:
            click.echo("\n\n".join(dry_run_text(plan) for _, plan in results))

    return run


def show_summaries(
    benchmark: "Benchmark[Any]", runs: Sequence[tuple[Path, dict[str, Any]]], as_json: bool
) -> None:
    """Print the results, and exit 1 unless every run is complete."""
    from vqa_harness.runs.store.folder import REPORT
    from vqa_harness.runs.summary_text import caveats, short_form

    if as_json:
        echo_json(runs[0][1] if len(runs) == 1 else [summary for _, summary in runs])
        for line in (line for _, summary in runs for line in caveats(summary)):
            click.echo(line, err=True)
    else:
        blocks = (f"{short_form(benchmark, s)}\nReport: {path / REPORT}" for path, s in runs)
        click.echo("\n\n".join(blocks))
    if not all(summary["complete"] for _, summary in runs):
        sys.exit(INCOMPLETE)
