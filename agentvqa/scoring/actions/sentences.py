"""Actions in words, such as `right_click [3, 4]` or "I will press Enter", as calls."""

import re
from collections.abc import Iterator

from agentvqa.scoring.actions.calls import Call, Value, unescape
from agentvqa.scoring.actions.meaning import NUMBER
from agentvqa.scoring.actions.vocabulary import NAMED_KEYS

_NUMBERS = rf"\s{{0,3}}{NUMBER}(?:[\s,()\[\]]{{1,6}}{NUMBER}){{1,3}}\s{{0,3}}"
PLACE = (
    rf"(?:<\|?(?:point|b?box|box_start)\|?>[\[(]{{0,2}}{_NUMBERS}[\])]{{0,2}}<[/|][\w|]+>"
    rf"|[\[(]{{1,2}}\s*{NUMBER}(?:\s*,\s*{NUMBER}){{1,3}}\s*[\])]{{1,2}})"
)
_AT = rf"(?:,? (?:at|in|into|on|from) (?P<at>{PLACE}))?"
_KEY = "|".join(sorted([*NAMED_KEYS, "page up", "page down"], key=len, reverse=True))
_CLAUSE = (
    r"(?:^|[;.!]\s|(?:action|answer)\W{0,2}:|\b(?:then|and|or|i|will|would|should|must|need to"
    r"|let's|let me|now|next|first|so|is to),?\s|'ll\s)[\s*`>-]{0,6}(?:\d\.\s)?"
)
_ALONE = r"(?=[.!*` ]{0,4}(?:$|;|\([a-z]{2}| (?:and|or|then)\b))"
_FORMS = [
    re.compile(_CLAUSE + form, re.IGNORECASE | re.MULTILINE)
    for form in (
        r"(?P<name>(?:(?:left|right|double|triple|middle|long)[ _-]?)?(?:click|tap)"
        rf"|long[ _-]?press|press and hold|hover)\b"
        rf"(?:(?::| at| on)? ?(?P<at>{PLACE}|{NUMBER},? {NUMBER}$))?",
        rf"(?P<name>drag|swipe)\b[^\n\[(<]{{0,60}}(?P<at>{PLACE})[^\n\[(<]{{0,60}}(?P<to>{PLACE})",
        rf"(?P<name>scroll|swipe)(?: (?:at )?(?P<on>{PLACE}))?[ :_\[]{{1,3}}"
        rf"(?P<direction>up|down|left|right)\b\]?{_AT}",
        rf"""(?P<name>type|input)(?: in| text)?:? (?:"(?P<escaped>(?:\\.|[^"\\])+)"{_AT}"""
        r"""|(?P<quoted>'[^\n]+?'(?!\w)|“[^\n”]+”|\[[^\n]+\]$))""",
        r"(?P<name>type)(?:: ?| (?=[^\n]*\Z)(?<=\Atype ))(?P<text>[^\s\"'“\[][^\n]*)",
        rf"(?P<name>key|hotkey)(?:: ?| )(?P<key>(?:page )?[^\s+]+(?: ?\+ ?\S+?)*|\+){_ALONE}",
        rf"(?P<name>press|hit)(?: the)?:? [\"'\[]?(?P<key>(?:{_KEY})(?: ?[+-] ?\w+)*)\b",
        r"(?P<name>(?:go|press|navigate)(?: the)?[ _](?:back|home|enter))\b",
        rf"(?P<name>back|home|wait|done|finished|complete|stop|impossible|fail|enter){_ALONE}",
    )
]


def find_sentences(text: str) -> Iterator[tuple[Call, int, int]]:
    """Each action that opens a clause, with its start and end. A click may lack its point."""
    end = 0
    matches = (found for form in _FORMS for found in form.finditer(text))
    for found in sorted(matches, key=lambda found: found.start("name")):
        if found.start("name") >= end:
            end = found.end()
            yield _call(found.groupdict("")), found.start("name"), end


def _call(parts: dict[str, str]) -> Call:
    named: dict[str, Value] = {
        "point": parts.get("at") or parts.get("on", ""),
        "end": parts.get("to", ""),
        "direction": parts.get("direction", ""),
        "key": parts.get("key", "") or [],
        "text": unescape(parts.get("escaped", ""))
        or parts.get("quoted", "")[1:-1]
        or parts.get("text", ""),
    }
    name = parts["name"].lower().replace(" the", "")
    return Call("key" if name == "hit" else name, named=named)
