"""Every fault of a run folder, with its place."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vqa_harness.core.benchmark import Benchmark
from vqa_harness.core.errors import InputError
from vqa_harness.core.item import Item
from vqa_harness.media import pictures
from vqa_harness.replies import READERS_VERSION
from vqa_harness.runs.store.folder import ERRORS, ITEMS, REPLIES, SUMMARY, TURNS, RunFolder
from vqa_harness.runs.store.records import Attempt, RunInfo
from vqa_harness.runs.store.summary import summarise
from vqa_harness.system.files import inside, read_json
from vqa_harness.system.schemas import schema_faults

_VERDICT = ("reading", "correct", "official")


def run_faults(benchmark: Benchmark[Any], folder: RunFolder) -> list[str]:
    try:
        info = folder.info(benchmark.name)
    except InputError as error:
        return [str(error)]
    faults: list[str] = []
    items: dict[str, Item] = {}
    for place, values in _valid_lines(folder.path / ITEMS, "run_item", faults):
        try:
            item = Item.from_json(values)
        except InputError as error:
            faults.append(f"{place}: {error}.")
            continue
        if items.setdefault(item.id, item) is not item:
            faults.append(f"{place}: the id {item.id!r} comes twice.")
        faults += [f"{place}: {fault}." for fault in _item_faults(folder, info, item)]

    answered = set()
    for place, values in _valid_lines(folder.path / REPLIES, "reply", faults):
        attempt = Attempt.from_json(values)
        if attempt.key in answered:
            faults.append(f"{place}: {attempt.id} already has a reply at this repeat and rotation.")
        if attempt.status != "failed":
            answered.add(attempt.key)
        found = _attempt_faults(benchmark, info, items.get(attempt.id), attempt)
        faults += [f"{place}: {fault}." for fault in found]
    for name, schema in ((ERRORS, "error_label"), (TURNS, "turn")):
        for _ in _valid_lines(folder.path / name, schema, faults):
            pass
    if len(items) > info.planned:
        faults.append(
            f"{folder.path / ITEMS}: {len(items)} items, but {info.planned} were planned."
        )
    return [*faults, *_summary_faults(benchmark, folder, compare=not faults)]


def _valid_lines(path: Path, schema: str, faults: list[str]) -> Iterator[tuple[str, Any]]:
    if not path.exists():
        return
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            place = f"{path}, line {number}"
            try:
                values = json.loads(line)
            except (ValueError, RecursionError):
                if line.strip():
                    cut = "" if line.endswith(b"\n") else " It was cut off; resuming mends it."
                    faults.append(f"{place}: not JSON.{cut}")
                continue
            found = [f"{place}, {fault}." for fault in schema_faults(schema, values)]
            faults += found
            if not found:
                yield place, values


def _item_faults(folder: RunFolder, info: RunInfo, item: Item) -> Iterator[str]:
    letters = [chr(ord("A") + index) for index in range(len(item.options))]
    if item.answer_type == "choice" and item.answer not in letters:
        yield f"the answer {item.answer!r} is not among the {len(letters)} options"
    if item.origin != info.data["origin"]:
        yield f"the item is {item.origin}, but the run's items are {info.data['origin']}"
    for path in filter(None, (item.picture, item.solution)):
        try:
            pictures.decode(inside(folder.path, path).read_bytes())
        except (InputError, OSError) as error:
            yield f"the picture {path} does not open ({error})"


def _attempt_faults(
    benchmark: Benchmark[Any], info: RunInfo, item: Item | None, attempt: Attempt
) -> Iterator[str]:
    if item is None:
        yield f"{attempt.id} is not in {ITEMS}"
    elif attempt.key[1:] not in info.attempts_for(item):
        yield f"the run has no repeat {attempt.repeat} at rotation {attempt.rotation}"
    elif info.readers_version == READERS_VERSION:
        try:
            anew = attempt.judged(benchmark.scorer, item)
        except (ValueError, KeyError) as error:
            yield f"its item cannot be judged ({error})"
            return
        for name in _VERDICT:
            if (old := getattr(attempt, name)) != (new := getattr(anew, name)):
                yield f"{name} is {old!r}, but the reply gives {new!r}. `score` reads it anew"


def _summary_faults(benchmark: Benchmark[Any], folder: RunFolder, compare: bool) -> Iterator[str]:
    path = folder.path / SUMMARY
    try:
        stored = read_json(path)
    except InputError as error:
        yield f"{error} `score` writes it again."
        return
    faults = [f"{path}, {fault}." for fault in schema_faults("summary", stored)]
    yield from faults
    if compare and not faults:
        for name, value in summarise(benchmark, folder).items():
            # The schema says which fields an older summary may lack.
            if stored.get(name) != value and (name in stored or name.startswith("by_")):
                shown = "" if isinstance(value, dict) else f", which give {value!r}"
                yield f"{path}, field {name}: it does not follow from the replies{shown}."
