"""Reading an exact answer from a reply that has no answer tag."""

import re
from collections.abc import Iterator
from functools import partial

from activevision.answer_spaces import AnswerType
from activevision.scoring.forms import NOTHING, parse
from vqa_harness.replies import Reading
from vqa_harness.replies.candidates import Candidate
from vqa_harness.replies.choice import choose
from vqa_harness.replies.numbers import UNIT, with_digits
from vqa_harness.replies.phrases import COUNT, END, FILL, IS, PART, STATED_BEFORE, phrases

_NOUN = r"""(?i:cell|segment|region|area|zone|point|marker|terminus|letter|label|opening|pair
    |curve|circle|signal|terminal)"""
_ASIDE = r"(?: \([^()\n]{1,30}\))?"
_TERM = rf"\d{{1,9}}(?: [a-z]{{2,20}}){{0,3}}?{_ASIDE} ?"
_NOTHING = rf"\b(?i:{NOTHING})(?:{END}|(?= between))"
_INTEGER = rf"""(?<![A-Za-z\d.#])(?:(?:{_TERM}[-+×x/] ?){{1,50}}{_TERM}= ?)?
    (?:(?<=[ :])-|[<>≥≤] ?)?\d++(?:\.\d+| ?[-+×x/] ?\d+| to \d+)*+\+?(?:{UNIT.pattern})?"""
# Not the article "A", the pronoun "I", or a word in capitals.
_LETTER = r"""(?<![A-Za-z\d'])(?!(?:OK|NO|OR|IS)\b|(?:I|^A|(?<=[.!?] )A)[ ]
        (?!(?:and|to|then|is|or|connects|as|because|since|in|which|based|with)\b)[a-z]{2})
    (?:[A-Z]{1,2}|(?<!\.)[a-z](?=,| ?-[> ]|\.?$))(?![A-Za-z\d']|-[a-z]{2})"""
_SEPARATOR = r"""(?:,? (?:and|then|and then|to|connects (?:to|with)|is connected to|through)[ ]
    |[ ]?(?:[,;/↔→]|<?[-=]*>|-)\s?| |\n(?:\d+[.)] )?(?=(?:\w+ )?\w{1,3},?$))"""


def _list_of(member: str) -> str:
    """With its nouns, as in "cells 2 and 7". "Cell 2" at a sentence's start begins a remark."""
    first = rf"(?:{_NOUN}s |(?:\A|(?<=[^.!?] )){_NOUN} |^1[.)] |(?i:start) ?(?:→|->|,) ?)?"
    return rf"{first}{member}(?:{_ASIDE}{_SEPARATOR}(?:{_NOUN} )?{member})*+"


_LETTERS = _list_of(_LETTER) + r"|(?:\A|(?<=: )|(?<= is ))[A-Z]{3,}(?=\.?$)"
_CANDIDATES = {
    answer_type: re.compile(re.sub(r"\n +", "", pattern), re.MULTILINE)
    for answer_type, pattern in {
        "integer": f"{_INTEGER}|{_NOTHING}",
        "set": _list_of(r"(?<![A-Za-z\d.])(?!^\d+[.):] )\d++(?:\.\d+)?") + f"|{_NOTHING}",
        **dict.fromkeys(("letter", "pair", "sequence"), _LETTERS),
    }.items()
}
# A number that names a place or a step, or that a heading gives for something else.
_NO_COUNT = phrases(
    rf"""(?:\b(?:{_NOUN}|loop|face|shape|group|component|copy|match|stroke|step|row|column|panel)[ ]
        |(?:^|\n)[^.,\n]*{PART}[^.,\n]*:\s
        |(?:node|vertice|edge|crossing|junction|anchor|row|column)s(?::| =| is)[ ])§
    |(?:^|\n)§(?:[.):] \w|\.\Z(?<!^..))"""
)
# The words after a number that counts what the tasks ask for. "19 blobs" is a step on the way.
_ASKED_FOR = phrases(
    r"""(?: (?!and\b)[a-z-]+){0,8}? (?:region|area|face|zone|section|patch|compartment|enclos|loop
    |closed|ring|rope|component|group|cluster|cop[iy]|match|instance|occurrence|times|differ
    |chang|place|spot|stroke|partner|unique|singleton|once|twin|identical)"""
)
_ASIDE_OR_NUMBERING = re.compile(r" \([^()]*\)|^\d+[.)] ", re.MULTILINE)
_PRONOUN = phrases(
    r"\b(?:(?:no|the|this|that|each|every|which|last) one|one (?:of|by one)|the two)\b"
)
# Quotes, brackets and number signs around the members of a list.
_LIST_MARKS = re.compile(r"""#(?=\d)|(?<!\w)["'](?=\w{1,2}["'])|(?<=["']\w)["']|[\[\]]""")
_CUT_SHORT = re.compile(
    r",? ?(?:\.\.\.|…|\?)|(?:,|,? and| ?->| ?→)\Z|,? (?:and )?(?:then|followed)\b"
)
_WHOLE = rf"""(?:^|\b(?:so|thus|therefore)\b)
    (?:(?!{PART}|\b(?:first|next|second|other|legend|need)\b)[^§])*"""
# A path may turn left and right in the sentence that says where it ends.
_LAST = _WHOLE.replace(f"{PART}|", "")
_ASSERTIONS = {
    answer_type: phrases(
        rf"""{pattern}|(?:\bit(?:'s| is)|\bso(?: we (?:get|have))?|\bgiv(?:es|ing)|^yes,)
        {FILL}§[.!]?\Z"""
    )
    for answer_type, pattern in {
        "integer": rf"""{COUNT}|{_WHOLE}(?:\b(?:has|shows|appears|occurs|identified|traced|{IS})
                {FILL}§(?:[.!]| in the (?!{PART}))
            |\bdiffers? in §
            |§(?: (?:of|in) (?:the|them)\b[^,]*?| shape| pair| that)?
                [ ](?:differs?|occurs?|match(?:es)?|appears?(?! to)|ha(?:ve|s) no
                |are (?:\w+ )?(?:different|unique|copies|visible|present
                |enclosed))\b(?!.*{PART}))""",
        "letter": rf"""{_LAST}\b(?:(?:end|terminat|finish|stop|lead|arriv|land)\w*(?: up)?
            [ ](?:at|on|in|to)
            |(?:leads from|takes (?:me|us|you))[^§]* to|reach(?:e[sd])?
            |(?:terminus|end ?point|destination)(?: \w+)?(?: {IS}|:)
            |(?:last|final)\w* [^§]*(?:at|to|reach\w*|hits|enters|is))
            {FILL}(?:\w+ (?:labell?ed|marked) )?§{END}""",
        "pair": rf"""{_LAST}(?:\b(?:connects?|links|joins|(?:connected|linked) \w+(?: {IS}|:)
            |pair(?: {IS}|:)|(?:path|route|get)(?: \w+)? (?:from|between)
            |found that){FILL}\(?§\)?(?:{END}| without)
            |§ (?:are|is) (?:(?!not)\w+ ){{0,3}}(?:connected|linked|joined))""",
        "sequence": rf"""{_LAST}\b(?:order|sequence|points on|visit\w*
            |cross(?:ings|es)|(?:passes|goes|runs) through|i pass(?: through)?)
            (?:[^§]*(?: {IS}|:))?{FILL}§(?:,? in (?:that |this )?order)?[.!]?\Z""",
        "set": rf"""{_WHOLE}(?:\b(?:differ|chang)\w*(?: \w+){{0,4}}?(?: {IS}|:| in| at){FILL}§{END}
            |; §\.\Z|(?:^|, |\b(?:only|that|so) )§ (?:differs?|changed|(?:are|is) different)\b
            |\b(?:found|find|see|there are) §(?:[.!]| between))""",
    }.items()
}
# Failing those, any sentence on the task's topic that is about the whole picture.
_PARTIAL = r"""\b(?:not?|never|near|past|same|identical|labell?ed|checked|first|next|second|other
    |then|begins?|starts|will|need|whether|plus|some)\b|n't"""
_TOPICS = {
    answer_type: phrases(rf"^(?!.*(?:{_PARTIAL})(?! match))(?=.*(?:{topic})){whole}§(?!.*{PART})")
    for answer_type, whole, topic in [
        ("integer", _WHOLE, "§"),
        ("letter", _LAST, r"\b(?:end|termin|arriv|finish|destination)"),
        ("pair", _LAST, r"connect|link|join"),
        ("sequence", _LAST, r"order|sequence|together|path|route"),
        (
            "set",
            _WHOLE,
            r"^(?!there (?:is|are) §).*(?:\b(?:differ|mismatch|chang|alter)|(?:not|n't) match)",
        ),
    ]
}


def read_prose(text: str, answer_type: AnswerType) -> Reading | None:
    """A stated answer, or the one that the reply's sentences give as a fact."""
    if answer_type in ("integer", "set"):
        text = with_digits(_PRONOUN.sub("it", text))
    if answer_type != "integer":
        text = _LIST_MARKS.sub("", text)
    stated = choose(text, partial(_candidates, answer_type), _ASSERTIONS[answer_type])
    return stated or choose(text, partial(_with_nouns, answer_type), _TOPICS[answer_type])


def _with_nouns(answer_type: AnswerType, text: str) -> Iterator[Candidate]:
    """The candidates, less those counts that do not say what they count."""
    for found in _candidates(answer_type, text):
        if answer_type != "integer" or text[found.end - 1].isalpha():
            yield found


def _candidates(answer_type: AnswerType, text: str) -> Iterator[Candidate]:
    for found in _CANDIDATES[answer_type].finditer(text):
        start, end = found.span()
        if answer_type == "integer" and not _may_be_count(text, found):
            continue
        value = parse(_ASIDE_OR_NUMBERING.sub("", found[0]), answer_type)
        is_whole = value and not _CUT_SHORT.match(text, end)
        yield Candidate(frozenset([value] if value and is_whole else []), start, end)


def _may_be_count(text: str, found: re.Match[str]) -> bool:
    start, end = found.span()
    before = f"{text[max(start - 40, 0) : start]}§"
    if _NO_COUNT.search(before + text[end : end + 3]):
        return False
    noun = re.search(r"(?<=\d)(?: [a-z-]+)+\Z", found[0])
    is_last_line = before[-2:] in ("§", "\n§") and end + 1 >= len(text)
    if not noun or is_last_line or STATED_BEFORE.search(before):
        return True
    return bool(_ASKED_FOR.match(text, start + noun.start()))
