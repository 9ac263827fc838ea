"""Weighing all that a plain reply says of the options into one answer, or none."""

import re

from agentvqa.letters.mentions import find_mentions
from agentvqa.letters.options import Options
from agentvqa.letters.stances import Remark, Stance, remarks
from vqa_harness.reading import Reading
from vqa_harness.reading.cues import CORRECTION, RETRACTION, cue_ends

PASSAGE_CHARS = 10_000

_RULES = {
    Stance.STATED: "stated answer",
    Stance.ALONE: "option on a line of its own",
    Stance.LEADING: "reply opens with the option",
    Stance.CHOSEN: "stated choice",
    Stance.APPROVED: "only option called right",
    Stance.SUPPOSED: "conditional answer",
}
_SEVERAL = Reading(None, "more than one option")
_REFUSAL = re.compile(
    r"\b(?:(?:cannot|can't|can not|unable to|not able to|impossible to|not possible to|hard to)"
    r"(?: \w+ly| be)? (?:determin|tell|answer|decide|say|choose|see|view|identif|know|provide|help)"
    r"|none of (?:the|these|them)|not? (?:enough|sufficient) information|insufficient"
    r"|(?:not|n't) (?:sure|certain|know)|unclear|no (?:image|idea|correct|option)"
    r"|not (?:among|listed|in the options|one of))",
    re.IGNORECASE,
)
_WITHDRAWAL = re.compile(
    r"\banswer(?: is|:) (?:none|unknown|n/a|neither)\b|\b(?:wait|actually)\W{1,3}"
    r"(?:none of|neither|i (?:can't|cannot) (?:tell|determine|decide))",
    re.IGNORECASE,
)
_ALTERNATIVE = re.compile(
    r"\b(?:also|equally|just as|as well|too\W*\Z|alternatively|otherwise)|\Aor\b", re.IGNORECASE
)
_CONCLUSION = re.compile(
    r"\b(?:so|thus|therefore|hence|overall|in (?:conclusion|summary|short)|based on|consequently)\b",
    re.IGNORECASE,
)
_STILL_LOOKING = re.compile(
    r"\b(?:let me|let's|i (?:can )?see|i need|we need|first,|to (?:determine|decide|answer)"
    r"|if|whether|either|might|may|could|not|no|never)\b|n't\b|\?",
    re.IGNORECASE,
)
_COPULA = re.compile(r"\b(?:is|be|are|it's):? [\"']?\Z")
_NEXT_QUESTION = re.compile(r"\n(?:Question|Q|User|Human)(?: \d+)?:")


def decide(text: str, options: Options, *, firm_only: bool = False) -> Reading | None:
    """None means that the text takes no stand, not even a hedge."""
    text = _excerpt(text)
    # A model without a stop token goes on to invent and answer another question.
    invented = _NEXT_QUESTION.search(text)
    if invented and (own := _decide(text[: invented.start()], options, True)) and own.value:
        return own
    return _decide(text, options, firm_only)


def _excerpt(text: str) -> str:
    """Of a runaway reply: the start, the end, and the passage around the last answer cue."""
    if len(text) <= 3 * PASSAGE_CHARS:
        return text
    passages = [text[:PASSAGE_CHARS].rpartition(" ")[0] or text[:PASSAGE_CHARS]]
    for cue in cue_ends(text[:-PASSAGE_CHARS], 1):
        passages.append(text[max(cue - PASSAGE_CHARS // 2, 0) : cue + PASSAGE_CHARS // 2])
    passages.append(text[-PASSAGE_CHARS:])
    return " ⋯cut⋯ ".join(passages)


def _decide(text: str, options: Options, firm_only: bool) -> Reading | None:
    said = list(remarks(text, find_mentions(text, options)))
    # A capital that is no option's letter is usually a name: "point P".
    said = [
        remark
        for remark in said
        if remark.stance > Stance.CHOSEN or remark.mention.letters & set(options.letters)
    ]
    if standing := _standing(text, said):
        return _checked(text, standing, said, options)
    return None if firm_only else _implied(text, said, options)


def _standing(text: str, said: list[Remark]) -> Remark | None:
    """The last of the firmest commitments. After a correction, a weaker one replaces it too."""
    standing = None
    corrected = False
    position = 0
    for remark in said:
        corrected = corrected or bool(CORRECTION.search(text, position, remark.mention.start))
        position = remark.mention.end
        if standing and _rejects(remark, standing):
            corrected = True
        if remark.stance < Stance.SUPPOSED:
            continue
        corrects = corrected and remark.stance > Stance.SUPPOSED and _is_pointed(remark)
        closes = remark.stance == Stance.ALONE and len(text) - position < 4
        if not standing or remark.stance >= standing.stance or corrects or closes:
            standing, corrected = remark, False
    return standing


def _is_pointed(remark: Remark) -> bool:
    return remark.mention.by_letter or remark.stance >= Stance.CHOSEN


def _rejects(remark: Remark, standing: Remark) -> bool:
    return (
        remark.stance == Stance.REJECTED
        and remark.mention.by_letter
        and remark.mention.start > standing.mention.start
        and remark.mention.letters >= standing.mention.letters
        and not remark.is_entry
    )


def _checked(text: str, standing: Remark, said: list[Remark], options: Options) -> Reading:
    """The standing commitment, unless the reply takes it back or sets another beside it."""
    mention = standing.mention
    later = [remark for remark in said if remark.mention.start > mention.start]
    own = [remark for remark in later if remark.mention.letters == mention.letters]
    reaffirmed = max(
        (r.mention.end for r in own if r.stance > Stance.SUPPOSED), default=mention.end
    )
    if (
        RETRACTION.search(text, reaffirmed)
        or _WITHDRAWAL.search(text, reaffirmed)
        or any(_rejects(r, standing) and r.mention.start > reaffirmed and _is_flat(r) for r in own)
    ):
        return Reading(None, "answer taken back")
    if standing.stance <= Stance.APPROVED:
        rivals = [
            r for r in said if r.stance == standing.stance and r.mention.letters != mention.letters
        ]
        if rivals and not CORRECTION.search(text, rivals[-1].mention.end, mention.start):
            concluded = _implied(text, said, options, concluded_only=True)
            return concluded if concluded and standing.stance == Stance.APPROVED else _SEVERAL
        if _REFUSAL.search(text, mention.end):
            return Reading(None, "declines to choose")
    if standing.stance < Stance.STATED and any(_is_offered_too(r, standing) for r in later):
        return _SEVERAL
    return _reading(mention.letters, _RULES[standing.stance], options)


def _is_flat(rejection: Remark) -> bool:
    """Whether it says that the option is wrong, not just that it does not do something."""
    return bool(
        re.search(r"\bnot (?:be )?\Z|n't (?:be )?\Z", rejection.before)
        or re.match(r".{0,20}\b(?:wrong|incorrect|(?:be|not) (?:right|correct))", rejection.after)
    )


def _is_offered_too(remark: Remark, standing: Remark) -> bool:
    return (
        remark.stance != Stance.REJECTED
        and remark.mention.by_letter
        and not remark.is_entry
        and remark.mention.letters != standing.mention.letters
        and not re.search(r"\bbut\b", remark.after)
        and bool(_ALTERNATIVE.search(f"{remark.before} {remark.after}"))
    )


def _implied(
    text: str, said: list[Remark], options: Options, *, concluded_only: bool = False
) -> Reading | None:
    """The answer of a reply that announces none, but speaks of one option as a fact."""
    live = [remark for remark in said if remark.stance != Stance.REJECTED]
    if not live:
        return None
    last = live[-1]
    is_complete = len(text) - last.mention.end < 3 or bool(re.search(r"[.!)\]\"]\Z", text))
    if not is_complete:
        return None
    sentence_start = last.mention.start - len(last.before)
    sentence = [remark for remark in live if remark.mention.start >= sentence_start]
    concludes = bool(_CONCLUSION.search(last.before)) and not _REFUSAL.search(text, sentence_start)
    if concludes and _asserts(text, last):
        marker = list(_CONCLUSION.finditer(last.before))[-1]
        clause = [r for r in sentence if r.mention.start >= sentence_start + marker.start()]
        if len(_letters(clause)) == 1:
            return _reading(last.mention.letters, "only option in the conclusion", options)
    if concluded_only:
        return None
    if _REFUSAL.search(text) and not any(_REFUSAL.match(text, r.mention.start) for r in live):
        return Reading(None, "declines to choose")
    rejected = _letters([remark for remark in said if remark.stance == Stance.REJECTED])
    labelled = [remark for remark in live if remark.mention.explicit] or live
    left = _letters(labelled) - rejected
    if len(left) > 1:
        return _SEVERAL
    if left and options.known and rejected | left == set(options.letters) and len(rejected) > 1:
        return _reading(left, "only option not ruled out", options)
    if any(remark.mention.letters == left and _asserts(text, remark) for remark in labelled):
        return _reading(left, "only option named", options)
    return None


def _asserts(text: str, remark: Remark) -> bool:
    """Whether the sentence gives the option as a fact, in the opening or the close of a reply."""
    mention = remark.mention
    if remark.stance not in (Stance.NAMED, Stance.APPROVED):
        return False
    if _STILL_LOOKING.search(remark.before.rpartition(", so ")[2]) or "?" in remark.after:
        return False
    if mention.explicit:
        return bool(remark.before) or len(text) - mention.end - len(remark.after) < 2
    if mention.by_letter:
        return bool(_COPULA.search(remark.before)) and len(remark.after) < 3
    quoted = text[mention.start : mention.end].lower()
    if quoted in ("yes", "no", "none", "one") and re.match(r" \w", remark.after):
        return quoted == "one" and bool(re.search(r"\b(?:is|only|just) \Z", remark.before))
    opens = mention.start - len(remark.before) < 2
    closes = len(text) - mention.end - len(remark.after) < 2
    return opens or closes


def _letters(said: list[Remark]) -> frozenset[str]:
    return frozenset().union(*(remark.mention.letters for remark in said))


def _reading(letters: frozenset[str], rule: str, options: Options) -> Reading:
    if len(letters) > 1:
        return _SEVERAL
    (letter,) = letters
    if letter not in options.letters:
        return Reading(None, "letter beyond the last option")
    return Reading(letter, rule)
