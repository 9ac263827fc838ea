"""Reducing Markdown, HTML, LaTeX and chat tokens to the text that a person would see."""

import html
import re
import unicodedata

# Normalising a whole reply is quadratic in a run of combining marks, so only these blocks are:
# full-width forms, circled letters and mathematical alphabets.
_STYLED = re.compile("[\uff01-\uff5e\u249c-\u24e9\U0001d400-\U0001d7ff]+")
_PUNCTUATION = str.maketrans(
    dict.fromkeys("\u200b\u200c\u200d\u2060\ufeff\ufe0f*`$")
    | dict.fromkeys("\t\u00a0\u2009\u202f\u3000", " ")
    | dict.fromkeys("\r\u2028\u2029", "\n")
    | dict.fromkeys("‘’", "'")
    | dict.fromkeys("“”„«»「」『』", '"')
    | dict.fromkeys("‐‑–−", "-")
    | {"—": " - ", "。": ". ", "、": ",", "【": "[", "】": "]"}
)
_ENTITY = re.compile(r"&(?:[a-z]{2,6}|#\d{2,5});")
_REWRITES = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in [
        (r"<[|｜][^<>|｜\n]{1,40}[|｜]>|</?s>|<(?:eos|pad|end_of_\w{1,20}|turn\|)>", " "),
        (r"</?(?:br|p|div|li|ul|ol|h[1-6])\b ?/?>(?<!<P>)|</answer>?|\\n(?![a-z])|\\\\", "\n"),
        # <b> and <i> are tags, but <B> is an option in angle brackets.
        (r"</?(?:b|i|u|em|strong|code|mark|span)(?: [a-z]+=[^<>]{0,200})?>", ""),
        (r"\\(?:(?:[lL]ong)?(?:[lL]eft)?[rR]ightarrow|to|implies)\b", " -> "),
        (r"\\(?:text|math)[a-z]{0,6}\b|\\(?:boxed|fbox|mbox|bf|bm|boldsymbol|underline)\b", ""),
        (r"\\(?:left|right|displaystyle|[lL]arge)\b|\\[()\[\]]|\\(?=[_%#&{}.])|\\$", ""),
        (r"\\(?:q?quad\b|[ ,;:!])|[{}]", " "),
        (r"(?<![^\W_])_++|(?<!_)_++(?![^\W_])", ""),
        (r"  +", " "),
        (r"^ ?(?:(?:#{1,6}|[-+•>|]) ){0,4}| $", ""),
        (r"^\[x\] ", "✓ "),
        (r"\n\n\n+", "\n\n"),
    ]
]
_FENCE = re.compile(r"```(?:[a-z]{2,12}(?=\r?\n))?")
_STRUCK_OUT = re.compile(r"~~[^~\n]{1,200}~~")


def plain(text: str) -> str:
    """The text without markup, with ASCII punctuation, single spaces and its lines kept."""
    text = _STYLED.sub(lambda styled: unicodedata.normalize("NFKC", styled[0]), text)
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    text = _STRUCK_OUT.sub(" ", _FENCE.sub("\n", text.replace("\r\n", "\n")))
    text = text.translate(_PUNCTUATION)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return text.strip()
