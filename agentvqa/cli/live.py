"""The `live` verb."""

import sys
from pathlib import Path
from typing import Any

import click

from agentvqa.cli.collect import chromium_option
from agentvqa.prompting.options import AgentVQAOptions
from vqa_harness.cli import options
from vqa_harness.cli.group import INCOMPLETE, Verb
from vqa_harness.cli.options import flags, item_option
from vqa_harness.core.errors import whole_number
from vqa_harness.core.options import several
from vqa_harness.models.base import ModelSettings
from vqa_harness.models.registry import SPECS
from vqa_harness.runs.options import ModelOptions, RunOptions


@click.command(cls=Verb)
@click.argument("env")
@click.option(
    "--model",
    metavar="SPEC",
    help=f"{SPECS}, python:MODULE:FUNCTION, baseline:expert or baseline:random.",
)
@click.option("--models", metavar="FILE", help="A YAML list of models, each with its own options.")
@click.option("--paired", is_flag=True, help="Also ask the expert's states offline, and compare.")
@flags("Options", ModelOptions, RunOptions, only="name out")
@item_option("--episodes", type=int, default=30, show_default=True, help="The tasks take turns.")
@item_option("--tasks", metavar="A,B", help="Only these of the environment's tasks.")
@item_option("--seed", type=int, default=0, show_default=True, help="Another set of episodes.")
@item_option("--max-steps", type=int, help="[default: 40 in babyai, 10 in miniwob, else 30]")
@chromium_option
@flags("Prompt", AgentVQAOptions, only="system image history coordinates")
@flags("Model", ModelSettings, only="effort")
@options.model_options
@options.json_option
def live(
    env: str,
    tasks: str | None,
    max_steps: int | None,
    executable: Path | None,
    as_json: bool,
    **arguments: Any,
) -> None:
    """Play whole episodes from pixels, and score the share that succeed.

    ENV is babyai, miniwob, or MODULE:FACTORY for your own. The same command again resumes.

    \b
    Example:
      agentvqa live miniwob --model openai:gpt-5.6-sol --episodes 30 --paired --max-cost 2
    """
    from agentvqa.analyses.live import live_episodes
    from agentvqa.benchmark import AGENTVQA
    from agentvqa.live.environments import open_environment
    from agentvqa.live.items import MAX_EPISODES, MAX_SEED
    from agentvqa.live.run import run_live
    from vqa_harness.cli.run import show_summaries
    from vqa_harness.report.runs import labelled, open_run
    from vqa_harness.system.console import printable

    if not (arguments["model"] or arguments["models"]):
        raise click.UsageError("Missing option '--model'.")
    whole_number("episodes", arguments["episodes"], 1, MAX_EPISODES)
    whole_number("seed", arguments["seed"], 0, MAX_SEED)
    if max_steps is not None:
        whole_number("max_steps", max_steps, 1)
    chosen = () if tasks is None else several("tasks", tasks)
    with open_environment(env, chosen, max_steps, executable) as environment:
        runs, offline = run_live(environment, **arguments)
    section = live_episodes(labelled([open_run(AGENTVQA, r.folder, r.summary) for r in runs]))
    try:
        show_summaries(AGENTVQA, [(r.folder.path, r.summary or {}) for r in runs], as_json)
    finally:
        click.echo(printable("\n".join(["", *section.findings])), err=as_json)
    if not all(run.summary and run.summary["complete"] for run in offline):
        sys.exit(INCOMPLETE)
