"""Scoring replies that were made elsewhere, into a run folder."""

import logging
import shutil
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from vqa_harness.core.benchmark import Benchmark, PromptOptions
from vqa_harness.core.errors import InputError, some
from vqa_harness.core.item import Item
from vqa_harness.core.itemset import BadRows, ItemSet, Part, config_name, loaders
from vqa_harness.core.options import declared, parse
from vqa_harness.data.sampling import check_count
from vqa_harness.models.base import ModelSettings
from vqa_harness.replies import READERS_VERSION
from vqa_harness.runs.default_folders import default_folder
from vqa_harness.runs.importing.reply_files import read_replies
from vqa_harness.runs.options import ModelOptions
from vqa_harness.runs.plan import blind, describe_run, resolve_prompt, stored_selection
from vqa_harness.runs.store.folder import RunFolder, run_folders, small_picture
from vqa_harness.runs.store.records import Attempt, RunInfo
from vqa_harness.runs.store.summary import write_summary
from vqa_harness.system.console import progress
from vqa_harness.system.files import digest_of
from vqa_harness.system.prefetch import prefetch
from vqa_harness.version import VERSION

R = TypeVar("R")

logger = logging.getLogger(__name__)


def score_folders(
    benchmark: Benchmark[Any], path: Path, out: Path | None
) -> list[tuple[RunFolder, dict[str, Any]]]:
    """Read the raw replies of a run or a sweep anew, in place or in a copy."""
    for folder in run_folders(path):
        folder.info(benchmark.name)
    if out and out.resolve() != path.resolve():
        inside = out.resolve().is_relative_to(path.resolve())
        if inside or (out.exists() and (not out.is_dir() or any(out.iterdir()))):
            raise InputError(f"{out} must be an empty folder outside {path}.")
        path = shutil.copytree(path, out, symlinks=True, dirs_exist_ok=True)
    results = []
    for folder in run_folders(path):
        with folder.locked():
            changed = folder.read_anew(benchmark.scorer)
            logger.info("Verdicts changed in %s: %d.", folder.path, changed)
            versions = replace(
                folder.info(), package_version=VERSION, readers_version=READERS_VERSION
            )
            folder.write_info(versions)
            results.append((folder, write_summary(benchmark, folder)))
    return results


def score_file(
    benchmark: Benchmark[R],
    path: Path,
    out: Path | None,
    selection: Mapping[str, Any],
    *,
    model: str | None = None,
    name: str | None = None,
    skip_invalid: bool = False,
    **asked: Any,
) -> tuple[RunFolder, dict[str, Any]]:
    """`asked` holds the prompt options with which the model saw the items, such as their view."""
    file = read_replies(path)
    replies = _by_id(path, file.attempts)
    given = stored_selection(selection)
    if not given.keys() & {"data_dir", "demo", "repo"}:
        given = {**file.selection, **given}
    config, selection = benchmark.dataset.locate(list(replies), **given)
    items, parts = _items_of(benchmark, path, replies, config, selection)
    bad_rows = items.bad_rows(skip_invalid)

    attempts = [attempt for listed in replies.values() for attempt in listed]
    settings = ModelSettings(model or file.model or path.stem)
    asked |= {
        "repeats": max(attempt.repeat for attempt in attempts) + 1,
        "rotate_options": any(attempt.rotation for attempt in attempts),
        "coordinates": benchmark.dataset.view(items, asked.get("coordinates") or file.coordinates),
    }
    prompt = resolve_prompt(benchmark, parse(benchmark.options, asked), settings, None, items)
    info = describe_run(benchmark, items, selection, settings, prompt)
    # The file does not say how the media was sent, or in which words the question was put.
    unknown = {key: None for key in ("frames", "video", "prompt_version") if key in info.settings}
    checksum = digest_of(
        [(a.key, a.status, a.reply) for a in sorted(attempts, key=lambda a: a.key)]
    )
    info = replace(
        info,
        settings={**info.settings, **unknown, "replies": checksum[:16]},
        planned=sum(len(part.ids) for part in parts) + len(bad_rows.skipped),
        name=name and declared(ModelOptions)["name"].parse("name", name),
    )
    folder = RunFolder(out or default_folder([info])[0])
    with folder.locked():
        if not _holds_just(folder, attempts, info):
            folder.check(info)
        folder.clear()
        info = folder.begin(info, benchmark.scorer)
        left_out = _store(benchmark, folder, info, parts, replies, prompt, bad_rows)
        _check_digests(folder, file.digests)
        folder.write_info(replace(info, skipped=bad_rows.skipped, left_out=left_out))
        return folder, write_summary(benchmark, folder)


def _holds_just(folder: RunFolder, attempts: Sequence[Attempt], info: RunInfo) -> bool:
    """Whether a folder was scored from these very replies, so that a new one loses nothing."""
    if not folder.exists or "replies" not in folder.info().settings:
        return False
    stored, given = ({a.key: a.reply for a in each} for each in (folder.attempts(), attempts))
    return stored == given and info.changes_from(folder.info()).keys() <= {"replies"}


def _by_id(path: Path, attempts: Sequence[tuple[str, Attempt]]) -> dict[str, list[Attempt]]:
    """A reply may follow its own failure, as in a run's log. Anything else twice is refused."""
    kept: dict[tuple[str, int, int], tuple[str, Attempt]] = {}
    repeated = []
    for place, attempt in attempts:
        earlier = kept.get(attempt.key)
        if earlier and earlier[1].status != "failed":
            repeated.append(f"{attempt.id} ({earlier[0]} and {place})")
        kept[attempt.key] = place, attempt
    if not kept:
        raise InputError(f"{path} holds no replies.")
    # Repeats may be numbered from 1, or by their seeds.
    numbers = {old: new for new, old in enumerate(sorted({key[1] for key in kept}))}
    replies = defaultdict(list)
    for _, attempt in kept.values():
        replies[attempt.id].append(replace(attempt, repeat=numbers[attempt.repeat]))
    if repeated:
        raise InputError(
            f"Repeated ids: {some(repeated)}.\nKeep one of each, or number them in a repeat column."
        )
    return dict(replies)


def _items_of(
    benchmark: Benchmark[R],
    path: Path,
    replies: Mapping[str, object],
    config: str,
    selection: Mapping[str, Any],
) -> tuple[ItemSet[R], list[Part[R]]]:
    """The sources or tasks that the ids choose."""
    items = benchmark.dataset.open(config, **selection)
    parts = {name: items.part(name) for name in items.groups}
    check_count(parts.values())
    found = {name: replies.keys() & set(part.ids) for name, part in parts.items()}
    known = set().union(*found.values())
    if unknown := [item_id for item_id in replies if item_id not in known]:
        example = next((part.ids[0] for part in parts.values() if part.ids), None)
        raise InputError(
            f"Unknown ids in {path}: {some(unknown)}.\nThese {items.origin} items have ids such "
            f"as {example}. If the replies are to other items, say where those are."
        )
    used = {name for name in parts if found[name]}
    if used != parts.keys():
        groups = {name: group for name, (group, _) in benchmark.dataset.parts(**selection).items()}
        items = replace(items, config=config_name(used, groups))
    return items, [part for name, part in parts.items() if name in used]


def _check_digests(folder: RunFolder, digests: Mapping[str, str]) -> None:
    if other := [
        item.id for item in folder.items() if digests.get(item.id, item.digest) != item.digest
    ]:
        folder.clear()
        raise InputError(
            f"The replies to {some(other, 3)} were given to other items with the same ids. "
            "Score them with the data, seed and style that they were asked with."
        )


def _store(
    benchmark: Benchmark[R],
    folder: RunFolder,
    info: RunInfo,
    parts: Sequence[Part[R]],
    replies: Mapping[str, Sequence[Attempt]],
    prompt: PromptOptions,
    bad_rows: BadRows,
) -> list[str]:
    """Write the items and their judged replies. Returns the ids with no target to act on."""
    variant, left_out, missing = blind(prompt), [], []

    def prepare(
        item_id: str, load: Callable[[], R]
    ) -> tuple[Item, bytes | None, bytes | None] | None:
        if benchmark.prompter.describe(record := load(), prompt) is None:
            left_out.append(item_id)
            return None
        if item_id not in replies:
            missing.append(item_id)
            return None
        prepared = benchmark.prompter.prepare(record, [variant])
        item = prepared.by_variant[variant].item
        return item, small_picture(prepared.picture), small_picture(prepared.solution)

    with progress(len(replies), "item") as bar:
        for part in parts:
            # Only reading an item tells whether it has a target, and so whether it is missed.
            action = info.settings.get("answer_mode") == "action"
            wanted = [i for i, item_id in enumerate(part.ids) if action or item_id in replies]
            missing += [item_id for item_id in part.ids if not action and item_id not in replies]
            loads = loaders(part, wanted)
            work = (partial(bad_rows.read, id, partial(prepare, id, load)) for id, load in loads)
            for ready in filter(None, prefetch(work)):
                item = folder.add_item(*ready)
                for attempt in replies[item.id]:
                    if attempt.key[1:] not in info.attempts_for(item):
                        raise InputError(f"{item.id} has no rotation {attempt.rotation}.")
                    folder.add_attempt(attempt.judged(benchmark.scorer, item))
                bar.update()
    if missing:
        logger.warning("Missing ids, which have no reply: %s.", some(missing, 20))
    return sorted(left_out)
