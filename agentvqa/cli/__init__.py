"""The `agentvqa` command."""

from typing import TYPE_CHECKING, Any

import click

from agentvqa.cli.build import build
from agentvqa.cli.errors import errors
from vqa_harness.cli.app import BenchmarkCli, command_group
from vqa_harness.cli.options import repo_options, together

if TYPE_CHECKING:
    from vqa_harness.core.benchmark import Benchmark
    from vqa_harness.web.exam.site import Examiner

_VIEWS = "source, 1000-yx (gemini), pixel-xy (qwen2.5), 1000-xy (qwen3), 999-xy, 999-yx, unit-xy"


def _benchmark() -> "Benchmark[Any]":
    from agentvqa.benchmark import AGENTVQA

    return AGENTVQA


def _examiner() -> "Examiner[Any]":
    from agentvqa.exam import EXAMINER

    return EXAMINER


def _coordinates(default: str) -> Any:
    text = f"How points are written: {_VIEWS}.  [default: {default}]"
    return click.option("--coordinates", metavar="VIEW", help=text)


_answer_mode = click.option(
    "--answer-mode",
    type=click.Choice(["choice", "action"]),
    help="With action, the model gives the point itself, and must hit the target.",
)

CLI = BenchmarkCli(
    "agentvqa",
    _benchmark,
    ("demo", "data_dir", "repo", "revision"),
    together(
        click.option("--demo", is_flag=True, help="The small simulated set, which works offline."),
        repo_options,
    ),
    {
        "run": together(
            _coordinates("by the model's name"),
            click.option(
                "--frames", multiple=True, help="Frames of a video. A list sweeps.  [default: 32]"
            ),
            click.option("--no-history", is_flag=True, help="Leave out the action history."),
            click.option("--rotate-options", is_flag=True, help="Ask with each option first."),
            _answer_mode,
        ),
        "score": together(_coordinates("source"), _answer_mode),
        "export": together(
            _coordinates("source"),
            click.option("--frames", type=int, help="Store each video as this many frames."),
        ),
    },
    _examiner,
)

main = command_group(CLI, "Can a vision-language model read the state that an agent acts on?")
main.add_command(build)
main.add_command(errors)
