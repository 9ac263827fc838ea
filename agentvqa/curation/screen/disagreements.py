"""Drafts whose key another draft puts in doubt. No release has them until a person decides."""

from collections import defaultdict
from collections.abc import Iterable

from agentvqa.curation.decisions import ReviewState
from agentvqa.curation.screen.duplicates import exact_key, question_key


def find_disagreements(states: Iterable[ReviewState]) -> dict[str, tuple[str, str]]:
    """By draft id: the kind of doubt, and the id of the draft that raises it.

    `overruled` is an exact duplicate of what a person has rejected, disputed or repaired since it
    was last kept. `conflict` is one of several answers to one question, not all of them kept.
    """
    every = list(states)
    objections = sorted((order, s.draft.id, draft) for s in every for order, draft in s.objections)
    latest = {exact_key(draft): (order, draft_id) for order, draft_id, draft in objections}
    found, by_question = {}, defaultdict(list)
    for state in (state for state in every if state.status != "rejected"):
        order, twin = latest.get(exact_key(state.draft), (0, state.draft.id))
        if twin != state.draft.id and order > state.approved_at:
            found[state.draft.id] = "overruled", twin
        else:
            by_question[question_key(state.draft)].append(state)
    for group in by_question.values():
        answers = {exact_key(state.draft): state.draft.id for state in group}
        kept = {exact_key(state.draft) for state in group if state.is_kept}
        for state in group if len(answers) > max(len(kept), 1) else ():
            twin = next(twin for key, twin in answers.items() if key != exact_key(state.draft))
            found[state.draft.id] = "conflict", twin
    return found
