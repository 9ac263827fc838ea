"""The `activevision` command."""

from typing import TYPE_CHECKING, Any

from activevision.cli.commands import gallery, generate, size_options
from vqa_harness.cli.app import BenchmarkCli, command_group
from vqa_harness.cli.options import flags, item_option, repo_options, together
from vqa_harness.core.benchmark import PromptOptions

if TYPE_CHECKING:
    from vqa_harness.report.analyses import ReportedBenchmark
    from vqa_harness.web.exam.site import Examiner


def _benchmark() -> "ReportedBenchmark[Any]":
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
        item_option("--seed", type=int, help="Make fresh items, instead of the published ones."),
        size_options,
        item_option("--style", help="material or scaffold.  [default: material]"),
        repo_options,
    ),
    {"run": flags("Prompt", PromptOptions)},
    _examiner,
    "a family such as sequential_traversal, a task such as region_counting",
    "--seed 7",
    _added,
)

main = command_group(CLI, "Can a vision-language model keep looking: scan, trace and compare?")
main.add_command(generate)
main.add_command(gallery)
