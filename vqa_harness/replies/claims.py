"""How firmly a reply gives one candidate as its answer, judged from the words around it."""

import re
from dataclasses import dataclass, replace
from enum import IntEnum

from vqa_harness.replies import phrases

REACH_CHARS = 200

_SENTENCE_END = re.compile(r"""(?<!e\.g)(?<!i\.e)(?<!\.)[.!?]["')]?(?= |\Z)|\n""")
_CLAUSE_START = re.compile(r"[,;:] ?| - |\b(?<!anything )(?:but|so|because|since) ")
_CLAUSE_END = re.compile(r"[,;:(]| - | (?:because|since|as|so) ")
_RESERVATION = re.compile(r"\b(?:but|however|though|although)\b(?!,? ¤| I'?(?: a)?m not [^,]*sure)")
_WORD = re.compile(r"[^\W\d]|¤")
_OPENS_REPLY = phrases.phrases(r"(?:\d\. )?[^\w¤]*(?:the |an? )?")
_RESULT = re.compile(r"[:=→>] ?§[.!]?\Z")
_EARLIER_RESULT = re.compile(r"[:=→>] ?¤")
_FILLS_LINE = re.compile(r"(?:^|\n)[^\w¤]*§[^\w\n]*(?:\n|\Z)")


class Strength(IntEnum):
    NAMED = 0
    IMPLIED = 1
    ENDORSED = 2
    STATED = 3


@dataclass(frozen=True)
class Claim:
    """What a reply says of a candidate: `sentence` has `§` in its place.

    A claim that `leads` opens the reply. One that `concludes` may replace an earlier one. One that
    `is_supposed` hangs on an "if", a "would" or a circumstance, such as "From the other side,".
    """

    values: frozenset[str]
    is_label: bool
    position: int
    sentence: str
    strength: Strength = Strength.NAMED
    leads: bool = False
    concludes: bool = False
    is_supposed: bool = False


def claim_at(masked: str, position: int, values: frozenset[str], is_label: bool) -> Claim:
    """The candidate at a position of the masked text, in its sentence, and not yet weighed."""
    lead = masked[max(position - REACH_CHARS, 0) : position]
    after = masked[position + 1 : position + REACH_CHARS]
    end = _SENTENCE_END.search(after)
    sentence = f"{_SENTENCE_END.split(lead)[-1]}§{after[: end.end()] if end else after}".strip()
    return Claim(values, is_label, position, sentence)


def weighed(
    claim: Claim, masked: str, entry: str, in_list: bool, assertion: re.Pattern[str]
) -> Claim:
    """The claim with its strength. `entry` runs from its `§` to the next label."""
    sentence, position = claim.sentence, claim.position
    before, _, after = sentence.partition("§")
    lead = masked[max(position - REACH_CHARS, 0) : position]
    clause = f"{_CLAUSE_START.split(before)[-1]}§"
    opens_sentence = not _WORD.search(before)
    ends_clause = bool(phrases.ENDS_CLAUSE.match(after)) and not phrases.APPOSITION.match(after)
    ends_reply = not re.search(r"\w|¤", masked[position + 1 : position + REACH_CHARS])

    cue = phrases.STATED_BEFORE.search(f"{lead}§")
    # After "Answer:", a line such as "A hits the wall" begins an explanation.
    if in_list or not (ends_clause or (claim.is_label and not opens_sentence)):
        cue = None
    if (
        phrases.DISOWNED.search(sentence)
        or phrases.REJECTION.search(sentence if cue else before + entry)
        or (not cue and phrases.NEGATION.search(clause))
    ):
        return claim

    is_alone = not in_list and bool(phrases.ALONE.match(sentence))
    is_set_apart = claim.is_label and is_alone and _FILLS_LINE.search(lead + entry)
    is_concluded = bool(phrases.CONCLUSION.search(before + "§" + after[:12]))
    is_plain = bool(cue and ends_clause and len(before) <= len(f"The {cue[0]}"))
    is_praised = phrases.PRAISE.search(sentence) or (
        claim.is_label
        and (
            phrases.LABEL_PRAISE.search(sentence)
            or (opens_sentence and phrases.ENTRY_PRAISE.match(entry))
        )
    )
    is_heading = in_list or (after.startswith(":") and not claim.is_label)
    leads = bool(_OPENS_REPLY.fullmatch(lead)) and ends_clause and not is_heading
    if cue or phrases.STATED_AFTER.match(after) or (is_set_apart and (leads or ends_reply)):
        strength = Strength.STATED
    elif leads or is_alone or (is_praised and not _RESERVATION.search(after)):
        strength = Strength.ENDORSED
    elif assertion.search(sentence) or (ends_reply and _is_total(claim, lead)):
        if phrases.UNSETTLED.search(clause + _CLAUSE_END.split(after)[0]):
            return claim
        strength, ends_reply = Strength.ENDORSED if is_concluded else Strength.IMPLIED, False
    else:
        return claim

    would = phrases.WOULD.search(sentence)
    if phrases.CONDITION.search(sentence):
        is_answer = strength is Strength.STATED and not would
        return replace(claim, strength=Strength.IMPLIED, is_supposed=True) if is_answer else claim
    is_supposed = bool(would or (phrases.CIRCUMSTANCE.match(before) and not is_concluded))
    concludes = is_concluded or is_plain or (ends_reply and not cue and not is_supposed)
    if would:
        strength = min(strength, Strength.ENDORSED if concludes else Strength.IMPLIED)
    return replace(
        claim, strength=strength, leads=leads, concludes=concludes, is_supposed=is_supposed
    )


def _is_total(claim: Claim, lead: str) -> bool:
    """Whether a number that ends a reply sums it up, as "Loops: 4" does where it stands alone."""
    is_number = "".join(claim.values).isdigit()
    return is_number and bool(_RESULT.search(claim.sentence)) and not _EARLIER_RESULT.search(lead)
