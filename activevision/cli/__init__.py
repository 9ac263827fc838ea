"""The `activevision` command."""

from typing import TYPE_CHECKING, Any

import click

from activevision.cli.commands import gallery, generate, size_options
from vqa_harness.cli.app import BenchmarkCli, command_group
from vqa_harness.cli.options import repo_options, together

if TYPE_CHECKING:
    from vqa_harness.core.benchmark import Benchmark
    from vqa_harness.web.exam.examiner import Examiner


def _benchmark() -> "Benchmark[Any]":
    from activevision.benchmark import ACTIVEVISION

    return ACTIVEVISION


def _examiner() -> "Examiner[Any]":
    from activevision.exam import EXAMINER

    return EXAMINER


def _added(**selection: Any) -> dict[str, int]:
    from activevision.data.selection import added_sizes

    return added_sizes(**selection)


CLI = BenchmarkCli(
    "activevision",
    _benchmark,
    ("seed", "per_task", "difficulty", "style", "data_dir", "repo", "revision"),
    together(
        click.option("--seed", type=int, help="Make fresh items, instead of the published ones."),
        size_options,
        click.option("--style", help="material or scaffold.  [default: material]"),
        repo_options,
    ),
    {},
    _examiner,
    _added,
)

main = command_group(CLI, "Can a vision-language model keep looking: scan, trace and compare?")
main.add_command(generate)
main.add_command(gallery)
