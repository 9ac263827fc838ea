"""English number words below a thousand, and the nouns that follow a count."""

import re

_SMALL = (  # noqa: SIM905
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
).split()
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]

NUMBER_WORDS = {word: value for value, word in enumerate(_SMALL)} | {
    word: 10 * tens for tens, word in enumerate(_TENS, 2)
}
_DIGIT = "|".join(_SMALL[1:10])
_BELOW_100 = rf"(?:(?:{'|'.join(_TENS)})[ -](?:{_DIGIT})|{'|'.join(NUMBER_WORDS)})\b"
_SPELLED = re.compile(
    rf"\b(?:({_DIGIT})[ -]hundred\b(?:[ -](?:and )?({_BELOW_100}))?|({_BELOW_100}))",
    re.IGNORECASE | re.ASCII,
)
# Such as " closed loops".
UNIT = re.compile(
    r"(?: (?!(?:is|are|was|has|as|o[fnr]|in|at|by|to|and|but|if|so|plus|minus|more|because|since"
    r"|differs|appears|occurs)\b)[a-z-]{2,20}){1,3}?"
    r"(?:(?<=[^su]s)|(?<=loop)|(?<=region)|(?<=copy)|(?<=match))\b|个"
)


def with_digits(text: str) -> str:
    """The text with "twenty-one" and its like in digits."""
    return _SPELLED.sub(lambda n: str(100 * _sum(n[1]) + _sum(n[2] or n[3])), text)


def _sum(words: str | None) -> int:
    return sum(NUMBER_WORDS[word] for word in re.findall("[a-z]+", (words or "").lower()))
