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
from vqa_harness.replies.phrases import COUNT, END, FILL, IS, PART, phrases

_NOUN = r"(?i:cell|segment|region|area|zone|point|marker|terminus|letter|label|opening|pair|curve)"
_ASIDE = r"(?: \([^()\n]{1,30}\))?"
_TERM = rf"\d{{1,9}}(?: [a-z]{{2,20}}){{0,3}}?{_ASIDE} ?"
_NOTHING = rf"\b(?i:{NOTHING}){END}"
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
# A number that names a place or a step, or counts something that no task asks for.
_NO_COUNT = phrases(
    rf"""(?:\b(?:{_NOUN}|loop|face|shape|group|component|copy|match|step|row|column|panel)[ ]
        |(?:^|\n)[^.,\n]*{PART}[^.,\n]*:\s)§|(?:^|\n)§(?:[.):] \w|\.\Z(?<!^..))
    |(?:node|vertice|edge|crossing|anchor|pixel|degree|row|column)s(?:§|: §| = §)"""
)
_ASIDE_OR_NUMBERING = re.compile(r" \([^()]*\)|^\d+[.)] ", re.MULTILINE)
_PRONOUN = phrases(r"\b(?:(?:no|the|this|that|each|every|which|last) one|one (?:of|by one))\b")
_CUT_SHORT = re.compile(
    r",? ?(?:\.\.\.|…|\?)|(?:,|,? and| ?->| ?→)\Z|,? (?:and )?(?:then|followed)\b"
)
_WHOLE = rf"(?:^|\b(?:so|thus|therefore)\b)(?:(?!{PART}|\b(?:first|next|second)\b)[^§])*"
_ASSERTIONS = {
    answer_type: phrases(rf"{pattern}|(?:\bit(?:'s| is)|\bso|^yes,){FILL}§[.!]?\Z")
    for answer_type, pattern in {
        "integer": rf"""{COUNT}|{_WHOLE}(?:\b(?:has|shows|appears|occurs|identified|traced|{IS})
                {FILL}§(?:[.!]| in the (?!{PART}))
            |§(?: of (?:the|them)\b[^,]*?)? (?:differ|occur|match|appear(?! to)|ha(?:ve|s) no
                |are (?:different|unique|visible|present|(?:\w+ )?enclosed))\b(?!.*{PART}))""",
        "letter": rf"""{_WHOLE}\b(?:(?:end|terminat|finish|stop|lead|arriv|land)\w* (?:at|on|in|to)
            |reach(?:es)?|(?:terminus|end ?point|destination)(?: \w+)?(?: {IS}|:)
            |(?:last|final)\w* [^§]*(?:at|to|reach\w*|hits|enters|is))
            {FILL}(?:\w+ (?:labell?ed|marked) )?§{END}""",
        "pair": rf"""{_WHOLE}(?:\b(?:connects?|links|joins|(?:connected|linked) \w+(?: {IS}|:)
            |pair(?: {IS}|:)|(?:path|route)(?: \w+)? (?:from|between)){FILL}§{END}
            |§ (?:are|is) (?:(?!not)\w+ ){{0,3}}(?:connected|linked|joined))""",
        "sequence": rf"""{_WHOLE}\b(?:order|sequence|points on|visit\w*
            |cross(?:ings|es)|(?:pass|go)es through)
            (?:[^§]*(?: {IS}|:))?{FILL}§(?:,? in (?:that |this )?order)?[.!]?\Z""",
        "set": rf"""{_WHOLE}(?:\bdiffer\w*(?: \w+){{0,4}}?(?: {IS}|:| in| at){FILL}§{END}
            |(?:^|, |\b(?:only|that|so) )§ (?:differs?|(?:are|is) different)\b
            |\b(?:found|find|see|there are) §[.!])""",
    }.items()
}


def read_prose(text: str, answer_type: AnswerType) -> Reading | None:
    """A stated answer, or the one that the reply's sentences give as a fact."""
    if answer_type in ("integer", "set"):
        text = with_digits(_PRONOUN.sub("it", text))
    return choose(text, partial(_candidates, answer_type), _ASSERTIONS[answer_type])


def _candidates(answer_type: AnswerType, text: str) -> Iterator[Candidate]:
    for found in _CANDIDATES[answer_type].finditer(text):
        start, end = found.span()
        unit = re.sub(r"^[^a-z]*", "", found[0])
        around = f"{text[max(start - 40, 0) : start]}{unit}§{text[end : end + 3]}"
        if answer_type == "integer" and _NO_COUNT.search(around):
            continue
        value = parse(_ASIDE_OR_NUMBERING.sub("", found[0]), answer_type)
        is_whole = value and not _CUT_SHORT.match(text, end)
        yield Candidate(frozenset([value] if value and is_whole else []), start, end)
