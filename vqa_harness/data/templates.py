"""Users' prompt templates: `{name}` is a placeholder, and any other brace is text."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from vqa_harness.core.errors import InputError
from vqa_harness.data.text import decode, read_bytes

_TOKEN = re.compile(r"\{\{([a-z_]+)\}\}|(?P<latex>\\[a-z]+)?\{(?P<name>[a-z_]+)\}")


def read_template(path: str | os.PathLike[str]) -> str:
    text = decode(read_bytes(Path(path)), Path(path))
    return re.sub(r"\r\n?", "\n", text).strip()


def check(template: str, known: Sequence[str], required: Sequence[str]) -> None:
    used = [m["name"] for m in _TOKEN.finditer(template) if m["name"] and not m["latex"]]
    offered = ", ".join(f"{{{name}}}" for name in known)
    for name in used:
        if name not in known:
            raise InputError(
                f"The prompt template has the unknown placeholder {{{name}}}. "
                f"Use {offered}, or write {{{{{name}}}}} for the text itself."
            )
    for name in required:
        if name not in used:
            raise InputError(f"The prompt template needs {{{name}}}. It may use {offered}.")


def fill(template: str, values: Mapping[str, str]) -> str:
    """In one pass, so that braces in the values stay text."""

    def value(token: re.Match[str]) -> str:
        if token[1]:
            return f"{{{token[1]}}}"
        return token[0] if token["latex"] else values[token["name"]]

    return _TOKEN.sub(value, template)
