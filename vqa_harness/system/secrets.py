"""Keeping keys out of what is stored, where users' own text may hold one."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

HIDDEN = "[hidden]"
# A shorter value is a placeholder, and hiding it would garble ordinary words.
MIN_SECRET_CHARS = 6
# Servers quote a wrong key in part, with stars in the middle.
_KEY_SHAPED = re.compile(r"\b(?:sk-|AIza)[\w*.-]{12,}[\w*]")
MIN_KEY_CHARS = 12
_SECRET_NAME = re.compile(
    r"(api[-_]?key|_key|secret|password|authorization|(access|auth|api|hf)[-_]token)$",
    re.IGNORECASE,
)


def scrub(text: str, secrets: Iterable[str]) -> str:
    """The text without these secrets, and without anything else that is shaped like a key."""
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= MIN_SECRET_CHARS:
            text = text.replace(secret, HIDDEN)
    return _KEY_SHAPED.sub(HIDDEN, text)


def without_secrets(value: Any) -> Any:
    """A JSON value without fields named like a key, or the keys in the environment."""
    if isinstance(value, Mapping):
        return {
            name: HIDDEN if _SECRET_NAME.search(str(name)) else without_secrets(member)
            for name, member in value.items()
        }
    if isinstance(value, list | tuple):
        return [without_secrets(member) for member in value]
    if isinstance(value, str):
        keys = (key for name, key in os.environ.items() if _SECRET_NAME.search(name))
        return scrub(value, [key for key in keys if len(key) >= MIN_KEY_CHARS])
    return value
