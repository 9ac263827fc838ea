"""Recognising an option's text in a reply, whatever its case, spacing, punctuation and articles."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from string import ascii_uppercase

from vqa_harness.core.errors import InputError
from vqa_harness.core.limits import MAX_OPTIONS
from vqa_harness.replies.candidates import Candidate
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
_POINT = re.compile(r"[\[(] ?-?[\d.]++, ?-?[\d.]++ ?[\])]")
_GAP = re.compile(r"(?:[^\w\n.]|_|the|and){0,12}|\.?\s?", re.IGNORECASE)


class Options:
    """The letters that an item offers and, if they are known, their texts."""

    def __init__(self, options: Sequence[str] | None) -> None:
        texts = _listed(options)
        self.letters = ascii_uppercase[: len(texts)] or ascii_uppercase
        self.texts = {
            letter: re.sub(rf"\A(?:\(?{letter}\)|{letter}\.) (?=.)", "", plain(text))
            for letter, text in zip(self.letters, texts, strict=False)
        }
        # Symbols count only where the words alone do not tell the options apart.
        keys = {_key(text, _WORDS) for text in self.texts.values()}
        is_distinct = all(keys) and len(keys) == len(set(self.texts.values()))
        self._token = _WORDS if is_distinct else _WORDS_AND_SYMBOLS
        self._letters_of: dict[str, set[str]] = {}
        for letter, text in self.texts.items():
            points = _POINT.findall(text)
            for form in (text, *points) if len(points) == 1 else (text,):
                self._letters_of.setdefault(_key(form, self._token), set()).add(letter)

    def quotes(self, text: str) -> Iterator[Candidate]:
        """The longest option text, or option's point, that starts at each word."""
        tokens = list(_tokens(text, self._token)) if self.texts else []
        for first, (_, opening) in enumerate(tokens):
            key, end, longest = "", opening.start(), None
            for index in range(first, len(tokens)):
                word, token = tokens[index]
                key += word
                is_begun = any(known.startswith(key) for known in self._letters_of)
                if not is_begun or not _GAP.fullmatch(text, end, token.start()):
                    break
                end = token.end()
                if key in self._letters_of:
                    longest = Candidate(frozenset(self._letters_of[key]), opening.start(), end)
            if longest:
                yield longest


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
    """Words run together in a key. A number ends in a space, so that "1, 2" is not "12"."""
    for token in pattern.finditer(text):
        word = token[0].casefold()
        word = str(NUMBER_WORDS.get(word, word))
        if word[-1].isdigit():
            word = (word.rstrip("0").rstrip(".") if "." in word else word).replace(",", "") + " "
        # An article is left out, unless it is all there is.
        if word not in ("the", "and") or not text[token.end() : token.end() + 2].strip(". \n"):
            yield word, token


def _key(text: str, pattern: re.Pattern[str]) -> str:
    text = re.sub(r"\A(?:[Aa]n?) (?!and |or )(?=[a-z]{2})", "", text)
    return "".join(word for word, _ in _tokens(text, pattern))
