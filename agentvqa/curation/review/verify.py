"""Stage 5: the page on which a person answers the kept drafts.

It gets no key, target, id, flag or verdict, as an item may come round to the same person again.
"""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from agentvqa.curation.decisions import Decision, DecisionLog, ReviewState
from agentvqa.curation.draft_records import check_media, draft_view
from agentvqa.curation.screen.duplicates import question_key
from vqa_harness.core.errors import InputError
from vqa_harness.system.files import digest_of
from vqa_harness.web.media_store import MediaStore
from vqa_harness.web.server import Body, Site, StaleError

logger = logging.getLogger(__name__)


def verify_site(work: Path, name: str) -> Site:
    page = _Verification(DecisionLog(work), name)
    actions = {"next": page.next, "answer": page.answer}
    script = Path(__file__).with_name("pages") / "verify.js"
    return Site(script, actions, page.media, digest_of(["verify", name, str(work.resolve())]))


class _Verification:
    def __init__(self, log: DecisionLog, name: str) -> None:
        self._log, self._name, self.media = log, name, MediaStore()

    def next(self, body: Body) -> dict[str, Any]:
        with self._log.current() as states:
            waiting = self._waiting(states)
            done = sum(d.action == "answer" for s in states.values() for d in s.decisions)
        # Tickets are digests, so their order is a shuffle.
        for passed, ticket in enumerate(sorted(waiting)):
            shown, trouble = draft_view(self._log.work, waiting[ticket].draft, with_target=False)
            if not trouble:
                item = shown.to_json(self.media)
                return {"left": len(waiting) - passed, "done": done, "ticket": ticket, "item": item}
            logger.warning("%s cannot be verified: %s", waiting[ticket].draft.id, trouble)
        return {"left": 0, "done": done, "without_media": len(waiting)}

    def answer(self, body: Body) -> dict[str, Any]:
        """No letter means that no one option is right."""
        letter, note = body.optional("letter", str), (body.optional("note", str) or "").strip()
        with self._log.current() as states:
            if not (state := self._waiting(states).get(body.required("ticket", str))):
                raise StaleError("That item has changed or been answered, so nothing was saved.")
            draft = state.draft
            if letter is not None and letter not in draft.letters:
                raise InputError(f"Choose one of {', '.join(draft.letters)}.")
            try:
                check_media(self._log.work, draft)
            except InputError:
                raise StaleError("That item's media are gone, so nothing was saved.") from None
            self._log.record(
                Decision(draft.id, state.content, "answer", self._name, letter=letter, note=note)
            )
        return self.next(body)

    def _waiting(self, states: Mapping[str, ReviewState]) -> dict[str, ReviewState]:
        """By a ticket that any decision or change in the item alters. The key has no part in it."""
        return {
            digest_of([self._name, d.id, question_key(d), d.options, len(state.decisions)]): state
            for state in states.values()
            if state.status == "kept" and (d := state.draft)
        }
