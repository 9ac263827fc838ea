"""Stage 4: the page on which a person keeps, repairs or rejects each draft."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from agentvqa.curation.draft import Draft
from agentvqa.curation.draft_records import shown_draft
from agentvqa.curation.funnel import Findings, read_findings
from agentvqa.curation.review.decision_log import DecisionLog, stamp_of
from agentvqa.curation.review.decisions import REASONS, Decision, Repair, Standing, count_statuses
from agentvqa.curation.screen.flags import FLAGS, Flag, screening_folders
from vqa_harness.core.errors import InputError, unknown_name
from vqa_harness.core.views import points_in
from vqa_harness.runs.store.folder import REPLIES
from vqa_harness.web.media_store import MediaStore
from vqa_harness.web.server import Body, Site, StaleError

# Which items the page steps through.
QUEUES: Mapping[str, Callable[[Standing, Sequence[Flag]], bool]] = {
    "undecided": lambda standing, flags: standing.status in ("open", "disputed"),
    "flagged": lambda standing, flags: bool(flags),
    "rejected": lambda standing, flags: standing.status == "rejected",
    "all": lambda standing, flags: True,
}


def curate_site(work: Path, name: str) -> Site:
    page = _Curation(DecisionLog(work), name)
    actions = {"item": page.item, "decide": page.decide}
    return Site(Path(__file__).with_name("pages") / "curate.js", actions, page.shelf)


class _Curation:
    def __init__(self, desk: DecisionLog, name: str) -> None:
        self._desk, self._name, self.shelf = desk, name, MediaStore()
        self._findings, self._basis = Findings({}, {}), object()
        with desk.current() as standings:
            self._findings_of(standings)

    def item(self, body: Body) -> dict[str, Any]:
        """The item `id`, or with `step` the next in the `queue`, or else the queue's first."""
        with self._desk.current() as standings:
            wanted, step = body.optional("id", str), body.optional("step", int) or 0
            if wanted not in standings:
                wanted, step = list(standings)[-1], 1
            return self._view(standings, self._step(standings, str(wanted), step, body))

    def decide(self, body: Body) -> dict[str, Any]:
        with self._desk.current() as standings:
            standing = standings.get(body.get("id", str))
            seen = body.get("content", str), body.get("turn", int)
            if not standing or seen != (standing.content, len(standing.decisions)):
                raise StaleError(
                    "This item has changed since you opened it, so nothing was saved. "
                    "It is now shown as it is."
                )
            decision = _decision(standing, self._name, body)
            self._desk.record(decision)
            # A repaired item stays, so that the person sees what they would keep.
            step = 0 if decision.repair else 1
            return self._view(standings, self._step(standings, decision.id, step, body))

    def _step(
        self, standings: Mapping[str, Standing], start: str, step: int, body: Body
    ) -> str | None:
        if not step:
            return start
        queue, flags = body.optional("queue", str), self._findings_of(standings).flags
        belongs = QUEUES.get(queue or "", QUEUES["undecided"])
        ids = list(standings)
        after = ids.index(start) + 1
        return next((i for i in ids[after:] + ids[:after] if belongs(standings[i], flags[i])), None)

    def _findings_of(self, standings: Mapping[str, Standing]) -> Findings:
        """Read anew only after what can change them, which a plain decision seldom does."""
        work = self._desk.work
        twins = {flag.twin for flags in self._findings.flags.values() for flag in flags}
        basis = (
            [standing.content for standing in standings.values()],
            [stamp_of(folder.path / REPLIES) for folder in screening_folders(work)],
            # Rejected items are no one's twins, until they are kept after all.
            sum(s.status != "rejected" and _was_rejected(s) for s in standings.values()),
        )
        lost_a_twin = any(standings[i].status == "rejected" for i in twins & standings.keys() if i)
        if basis != self._basis or lost_a_twin:
            self._findings, self._basis = read_findings(work, standings), basis
        return self._findings

    def _view(self, standings: Mapping[str, Standing], draft_id: str | None) -> dict[str, Any]:
        view = {
            "counts": count_statuses(standings.values()),
            "total": len(standings),
            "queues": list(QUEUES),
            "reasons": REASONS,
        }
        if draft_id is None:
            return view
        standing, findings = standings[draft_id], self._findings_of(standings)
        draft = standing.draft
        shown, trouble = shown_draft(self._desk.work, draft, with_target=True)
        return view | {
            "id": draft.id,
            "number": list(standings).index(draft.id) + 1,
            "content": standing.content,
            "turn": len(standing.decisions),
            "status": standing.status,
            "facts": [draft.domain, draft.kind, f"distractors by {draft.distractors_by}"],
            "item": shown.to_json(self.shelf),
            "trouble": trouble,
            "answer": draft.answer,
            "has_points": draft.has_points,
            "acceptable": [action.text for action in draft.acceptable if action.text],
            "flags": [{**asdict(f), "name": FLAGS[f.kind]} for f in findings.flags[draft.id]],
            "opinions": [asdict(opinion) for opinion in findings.opinions.get(draft.id, ())],
            "decisions": [asdict(replace(d, repair=None)) for d in standing.decisions],
        }


def _was_rejected(standing: Standing) -> bool:
    return any(decision.action == "reject" for decision in standing.decisions)


def _decision(standing: Standing, name: str, body: Body) -> Decision:
    action, note = body.get("action", str), (body.optional("note", str) or "").strip()
    kept = Decision(standing.draft.id, standing.content, "keep", name, note=note)
    if action == "keep":
        return kept
    if action == "repair":
        return replace(kept, action="repair", repair=_repair(standing.draft, body))
    if action != "reject":
        raise unknown_name("action", action, ["keep", "repair", "reject"])
    if (reason := body.get("reason", str)) not in REASONS:
        raise unknown_name("reason", reason, REASONS)
    return replace(kept, action="reject", reason=reason)


def _repair(draft: Draft, body: Body) -> Repair:
    options = body.get("options", list)
    if not all(isinstance(option, str) for option in options):
        raise InputError("Each option must be text.")
    if draft.has_points and not any(map(points_in, options)):
        raise InputError("This item is about points, so an option needs one, written [x, y].")
    question, goal, history, answer = (
        _clean(body.get(name, str)) for name in ("question", "goal", "history", "answer")
    )
    return Repair(question, goal, history, tuple(map(_clean, options)), answer)


def _clean(text: str) -> str:
    """Half of a surrogate pair could not be stored in a release."""
    return text.strip().encode("utf-8", "replace").decode()
