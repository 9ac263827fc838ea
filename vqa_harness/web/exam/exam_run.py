"""One person's run of the exam: the items' order, and the run folder that holds the answers."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Generic, TypeVar

from vqa_harness.core.benchmark import Benchmark, PromptOptions
from vqa_harness.core.errors import whole_number
from vqa_harness.core.item import Item
from vqa_harness.core.itemset import Chosen, Part, sample
from vqa_harness.models.base import ModelSettings
from vqa_harness.runs.finish import finish
from vqa_harness.runs.plan import data_of, default_folder, settings_of, stored_selection
from vqa_harness.runs.store.folder import RunFolder
from vqa_harness.runs.store.records import Attempt, RunInfo
from vqa_harness.system.files import append_line, digest_of, read_log

R = TypeVar("R")

PRACTICE = "practice.jsonl"

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Entry(Generic[R]):
    """Where an item is: at `index` of the source or task `part_name`."""

    id: str
    part_name: str
    part: Part[R]
    index: int

    def load(self) -> R:
        return next(self.part.read([self.index]))()


class ExamRun(Generic[R]):
    """`answers` holds the attempts by id, in the order in which they were made."""

    def __init__(
        self, benchmark: Benchmark[R], folder: RunFolder, info: RunInfo, chosen: Chosen[R]
    ) -> None:
        self.benchmark, self.folder, self.info = benchmark, folder, info
        self.asking = PromptOptions(coordinates=info.settings["coordinates"])
        entries = [
            Entry(part.ids[index], name, part, index)
            for name, (part, indices) in chosen.items()
            for index in indices
        ]
        entries.sort(key=lambda entry: digest_of([info.model, entry.id]))
        self.entries = {entry.id: entry for entry in entries}
        self.items = {item.id: item for item in folder.items()}
        self.answers = {attempt.id: attempt for attempt in folder.attempts()}
        self.practised = {line["part"] for _, line in read_log(folder.path / PRACTICE)}
        self._summary: dict[str, Any] | None = None

    def waiting(self) -> list[Entry[R]]:
        done = self.answers.keys() | self.info.skipped.keys()
        return [entry for entry in self.entries.values() if entry.id not in done]

    def answer(
        self, item: Item, attempt: Attempt, picture: bytes | None, solution: bytes | None
    ) -> None:
        if item.id not in self.items:
            self.items[item.id] = self.folder.add_item(item, picture, solution)
        judged = attempt.judged(self.benchmark, item)
        self.folder.add_attempt(judged)
        self.answers[item.id], self._summary = judged, None

    def end_practice(self, part_name: str) -> None:
        append_line(self.folder.path / PRACTICE, {"part": part_name})
        self.practised.add(part_name)

    def skip(self, item_id: str, fault: str) -> None:
        logger.warning("Skipped %s: %s", item_id, fault)
        self.info = replace(self.info, skipped={**self.info.skipped, item_id: fault})
        self.folder.write_info(self.info)
        self._summary = None

    def summary(self) -> dict[str, Any]:
        """Also writes it, and the report."""
        self._summary = self._summary or finish(self.benchmark, self.folder)
        return self._summary


@contextmanager
def open_exam_run(
    benchmark: Benchmark[R],
    config: str,
    selection: Mapping[str, Any],
    *,
    name: str,
    out: Path | None = None,
    limit: int | None = None,
    sample_seed: int = 0,
    skip_invalid: bool = False,
) -> Iterator[ExamRun[R]]:
    """Start the exam or resume it. It has the items of a model's run with the same options."""
    model = ModelSettings(f"human:{name}")
    limit = None if limit is None else whole_number("limit", limit, 1)
    items = benchmark.open(config, **selection)
    lacking = items.lacking(skip_invalid)
    chosen = sample(items, limit, whole_number("sample_seed", sample_seed, 0))
    info = RunInfo(
        benchmark.name,
        model.spec,
        data_of(items, limit, sample_seed),
        settings_of(model, PromptOptions(coordinates=benchmark.view(items, None))),
        planned=sum(len(indices) for _, indices in chosen.values()) + len(lacking),
        selection=stored_selection(selection),
        skipped=lacking,
    )
    folder = RunFolder(out or default_folder([info]))
    with folder.locked():
        if not folder.check(info):
            (folder.path / PRACTICE).unlink(missing_ok=True)
        run = ExamRun(benchmark, folder, folder.begin(info), chosen)
        try:
            yield run
        finally:
            run.summary()
