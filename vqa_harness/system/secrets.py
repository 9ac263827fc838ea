"""Keeping keys out of what is stored, where users' own text may hold one."""

import os
import re
from collections.abc import Mapping
from typing import Any

from vqa_harness.models.keys import HIDDEN, scrub

MIN_KEY_CHARS = 12
_SECRET_NAME = re.compile(
    r"(api[-_]?key|_key|secret|password|authorization|(access|auth|api|hf)[-_]token)$",
    re.IGNORECASE,
)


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
