"""What people decided in stages 4 and 5: an append-only log, and where it leaves each item."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, Literal, Self

from filelock import FileLock

from agentvqa.curation.draft import Draft, faults
from agentvqa.curation.draft_records import check_media
from agentvqa.curation.work import DRAFTS, episode_files, read_drafts, stamp_of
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
    """A draft with its repairs made. `earlier` holds what it was before each of them.

    `objections` are its versions that a person rejected, disputed or repaired, and `approved_at`
    is when it was last kept or repaired. Both count the decisions of the whole work folder.
    """

    draft: Draft
    status: Status = "open"
    decisions: tuple[Decision, ...] = ()
    earlier: tuple[Draft, ...] = ()
    objections: tuple[tuple[int, Draft], ...] = ()
    approved_at: int = 0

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

    def after(self, decision: Decision, order: int) -> "ReviewState":
        noted = replace(self, decisions=(*self.decisions, decision))
        objected = replace(noted, objections=(*self.objections, (order, self.draft)))
        if decision.repair:
            draft, earlier = decision.repair.of(self.draft), (*self.earlier, self.draft)
            return replace(objected, draft=draft, earlier=earlier, status="open", approved_at=order)
        if decision.action == "answer":
            if decision.letter == self.draft.answer:
                return replace(noted, status="verified")
            return replace(objected, status="disputed")
        if decision.action == "reject":
            # That it repeats another draft says nothing against that one.
            return replace(noted if decision.reason == "duplicate" else objected, status="rejected")
        remaining = tuple(entry for entry in self.objections if entry[1] != self.draft)
        status = self.status if self.is_kept else "kept"
        return replace(noted, status=status, objections=remaining, approved_at=order)


def content_of(draft: Draft) -> str:
    """Media files are named after their bytes, so this covers them too."""
    shown = {name: part for name, part in draft.to_json().items() if name != "episode_digest"}
    return digest_of(shown)[:CONTENT_DIGITS]


def read_decisions(work: Path) -> Iterator[Decision]:
    for number, value in read_log(work / DECISIONS):
        check_stored("decision", value, f"{work / DECISIONS}, line {number}", FORMAT_VERSION)
        yield Decision.from_json(value)


def replay(work: Path) -> dict[str, ReviewState]:
    """Where the log leaves each draft, by id and in the order of the drafts."""
    states = {draft.id: ReviewState(draft) for draft in read_drafts(work)}
    order = count(1)
    for decision in read_decisions(work):
        if (state := states.get(decision.id)) and state.takes(decision):
            states[decision.id] = state.after(decision, next(order))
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
        """On disk when this returns.

        An unsound item can be neither kept nor made by a repair, and one whose media do not open
        can be neither kept nor verified.
        """
        with self.current():
            before = self._states[decision.id]
            after = before.after(decision, 1 + sum(len(s.decisions) for s in self._states.values()))
            if decision.action in ("keep", "repair") and (found := faults(after.draft)):
                raise InputError("\n".join(found))
            if decision.action in ("keep", "answer"):
                check_media(self.work, before.draft)
            if decision.repair and after.draft == before.draft:
                raise InputError("Nothing has changed.")
            check_stored("decision", decision.to_json(), "The decision", FORMAT_VERSION)
            append_line(self.work / DECISIONS, decision.to_json())
            self._states[decision.id] = after
            self._stamp = (self._stamp[0], self._files_stamp()[1])

    def _files_stamp(self) -> tuple[object, object]:
        sources = map(stamp_of, [self.work / DRAFTS, *episode_files(self.work)])
        return list(sources), stamp_of(self.work / DECISIONS)
