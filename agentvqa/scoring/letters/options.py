"""Recognising an option's text in a reply, whatever its case, punctuation and articles."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from string import ascii_uppercase

from vqa_harness.core.errors import InputError
from vqa_harness.core.limits import MAX_OPTIONS
from vqa_harness.replies.markup import plain
from vqa_harness.replies.numbers import NUMBER_WORDS

# Scripts that put no spaces between words, or none before a particle.
UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"

# A comma groups thousands, except in a point such as [120,860].
_WORD = (
    r"(?:(?<![\w)\]])-)?(?:[1-9]\d{0,2}(?:,\d{3})+(?![\d\])])|\d++)(?:\.\d++)?"
    rf"|[{UNSPACED}]|[^\W\d_{UNSPACED}]++(?:'[a-z]++)?"
)
_WORDS = re.compile(_WORD)
_WORDS_AND_SYMBOLS = re.compile(rf"{_WORD}|[^\w\s.,:;\"']")
_SKIPPED = {"the", "and"}
_MAX_GAP_CHARS = 12
_POINT = r"[\[(] ?(-?[\d.]++), ?(-?[\d.]++) ?[\])]"
_SHORT = re.compile(rf"(?:{_POINT}|[^\W\d](?:[^\W\d]|[ -]){{3,}})\.?")
_MAX_SHORT_FORM_CHARS = 40


@dataclass
class _Node:
    following: dict[str, "_Node"] = field(default_factory=dict)
    letters: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Quote:
    """An option's text in a reply. Options with the same text share it."""

    letters: frozenset[str]
    start: int
    end: int


class Options:
    """The letters that an item offers and, if they are known, their texts."""

    def __init__(self, options: Sequence[str] | None) -> None:
        texts = _listed(options)
        self.letters = ascii_uppercase[: len(texts)] or ascii_uppercase
        self.known = bool(texts)
        bodies = [
            re.sub(rf"\A(?:\(?{letter}\)|{letter}\.) (?=.)", "", plain(text))
            for letter, text in zip(self.letters, texts, strict=False)
        ]
        # Symbols count only where the words alone do not tell the options apart.
        keys = [_key(body, _WORDS) for body in bodies]
        distinct = all(keys) and len(set(keys)) == len(set(bodies))
        self._token = _WORDS if distinct else _WORDS_AND_SYMBOLS
        self._root = _Node()
        for letter, body in zip(self.letters, bodies, strict=False):
            key = _key(body, self._token)
            self._add(key, letter)
            if len(key) == 2 and (compound := "".join(key)).isalpha() and (compound,) not in keys:
                self._add((compound,), letter)  # "northeast" for "north-east"
        self._endings = {
            letter: ending[0]
            for letter, body in zip(self.letters, bodies, strict=False)
            if (ending := re.search(r"[^\w\s.]{1,4}\Z", body))
        }
        self._short_forms = [_short_form(body) for body in bodies]

    def _add(self, key: tuple[str, ...], letter: str) -> None:
        node = self._root
        for word in key:
            node = node.following.setdefault(word, _Node())
        node.letters.add(letter)

    def shortened(self, text: str) -> str | None:
        """The option whose point, or whose text spaced another way, is the whole of `text`."""
        if len(text) > _MAX_SHORT_FORM_CHARS or not _SHORT.fullmatch(text):
            return None
        form = _short_form(text)
        return (
            self.letters[self._short_forms.index(form)]
            if self._short_forms.count(form) == 1
            else None
        )

    def quotes(self, text: str) -> Iterator[Quote]:
        """The longest option text that starts at each word, overlapping ones included."""
        if not self.known:
            return
        tokens = list(_tokens(text, self._token))
        for first, (_, opening) in enumerate(tokens):
            node, end, longest = self._root, opening.start(), None
            for index in range(first, len(tokens)):
                word, token = tokens[index]
                if word not in node.following or token.start() - end > _MAX_GAP_CHARS:
                    break
                if "\n\n" in text[end : token.start()]:
                    break
                node, end = node.following[word], token.end()
                if node.letters:
                    longest = Quote(frozenset(node.letters), opening.start(), end)
            if longest:
                # An option's own closing marks, such as "?", are not the reply's.
                ending = self._endings.get(min(longest.letters), "")
                has_ending = text.startswith(ending, longest.end)
                yield replace(longest, end=longest.end + len(ending)) if has_ending else longest


def _short_form(text: str) -> str:
    points = re.findall(_POINT, text)
    return ",".join(points[0]) if len(points) == 1 else re.sub(r"[\s_.-]", "", text.casefold())


def _listed(options: Sequence[str] | None) -> list[str]:
    if options is None:
        return []
    is_list = isinstance(options, Iterable) and not isinstance(options, str | Mapping | Set)
    texts = list(options) if is_list else []
    if not is_list or not all(isinstance(text, str) for text in texts):
        raise InputError(
            "An item's options must be a list of texts, in the order of their letters."
        )
    if len(texts) > MAX_OPTIONS:
        raise InputError(f"An item has {len(texts)} options. The limit is {MAX_OPTIONS}.")
    return texts


def _tokens(text: str, pattern: re.Pattern[str]) -> Iterator[tuple[str, re.Match[str]]]:
    for token in pattern.finditer(text):
        word = token[0].casefold()
        if word[-1].isdigit():
            word = word.replace(",", "")
            word = word.rstrip("0").rstrip(".") if "." in word else word
        if word not in _SKIPPED:
            yield str(NUMBER_WORDS.get(word, word)), token


def _key(text: str, pattern: re.Pattern[str]) -> tuple[str, ...]:
    text = re.sub(r"\A(?:[Aa]n?) (?!and |or )(?=[a-z]{2})", "", text)
    return tuple(word for word, _ in _tokens(text, pattern))
