"""English number words below a hundred."""

import re

_SMALL = (  # noqa: SIM905
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
).split()
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]

NUMBER_WORDS = {word: value for value, word in enumerate(_SMALL)} | {
    word: 10 * tens for tens, word in enumerate(_TENS, 2)
}
_SPELLED = re.compile(
    rf"\b(?:(?:{'|'.join(_TENS)})[ -](?:{'|'.join(_SMALL[1:10])})|{'|'.join(NUMBER_WORDS)})\b",
    re.IGNORECASE | re.ASCII,
)


def with_digits(text: str) -> str:
    """The text with "twenty-one" and its like in digits."""
    return _SPELLED.sub(
        lambda spelled: str(sum(NUMBER_WORDS[w] for w in re.split("[ -]", spelled[0].lower()))),
        text,
    )
