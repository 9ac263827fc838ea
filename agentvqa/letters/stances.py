"""What a reply says of each option that it mentions, judged from the words around it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from agentvqa.letters.mentions import Mention
from vqa_harness.reading.cues import ANSWER_CUE, CORRECTION, is_disowned

REACH_CHARS = 200


class Stance(IntEnum):
    """From the weakest commitment to the strongest."""

    REJECTED = 0
    WEIGHED = 1  # an entry in a list, a question, a possibility
    NAMED = 2
    SUPPOSED = 3  # the answer under a condition
    APPROVED = 4
    CHOSEN = 5
    LEADING = 6
    ALONE = 7
    STATED = 8


@dataclass(frozen=True)
class Remark:
    """A mention, the rest of its sentence on either side, and the stance that they take."""

    mention: Mention
    before: str
    after: str
    stance: Stance
    is_entry: bool


def _words(pattern: str) -> re.Pattern[str]:
    """Spaces in `pattern` are literal, and line breaks with their indentation are ignored."""
    return re.compile(re.sub(r"\n *", "", pattern), re.IGNORECASE)


_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)[.!?]+[\"')]?(?= |\Z)|\n")
_FILLER = r"""(?:[\s:,"'(\[<=>→✅👉-]|\.\.\.|\b(?:the|an?|to|most|likely|probably|clearly|definitely
    |therefore|thus|actually|indeed|still|simply|obviously|then|just|be|option|choice|letter
    |la|el|le|die|der|l'|это)\b){0,12}\Z"""
_GOOD = r"""(?:correct|right|best|final|closest|only|better|true|valid|most \w+|appropriate
    |(?:best|closest)[ -]\w+)"""
_CHOICE = r"(?:answer|option|choice|letter|one|match|fit|response|selection|pick|solution)"
_ANSWER_CUE = re.compile(
    ANSWER_CUE + re.sub(r"\n *", "", _FILLER).replace(" ", "[ ]"), re.IGNORECASE | re.VERBOSE
)
_CHOICE_CUE = _words(
    rf"""(?:\b(?:(?:{_GOOD}|my|selected|chosen) ){{1,2}}{_CHOICE}(?: [^.:\n]{{1,80}}?)??
        (?: is| would be| should be| must be| seems| appears| ?[:\n])
    |(?:\A|\n)(?:choice|option|selection|selected|prediction|decision|conclusion|verdict|result
        |correct|output|response|assistant|final) ?:
    |<(?:answer|conclusion|final|output|choice)>
    |\b(?:opci[óo]n|opção|option|alternativa|opzione) (?:correct[ae]|correta|corretta) (?:es|est|é|è)
    |\b(?:richtige option|bonne option|правильный вариант)(?: ist| est)?
    |(?:正确|最佳|正確)的?(?:选项|選項|选择)[是为為:]|[故应應][选選]择?){_FILLER}"""
)
_STATED_AFTER = _words(
    rf"""\A[\])"']{{0,2}},? (?:is|would be|must be|seems(?: to be)?|appears to be|remains) 
    (?:\w+ly |therefore |thus |indeed )?(?:the|my|our) 
    (?:(?:{_GOOD} ){{0,2}}answer|(?:{_GOOD} ){{1,2}}{_CHOICE})\b"""
)
_CHOOSING = _words(
    rf"""(?:\b(?:i|we)(?:'d|'ll|'m| am| would| will| must| should| have to)?(?: \w+ly| still)? 
        (?:choose|chose|pick|select|say|guess|answer|vote(?: for)?|recommend|opt for|prefer|meant?
        |(?:go|going|stick|sticking|stay) (?:with|for)|lean(?:ing)? towards?|settle on)
    |\bgo(?:ing)? with|\bchang\w+ (?:it|that|my answer) to|\bmake that|\bbest guess(?: is|:)
    |\bcorrection:|(?:\A|, |so )(?:choose|select|pick)|我选择?|选择?|選擇?
    |\b(?:je choisis|ich wähle|elijo|выбираю)){_FILLER}"""
)
# These choose only an option that ends its clause: "so B", but not "so B would hit the wall".
_CONCLUDING = _words(
    rf"""(?:\b(?:so|thus|therefore|hence|i think|i believe|leaves(?: only| us with)?|leaving(?: only)?
        |it(?:'s| is| should be| must be| has to be)|should be|must be|actually|wait|sorry
        |probably|most likely|definitely)|->|→|=>|所以|因此){_FILLER}"""
)
_MATCHING = _words(
    r"\b(?:corresponds? to|corresponding to|match(?:es|ing)?|which is|that is|that's|i\.e\.)"
    + _FILLER
)
_CLAUSE_END = _words(
    r"""\A[\])>"']{0,2}(?: ?[.,;:!(-]|\Z| (?:because|since|as|it is|then|instead)\b)"""
)
_PRAISE = rf"""(?:(?:\w+ly |also |indeed |therefore )?(?:the |a )?
    (?:correct|right(?= ?[.,;!]|\Z| because| answer| choice| one| option)|best|closest|true|accurate
        |most \w+|only (?:one|option|choice))\b)"""
_APPROVED_AFTER = _words(
    rf"""\A[\])"']{{0,2}}(?:(?:, [^,]{{1,60}},| \([^()]{{1,60}}\))? (?:(?:is|seems|looks|appears|would be)
        (?: to be| like)? {_PRAISE}|(?:best|correctly|accurately) \w+s\b|fits\b|matches\b|stands\b
        |it is\b|makes (?:the most )?sense|ist (?:richtig|korrekt)|es (?:la )?correcta|est correcte?)
    | ?(?:是正确|正确|が正解|が正しい|[가이] 정답))"""
)
_APPROVED_ENTRY = _words(
    rf"""[✓✔✅☑]|(?:\A|[-:.,(|>] ?|\b(?:this|that|it|which)(?: \w+)?(?: is|'s| seems) )
    (?:{_PRAISE}|yes\b|(?:matches|fits)\b)"""
)
_FAULT = r"""(?:wrong|incorrect|false|invalid|impossible|unlikely|irrelevant|inaccurate|out\b(?! of)
    |ruled out|eliminated|excluded|implausible|too \w+|less \w+|a (?:distractor|trap|common mistake))"""
_REJECTED_BEFORE = _words(
    r"""(?:\b(?:not|never|neither|nor|cannot|than|unlike|instead of|except|without|eliminat\w+
        |rul\w+ out|exclud\w+|reject\w*|discard\w*|wrong|incorrect|nicht|pas|no es|не)|n't|不是|不选|排除)
    (?: (?:be|think|believe|choose|pick|select|say|go with|it's|it is|answers?|options?|is|are
        |on|in|at|see|match|need))*+"""
    + _FILLER
)
_REJECTED_AFTER = _words(
    rf"""\A[\])"']{{0,2}}(?:(?: \([^()]{{1,60}}\))?(?: (?:is|are|was|were|would be|seems?|looks?|can be)
        (?: \w+ly| also| both| all)? (?:{_FAULT}|not\b)
    | (?:(?:does|do|is|are|would|could|ca|wo)(?:n't| not)|cannot|fails?)\b)|\? no\b
    | ?(?:不正确|错误|不对|是错|ではな))"""
)
_REJECTED_ENTRY = _words(rf"[✗✘❌]|\b(?:{_FAULT}|no\b|not\b|cannot)|n't\b")
_POSSIBLE_BEFORE = _words(
    r"""\b(?:could be|might be|may be|maybe|perhaps|whether|if|between|consider\w*|check\w*|look\w* at
    |about|thought|initially|at first|e\.g\.|example|such as)(?: it(?: was| is|'s))?"""
    + _FILLER
)
_POSSIBLE_AFTER = _words(
    r"""\A[\])"']{0,2}(?:\?| (?:could|might|may)\b| (?:is|seems|looks) (?:also )?
    (?:possible|plausible|tempting)| at first)"""
)
_CONDITION_BEFORE = _words(r"(?:\A|[,;] |but )(?:if(?! (?:i|forced|we)\b)|otherwise|had)\b")
_CONDITION_AFTER = _words(r"\A(?: [\w' ]{1,40}?)?,? (?:only )?if(?! (?:i|forced)\b)\b")
_LINE_START = re.compile(r"(?:\A|\n)(?:\d{1,2}[.)] )?[^\w\n]{0,4}(?i:the |an? )?[\[<\"']?\Z")
_LINE_END = re.compile(r"""[\])>"'.!%:✓✔✅ ]{0,5}(?:です\. ?|입니다\.)?(?:\n|\Z)""")
_LABEL_END = re.compile(r"""[\])>"']{0,2}(?:[.:,;!)]| ?[-(|]| because| since| as )""")
_OTHERS = _words(r"\b(?:others?|remaining|the rest|why not|alternatives)\b")


def remarks(text: str, mentions: list[Mention]) -> Iterator[Remark]:
    entries = _list_entries(text, mentions)
    covered = 0
    for mention in mentions:
        preceding = text[max(mention.start - REACH_CHARS, 0) : mention.start]
        following = text[mention.end : mention.end + REACH_CHARS]
        before = _SENTENCE_END.split(preceding)[-1].lstrip()
        end = _SENTENCE_END.search(following)
        after = following[: end.end()].rstrip() if end else following
        if mention in entries:
            covered = entries[mention]
            stance = _verdict(before, text[mention.end : covered])
        else:
            stance = _stance(text, mention, preceding, before, after)
            # An entry's own reasoning ("so A hits the wall") is not the reply's conclusion.
            if mention.start < covered and Stance.REJECTED < stance < Stance.STATED:
                stance = Stance.WEIGHED
        yield Remark(mention, before, after, stance, mention in entries)


def _stance(text: str, mention: Mention, preceding: str, before: str, after: str) -> Stance:
    is_label = mention.by_letter or mention.explicit
    ends_clause = bool(_CLAUSE_END.match(after))
    cue = _ANSWER_CUE.search(preceding) or _CHOICE_CUE.search(preceding)
    if cue and is_disowned(preceding, cue.start()):
        return Stance.WEIGHED
    if _REJECTED_AFTER.match(after) or (not cue and _REJECTED_BEFORE.search(before)):
        return Stance.REJECTED
    if _POSSIBLE_AFTER.match(after) or _POSSIBLE_BEFORE.search(before):
        return Stance.WEIGHED
    # After a cue, "no" and "right" may begin a phrase: "the answer is no longer clear".
    is_whole = is_label or ends_clause or not text[mention.start : mention.end].isalpha()
    # "Answer:" can head a whole discussion, which may begin "Option A shows".
    is_subject = bool(cue and "\n" in cue[0] and not ends_clause and not before and is_label)
    is_own_text = not is_label or not mention.explicit or text[mention.end - 2].isalnum()
    if (cue and is_whole and not (is_subject and not is_own_text)) or _STATED_AFTER.match(after):
        stance = Stance.STATED
    elif _LINE_START.search(preceding) and _LINE_END.match(text, mention.end):
        stance = Stance.ALONE if is_label or mention.start < 6 else Stance.CHOSEN
    elif _opens(text, mention) and (_LABEL_END.match(after) or _is_labelled(text, mention)):
        stance = Stance.LEADING
    elif (is_whole and _CHOOSING.search(before)) or (ends_clause and _CONCLUDING.search(before)):
        stance = Stance.CHOSEN if is_label or _CHOOSING.search(before) else Stance.APPROVED
    elif _APPROVED_AFTER.match(after) and (is_label or not before):
        stance = Stance.APPROVED
    elif mention.explicit and ends_clause and _MATCHING.search(before):
        stance = Stance.APPROVED
    elif is_label and not before and after in (".", "!", ""):
        stance = Stance.CHOSEN
    else:
        return Stance.NAMED
    if _CONDITION_BEFORE.search(before) or _CONDITION_AFTER.match(after):
        return Stance.SUPPOSED
    return stance


def _opens(text: str, mention: Mention) -> bool:
    return mention.start < 10 and bool(_LINE_START.fullmatch(text, 0, mention.start))


def _is_labelled(text: str, mention: Mention) -> bool:
    """Whether the mention begins like "B." or "(B)"."""
    return mention.by_letter and bool(re.match(r"\(?\w[.):]", text[mention.start :][:3]))


def _verdict(before: str, entry: str) -> Stance:
    """What an entry of a list says of its option."""
    approved = _APPROVED_ENTRY.search(f"{before}\n{entry}") or _APPROVED_AFTER.match(entry)
    rejected = _REJECTED_ENTRY.search(f"{before}\n{entry}")
    if approved and not (rejected and (rejected.start() < approved.start() or " but " in entry)):
        return Stance.APPROVED
    return Stance.REJECTED if rejected else Stance.WEIGHED


def _list_entries(text: str, mentions: list[Mention]) -> dict[Mention, int]:
    """The mentions that head the entries of a list of options, each with its entry's end."""
    runs: list[list[Mention]] = []
    for mention in mentions:
        if len(mention.letters) == 1 and _heads_an_entry(text, mention):
            if runs and _continues(text, runs[-1], mention):
                runs[-1].append(mention)
            else:
                runs.append([mention])
    entries = {}
    for run in runs:
        if len(run) > 1:
            entries |= {entry: run[index + 1].start for index, entry in enumerate(run[:-1])}
            entries[run[-1]] = _last_entry_end(text, run[-2], run[-1])
    return entries


def _heads_an_entry(text: str, mention: Mention) -> bool:
    preceding = text[max(mention.start - 20, 0) : mention.start]
    starts_line = bool(_LINE_START.search(preceding))
    if not mention.by_letter:
        return starts_line and bool(
            re.match(r"[\]>\"'.]{0,2}(?:\n|\Z|:| -)", text[mention.end :][:4])
        )
    return starts_line


def _continues(text: str, run: list[Mention], mention: Mention) -> bool:
    last = run[-1]
    between = text[last.end : mention.start]
    if min(mention.letters) <= min(last.letters) or mention.by_letter != last.by_letter:
        return False
    if not re.search(r"\w", between) and "\n\n" not in between:
        return True
    if (
        len(run) == 1
        and _opens(text, last)
        and ("A" not in last.letters or _OTHERS.search(between))
    ):
        return False
    if _ANSWER_CUE.search(between[-REACH_CHARS:]) or _CHOICE_CUE.search(between[-REACH_CHARS:]):
        return False
    if len(run) == 1 and _ANSWER_CUE.search(text[max(last.start - 40, 0) : last.start]):
        return "A" in last.letters and "\n\n" not in between and not _OTHERS.search(between)
    alone = [bool(_LINE_END.match(text, each.end)) for each in (last, mention)]
    if all(alone):
        return not CORRECTION.search(between)
    return not any(alone) or "\n\n" not in between


def _last_entry_end(text: str, previous: Mention, last: Mention) -> int:
    """The last entry is taken to have as many lines as the one before it."""
    lines = text[previous.end : last.start].rstrip().count("\n") + 1
    end = last.end - 1
    for _ in range(lines):
        end = text.find("\n", end + 1)
        if end < 0:
            return len(text)
    return end
