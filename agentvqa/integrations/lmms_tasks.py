"""The `agentvqa-lmms-eval` command, which writes the folder for lmms-eval's `--include_path`."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import yaml

from activevision.cli.commands import size_options
from agentvqa.integrations import lmms_hooks
from agentvqa.integrations.lmms_hooks import BENCHMARKS, FIGURES, SCORE_NAMES
from agentvqa.prompting.options import DEFAULT_FRAMES
from agentvqa.prompting.template import PROMPT_VERSION
from vqa_harness.cli.group import Command
from vqa_harness.cli.options import PATH
from vqa_harness.core.errors import InputError
from vqa_harness.core.itemset import configs_of
from vqa_harness.core.views import find_view, view_for
from vqa_harness.data.hub import cache_folder
from vqa_harness.models.base import ModelSettings
from vqa_harness.models.traits import protocol_temperature
from vqa_harness.runs.plan import stored_selection
from vqa_harness.system.files import digest_of, write_text
from vqa_harness.system.locks import is_taken

MAX_TOKENS = 4096
_MARK = ".agentvqa-lmms-eval"

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Suite:
    """One group of tasks: all of a benchmark's sources or tasks, from one origin."""

    name: str
    benchmark: str
    origin: str
    selection: Mapping[str, Any]
    coordinates: str | None
    groups: Mapping[str, str]


@dataclass(frozen=True)
class _Function:
    name: str


class _Dumper(yaml.SafeDumper):
    """Writes a `_Function` with lmms-eval's tag."""


_Dumper.add_representer(_Function, lambda dumper, f: dumper.represent_scalar("!function", f.name))


@click.command(cls=Command, context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--out", type=PATH, help="Where to write.  [default: a folder in the cache]")
@click.option("--model", default="", metavar="NAME", help="Picks the view and the temperature.")
@click.option("--coordinates", metavar="VIEW", help="As in agentvqa run.  [default: by --model]")
@click.option("--frames", type=click.IntRange(min=1), default=DEFAULT_FRAMES, show_default=True)
@click.option("--max-images", type=click.IntRange(min=1), default=10, show_default=True)
@click.option("--data-dir", type=PATH, multiple=True, help="A copy or release of either benchmark.")
@click.option("--skip-invalid", is_flag=True, help="Go on without malformed rows.")
@click.option("--seed", type=int, default=0, show_default=True, help="For activevision_fresh.")
@size_options
@click.option("--style", help="material or scaffold.  [default: material]")
def main(
    out: Path | None,
    model: str,
    coordinates: str | None,
    frames: int,
    max_images: int,
    data_dir: tuple[Path, ...],
    skip_invalid: bool,
    **fresh: Any,
) -> None:
    """Write lmms-eval tasks for both benchmarks, and print the folder for --include_path.

    The groups are agentvqa, agentvqa_demo, activevision and activevision_fresh. Add a config to a
    group's name for a part of it, as in agentvqa_web.
    """
    settings = ModelSettings(f"openai:{model}")
    local = _local_selections(data_dir)
    wanted: dict[str, Mapping[str, Any]] = {
        "agentvqa": local.get("agentvqa", {}),
        "agentvqa_demo": {"demo": True},
        "activevision": local.get("activevision", {}),
        "activevision_fresh": fresh,
    }
    files: dict[str, str] = {}
    for name, selection in wanted.items():
        suite = _suite(name, stored_selection(selection), settings, coordinates)
        view = f", in the {suite.coordinates} view" if suite.coordinates else ""
        logger.info("%s: %s items%s", name, suite.origin, view)
        files[f"{name}_hooks.py"] = _hooks_file(suite, frames, max_images)
        for task, config in _configs(suite, settings, skip_invalid):
            if f"{task}.yaml" in files:
                raise InputError(f"Two tasks would be called {task}. Rename that source.")
            files[f"{task}.yaml"] = yaml.dump(config, Dumper=_Dumper, sort_keys=False)
    folder = (out or cache_folder("lmms-eval") / digest_of(files)[:16]).resolve()
    _write(folder, files)
    click.echo(folder)


def _local_selections(folders: tuple[Path, ...]) -> dict[str, dict[str, Path]]:
    """Each folder, under the benchmark whose items it holds."""
    found: dict[str, dict[str, Path]] = {}
    for folder in folders:
        faults = []
        for name, benchmark in BENCHMARKS.items():
            try:
                benchmark.dataset.parts(data_dir=folder)
            except InputError as error:
                faults.append(str(error))
            else:
                if found.setdefault(name, {"data_dir": folder}) != {"data_dir": folder}:
                    raise InputError(f"Give --data-dir only once for {name}.")
        if len(faults) == len(BENCHMARKS):
            raise InputError("\n".join(dict.fromkeys(faults)))
    return found


def _suite(
    name: str, selection: Mapping[str, Any], model: ModelSettings, view: str | None
) -> Suite:
    benchmark = BENCHMARKS[name.partition("_")[0]]
    groups = {part: group for part, (group, _) in benchmark.dataset.parts(**selection).items()}
    # Writing the tasks needs no network, so the published items are not opened.
    items = benchmark.dataset.open(",".join(groups), **selection) if selection else None
    if benchmark.name == "agentvqa":
        view = find_view(view or (items and items.view) or view_for(model.name).name).name
    else:
        view = None
    if items:
        benchmark.dataset.view(items, view)
    return Suite(
        name, benchmark.name, items.origin if items else "published", selection, view, groups
    )


def _hooks_file(suite: Suite, frames: int, max_images: int) -> str:
    names = ("process_docs", "doc_to_visual", "process_results")
    return (
        f"from {lmms_hooks.__name__} import Hooks\n\n"
        f"hooks = Hooks({suite.benchmark!r}, {suite.selection!r}, {frames}, {max_images})\n"
        + "".join(f"{name} = hooks.{name}\n" for name in names)
    )


def _configs(
    suite: Suite, model: ModelSettings, skip_invalid: bool
) -> Iterator[tuple[str, dict[str, Any]]]:
    figures = {SCORE_NAMES[suite.benchmark]: True, **FIGURES}
    temperature = protocol_temperature(model, BENCHMARKS[suite.benchmark].temperatures)
    metadata = {"version": PROMPT_VERSION, "origin": suite.origin}

    def ours(name: str) -> _Function:
        return _Function(
            f"{lmms_hooks.__name__}.{name if name in (*FIGURES, 'pooled') else 'score'}"
        )

    def named(config: str) -> str:
        return suite.name if config == "all" else f"{suite.name}_{config}"

    for config, parts in configs_of(suite.groups).items():
        name = named(config)
        if config not in suite.groups:
            members = dict.fromkeys(suite.groups.values()) if config == "all" else parts
            yield (
                name,
                {
                    "group": name,
                    "group_alias": f"{name} ({suite.origin})",
                    "task": [named(member) for member in members],
                    "aggregate_metric_list": [
                        {"metric": figure, "aggregation": ours("pooled")} for figure in figures
                    ],
                    "metadata": metadata,
                },
            )
            continue
        arguments = {
            **suite.selection,
            "coordinates": suite.coordinates,
            "skip_invalid": skip_invalid,
        }
        yield (
            name,
            {
                "task": name,
                "task_alias": f"{name} ({suite.origin})",
                "dataset_path": suite.benchmark,
                "dataset_name": config,
                "dataset_kwargs": {
                    key: value for key, value in arguments.items() if value is not None
                },
                "test_split": "test",
                "output_type": "generate_until",
                "doc_to_text": "text",
                "doc_to_target": "answer",
                **{
                    hook: _Function(f"{suite.name}_hooks.{hook}")
                    for hook in ("process_docs", "doc_to_visual", "process_results")
                },
                # Our readers must see the raw reply.
                "reasoning_tags": "none",
                "generation_kwargs": {
                    "max_new_tokens": MAX_TOKENS,
                    "until": [],
                    **({} if temperature is None else {"temperature": temperature}),
                },
                "metric_list": [
                    {"metric": figure, "aggregation": ours(figure), "higher_is_better": higher}
                    for figure, higher in figures.items()
                ],
                "metadata": metadata,
            },
        )


def _write(folder: Path, files: Mapping[str, str]) -> None:
    """Replace the tasks written here before, and nothing else."""
    mark = folder / _MARK
    if is_taken(folder) and not mark.is_file():
        raise InputError(f"{folder} already holds something else. Choose an empty folder.")
    earlier = set(mark.read_text("utf-8").split()) if mark.is_file() else set()
    for path in folder.glob("*"):
        if path.name in earlier - files.keys():
            path.unlink()
    write_text(mark, "\n".join(files))
    for name, text in files.items():
        write_text(folder / name, text)


if __name__ == "__main__":
    main()
