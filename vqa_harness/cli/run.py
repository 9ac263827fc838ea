"""The `run` verb."""

import logging
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from vqa_harness.cli import options
from vqa_harness.cli.app import BenchmarkCli
from vqa_harness.cli.group import INCOMPLETE, Verb, echo_json
from vqa_harness.cli.options import flags
from vqa_harness.models.base import ModelSettings
from vqa_harness.runs.options import ModelOptions, RunOptions

if TYPE_CHECKING:
    from vqa_harness.core.benchmark import Benchmark


_HELP = """Ask a model, score it and write a report. The same command again resumes.

{configs} Commas in an option that sweeps, or in --model, make a grid of runs.

\b
Example:
  {name} run {example} --model openai:gpt-5.6-sol --limit 20 --max-cost 2
"""

logger = logging.getLogger(__name__)


def command(cli: BenchmarkCli) -> click.Command:
    about = _HELP.format(configs=cli.config_help, name=cli.name, example=cli.example)

    @click.command(cls=Verb, help=about)
    @click.argument("config", default="all")
    @click.option(
        "--model",
        multiple=True,
        callback=_last_model,
        metavar="SPEC",
        help=f"{options.MODEL_HELP} SPEC@URL gives a model its own server.",
    )
    @click.option(
        "--models", metavar="FILE", help="A YAML list of models, each with its own options."
    )
    @flags("Options", ModelOptions, only="name")
    @flags("Options", RunOptions, but="limit sample_seed skip_invalid")
    @cli.options_for("run")
    @flags("Items", RunOptions, only="limit sample_seed skip_invalid")
    @flags("Model", ModelSettings, only="effort")
    @options.model_options
    @options.agent_options
    @options.json_option
    def run(config: str, as_json: bool, **arguments: Any) -> None:
        from vqa_harness.api import carry_out
        from vqa_harness.runs.dry_run import dry_run_text
        from vqa_harness.runs.plan import plan_runs

        if not (arguments["model"] or arguments["models"]):
            raise click.UsageError("Missing option '--model'.")
        benchmark, selection = cli.load(), cli.take_selection(arguments)
        plan = plan_runs(
            benchmark, config, selection, RunOptions.parse(benchmark.options, **arguments)
        )
        verdicts: list[str] = []
        results = carry_out(benchmark, plan, verdicts.append)
        if not plan.options.dry_run:
            folders = [run.folder.path for run in plan.runs]
            show_summaries(benchmark, list(zip(folders, results, strict=True)), as_json, *verdicts)
        elif as_json:
            echo_json(results[0] if len(results) == 1 else results)
        else:
            click.echo("\n\n".join(map(dry_run_text, results)))

    return run


def _last_model(context: click.Context, flag: click.Parameter, specs: Sequence[str]) -> str | None:
    if len(specs) > 1:
        logger.warning(
            "Only the last --model is used. To run them all: --model %s", ",".join(specs)
        )
    return specs[-1] if specs else None


def show_summaries(
    benchmark: "Benchmark[Any]",
    runs: Sequence[tuple[Path, dict[str, Any]]],
    as_json: bool,
    verdict: str = "",
) -> None:
    """Print the results, and exit 1 unless every run is complete or stopped early as asked."""
    from vqa_harness.runs.store.folder import REPORT
    from vqa_harness.runs.store.summary import is_finished
    from vqa_harness.runs.summary_text import caveats, short_form

    if as_json:
        echo_json(runs[0][1] if len(runs) == 1 else [summary for _, summary in runs])
        for line in (line for _, summary in runs for line in caveats(summary)):
            click.echo(line, err=True)
    else:
        blocks = (f"{short_form(benchmark, s)}\nReport: {path / REPORT}" for path, s in runs)
        click.echo("\n\n".join(blocks))
    if verdict:
        click.echo(f"\n{verdict}", err=True)
    if not all(is_finished(summary) for _, summary in runs):
        sys.exit(INCOMPLETE)
