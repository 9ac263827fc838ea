"""What people decided in stages 4 and 5: an append-only log, and where it leaves each item."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

from filelock import FileLock

from agentvqa.curation.draft import Draft, faults
from agentvqa.curation.work import DRAFTS, read_drafts, stamp_of
from vqa_harness.core.errors import InputError
from vqa_harness.system.files import append_line, digest_of, read_log
from vqa_harness.system.schemas import check_stored

DECISIONS = "decisions.jsonl"
FORMAT_VERSION = 1
CONTENT_DIGITS = 16

# Why an item is rejected. The card counts these, and never quotes a person's own note.
REASONS = {
    "easy": "too easy",
    "blind": "answerable without the media",
    "ambiguous": "ambiguous",
    "wrong": "wrong answer or target",
    "unclear": "unclear media",
    "duplicate": "duplicate",
    "other": "another reason",
}

Status = Literal["open", "kept", "verified", "disputed", "rejected"]


@dataclass(frozen=True)
class Repair:
    """The parts of a draft that a person may change, as they are afterwards."""

    question: str
    goal: str
    history: str
    options: tuple[str, ...]
    answer: str

    def of(self, draft: Draft) -> Draft:
        return replace(draft, **vars(self))


@dataclass(frozen=True)
class Decision:
    """One line of the log, about the draft `id` while its content was `content`.

    The action `answer` is stage 5's, and its `letter` is None if no one option seemed right.
    """

    id: str
    content: str
    action: Literal["keep", "repair", "reject", "answer"]
    by: str
    reason: str | None = None
    repair: Repair | None = None
    letter: str | None = None
    note: str = ""
    time: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))

    @classmethod
    def from_json(cls, value: Mapping[str, Any]) -> Self:
        values = {name: part for name, part in value.items() if name != "format_version"}
        if repair := values.get("repair"):
            values["repair"] = Repair(**repair | {"options": tuple(repair["options"])})
        return cls(**values)

    def to_json(self) -> dict[str, Any]:
        values = {"format_version": FORMAT_VERSION, **asdict(self)}
        if self.repair:
            values["repair"]["options"] = list(self.repair.options)
        return values


@dataclass(frozen=True)
class ReviewState:
    """A draft with its repairs made. `earlier` holds what it was before each of them."""

    draft: Draft
    status: Status = "open"
    decisions: tuple[Decision, ...] = ()
    earlier: tuple[Draft, ...] = ()

    @cached_property
    def content(self) -> str:
        return content_of(self.draft)

    @property
    def is_kept(self) -> bool:
        return self.status in ("kept", "verified")

    def last(self, action: str) -> Decision:
        return next(d for d in reversed(self.decisions) if d.action == action)

    def takes(self, decision: Decision) -> bool:
        """A decision holds only for the content that it judged, and stage 5 follows stage 4."""
        in_turn = decision.action != "answer" or self.status == "kept"
        return decision.content == self.content and in_turn

    def after(self, decision: Decision) -> "ReviewState":
        noted = replace(self, decisions=(*self.decisions, decision))
        if decision.repair:
            draft, earlier = decision.repair.of(self.draft), (*self.earlier, self.draft)
            return replace(noted, draft=draft, earlier=earlier, status="open")
        if decision.action == "answer":
            agreed = decision.letter == self.draft.answer
            return replace(noted, status="verified" if agreed else "disputed")
        if decision.action == "reject":
            return replace(noted, status="rejected")
        return noted if self.is_kept else replace(noted, status="kept")


def content_of(draft: Draft) -> str:
    """Media files are named after their bytes, so this covers them too."""
    return digest_of(draft.to_json())[:CONTENT_DIGITS]


def replay(work: Path) -> dict[str, ReviewState]:
    """Where the log leaves each draft, by id and in the order of the drafts."""
    states = {draft.id: ReviewState(draft) for draft in read_drafts(work)}
    for number, value in read_log(work / DECISIONS):
        check_stored("decision", value, f"{work / DECISIONS}, line {number}", FORMAT_VERSION)
        decision = Decision.from_json(value)
        if (state := states.get(decision.id)) and state.takes(decision):
            states[decision.id] = state.after(decision)
    return states


def read_states(work: Path) -> dict[str, ReviewState]:
    """As `replay`, for the stages that need drafts."""
    if not (states := replay(work)):
        raise InputError(f"{work} holds no drafts. Make them with: agentvqa build construct")
    return states


class DecisionLog:
    """Records decisions, for pages and servers that may share one work folder."""

    def __init__(self, work: Path) -> None:
        self.work = work
        self._lock = FileLock(work / ".decisions.lock")
        self._stamp = self._files_stamp()
        self._states = read_states(work)

    @contextmanager
    def current(self) -> Iterator[Mapping[str, ReviewState]]:
        """The states with all that others have added. No one else decides during the block."""
        with self._lock:
            if (stamp := self._files_stamp()) != self._stamp:
                self._states, self._stamp = read_states(self.work), stamp
            yield self._states

    def record(self, decision: Decision) -> None:
        """On disk when this returns. An unsound item can be neither kept nor made by a repair."""
        with self.current():
            before = self._states[decision.id]
            after = before.after(decision)
            if decision.action in ("keep", "repair") and (found := faults(after.draft)):
                raise InputError("\n".join(found))
            if decision.repair and after.draft == before.draft:
                raise InputError("Nothing has changed.")
            check_stored("decision", decision.to_json(), "The decision", FORMAT_VERSION)
            append_line(self.work / DECISIONS, decision.to_json())
            self._states[decision.id] = after
            self._stamp = (self._stamp[0], self._files_stamp()[1])

    def _files_stamp(self) -> tuple[object, object]:
        return stamp_of(self.work / DRAFTS), stamp_of(self.work / DECISIONS)
