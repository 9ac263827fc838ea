"""The functions that the lmms-eval tasks call. They only pass rows to the benchmarks' own code."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import activevision
import agentvqa
from activevision.benchmark import ACTIVEVISION
from agentvqa.benchmark import AGENTVQA
from vqa_harness.core.benchmark import Benchmark
from vqa_harness.core.request import Request
from vqa_harness.runs.importing.harness_logs import LMMS_FAILURES
from vqa_harness.runs.store.records import Attempt
from vqa_harness.stats.intervals import Estimate, estimate

BENCHMARKS: dict[str, Benchmark[Any]] = {"agentvqa": AGENTVQA, "activevision": ACTIVEVISION}
SCORE_NAMES = {"agentvqa": "accuracy", "activevision": "exact_match"}

Row = Mapping[str, Any]
# Each item's "correct" (None if its request failed), "reading" and "chance".
Entries = Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class Hooks:
    """`selection` is what `score` needs to find the items again."""

    benchmark: str
    selection: Mapping[str, Any]
    frames: int
    max_images: int

    def process_docs(self, dataset: Any) -> Any:
        """lmms-eval asks for the text without the images, on which its note on them depends."""
        if self.benchmark == "activevision":
            return dataset.add_column("text", list(dataset["prompt"]))
        counts = (len(images) for images in dataset.data.column("images"))
        texts = [
            prompt if count == 1 else self._request(dataset[index]).text
            for index, (prompt, count) in enumerate(zip(dataset["prompt"], counts, strict=True))
        ]
        return dataset.add_column("text", texts)

    def doc_to_visual(self, doc: Row) -> list[Any]:
        return self._request(doc).images

    def process_results(self, doc: Row, results: Sequence[str | None]) -> dict[str, Any]:
        reply = results[0]
        if isinstance(reply, list):
            raise ValueError("These tasks take one reply an item. For repeats, use our own `run`.")
        benchmark = BENCHMARKS[self.benchmark]
        item = benchmark.scorer.item_of(doc)
        failed = (reply or "").startswith(LMMS_FAILURES)
        attempt = Attempt(item.id, status="failed" if failed else "ok", reply=reply)
        attempt = attempt.judged(benchmark.scorer, item)
        entry = {"correct": attempt.correct, "reading": attempt.reading, "chance": item.chance}
        entry |= {"cluster": item.cluster} if item.cluster else {}
        record = {
            **entry,
            **({} if attempt.correct is None else {"score": int(attempt.correct)}),
            "id": item.id,
            "digest": item.digest,
            # The samples file would turn a null reply into the answer "None".
            "reply": reply,
            "coordinates": item.coordinates,
            "selection": dict(self.selection),
        }
        return {SCORE_NAMES[self.benchmark]: record, **dict.fromkeys(FIGURES, entry)}

    def _request(self, row: Row) -> Request:
        package = agentvqa if self.benchmark == "agentvqa" else activevision
        request: Request = package.build_request(row, self.frames, self.max_images)
        return request


class _Figure(float):
    """A task's figure with what it was made from, so that a group can make its own.

    lmms-eval weighs a group's tasks by their sizes, which would count the failed requests.
    """

    entries: Entries
    aggregate: Callable[[Entries], float]


def _aggregation(compute: Callable[[Entries], float | None]) -> Callable[[Entries], float]:
    def aggregate(entries: Entries) -> float:
        value = compute(entries)
        figure = _Figure(math.nan if value is None else value)
        figure.entries, figure.aggregate = entries, aggregate
        return figure

    return aggregate


def pooled(figures: Sequence[_Figure], *_: object) -> float:
    return figures[0].aggregate([entry for figure in figures for entry in figure.entries])


def _replied(entries: Entries) -> Entries:
    return [entry for entry in entries if entry["correct"] is not None]


def _estimate(entries: Entries) -> Estimate:
    return estimate((entry["correct"], 1, entry.get("cluster")) for entry in _replied(entries))


def _chance(entries: Entries) -> float | None:
    chances = [entry["chance"] for entry in _replied(entries)]
    return sum(chances) / len(chances) if chances else None


score = _aggregation(lambda entries: _estimate(entries).score)
ci_low = _aggregation(lambda entries: _estimate(entries).ci_low)
ci_high = _aggregation(lambda entries: _estimate(entries).ci_high)
chance = _aggregation(_chance)
scored = _aggregation(lambda entries: len(_replied(entries)))
unanswered = _aggregation(lambda entries: sum(e["reading"] is None for e in _replied(entries)))
failed = _aggregation(lambda entries: len(entries) - len(_replied(entries)))

# The figures beside the score, and whether more of each is better.
FIGURES = {
    "ci_low": True,
    "ci_high": True,
    "chance": None,
    "scored": None,
    "unanswered": False,
    "failed": False,
}
