"""Opening a run's items again, for the media that its folder holds only in small."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields
from functools import partial
from typing import Any, TypeVar

from vqa_harness.core.benchmark import Benchmark, PromptOptions
from vqa_harness.core.errors import InputError, some
from vqa_harness.core.itemset import loaders
from vqa_harness.runs.store.records import RunInfo

R = TypeVar("R")


def prompt_options_of(benchmark: Benchmark[Any], info: RunInfo) -> PromptOptions:
    names = [field.name for field in fields(benchmark.options)]
    return benchmark.options(**{n: info.settings[n] for n in names if n in info.settings})


def reopened(
    benchmark: Benchmark[R], info: RunInfo, digests: Mapping[str, str]
) -> Iterator[tuple[str, Callable[[], R]]]:
    """Each id of `digests`, with a call that loads its record and checks that it is the same."""
    try:
        items = benchmark.dataset.open(info.data["config"], **info.selection)
    except TypeError as error:
        raise InputError(f"The run does not say how to open its items: {error}.") from None

    def checked(item_id: str, load: Callable[[], R]) -> R:
        record = load()
        item = benchmark.prompter.describe(record, prompt_options_of(benchmark, info))
        if item is None or item.digest != digests[item_id]:
            raise InputError(
                f"{item_id} has changed since the run. Put its items back as they were."
            )
        return record

    missing = set(digests)
    for name in items.groups:
        if not missing:
            return
        part = items.part(name)
        indices = [index for index, item_id in enumerate(part.ids) if item_id in missing]
        for item_id, load in loaders(part, indices):
            missing.discard(item_id)
            yield item_id, partial(checked, item_id, load)
    if missing:
        raise InputError(f"The run's items no longer hold {some(sorted(missing))}. Put them back.")
