"""The rule of the benchmark's authors, as VLMEvalKit's port of their scorer applies it."""

import re

from vqa_harness.core.limits import is_oversized

_TAG = re.compile(r"<(/?)answer>", re.IGNORECASE)
_STATED = re.compile(r"answer\s*+[:=]\s*+(.+)", re.IGNORECASE)


def official_reading(reply: str | None, reference: str) -> str | None:
    """What the authors' rule compares with the reference, which decides how it reads."""
    if not reply or is_oversized(reply):
        return None
    text, start = reply, None
    for tag in _TAG.finditer(reply):
        if not tag[1]:
            start = start or tag.end()
        elif start:
            text, start = reply[start : tag.start()], None
    if reference.strip().lstrip("-").isdigit():
        parts = re.findall(r"\d+", text)
    else:
        stated = _STATED.search(text)
        parts = [stated[1]] if stated else text.strip().splitlines()
    return _squeezed(parts[-1]) or None if parts else None


def official_match(reply: str | None, reference: str) -> bool:
    """Whether the authors' rule counts the reply as right."""
    return official_reading(reply, reference) == _squeezed(reference)


def _squeezed(text: str) -> str:
    """Capitals and digits alone, so that a sign is lost too, and a number without leading zeros."""
    squeezed = re.sub(r"[^A-Z0-9]+", "", text.upper())
    return squeezed.lstrip("0") or "0" if squeezed.isdigit() else squeezed
