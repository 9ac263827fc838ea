"""JSON values from users' text: bounded in depth, and without repeated keys."""

import json
import re
import reprlib
from collections import Counter
from collections.abc import Iterable, Iterator

from vqa_harness.core.errors import InputError
from vqa_harness.core.limits import MAX_JSON_DEPTH

_BRACKET = re.compile(r"[\[\]{}]")
# Files joined end to end bring their byte-order marks along, and lines cut from a list its commas.
_BETWEEN_VALUES = re.compile(r"[\s,\ufeff]*")


def parse_json(text: str) -> object:
    """One JSON value, or an `InputError` whose message a caller can put after a place."""
    _depth_after(_outside_strings(text), 0)
    try:
        return _DECODER.decode(text)
    except ValueError as error:
        raise InputError(_fault(error, 1)) from None


def is_remark(line: str) -> bool:
    """Whether a line is a comment or a code fence. No line of JSON begins as they do."""
    return line.lstrip().startswith(("#", "//", "```"))


def json_values(lines: Iterable[str], file: str) -> Iterator[tuple[str, object]]:
    """The place and value of each of a file's JSON texts, however they are spread over lines."""
    pending: list[str] = []
    depth = 0
    first = 1
    for number, line in enumerate(lines, 1):
        if is_remark(line):
            line = "\n"
        if not pending:
            first = number
        pending.append(line)
        outside = _outside_strings(line)
        try:
            depth = _depth_after(outside, depth)
        except InputError as error:
            raise InputError(f"{file}, line {first}: {error}") from None
        # No string may hold a line break, so one that is open here is damaged.
        string_is_open = len(outside) % 2 == 0
        if depth <= 0 or string_is_open:
            yield from _decode_all("".join(pending), file, first)
            pending, depth = [], 0
    yield from _decode_all("".join(pending), file, first)


def _decode_all(text: str, file: str, first_line: int) -> Iterator[tuple[str, object]]:
    end = 0
    while (gap := _BETWEEN_VALUES.match(text, end)) and gap.end() < len(text):
        try:
            value, end = _DECODER.raw_decode(text, gap.end())
        except ValueError as error:
            raise InputError(f"{file}, line {first_line}: {_fault(error, first_line)}") from None
        yield f"{file}, line {first_line}", value


def _outside_strings(text: str) -> list[str]:
    """The text split at its strings' quotes, with the strings emptied."""
    parts = text.replace("\\\\", "").replace('\\"', "").split('"')
    parts[1::2] = [""] * (len(parts) // 2)
    return parts


def _depth_after(outside: Iterable[str], depth: int) -> int:
    for bracket in _BRACKET.finditer("".join(outside)):
        depth += 1 if bracket[0] in "[{" else -1
        if depth > MAX_JSON_DEPTH:
            raise InputError(
                f"JSON nested more than {MAX_JSON_DEPTH} deep. Close its brackets, or flatten it."
            )
    return depth


def _fault(error: ValueError, first_line: int) -> str:
    if isinstance(error, InputError):
        return str(error)
    if not isinstance(error, json.JSONDecodeError):
        return "a number has thousands of digits. Put it in quotes."
    if error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated"):
        return "the JSON is cut off, or a quote or bracket is not closed. Mend or delete it."
    return (
        f"not JSON ({error.msg.removesuffix(' at')} at line {first_line + error.lineno - 1}, "
        f"column {error.colno}). Mend or delete it."
    )


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    record = dict(pairs)
    if len(record) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"the key {reprlib.repr(key)} is twice in one object. Keep one.")
    return record


# Not strict: a tab typed into a string can mean only itself.
_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats, strict=False)
