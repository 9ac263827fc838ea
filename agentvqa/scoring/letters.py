"""Reading which option a reply commits to, without a look at the key and without a guess."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from agentvqa.scoring.options import UNSPACED, Options
from vqa_harness.replies import Reading
from vqa_harness.replies.candidates import Candidate
from vqa_harness.replies.choice import SEVERAL, choose
from vqa_harness.replies.marks import read_marked
from vqa_harness.replies.numbers import UNIT, with_digits
from vqa_harness.replies.phrases import COUNT, END, FILL, IS, SOUND, phrases

_ALPHANUMERIC = rf"[^\W{UNSPACED}]"
_LETTER = re.compile(
    rf"""(?P<noun>(?<!{_ALPHANUMERIC})(?i:option|choice|letter|letra|вариант|选项)s?[ ]?)?
    (?P<opener>(?<![a-z])[(\["'<]{{1,2}}[ ]?)?
    (?<!{_ALPHANUMERIC})(?<![\\^°])(?<!\w['&])(?<!\b\w\.)(?<![a-z]\((?=[a-z]))
    (?P<letter>[A-Za-z])(?!{_ALPHANUMERIC}|'[a-z]|-[a-z0-9]|\.[A-Za-z]\.|\+\+|[ ]?=)
    (?P<closer>(?(opener)[ ]?[)\]"'>]{{1,2}}|(?:选项|번)))?""",
    re.VERBOSE,
)
# What shows that "A" is no article, and that "I" and a small letter are no words.
_AFTER_A = re.compile(
    rf"""(?![ ]["']?{_ALPHANUMERIC})|[ ](?:is|was|would|will|should|could|might|may|must|can|has
    |does|seems|looks|appears|fits|matches|works|stands|makes|remains|wins|because|since|as|and|or
    |but|if|for|with|given|based|which|here|over|not|in|at|then|it|best[ ]\w+s|\w+n't|ist|est|es|o
    |ou|oder|The|It|This|[B-H]|[A-Z]\w+(?=:)|\w+ly(?=[.,!]|\Z))\b(?!-)""",
    re.VERBOSE,
)
_AFTER_A_WORD = re.compile(r" ?(?:[.,:;!)\n]|\Z|- )| (?:is|because|since|or|and)\b")
_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth"]
_POSITION = phrases(rf"\b({'|'.join(_ORDINALS)}|last) (?:option|choice)\b")
_LABEL_GAP = phrases(r"""[ .,:)(\["'<|=>-]{0,6}\n?(?:(?:the|an?) )?[\[(<]?""")
_GOES_ON = re.compile(r" (?!(?:or|and)\b)[a-z]")
_OPENERS, _CLOSERS = tuple("[(<\"'"), "])>\"'%"
# An option's text that is part of something else. `§` is the text.
_PART_OF_A_PHRASE = phrases(
    r"""[a-z]-§|§-(?!hand)[a-z]
    |\b(?:all|that's|that is|you are|you're|nothing|none|ha(?:ve|s)|(?-i:[A-Z]) is) §"""
)
_PART_OF_A_TERM = phrases(
    r"""(?:\b(?:frame|step|image|figure|option|choice|least|most|up to|over)s? |\d ?[-+×/,:^] ?
    |\d to |[a-z_])§|§ ?[-+×/,:^] ?\d|(?:^|\n)§[.)] \w|§ of\b"""
)
# "No image" and "Wait, the door" choose neither "No" nor "Wait".
_COMMON_WORD = phrases(
    rf"(?:yes|no|none)(?!{END})\b|(?<![:.)] )(?<!is )wait, (?!because|since)|wait, (?:no|i|let|th)"
)
_PLACE = phrases(r"\b(?:on|from|at) the §")
_NUMBERS = re.compile(r"[\d\W]+")
# What should be done, what someone is about to do, what is next, and what or where a thing is.
_ASSERTION = phrases(
    rf"""(?:\b(?:should|must|(?:needs?|has|ought|best|better|left is) to|i(?: would|'d|'ll| will)
            |(?:person|man|woman|s?he|they|user|agent|robot|player|arm)(?: \w+){{0,3}}
            [ ](?:will|(?:likely|going|about) to|is(?= reaching| heading)))
        (?: (?:now|next|first|(?:most )?\w+ly))?
        (?: (?:tap|click) [^§¤]* at| (?!be\b)\w+(?: up| on| at| for| with)?)?
    |\b{SOUND}\b[^,§]* {IS}
    |(?:^(?:tap|click)(?: on| at)?|\b(?:faces|facing|matches|described by|leaves|i\.e\.|so|hence
    |thus|therefore|(?:action|next \w+)"?:
        |(?:indicat|suggest|impli|mean|conclud)\w* that)))
    {FILL}§
    |(?:\b{IS}|'s)(?! about| to §)(?: (?:on|to|at)(?: his| her| its| my| your| their)?)?{FILL}§
        (?:{END}| (?:of|side|the)\b)
    |^s?he \w+s [^¤]*§ next\.\Z|^(?:it|the answer|objects|statements) §\W*\Z
    |\b(?:(?:based on|according to) the \w+,[^¤]*|(?:so|thus|therefore)\b[^§]*:) §\.?\Z
    |(?:^|, )(?:only § |§, (?:the|it|there|they|s?he)\b)|{COUNT}"""
)


def extract_letter(reply: str | None, options: Sequence[str] | None = None) -> str | None:
    """The letter of the option that a reply commits to, such as "C", or None.

    With the options' texts, a reply that quotes one is read too, and a letter beyond the last
    option is no answer. A hedge, a refusal and a reply cut off while thinking give None.
    """
    return read_letter(reply, options).value


def read_letter(reply: str | None, options: Sequence[str] | None = None) -> Reading:
    """The letter, with the rule that read it or the reason why there is none."""
    offered = Options(options)
    read = partial(choose, find=partial(_candidates, offered), assertion=_ASSERTION)
    reading = read_marked(reply, read, read, "option")
    if reading == SEVERAL:
        return Reading(None, "more than one option")
    if reading.value and reading.value not in offered.letters:
        return Reading(None, "letter beyond the last option")
    return reading


def _candidates(options: Options, text: str) -> list[Candidate]:
    """Where a reply names an option: by its letter, its text or its position."""
    quotes = {quote.start: _with_closers(quote, text, options) for quote in options.quotes(text)}
    found = [*_labels(text, options, quotes), *_texts(text, options, quotes)]
    for position in _POSITION.finditer(text):
        index = -1 if position[1].lower() == "last" else _ORDINALS.index(position[1].lower())
        found.append(Candidate(frozenset(options.letters[index:][:1]), *position.span(), True))
    # Where two start together the longer wins, and on a tie the letter: it is what was asked for.
    return sorted(found, key=lambda named: (named.start, -named.end, not named.is_label))


def _with_closers(quote: Candidate, text: str, options: Options) -> Candidate:
    """With its closing brackets, and with the option's own closing marks, such as "?"."""
    own = re.search(r"[^\w\s.]{0,4}\Z", options.texts[min(quote.values)][-4:])
    end = quote.end + (len(own[0]) if own and text.startswith(own[0], quote.end) else 0)
    closers = text[end : end + 3]
    return replace(quote, end=end + len(closers) - len(closers.lstrip(_CLOSERS)))


def _labels(text: str, options: Options, quotes: dict[int, Candidate]) -> Iterator[Candidate]:
    for found in _LETTER.finditer(text):
        written, end = found["letter"], found.end()
        letter = written.upper()
        start = found.start() if found["noun"] or found["closer"] else found.start("letter")
        gap = _LABEL_GAP.match(text, end) or found
        following = [quotes[at] for at in range(end, gap.end() + 1) if at in quotes]
        own = next((quote for quote in following if letter in quote.values), None)
        is_marked = found["closer"] or (written.isupper() and (found["noun"] or own))
        context = _AFTER_A if written == "A" else _AFTER_A_WORD
        is_word = (written in "AI" or written.islower()) and not context.match(text, end)
        is_option_text = letter not in options.letters and found.start("letter") in quotes
        if (is_marked or not is_word) and not is_option_text:
            # In "B. The cup is nearest", the text begins a sentence of its own.
            if own and not (text[end] in ".):" and _GOES_ON.match(text, own.end)):
                end = own.end
            yield Candidate(frozenset(letter), start, end, is_label=True)


def _texts(text: str, options: Options, quotes: dict[int, Candidate]) -> Iterator[Candidate]:
    for start, quote in quotes.items():
        around = f"{text[max(start - 12, 0) : start]}§{text[quote.end : quote.end + 6]}"
        is_number = _NUMBERS.fullmatch(with_digits(text[start : quote.end]))
        if (_PART_OF_A_TERM if is_number else _PART_OF_A_PHRASE).search(around):
            continue
        if (word := _COMMON_WORD.match(text, start)) and word.end() >= quote.end:
            continue
        # "On the left" is a place, and not the key LEFT.
        if options.texts[min(quote.values)].isupper() and _PLACE.search(around):
            continue
        unit = UNIT.match(text, quote.end) if is_number else None
        has_opener = text.endswith(_OPENERS, 0, start)
        yield replace(quote, start=start - has_opener, end=unit.end() if unit else quote.end)
