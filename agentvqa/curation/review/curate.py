"""Stage 4: the page on which a person keeps, repairs or rejects each draft."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from agentvqa.curation.decisions import REASONS, Decision, DecisionLog, Repair, ReviewState
from agentvqa.curation.draft import Draft
from agentvqa.curation.draft_records import draft_view
from agentvqa.curation.screen.disagreements import find_disagreements
from agentvqa.curation.screen.flags import (
    BLOCKING,
    FLAGS,
    Findings,
    Flag,
    read_findings,
    screening_folders,
)
from agentvqa.curation.work import stamp_of
from vqa_harness.core.errors import InputError, unknown_name
from vqa_harness.core.views import points_in
from vqa_harness.runs.store.folder import REPLIES
from vqa_harness.system.files import digest_of
from vqa_harness.web.media_store import MediaStore
from vqa_harness.web.server import Body, Site, StaleError

# Which items the page steps through.
QUEUES: Mapping[str, Callable[[ReviewState, Sequence[Flag]], bool]] = {
    "undecided": lambda state, flags: (
        state.status in ("open", "disputed") or any(flag.kind in BLOCKING for flag in flags)
    ),
    "flagged": lambda state, flags: bool(flags) and state.status != "rejected",
    "rejected": lambda state, flags: state.status == "rejected",
    "all": lambda state, flags: True,
}


def curate_site(work: Path, name: str) -> Site:
    page = _Curation(DecisionLog(work), name)
    actions = {"item": page.item, "decide": page.decide}
    script = Path(__file__).with_name("pages") / "curate.js"
    return Site(script, actions, page.media, digest_of(["curate", name, str(work.resolve())]))


class _Curation:
    def __init__(self, log: DecisionLog, name: str) -> None:
        self._log, self._name, self.media = log, name, MediaStore()
        self._findings, self._basis = Findings({}, {}), object()
        with log.current() as states:
            self._findings_of(states)

    def item(self, body: Body) -> dict[str, Any]:
        """The item `id`, or with `step` the next in the `queue`, or else the queue's first."""
        with self._log.current() as states:
            if (wanted := body.optional("id", str) or "") not in states:
                return self._view(states, next(iter(self._queue(states, body)), None), body)
            shown = self._next(states, wanted, body) if body.optional("step", int) else wanted
            return self._view(states, shown, body)

    def decide(self, body: Body) -> dict[str, Any]:
        with self._log.current() as states:
            state = states.get(body.required("id", str))
            seen = body.required("content", str), body.required("turn", int)
            if not state or seen != (state.content, len(state.decisions)):
                raise StaleError(
                    "This item has changed since you opened it, so nothing was saved. "
                    "It is now shown as it is."
                )
            decision = _decision(state, self._name, body)
            self._log.record(decision)
            # A repaired item stays, so that the person sees what they would keep.
            shown = decision.id if decision.repair else self._next(states, decision.id, body)
            return self._view(states, shown, body)

    def _queue(self, states: Mapping[str, ReviewState], body: Body) -> list[str]:
        belongs = QUEUES.get(body.optional("queue", str) or "", QUEUES["undecided"])
        flags = self._findings_of(states).flags
        return [key for key, state in states.items() if belongs(state, flags[key])]

    def _next(self, states: Mapping[str, ReviewState], start: str, body: Body) -> str | None:
        """None at the queue's end. Going round would bring back an item that was just decided."""
        ids = list(states)
        later = set(ids[ids.index(start) + 1 :])
        return next((key for key in self._queue(states, body) if key in later), None)

    def _findings_of(self, states: Mapping[str, ReviewState]) -> Findings:
        """Read anew only after what can change them, which keeping an item seldom does."""
        basis = (
            [(state.content, state.status == "rejected") for state in states.values()],
            find_disagreements(states.values()),
            [stamp_of(folder.path / REPLIES) for folder in screening_folders(self._log.work)],
        )
        if basis != self._basis:
            self._findings, self._basis = read_findings(self._log.work, states), basis
        return self._findings

    def _view(
        self, states: Mapping[str, ReviewState], draft_id: str | None, body: Body
    ) -> dict[str, Any]:
        queue = self._queue(states, body)
        view = {
            "counts": Counter(state.status for state in states.values()),
            "total": len(states),
            "queues": list(QUEUES),
            "queued": len(queue),
            "reasons": REASONS,
        }
        if draft_id is None:
            return view
        state, findings = states[draft_id], self._findings_of(states)
        draft = state.draft
        shown, trouble = draft_view(self._log.work, draft, with_target=True)
        return view | {
            "id": draft.id,
            "number": list(states).index(draft.id) + 1,
            "place": queue.index(draft.id) + 1 if draft.id in queue else None,
            "content": state.content,
            "turn": len(state.decisions),
            "status": state.status,
            "facts": [draft.domain, draft.kind, f"distractors by {draft.distractors_by}"],
            "item": shown.to_json(self.media),
            "trouble": trouble,
            "answer": draft.answer,
            "has_points": draft.has_points,
            "acceptable": [action.text for action in draft.acceptable if action.text],
            "flags": [{**asdict(f), "name": FLAGS[f.kind]} for f in findings.flags[draft.id]],
            "opinions": [asdict(each) for each in findings.answers.get(draft.id, ())],
            "decisions": [asdict(replace(d, repair=None)) for d in state.decisions],
        }


def _decision(state: ReviewState, name: str, body: Body) -> Decision:
    action, note = body.required("action", str), (body.optional("note", str) or "").strip()
    kept = Decision(state.draft.id, state.content, "keep", name, note=note)
    if action == "keep":
        return kept
    if action == "repair":
        return replace(kept, action="repair", repair=_repair(state.draft, body))
    if action != "reject":
        raise unknown_name("action", action, ["keep", "repair", "reject"])
    if (reason := body.required("reason", str)) not in REASONS:
        raise unknown_name("reason", reason, REASONS)
    return replace(kept, action="reject", reason=reason)


def _repair(draft: Draft, body: Body) -> Repair:
    options = body.required("options", list)
    if not all(isinstance(option, str) for option in options):
        raise InputError("Each option must be text.")
    if draft.has_points and not any(map(points_in, options)):
        raise InputError("This item is about points, so an option needs one, written [x, y].")
    question, goal, history, answer = (
        _clean(body.required(name, str)) for name in ("question", "goal", "history", "answer")
    )
    return Repair(question, goal, history, tuple(map(_clean, options)), answer)


def _clean(text: str) -> str:
    """Half of a surrogate pair could not be stored in a release."""
    return text.strip().encode("utf-8", "replace").decode()
