"""One person's run of the exam: the items' order, and the run folder that holds the answers."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from vqa_harness.api import finish
from vqa_harness.core.item import Item
from vqa_harness.core.itemset import BadRows, Part
from vqa_harness.core.options import parse
from vqa_harness.data.sampling import Chosen, sample
from vqa_harness.models.base import ModelSettings
from vqa_harness.report.analyses import ReportedBenchmark
from vqa_harness.runs.default_folders import default_folder
from vqa_harness.runs.options import RunOptions
from vqa_harness.runs.plan import describe_run
from vqa_harness.runs.reopen import prompt_options_of
from vqa_harness.runs.store.folder import RunFolder
from vqa_harness.runs.store.records import Attempt, RunInfo
from vqa_harness.system.files import append_line, digest_of, read_log

R = TypeVar("R")

PRACTICE = "practice.jsonl"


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
        self,
        benchmark: ReportedBenchmark[R],
        folder: RunFolder,
        info: RunInfo,
        chosen: Chosen[R],
        bad_rows: BadRows,
    ) -> None:
        self.benchmark, self.folder, self.info = benchmark, folder, info
        self.options, self._bad_rows = prompt_options_of(benchmark, info), bad_rows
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
        judged = attempt.judged(self.benchmark.scorer, item)
        self.folder.add_attempt(judged)
        self.answers[item.id], self._summary = judged, None

    def end_practice(self, part_name: str) -> None:
        append_line(self.folder.path / PRACTICE, {"part": part_name})
        self.practised.add(part_name)

    def skip(self, item_id: str, fault: str) -> None:
        """Raises `RowError` unless malformed rows may be skipped."""
        self._bad_rows.add(item_id, fault)
        self.info = replace(self.info, skipped=self._bad_rows.skipped)
        self.folder.write_info(self.info)
        self._summary = None

    def summary(self) -> dict[str, Any]:
        """Also writes it, and the report."""
        self._summary = self._summary or finish(self.benchmark, self.folder)
        return self._summary


@contextmanager
def open_exam_run(
    benchmark: ReportedBenchmark[R],
    config: str,
    selection: Mapping[str, Any],
    *,
    name: str,
    **options: Any,
) -> Iterator[ExamRun[R]]:
    """Start the exam or resume it. It has the items of a model's run with the same options."""
    model, chosen_by = ModelSettings(f"human:{name}"), parse(RunOptions, options, setups=())
    items = benchmark.dataset.open(config, **selection)
    bad_rows = items.bad_rows(chosen_by.skip_invalid)
    chosen = sample(items, chosen_by.limit, chosen_by.sample_seed)
    prompt = parse(benchmark.options, {"coordinates": benchmark.dataset.view(items, None)})
    info = replace(
        describe_run(
            benchmark, items, selection, model, prompt, chosen_by.limit, chosen_by.sample_seed
        ),
        planned=sum(len(indices) for _, indices in chosen.values()) + len(bad_rows.skipped),
        skipped=bad_rows.skipped,
    )
    folder = RunFolder(chosen_by.out or default_folder([info])[0])
    with folder.locked():
        if not folder.check(info):
            (folder.path / PRACTICE).unlink(missing_ok=True)
        run = ExamRun(benchmark, folder, folder.begin(info, benchmark.scorer), chosen, bad_rows)
        try:
            yield run
        finally:
            run.summary()
