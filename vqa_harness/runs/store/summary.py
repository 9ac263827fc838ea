"""`summary.json`: a run's score, with all that qualifies it."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from vqa_harness.core.benchmark import Benchmark
from vqa_harness.core.item import Item
from vqa_harness.data.releases.manifest import TRAINING_DATA, split_of
from vqa_harness.runs.store.folder import SUMMARY, RunFolder
from vqa_harness.runs.store.records import FORMAT_VERSION, Attempt, RunInfo
from vqa_harness.runs.store.votes import voted
from vqa_harness.stats.intervals import estimate
from vqa_harness.system.files import write_json

_TOKENS = ("input_tokens", "output_tokens", "reasoning_tokens")


@dataclass(slots=True)
class Tally:
    """One item's attempts. `tried` leaves out the failed ones."""

    digest: str
    groups: Mapping[str, str]
    chance: float
    wanted: int
    cluster: str | None = None
    tried: int = 0
    right: int = 0
    official: int = 0
    unanswered: int = 0
    failed: int = 0

    @property
    def has_ended(self) -> bool:
        return self.tried + self.failed >= self.wanted

    def add(self, attempt: Attempt) -> None:
        if attempt.status == "failed":
            self.failed += 1
            return
        self.tried += 1
        self.right += bool(attempt.correct)
        self.official += bool(attempt.official)
        self.unanswered += attempt.reading is None


def tallies(folder: RunFolder, info: RunInfo) -> dict[str, Tally]:
    """Each item's tally, by id."""
    shared: dict[tuple[str, ...], Mapping[str, str]] = {}
    found = {
        item.id: Tally(
            item.digest,
            shared.setdefault(tuple(item.groups.values()), item.groups),
            item.chance,
            len(info.attempts_for(item)),
            item.cluster,
        )
        for item in folder.items()
    }
    for attempt in folder.attempts():
        if tally := found.get(attempt.id):
            tally.add(attempt)
    return found


def scored(group: Iterable[Tally]) -> dict[str, Any]:
    """The score of some items, with its interval and its guessing floor."""
    members = list(group)
    asked = [tally for tally in members if tally.tried]
    return {
        **asdict(estimate((tally.right, tally.tried, tally.cluster) for tally in asked)),
        "chance": math.fsum(tally.chance for tally in asked) / len(asked) if asked else None,
        "unanswered": sum(tally.unanswered for tally in members),
        "failed": sum(tally.failed for tally in members),
    }


def write_summary(benchmark: Benchmark[Any], folder: RunFolder) -> dict[str, Any]:
    """The caller holds the folder's lock."""
    summary = summarise(benchmark, folder)
    write_json(folder.path / SUMMARY, summary)
    return summary


def summarise(benchmark: Benchmark[Any], folder: RunFolder) -> dict[str, Any]:
    info = folder.info(benchmark.name)
    by_id, repeats = tallies(folder, info), info.settings.get("repeats", 1)
    items = list(by_id.values())
    overall = scored(items)
    ended = sum(tally.has_ended for tally in items)
    missing = max(info.planned - len(info.skipped) - len(info.left_out) - ended, 0)
    statuses: Counter[str] = Counter()
    has_official = False
    for attempt in folder.attempts():
        statuses["blocked" if attempt.blocked else attempt.status] += 1
        has_official |= attempt.official is not None
    read = [(t.right, t.tried - t.unanswered) for t in items if t.tried > t.unanswered]
    official = [(t.official, t.tried) for t in items if t.tried and has_official]
    trained_on = [TRAINING_DATA] if split_of(info.data) == "train" else []
    return {
        "format_version": FORMAT_VERSION,
        "benchmark": info.benchmark,
        "model": info.model,
        "name": info.name,
        "config": info.data["config"],
        "origin": info.data["origin"],
        **overall,
        "complete": bool(overall["n"]) and not (overall["failed"] or missing or info.skipped),
        "missing": missing,
        "skipped": dict(info.skipped),
        "left_out": len(info.left_out),
        "stopped": info.stopped,
        "stopped_early": info.settled_on is not None and missing > 0,
        "replies": sum(tally.tried for tally in items),
        "truncated": statuses["truncated"],
        "refused": statuses["refused"],
        "blocked": statuses["blocked"],
        "warnings": [*trained_on, *benchmark.scorer.warnings(_readings(folder))],
        "score_answered": estimate(read).score,
        "score_official": estimate(official).score,
        **(voted(folder, repeats, {i: t.cluster for i, t in by_id.items()}) if repeats > 1 else {}),
        **_spending(folder),
        **{
            f"by_{key}": by
            for key in benchmark.breakdowns
            if (by := _breakdown(benchmark, items, key))
        },
    }


def is_finished(summary: Mapping[str, Any]) -> bool:
    """Whether a run has all the replies that it was meant to get."""
    is_cut_short = summary["stopped_early"] and not (summary["failed"] or summary["skipped"])
    return bool(summary["complete"] or is_cut_short)


def _readings(folder: RunFolder) -> Iterator[tuple[Item, str | None]]:
    readings = {a.id: a.reading for a in folder.attempts() if a.status != "failed"}
    yield from ((item, readings[item.id]) for item in folder.items() if item.id in readings)


def _breakdown(benchmark: Benchmark[Any], items: Sequence[Tally], key: str) -> dict[str, Any]:
    groups = defaultdict(list)
    for tally in items:
        if key in tally.groups:
            groups[tally.groups[key]].append(tally)
    return {name: scored(groups[name]) for name in benchmark.in_order(groups)}


def _spending(folder: RunFolder) -> dict[str, Any]:
    """Totals over every line. One reply of unknown cost makes the total unknown, not smaller."""
    totals: dict[str, Any] = dict.fromkeys((*_TOKENS, "cost", "seconds"))
    unknown = False
    for attempt in folder.bills():
        is_billed = attempt.status != "failed" or attempt.input_tokens is not None
        unknown |= is_billed and attempt.cost is None
        for name, total in totals.items():
            if (value := getattr(attempt, name)) is not None:
                totals[name] = (total or 0) + value
    return totals | ({"cost": None} if unknown else {})
