"""What a reply says of each option that it mentions, judged from the words around it."""

import re
from dataclasses import dataclass
from enum import Enum

from agentvqa.scoring.letters import phrases
from agentvqa.scoring.letters.lists import fills_line, list_entries, opens_reply
from agentvqa.scoring.letters.mentions import Mention
from vqa_harness.replies.cues import is_disowned

SENTENCE_REACH_CHARS = 200
PHRASE_REACH_CHARS = 120

_SENTENCE_END = re.compile(r"""(?<!e\.g)(?<!i\.e)[.!?]+["')]?(?= |\Z)|\n""")
_LABELLED = re.compile(r"\(?\w[.):]")


class Stance(Enum):
    """The values are the rules that a reading names."""

    STATED = "stated answer"
    CHOSEN = "stated choice"
    CORRECTED = "corrected answer"
    ALONE = "option on a line of its own"
    LEADING = "reply opens with the option"
    FAVOURED = "only option favoured"
    SUPPOSED = "conditional answer"
    NAMED = "only option named"
    WEIGHED = "only option not ruled out"
    REJECTED = "option ruled out"

    @property
    def firmness(self) -> int:
        """Zero for a stance that gives no answer by itself."""
        if self in (Stance.NAMED, Stance.WEIGHED, Stance.REJECTED):
            return 0
        return {Stance.SUPPOSED: 1, Stance.FAVOURED: 2}.get(self, 3)


@dataclass(frozen=True)
class Remark:
    """A mention, the rest of its sentence on either side, and the stance that they take."""

    mention: Mention
    before: str
    after: str
    stance: Stance
    in_list: bool


def remarks(text: str, mentions: list[Mention]) -> list[Remark]:
    entries = list_entries(text, mentions)
    entry_end = 0
    said: list[Remark] = []
    for mention in mentions:
        before, after = _sentence(text, mention)
        if mention in entries:
            entry_end = entries[mention]
            stance = _verdict(before, text[mention.end : entry_end])
        elif said and _ends_with(phrases.LIKEWISE_BEFORE, before):
            stance = said[-1].stance if said[-1].stance is Stance.REJECTED else Stance.WEIGHED
        else:
            stance = _stance(text, mention, before, after)
            # What an entry says in passing is not the reply's conclusion.
            is_passing = stance not in (Stance.STATED, Stance.CHOSEN, Stance.REJECTED)
            if mention.start < entry_end and is_passing:
                stance = Stance.WEIGHED
        said.append(Remark(mention, before, after, stance, mention.start < entry_end))
    return said


def _sentence(text: str, mention: Mention) -> tuple[str, str]:
    preceding = text[max(mention.start - SENTENCE_REACH_CHARS, 0) : mention.start]
    following = text[mention.end : mention.end + SENTENCE_REACH_CHARS]
    end = _SENTENCE_END.search(following)
    after = following[: end.end()].rstrip() if end else following
    return _SENTENCE_END.split(preceding)[-1].lstrip(), after


def _ends_with(pattern: re.Pattern[str], before: str) -> bool:
    return bool(pattern.search(before, max(len(before) - PHRASE_REACH_CHARS, 0)))


def _stance(text: str, mention: Mention, before: str, after: str) -> Stance:
    reach = max(mention.start - PHRASE_REACH_CHARS, 0)
    cue = phrases.STATED_BEFORE.search(text, reach, mention.start)
    if cue and is_disowned(text, cue.start()):
        return Stance.WEIGHED
    # In "The answer is B. The cup is not full", what follows explains the answer.
    is_explained = cue and mention.by_letter and (mention.by_text or after.startswith("."))
    if not is_explained:
        if phrases.REJECTED_AFTER.match(text, mention.end):
            return Stance.REJECTED
        if not cue and _ends_with(phrases.REJECTED_BEFORE, before):
            return Stance.REJECTED
        if phrases.WEIGHED_AFTER.match(after) or _ends_with(phrases.WEIGHED_BEFORE, before):
            return Stance.WEIGHED
    stance = _commitment(text, mention, before, after, is_announced=bool(cue))
    return Stance.SUPPOSED if stance.firmness and _is_conditional(before, after) else stance


def _is_conditional(before: str, after: str) -> bool:
    return bool(
        phrases.CONDITION_BEFORE.search(before)
        or phrases.CONDITION_AFTER.match(after)
        or (before.endswith("would be ") and phrases.COUNTERFACTUAL_AFTER.match(after))
    )


def _commitment(
    text: str, mention: Mention, before: str, after: str, *, is_announced: bool
) -> Stance:
    ends_clause = bool(phrases.CLAUSE_END.match(after))
    is_labelled = mention.by_letter and bool(_LABELLED.match(text, mention.start))
    # "(A) is blocked" speaks of an option, but "A. The mug is nearest" gives it.
    is_subject = (
        not before
        and bool(phrases.VERB_AFTER.match(after))
        and not (is_labelled and mention.by_text)
    )
    # A one-word text may begin another phrase: "the answer is no longer clear".
    is_whole = mention.is_label or ends_clause or not text[mention.start : mention.end].isalpha()
    if (is_announced and is_whole and not is_subject) or phrases.STATED_AFTER.match(after):
        return Stance.STATED
    if fills_line(text, mention):
        closes_reply = "\n" not in text[mention.end :]
        is_outer = opens_reply(text, mention) or (closes_reply and mention.is_label)
        return Stance.ALONE if is_outer else Stance.FAVOURED
    if opens_reply(text, mention) and (ends_clause or is_labelled) and not is_subject:
        return Stance.LEADING
    is_tried = after.startswith((" would", " will"))  # "Going with A would hit the wall."
    if (is_whole and not is_tried and _ends_with(phrases.CHOSEN_BEFORE, before)) or (
        ends_clause and _ends_with(phrases.CONCLUDED_BEFORE, before)
    ):
        return Stance.CHOSEN if mention.is_label else Stance.FAVOURED
    if not before and after in ("", ".", "!"):
        return Stance.FAVOURED
    if ends_clause and mention.is_label and _ends_with(phrases.FAVOURED_BEFORE, before):
        return Stance.FAVOURED
    if ends_clause and _ends_with(phrases.BEST_BEFORE, before):
        return Stance.FAVOURED
    if mention.is_label and _ends_with(phrases.ONLY_BEFORE, before):
        return Stance.FAVOURED
    if phrases.FAVOURED_AFTER.match(after) and (mention.is_label or not before):
        return Stance.FAVOURED
    return Stance.NAMED


def _verdict(bullet: str, entry: str) -> Stance:
    """What an entry of a list says of its option. The first word of judgement counts."""
    if phrases.STATED_AFTER.match(entry):
        return Stance.STATED
    whole = f"{bullet}\n{entry}"
    fault = phrases.ENTRY_FAULT.search(whole)
    if phrases.FAVOURED_AFTER.match(entry) and " but " not in entry:
        return Stance.FAVOURED
    praise = phrases.ENTRY_PRAISE.search(whole)
    if praise and not (fault and (fault.start() < praise.start() or " but " in entry)):
        return Stance.FAVOURED
    return Stance.REJECTED if fault else Stance.WEIGHED
