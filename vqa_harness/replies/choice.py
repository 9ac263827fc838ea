"""Which candidate a reply commits to. Each reader finds its own candidates, and all share this.

docs/metrics.md lists the rules.
"""

import re
from bisect import bisect
from collections.abc import Callable, Iterable
from dataclasses import replace

from vqa_harness.replies import Reading, phrases
from vqa_harness.replies.candidates import Candidate, list_entries, mask
from vqa_harness.replies.claims import REACH_CHARS, Claim, Strength, claim_at, weighed

PASSAGE_CHARS = 4000
SEVERAL = Reading(None, "more than one answer")
DECLINED = Reading(None, "declines to choose")

_CUT_OFF = re.compile(r"(?:[\w,:]|(?<!^)¤)\Z")
# A model without a stop token goes on to invent and answer another question.
_NEXT_QUESTION = re.compile(r"\n(?:Question|Q|User|Human)(?: \d+)?:")


def choose(
    text: str, find: Callable[[str], Iterable[Candidate]], assertion: re.Pattern[str]
) -> Reading | None:
    """The answer that a plain text commits to. None means that it takes no stand, not even a hedge.

    `find` gives the candidates in a text, in order. `assertion` matches the sentences in which this
    kind of answer is given as a fact, such as "There are §".
    """
    text = re.sub("[§¤]", " ", _excerpt(text))
    masked, candidates = mask(text, find(text))
    entries = list_entries(masked, candidates)
    labels = [position for position, found in candidates.items() if found.is_label] + [len(masked)]
    claims: list[Claim] = []
    standing, is_corrected = None, False
    for position, found in candidates.items():
        gap = claims[-1].position if claims else 0, position
        if standing and (invented := _NEXT_QUESTION.search(masked, *gap)):
            masked = masked[: invented.start()]
            break
        is_corrected = is_corrected or bool(phrases.CORRECTION.search(masked, *gap))
        entry = "§" + masked[position + 1 : labels[bisect(labels, position)]][: 2 * REACH_CHARS]
        claim = claim_at(masked, position, found.values, found.is_label)
        claims.append(claim := weighed(claim, masked, entry, position in entries, assertion))
        if claim.strength:
            standing = _prevailing(standing, claim, is_corrected) if standing else claim
            is_corrected = False
    if not standing:
        return DECLINED if phrases.REFUSAL.search(masked) else None
    is_bare = not re.search(r"\w", masked)
    rule = "nothing but the answer" if is_bare else f"{standing.strength.name.lower()} answer"
    return _objection(standing, claims, masked) or Reading(min(standing.values), rule)


def _excerpt(text: str) -> str:
    """Of a runaway reply: the start, the passage around the last answer cue, and the end."""
    if len(text) <= 3 * PASSAGE_CHARS:
        return text
    cues = phrases.ANSWER_CUE.finditer(text, PASSAGE_CHARS - REACH_CHARS, len(text) - PASSAGE_CHARS)
    start = max((cue.start() - REACH_CHARS for cue in cues), default=len(text))
    # The filler joins the cut words on either side, so that neither looks like an answer.
    return "xxx".join([text[:PASSAGE_CHARS], text[start:][:PASSAGE_CHARS], text[-PASSAGE_CHARS:]])


def _prevailing(old: Claim, new: Claim, is_corrected: bool) -> Claim:
    """The claim that holds after a later one. Two that conflict leave one without a value."""
    replaced = replace(new, strength=max(old.strength, new.strength))
    conflict = replace(replaced, values=frozenset())
    if new.values == old.values:
        return replace(replaced, is_label=old.is_label or new.is_label, leads=old.leads)
    is_hypothetical = new.is_supposed and not new.concludes
    if is_corrected and not (is_hypothetical and new.strength is Strength.IMPLIED):
        is_whole = new.strength > Strength.IMPLIED or re.search(r"§[^\w¤]*\Z", new.sentence)
        return replaced if is_whole else conflict
    is_firm = old.strength is Strength.STATED or old.leads
    if is_hypothetical and (is_firm or old.concludes or old.is_label) and not old.is_supposed:
        return old
    # An option's text that follows a label is more likely to explain it than to replace it.
    is_aside = old.is_label and not new.is_label and new.strength < Strength.STATED
    if new.strength < old.strength or is_aside:
        is_rival = new.concludes and not new.is_supposed and not (is_firm and is_aside)
        return old if (is_firm or old.is_label) and not is_rival else conflict
    is_clearer = (new.strength > old.strength and not is_firm) or new.values < old.values
    return new if is_clearer or new.concludes else conflict


def _objection(standing: Claim, claims: list[Claim], masked: str) -> Reading | None:
    """Why the standing claim is no answer after all, from what the reply goes on to say."""
    rest = masked[standing.position :]
    later = [claim for claim in claims if claim.position > standing.position]
    is_stated = standing.strength is Strength.STATED
    is_doubted = phrases.CORRECTION.search(rest) or phrases.TURN.search(rest)
    is_reassured = phrases.REASSURANCE.search(rest) or (
        later and later[-1].values == standing.values
    )
    # Without a doubt, "B is incorrect" may be why B answers "Which statement is false?".
    is_rejected = (is_doubted or not is_stated) and any(
        claim.values == standing.values and phrases.REJECTION.search(claim.sentence)
        for claim in later
    )
    if (
        is_rejected
        or phrases.RETRACTION.search(rest)
        or (phrases.DOUBT.search(rest) and not is_reassured)
    ):
        return Reading(None, "answer taken back")
    sentence_end = standing.position + len(standing.sentence.partition("§")[2])
    if len(standing.values) != 1 or any(
        claim.values != standing.values and phrases.ALTERNATIVE.search(claim.sentence)
        for claim in (claims if standing.is_supposed else later)
        if claim.position <= sentence_end or not is_stated
    ):
        return SEVERAL
    if is_stated or standing.leads:
        return None
    if not standing.is_label and phrases.REFUSAL.search(rest):
        return DECLINED
    # A statement in passing is the answer only of a reply that ends without going on from it.
    is_implied = standing.strength is Strength.IMPLIED
    may_be_cut = is_implied or (not standing.is_label and sentence_end + 1 < len(masked))
    if (
        phrases.UNFINISHED.search(rest)
        or (is_implied and is_doubted)
        or (may_be_cut and _CUT_OFF.search(rest))
    ):
        return Reading(None, "no final answer")
    return None
