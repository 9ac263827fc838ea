"""Finding the calls in a text: code, JSON and XML tool calls. Nothing is ever run."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

# A number stays the text that it was written as.
Value = str | list["Value"] | dict[str, "Value"]

MAX_DEPTH = 8

_START = re.compile(
    r"""(?P<skipped>'''.*?'''|\"\"\".*?\"\"\"|(?:^|(?<=[\s;]))\#(?![\#\d])[^\n]*)
    | (?<![\w.])(?P<name>[A-Za-z_][\w.]*+)\(
    | (?P<object>\{)
    | <(?:function=|invoke[ ]name=")(?P<tool>[\w.]+)"?>(?P<body>.*?)</(?:function|invoke)>""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_PARAMETER = re.compile(r'<parameter(?:=| name=")(\w+)"?>\n?(.*?)\n?</parameter>', re.DOTALL)
# A quote ends a string only where a value can end, as models leave apostrophes unescaped.
_STRING = re.compile(
    r"""(?P<raw>r?)(?P<quote>'''|\"\"\"|['"])(?P<text>(?:\\.|[^\\])*?)(?P=quote)
    (?=\s*+(?:[)\]}:]|,\s*+(?:[-\d'"\[({)\]}]|\w+\s*=|(?:True|False|None)\b)|\Z))""",
    re.VERBOSE | re.DOTALL,
)
_BARE = re.compile(r"[^,()\[\]{}'\"\n]*")
_KEY = re.compile(r"""(["']?)(\w+)\1\s*[=:](?!=)\s*""")
_GAP = re.compile(r"[\s,]*+(?:\#[^\n]*+\s*+)*+")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f"} | {c: c for c in "\\/'\""}
_CLOSER = {"(": ")", "[": "]", "{": "}"}


@dataclass(frozen=True)
class Call:
    """A function with its arguments. An object is a call without a name."""

    name: str
    positional: list[Value] = field(default_factory=list)
    named: Mapping[str, Value] = field(default_factory=dict)


class _MalformedError(Exception):
    pass


def find_calls(text: str, is_known: Callable[[str], bool]) -> Iterator[tuple[Call, int, int]]:
    """Each call of a known function and each object, with its start and end.

    A call whose arguments are more than plain values comes without them.
    """
    position = 0
    while found := _START.search(text, position):
        position = found.end()
        if found["tool"]:
            named = {name: parse(value) for name, value in _PARAMETER.findall(found["body"])}
            yield Call(found["tool"], named=named), found.start(), position
        elif found["object"] or (found["name"] and is_known(found["name"])):
            try:
                positional, named, position = _entries(text, position - 1, 0)
            except _MalformedError:
                positional, named = [], {}
            yield Call(found["name"] or "", positional, named), found.start(), position


def parse(text: str) -> Value:
    """The list or object that a text holds, or else the text."""
    if text[:1] in _CLOSER:
        try:
            value, end = _value(text, 0, 0)
        except _MalformedError:
            return text
        return text if text[end:].strip() else value
    return text


def unescape(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        code = escape[1]
        return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPED.get(code, escape[0])

    # JSON writes an emoji as two escapes.
    return (
        _ESCAPE.sub(character, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    )


def _entries(text: str, start: int, depth: int) -> tuple[list[Value], dict[str, Value], int]:
    """What stands between the bracket at `start` and its partner, and the place after that."""
    positional: list[Value] = []
    named: dict[str, Value] = {}
    position = start + 1
    while depth < MAX_DEPTH:
        position = _end(_GAP, text, position)
        if text.startswith(_CLOSER[text[start]], position):
            return positional, named, position + 1
        key = _KEY.match(text, position)
        value, position = _value(text, key.end() if key else position, depth + 1)
        if key:
            named[key[2].lower()] = value
        else:
            positional.append(value)
    raise _MalformedError


def _value(text: str, start: int, depth: int) -> tuple[Value, int]:
    if text[start : start + 1] in _CLOSER:
        positional, named, end = _entries(text, start, depth)
        return named or positional, end
    if string := _STRING.match(text, start):
        return string["text"] if string["raw"] else unescape(string["text"]), string.end()
    end = _end(_BARE, text, start)
    bare = text[start:end].strip()
    if bare in ("None", "null"):
        return [], end
    if not re.fullmatch(r"[-+.\d ]+(?:e-?\d+)?|(?i:true|false|up|down|left|right)", bare):
        raise _MalformedError
    return bare, end


def _end(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start
