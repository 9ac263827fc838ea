"""Keeping keys out of what is stored, where users' own text may hold one."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

HIDDEN = "[hidden]"
# A shorter value is a placeholder, and hiding it would garble ordinary words.
MIN_SECRET_CHARS = 6
MIN_KEY_CHARS = 12
# Servers quote a wrong key in part, with stars in the middle.
_KEY_SHAPED = re.compile(r"\b(?:sk-|AIza)[\w*.-]{12,}[\w*]")
_SECRET_NAME = re.compile(
    r"(?:(?:^|[-_]|api|access|secret)key|secret|passw(?:or)?d|(?:^|[-_])auth|authorization"
    r"|credentials?|bearer|cookie|token)$",
    re.IGNORECASE,
)
# A tokenizer's tokens are settings.
_SPECIAL_TOKEN = re.compile(r"(?:bos|eos|pad|unk|stop|start|end|image|video)_token$")


def hide(value: Any, secrets: Collection[str]) -> Any:
    """A JSON value without these secrets in any of its strings."""
    if isinstance(value, Mapping):
        return {name: hide(member, secrets) for name, member in value.items()}
    if isinstance(value, list):
        return [hide(member, secrets) for member in value]
    for secret in sorted(secrets, key=len, reverse=True) if isinstance(value, str) else ():
        if len(secret) >= MIN_SECRET_CHARS:
            value = value.replace(secret, HIDDEN)
    return value


def scrub(text: str, secrets: Collection[str]) -> str:
    """The text without these secrets, and without anything else that is shaped like a key."""
    return _KEY_SHAPED.sub(HIDDEN, hide(text, secrets))


def secrets_in(value: Any, named: bool = False) -> Iterator[str]:
    """The strings in a JSON value's fields that are named like a key."""
    if isinstance(value, Mapping):
        for name, member in value.items():
            yield from secrets_in(member, named or _is_secret(name))
    elif isinstance(value, list | tuple):
        for member in value:
            yield from secrets_in(member, named)
    elif isinstance(value, str) and named:
        yield value.removeprefix("Bearer ")


def without_secrets(value: Any) -> Any:
    """A JSON value without fields named like a key, or the keys in the environment."""
    if isinstance(value, Mapping):
        return {
            name: HIDDEN if _is_secret(name) else without_secrets(member)
            for name, member in value.items()
        }
    if isinstance(value, list | tuple):
        return [without_secrets(member) for member in value]
    if isinstance(value, str):
        return scrub(value, [key for key in secrets_in(os.environ) if len(key) >= MIN_KEY_CHARS])
    return value


def _is_secret(name: object) -> bool:
    return bool(_SECRET_NAME.search(str(name))) and not _SPECIAL_TOKEN.search(str(name))
