"""The `agentvqa` command."""

from typing import TYPE_CHECKING, Any

import click

from agentvqa.cli.build import build
from agentvqa.cli.errors import errors
from agentvqa.cli.live import live
from agentvqa.prompting.options import AgentVQAOptions
from vqa_harness.cli.app import BenchmarkCli, command_group
from vqa_harness.cli.options import flags, item_option, repo_options, together
from vqa_harness.core.views import VIEWS_HELP

if TYPE_CHECKING:
    from vqa_harness.report.analyses import ReportedBenchmark
    from vqa_harness.web.exam.site import Examiner


def _benchmark() -> "ReportedBenchmark[Any]":
    from agentvqa.benchmark import AGENTVQA

    return AGENTVQA


def _examiner() -> "Examiner[Any]":
    from agentvqa.exam import EXAMINER

    return EXAMINER


_source_view = click.option(
    "--coordinates", metavar="VIEW", help=f"{VIEWS_HELP}  [default: source]"
)

CLI = BenchmarkCli(
    "agentvqa",
    _benchmark,
    ("demo", "data_dir", "repo", "revision"),
    together(
        item_option("--demo", is_flag=True, help="The small simulated set, which works offline."),
        repo_options,
    ),
    {
        "run": flags("Prompt", AgentVQAOptions),
        "score": together(_source_view, flags("Options", AgentVQAOptions, only="answer_mode")),
        "export": together(
            _source_view,
            click.option("--frames", type=int, help="Store each video as this many frames."),
        ),
    },
    _examiner,
    "a domain such as web, a source such as screenspot",
    "web",
)

main = command_group(CLI, "Can a vision-language model read the state that an agent acts on?")
main.add_command(build)
main.add_command(errors)
main.add_command(live)
