"""Fitting text into a page's budget of bytes."""

import json
from collections.abc import Iterable

CUT = " […] "


def allowance(sizes: Iterable[int], budget: int) -> int:
    """The most bytes for each of some things, so that all fit. Small ones leave theirs over."""
    ordered = sorted(sizes)
    for index, size in enumerate(ordered):
        if size > (share := budget // (len(ordered) - index)):
            return share
        budget -= size
    return max(ordered, default=0)


def clipped(text: str, most_bytes: int) -> str:
    """The start and the end of a text, since a reply's answer is at its end."""
    kept, short = min(len(text), most_bytes), text
    while True:
        if kept < len(text):
            short = text[: kept // 2] + CUT + text[len(text) - kept // 2 :]
        if kept < 2 or (size := page_bytes(short)) <= most_bytes + page_bytes(CUT):
            return short
        kept = min(kept * most_bytes // size, kept - 1)


def script_json(value: object) -> str:
    """JSON that cannot end the script element which holds it."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    return text.replace("<", "\\u003c")


def page_bytes(value: object) -> int:
    return len(script_json(value).encode("utf-8", "backslashreplace"))
