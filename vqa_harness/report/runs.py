"""The runs of a report: what each scored, and what to call it."""

import logging
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from vqa_harness.core.benchmark import Benchmark
from vqa_harness.core.errors import InputError, some
from vqa_harness.report.content import Interval
from vqa_harness.runs.store.folder import RunFolder, run_folders
from vqa_harness.runs.store.records import RunInfo
from vqa_harness.runs.store.summary import Tally, scored, summarise, tallies
from vqa_harness.runs.summary_text import caveats

MAX_NOTES = 3

_KINDS = {"agent": "agent", "human": "person", "baseline": "baseline"}
# Settings that are named even where no other run differs in them: the score is then another one.
_ABLATIONS = (
    ("image", False, "no image"),
    ("history", False, "no history"),
    ("answer_mode", "action", "acting"),
)
# What tells one model's runs apart, the most telling first.
_SWEPT = ("effort", "frames")
_TELLING = (
    *(*_SWEPT, "origin", "difficulty", "style", "seed", "config", "coordinates"),
    *("tools", "max_tool_calls", "video", "rotate_options", "repeats", "temperature"),
    *("max_tokens", "limit"),
)

logger = logging.getLogger(__name__)


@dataclass(slots=True)
class Answers:
    """An item's right answer, and the rotation and reading of each reply that could be read."""

    groups: Mapping[str, str]
    answer: str
    answer_type: str
    options: int
    cluster: str | None = None
    readings: tuple[tuple[int, str], ...] = ()


@dataclass(frozen=True, eq=False)
class Run:
    """`label` is unique in a report. `tallies` are by digest, and hold the scored items alone.

    A run may be pooled from several. Its `folder` then reads as one, but only the folders of its
    `parts` hold files. One that stopped early has `counted`: the digests that its test was on.
    """

    folder: RunFolder
    info: RunInfo
    summary: Mapping[str, Any]
    tallies: Mapping[str, Tally]
    label: str
    counted: frozenset[str] | None = None
    pooled_from: tuple["Run", ...] = ()

    @property
    def parts(self) -> tuple["Run", ...]:
        return self.pooled_from or (self,)

    @property
    def name(self) -> str:
        return self.info.name or self.info.model

    @property
    def stopped_early(self) -> bool:
        return self.counted is not None

    @property
    def is_shippable(self) -> bool:
        """Whether it is a model that was shown all of each item."""
        hidden = any(self.info.settings.get(name) is False for name in ("image", "history"))
        return self.kind in ("model", "agent") and not hidden

    @cached_property
    def notes(self) -> Counter[str]:
        """How many replies carry each note. Those that differ only in their figures are one."""
        examples: dict[str, str] = {}
        return Counter(
            examples.setdefault(re.sub(r"[\d.,]+", "", note), note)
            for attempt in self.folder.attempts()
            if attempt.status != "failed"
            for note in attempt.notes
        )

    @property
    def note_lines(self) -> list[str]:
        return [
            f"{count:,} of {self.summary['replies']:,} replies have a note such as: {note}."
            for note, count in self.notes.most_common(MAX_NOTES)
        ]

    @property
    def caveats(self) -> list[str]:
        return [*caveats(self.summary), *self.note_lines]

    @property
    def origin(self) -> str:
        return str(self.info.data["origin"])

    @property
    def kind(self) -> str:
        return _KINDS.get(self.info.model.partition(":")[0], "model")

    @property
    def is_acting(self) -> bool:
        return self.info.settings.get("answer_mode") == "action"

    @property
    def score(self) -> Interval | None:
        return Interval.of_score(self.summary)

    @property
    def ablations(self) -> list[str]:
        return _ablations(self.info)

    def for_each_reply(self, total: str) -> float | None:
        """The mean of a total in the summary, such as "cost". None if that is unknown."""
        amount, replies = self.summary[total], self.summary["replies"]
        return amount / replies if amount is not None and replies else None

    def scored_on(self, digests: Iterable[str]) -> dict[str, Any]:
        return scored(self.tallies[digest] for digest in digests)

    def answers(self) -> Collection[Answers]:
        shared: dict[tuple[Any, ...], Any] = {}
        found = {
            item.id: Answers(
                shared.setdefault(tuple(item.groups.values()), item.groups),
                sys.intern(item.answer),
                sys.intern(item.answer_type),
                len(item.options),
                item.cluster,
            )
            for item in self.folder.items()
        }
        for attempt in self.folder.attempts():
            if attempt.reading is not None and (answers := found.get(attempt.id)):
                readings = (*answers.readings, (attempt.rotation, attempt.reading))
                answers.readings = shared.setdefault(readings, readings)
        return found.values()


def open_run(
    benchmark: Benchmark[Any], folder: RunFolder, summary: Mapping[str, Any] | None = None
) -> Run:
    """Without a `summary`, it is made from the replies: a stored one may be stale."""
    info = folder.info(benchmark.name)
    summary = summary or summarise(benchmark, folder)
    by_digest: dict[str, Tally] = {}
    for tally in tallies(folder, info).values():
        # An item that a set holds twice is one item, asked more often.
        if tally.tried and (first := by_digest.setdefault(tally.digest, tally)) is not tally:
            first.tried += tally.tried
            first.right += tally.right
    counted = None
    if summary["stopped_early"]:
        ids = set(info.settled_on or ())
        counted = frozenset(item.digest for item in folder.items() if item.id in ids)
    label = _label(info.name or info.model, _ablations(info))
    return Run(folder, info, summary, by_digest, label, counted)


def folders_at(paths: Sequence[Path], benchmark: str) -> list[RunFolder]:
    """Each of this benchmark's runs at these paths once, in the order given.

    As long as there is one, what else `runs/*` may name is passed over.
    """
    found, faults = [], []
    for path in paths:
        try:
            found += run_folders(path)
        except InputError as error:
            if not path.exists():
                raise
            faults.append((path, error))
    folders = list({folder.path.resolve(): folder for folder in found}.values())
    own = [folder for folder in folders if folder.info().benchmark == benchmark]
    if folders and not own:
        folders[0].info(benchmark)
    if faults and not own:
        raise faults[0][1]
    for why, left_out in (
        ("they hold no run", [path for path, _ in faults if path.suffix != ".html"]),
        ("they are the other benchmark's", [f.path for f in folders if f not in own]),
    ):
        if left_out:
            logger.warning("Left out, since %s: %s.", why, some(map(str, left_out)))
    return own


def labelled(runs: Sequence[Run]) -> list[Run]:
    """The runs, with as much added to each label as tells it from the others."""
    words = {run: run.ablations for run in runs}

    def twins(by_model: bool = False) -> list[list[Run]]:
        groups = defaultdict(list)
        for run in runs:
            groups[_label(run.name, [] if by_model else words[run])].append(run)
        return [group for group in groups.values() if len(group) > 1]

    for name in _TELLING:
        for group in twins(by_model=name in _SWEPT):
            values = [{**run.info.data, **run.info.settings}.get(name) for run in group]
            if any(value != values[0] for value in values):
                for run, value in zip(group, values, strict=True):
                    words[run] += _words(name, value)
    for group in twins():
        names = Counter(run.folder.path.name for run in group)
        for run in group:
            name = run.folder.path.name
            words[run].append(name if name and names[name] == 1 else str(run.folder.path))
    return [replace(run, label=_label(run.name, words[run])) for run in runs]


def by_origin(runs: Iterable[Run]) -> dict[str, list[Run]]:
    groups = defaultdict(list)
    for run in runs:
        groups[run.origin].append(run)
    return dict(groups)


def shared_digests(runs: Sequence[Run]) -> list[str]:
    """The items that every one of these runs scored. Items of two origins are never the same."""
    if len(by_origin(runs)) > 1:
        return []
    held = [each for run in runs for each in (run.tallies, run.counted) if each is not None]
    return [digest for digest in runs[0].tallies if all(digest in each for each in held)]


def _ablations(info: RunInfo) -> list[str]:
    return [words for name, value, words in _ABLATIONS if info.settings.get(name) == value]


def _words(name: str, value: object) -> list[str]:
    if value is None or value is False:
        return []
    if name in ("origin", "style", "config"):
        return [str(value)]
    if isinstance(value, list | tuple):
        value = "+".join(map(str, value))
    return [name.replace("_", " ") + ("" if value is True else f" {value}")]


def _label(model: str, words: Sequence[str]) -> str:
    return f"{model} ({', '.join(words)})" if words else model
