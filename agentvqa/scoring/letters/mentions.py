"""Finding the places where a reply names an option, by its letter, its text or its position."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import KW_ONLY, dataclass, replace

from agentvqa.scoring.letters.options import UNSPACED, Options, Quote

_ALPHANUMERIC = rf"[^\W{UNSPACED}]"
_OPTION_NOUN = (
    r"option|choice|letter|alternative|opci[óo]n|opção|opzione|letra|lettre|alternativa|вариант"
    r"|选项|選項|選択肢"
)
_LETTER = re.compile(
    rf"""(?P<noun>(?<!{_ALPHANUMERIC})(?i:{_OPTION_NOUN})s?[ ]?)?
    (?P<opener>[(\["'<]{{1,2}}[ ]?)?
    (?<!{_ALPHANUMERIC})(?<![\\^°])(?<!\w['&])(?<!\b\w\.)
    (?P<letter>[A-Za-z])(?!{_ALPHANUMERIC}|'[a-z])
    (?(opener)(?P<closer>[ ]?[)\]"'>]{{1,2}})?|(?P<bracket>\))?)""",
    re.VERBOSE,
)
_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth"]
_POSITION = re.compile(rf"\b({'|'.join(_ORDINALS)}|last) (?:option|choice)\b", re.IGNORECASE)
# Words that can follow a letter, but not the article "a".
_AFTER_LETTER = (
    r"is|isn't|was|would|will|should|could|might|may|must|can|cannot|can't|has|does|doesn't|seems"
    r"|looks|appears|fits|matches|works|stands|makes|shows|describes|remains|aligns|corresponds"
    r"|because|since|as|and|or|but|if|for|with|given|based|due|which|here|over|not|rather|instead"
    r"|in|at|then|though|best (?:describes|matches|fits)|\w+ly (?:describes|matches|is|\w+ies)"
    r"|ist|est|es|é|è|o|ou|oder|y|et|und|или|и|The|It|This|There|[A-Z]\w+(?=:)|\w+ly(?=[.,!]|\Z)"
)
_WORD_FOLLOWS = re.compile(rf" (?!(?:{_AFTER_LETTER})\b)[\"']?{_ALPHANUMERIC}")
_PRONOUN = re.compile(r" (?!(?:is|because|since|or|and)\b)\w")
_LOWER_CASE_LETTER = re.compile(r" ?(?:[.,:;!)\n]|\Z|- )| (?:is|because|since|or|and)\b")
_PART_OF_A_TERM = re.compile(r"-[a-z0-9]|\.[A-Za-z]\.|\+\+|#| ?=")
_LABEL_GAP = re.compile(r"""[ .,:)(\["'<|=>-]{0,6}\n?(?:(?i:the|an?) )?[\[(<]?""")
_TEXT_GAP = re.compile(r"""[\])>"'.%]{0,3},? ?""")
_CLAUSE_END = re.compile(r"""[\])>"']{0,2}(?:[.,;!]|\n|\Z| because| since)""")
_JOINER = re.compile(
    r"""[\])"']{0,2}(?:[,.]?[ ]\(?(?P<either>or|nor|and/or|vs\.?|ou|oder|o|или)[ ]
        (?:(?:maybe|possibly|perhaps|else)[ ])?
      | ,?[ ]\(?(?:but[ ])?(?P<maybe>maybe|possibly|perhaps)[ ] | [ ]?(?P<slash>[/或]者?|か)[ ]?
      | ,?[ ](?:and|&|\+|und|et|y|и)[ ] | [ ]?[,;和][ ]? | [ ] | -)(?:the[ ]|an?[ ])?[\["']?""",
    re.IGNORECASE | re.VERBOSE,
)
_TERM_REACH_CHARS = 12
_COMPOUND_GOES_ON = re.compile(r"-(?!hand)[a-z]")
_NUMBERS = re.compile(r"[\d\W]+")
_IDIOM = re.compile(
    r"\b(?:(?:all|that's|that is|you are|you're) right|(?:nothing|none|have|has) left)\Z",
    re.IGNORECASE,
)
_BEFORE_A_TERM = re.compile(
    r"(?:\b(?:frame|step|image|figure|picture|option|choice|least|most|up to|over)s? "
    r"|\d ?(?:[-+×/,:^]|to) ?|[A-Za-z_])\Z",
    re.IGNORECASE,
)
_AFTER_A_TERM = re.compile(r" ?[-+×/,:^] ?\d")
_OWN_VERB = re.compile(r" (?:is|isn't|was|would|does|doesn't|has|only|\w{2,}[^s\W]s)\b")


@dataclass(frozen=True)
class Mention:
    """One option, or several in one breath ("A or C"). A letter may be out of range.

    `explicit` says that it can be nothing but an option: "(B)", "option B", "B. Turn left", "the
    second option".
    """

    letters: frozenset[str]
    start: int
    end: int
    _: KW_ONLY
    by_letter: bool = False
    by_text: bool = False
    explicit: bool = False

    @property
    def is_label(self) -> bool:
        """Whether it points at an option as such, where a text may be just a word of the prose."""
        return self.by_letter or self.explicit


def find_mentions(text: str, options: Options) -> list[Mention]:
    quotes = {quote.start: quote for quote in options.quotes(text)}
    found = [
        *_letters(text, options, quotes),
        *_positions(text, options),
        *_texts(text, quotes.values()),
    ]
    # Where two start together the longer wins, and on a tie the letter: it is what was asked for.
    found.sort(key=lambda mention: (mention.start, -mention.end, not mention.by_letter))
    mentions: list[Mention] = []
    for mention in found:
        if mentions and mention.start < mentions[-1].end:
            continue
        if mentions and (joined := _joined(mentions[-1], mention, text)):
            mentions[-1] = joined
        else:
            mentions.append(mention)
    return mentions


def _letters(text: str, options: Options, quotes: dict[int, Quote]) -> Iterator[Mention]:
    for found in _LETTER.finditer(text):
        letter, end = found["letter"].upper(), found.end()
        start = found.start() if found["noun"] or found["closer"] else found.start("letter")
        explicit = bool(found["closer"] or (found["noun"] and found["letter"].isupper()))
        if letter not in options.letters and found.start("letter") in quotes:
            continue  # It is the text of an option.
        if explicit and text[start - 1 : start].isalnum() and found["letter"].islower():
            continue  # Such as f(x) and "item(s)".
        letters = frozenset(letter)
        quote = _quote_after(text, end, quotes, letter)
        is_letter = explicit or found["bracket"] or _is_letter(text, found["letter"], end)
        if quote and letter in quote.letters and (is_letter or found["letter"].isupper()):
            yield Mention(letters, start, quote.end, by_letter=True, by_text=True, explicit=True)
        elif not is_letter:
            continue
        elif quote and text[end] != "," and _contradicts(text, end, quote):
            letters |= quote.letters
            yield Mention(letters, start, quote.end, by_letter=True, by_text=True, explicit=True)
        elif letter in options.letters or letter != "I":
            explicit = explicit or bool(found["bracket"])
            yield Mention(letters, start, end, by_letter=True, explicit=explicit)


def _quote_after(text: str, position: int, quotes: dict[int, Quote], letter: str) -> Quote | None:
    """The option's text that follows a label, the label's own if there is a choice."""
    gap = _LABEL_GAP.match(text, position)
    starts = range(position, gap.end() + 1) if gap else ()
    following = [quotes[start] for start in starts if start in quotes]
    return min(following, key=lambda quote: letter not in quote.letters, default=None)


def _contradicts(text: str, label_end: int, quote: Quote) -> bool:
    """Whether a label is followed on its line by just the text of another option."""
    return (
        "\n" not in text[label_end : quote.start]
        and not re.fullmatch("[A-Za-z]", text[quote.start : quote.end])
        and bool(
            re.match(r"""[\])>"']{0,2}(?:\.?(?:\n|\Z)|\. )""", text[quote.end : quote.end + 5])
        )
    )


def _is_letter(text: str, letter: str, end: int) -> bool:
    """Whether a lone character is a letter, not an article, a pronoun or part of a term."""
    if _PART_OF_A_TERM.match(text, end):
        return False
    if letter.islower():
        return bool(_LOWER_CASE_LETTER.match(text, end))
    if letter == "A":
        return not _WORD_FOLLOWS.match(text, end) or bool(
            re.match(r" [B-H]\b", text[end : end + 3])
        )
    return letter != "I" or not _PRONOUN.match(text, end)


def _texts(text: str, quotes: Iterable[Quote]) -> Iterator[Mention]:
    for quote in quotes:
        is_numeric = _NUMBERS.fullmatch(text, quote.start, quote.end)
        if _is_whole_value(text, quote) if is_numeric else _is_whole_phrase(text, quote):
            yield Mention(quote.letters, quote.start, quote.end, by_text=True)


def _is_whole_phrase(text: str, quote: Quote) -> bool:
    """Whether a text stands for itself, unlike the "left" of "front-left" or "nothing left"."""
    before = text[max(quote.start - _TERM_REACH_CHARS, 0) : quote.start]
    if re.search(r"[a-z]-\Z", before) or _COMPOUND_GOES_ON.match(text, quote.end):
        return False
    return not _IDIOM.search(before + text[quote.start : quote.end])


def _is_whole_value(text: str, quote: Quote) -> bool:
    """Whether a number is a value, not "frame 3", a step's "1." or a term of "1 + 2"."""
    reach = max(quote.start - _TERM_REACH_CHARS, 0)
    if _BEFORE_A_TERM.search(text, reach, quote.start) or _AFTER_A_TERM.match(text, quote.end):
        return False
    starts_line = text[max(quote.start - 1, 0) : quote.start] in ("", "\n")
    return not (starts_line and re.match(r"[.)] \w", text[quote.end : quote.end + 3]))


def _positions(text: str, options: Options) -> Iterator[Mention]:
    for found in _POSITION.finditer(text):
        ordinal = found[1].lower()
        if ordinal != "last":
            letter = chr(ord("A") + _ORDINALS.index(ordinal))
            yield Mention(frozenset(letter), found.start(), found.end(), explicit=True)
        elif options.known:
            yield Mention(frozenset(options.letters[-1]), found.start(), found.end(), explicit=True)


def _joined(first: Mention, second: Mention, text: str) -> Mention | None:
    """The two as one mention, if the second repeats the first or is offered beside it."""
    both = Mention(
        first.letters | second.letters,
        first.start,
        second.end,
        by_letter=first.by_letter or second.by_letter,
        by_text=first.by_text or second.by_text,
        explicit=first.explicit or second.explicit,
    )
    if (
        not first.by_letter
        and second.explicit
        and _TEXT_GAP.fullmatch(text, first.end, second.start)
    ):
        if first.letters >= second.letters:
            return replace(both, letters=second.letters)
        if text[second.start] == "(" and _CLAUSE_END.match(text, second.end):
            return both
    joiner = _JOINER.fullmatch(text, first.end, second.start)
    if not joiner:
        return None
    # In "B; C hits the wall" and "B, and C is wrong" the second begins a clause of its own.
    if re.search("[.;] ", joiner[0]) and not _CLAUSE_END.match(text, second.end):
        return None
    if joiner["either"] or joiner["maybe"] or joiner["slash"]:
        return both
    if first.by_letter != second.by_letter or _OWN_VERB.match(text, second.end):
        return None
    return both
