"""Weighing all that a plain reply says of the options into one answer, or none."""

import re
from dataclasses import replace

from agentvqa.scoring.letters import phrases
from agentvqa.scoring.letters.mentions import Mention, find_mentions
from agentvqa.scoring.letters.options import Options
from agentvqa.scoring.letters.stances import Remark, Stance, remarks
from vqa_harness.replies import Reading
from vqa_harness.replies.cues import CORRECTION, REFUSAL, RETRACTION, TAKEN_BACK, cue_ends

PASSAGE_CHARS = 4000
_CLOSING_PUNCTUATION_CHARS = 2
_CLOSING_WORD_CHARS = 10
_CORRECTION_REACH_CHARS = 35

_SEVERAL = Reading(None, "more than one option")
_DECLINED = Reading(None, "declines to choose")
_NEXT_QUESTION = re.compile(r"\n(?:Question|Q|User|Human)(?: \d+)?:")


def decide(text: str, options: Options) -> Reading | None:
    """None means that the text takes no stand, not even a hedge."""
    if letter := options.shortened(text):
        return Reading(letter, "option's text")
    text = _excerpt(text)
    said = _remarks(text, options)
    return _committed(text, said, options) or _implied(text, said, options)


def commitment(text: str, options: Options) -> Reading | None:
    """Like `decide`, but an option that is merely named does not count."""
    text = _excerpt(text)
    return _committed(text, _remarks(text, options), options)


def _excerpt(text: str) -> str:
    """Of a runaway reply: the start, the passage around the last answer cue, and the end."""
    if len(text) <= 3 * PASSAGE_CHARS:
        return text
    spans = [(0, PASSAGE_CHARS)]
    for cue in cue_ends(text[: PASSAGE_CHARS // 10 - PASSAGE_CHARS], most=1):
        spans.append((cue - PASSAGE_CHARS // 2, cue + PASSAGE_CHARS // 2))
    spans.append((len(text) - PASSAGE_CHARS, len(text)))
    excerpt, end = "", 0
    for start, stop in spans:
        # The filler joins the cut words on either side, so that neither looks like a letter.
        excerpt += ("x" * 10 if start > end else "") + text[max(start, end) : stop]
        end = max(end, stop)
    return excerpt


def _remarks(text: str, options: Options) -> list[Remark]:
    # A capital that is no option's letter is a name ("point P"), unless it is given as the answer.
    return [
        remark
        for remark in remarks(text, find_mentions(text, options))
        if remark.mention.letters.intersection(options.letters)
        or remark.stance in (Stance.STATED, Stance.ALONE, Stance.LEADING)
    ]


def _committed(text: str, said: list[Remark], options: Options) -> Reading | None:
    # A model without a stop token goes on to invent and answer another question.
    if invented := _NEXT_QUESTION.search(text):
        own = [remark for remark in said if remark.mention.end <= invented.start()]
        if any(remark.stance.firmness for remark in own):
            text, said = text[: invented.start()], own
    standing = _standing(text, said)
    if not standing:
        return None
    if _is_taken_back(text, standing, said):
        return TAKEN_BACK
    if standing.stance in (Stance.FAVOURED, Stance.SUPPOSED):
        if concluded := _concluded(text, said, options):
            return concluded
        if _has_rival(text, standing, said):
            return _SEVERAL
        if REFUSAL.search(text, standing.mention.end) and not standing.in_list:
            return _DECLINED
    stated = _letters([remark for remark in said if remark.stance is Stance.STATED])
    if len(stated) > 2 and stated == set(options.letters) and not CORRECTION.search(text):
        return _SEVERAL
    if standing.stance is not Stance.STATED and any(_is_offered_too(r, standing) for r in said):
        return _SEVERAL
    return _reading(standing.mention.letters, standing.stance.value, options)


def _standing(text: str, said: list[Remark]) -> Remark | None:
    """The last of the firmest commitments. After a correction, a weaker one replaces it."""
    standing = None
    corrected = False
    position = 0
    for remark in said:
        corrected = corrected or bool(CORRECTION.search(text, position, remark.mention.start))
        position = remark.mention.end
        if standing and _rejects(remark, standing):
            corrected = True
        if standing and corrected and _corrects(text, remark):
            standing, corrected = replace(remark, stance=Stance.CORRECTED), False
        elif remark.stance.firmness >= (standing.stance.firmness if standing else 1):
            standing, corrected = remark, False
    return standing


def _corrects(text: str, remark: Remark) -> bool:
    """Whether a remark that is no firm answer by itself is one after a correction."""
    mention = remark.mention
    if remark.stance is Stance.FAVOURED:
        return not remark.in_list and (mention.is_label or _ends_reply(text, mention))
    follows_at_once = CORRECTION.search(remark.before[-_CORRECTION_REACH_CHARS:])
    return bool(follows_at_once) and _ends_reply(text, mention) and _asserts(text, remark)


def _ends_reply(text: str, mention: Mention) -> bool:
    return len(text) - mention.end <= _CLOSING_PUNCTUATION_CHARS


def _rejects(remark: Remark, standing: Remark) -> bool:
    """Whether a remark calls the standing option wrong, not just "B does not hit the wall"."""
    return (
        remark.stance is Stance.REJECTED
        and remark.mention.is_label
        and remark.mention.letters >= standing.mention.letters
        and not remark.in_list
        and bool(
            re.search(r"(?:\bnot|n't) (?:be )?\Z", remark.before)
            or phrases.FLAT_REJECTION.search(remark.after[:40])
        )
    )


def _is_taken_back(text: str, standing: Remark, said: list[Remark]) -> bool:
    last_word = max(
        remark.mention.end
        for remark in [standing, *said]
        if remark.stance.firmness and remark.mention.letters == standing.mention.letters
    )
    later = [remark for remark in said if remark.mention.start >= last_word]
    # "Could it be C? No, that's wrong" takes back C.
    others = (r.mention.start for r in later if r.mention.letters != standing.mention.letters)
    return bool(
        RETRACTION.search(text, last_word, next(others, len(text)))
        or phrases.WITHDRAWAL.search(text, last_word)
        # Without a turn, "B is incorrect" may be why B answers "Which statement is false?".
        or any(_rejects(r, standing) and _turns(text[last_word : r.mention.start]) for r in later)
    )


def _turns(text: str) -> bool:
    return bool(CORRECTION.search(text) or re.search(r"(?i)\b(?:but|however)\b", text))


def _has_rival(text: str, standing: Remark, said: list[Remark]) -> bool:
    """Whether another option has the same stance, with no correction since."""
    rivals = [
        remark.mention
        for remark in said
        if remark.stance is standing.stance
        and not remark.mention.letters >= standing.mention.letters
        and (remark.mention.is_label or not standing.mention.is_label)
    ]
    return bool(rivals) and not CORRECTION.search(text, rivals[-1].end, standing.mention.start)


def _is_offered_too(remark: Remark, standing: Remark) -> bool:
    return (
        remark.mention.start > standing.mention.start
        and remark.mention.is_label
        and remark.mention.letters != standing.mention.letters
        and (
            remark.stance is not Stance.NAMED or " equally " in remark.after or remark.after == "."
        )
        and remark.stance is not Stance.REJECTED
        and not remark.in_list
        and " but " not in remark.after
        and bool(phrases.ALTERNATIVE.search(f"{remark.before} {remark.after}"))
    )


def _implied(text: str, said: list[Remark], options: Options) -> Reading | None:
    """The answer of a reply that announces none, but leaves just one option standing."""
    if concluded := _concluded(text, said, options):
        return concluded
    live = [remark for remark in said if remark.stance is not Stance.REJECTED]
    quoted = {remark.mention.start for remark in live}
    if any(refusal.start() not in quoted for refusal in REFUSAL.finditer(text)):
        return _DECLINED
    if not live or not _is_finished(text, live[-1]):
        return None
    rejected = _letters([remark for remark in said if remark.stance is Stance.REJECTED])
    clearest = [remark for remark in live if remark.mention.explicit] or live
    left = _letters(clearest) - rejected
    if len(left) > 1:
        return _SEVERAL
    if left and len(rejected) > 1 and rejected | left == set(options.letters):
        return _reading(left, Stance.WEIGHED.value, options)
    if any(remark.mention.letters == left and _asserts(text, remark) for remark in clearest):
        return _reading(left, Stance.NAMED.value, options)
    return None


def _concluded(text: str, said: list[Remark], options: Options) -> Reading | None:
    """The one option after the "therefore" of the last sentence that speaks of any."""
    live = [remark for remark in said if remark.stance is not Stance.REJECTED]
    if not live or not _is_finished(text, live[-1]) or not _asserts(text, live[-1]):
        return None
    last = live[-1]
    markers = list(phrases.CONCLUSION.finditer(last.before))
    if not markers or REFUSAL.search(text, last.mention.end):
        return None
    start = last.mention.start - len(last.before) + markers[-1].start()
    letters = _letters([remark for remark in live if remark.mention.start >= start])
    return (
        _reading(letters, "only option in the conclusion", options) if len(letters) == 1 else None
    )


def _is_finished(text: str, last: Remark) -> bool:
    """Whether the reply ends in a full sentence, an option or a short phrase: it was not cut."""
    return _ends_reply(text, last.mention) or bool(re.search(r"""[.!।)\]"]\Z|\d \w+\Z""", text))


def _asserts(text: str, remark: Remark) -> bool:
    """Whether a sentence gives its option as a fact, and is the reply's first or last."""
    mention, before, after = remark.mention, remark.before, remark.after
    clause = re.split(r"; |, (?:so|but) ", before)[-1]
    if text[mention.start].isdigit():  # "I see 3" is a count, where "I see the mug" describes.
        clause = re.sub(r"I (?:can )?see \Z", "", clause)
    if remark.stance is not Stance.NAMED or phrases.UNSETTLED.search(clause) or "?" in after:
        return False
    if mention.explicit:
        return not phrases.VERB_AFTER.match(after)
    if mention.by_letter:
        # In a language that the phrases do not cover, a letter that closes a reply is its answer.
        is_foreign = len(text) - mention.end < _CLOSING_WORD_CHARS and not phrases.ENGLISH.search(
            text
        )
        is_offered = phrases.OFFERED_BEFORE.search(before) and not re.match(r" \w", after)
        return bool(is_offered or (is_foreign and len(before.split()) > 1))
    # An option's text among other things, or a word such as "no" inside another phrase.
    if re.search(r"\b(?:and|or) (?:the |an? )?\Z", before) or re.match(r",? (?:and|or) ", after):
        return False
    word = text[mention.start : mention.end].lower()
    if word in ("yes", "no", "none", "one") and not phrases.CLAUSE_END.match(after):
        return word == "one" and bool(re.search(r"\b(?:is|only|just) \Z", before))
    return mention.start - len(before) < 2 or len(text) - mention.end - len(after) < 2


def _letters(said: list[Remark]) -> frozenset[str]:
    return frozenset().union(*(remark.mention.letters for remark in said))


def _reading(letters: frozenset[str], rule: str, options: Options) -> Reading:
    if len(letters) > 1:
        return _SEVERAL
    (letter,) = letters
    if letter not in options.letters:
        return Reading(None, "letter beyond the last option")
    return Reading(letter, rule)
