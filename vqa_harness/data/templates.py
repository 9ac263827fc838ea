"""Users' prompt templates: `{name}` is a placeholder, and any other brace is text."""

import difflib
import logging
import os
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from vqa_harness.core.errors import InputError
from vqa_harness.core.itemset import snake_case
from vqa_harness.data.text import decode, read_bytes

logger = logging.getLogger(__name__)

# The argument of a LaTeX command is text. A typed \n, \r or \t is no such command.
_TOKEN = re.compile(
    r"\{\{(?P<escaped>[\w -]+)\}\}|(?P<latex>\\(?![nrt]\{)[a-z]+)?\{(?P<name>[\w\s!:-]{1,40})\}"
)
_SNAKE_CASE = re.compile("[a-z_]+")


def read_template(path: str | os.PathLike[str]) -> str:
    text = decode(read_bytes(Path(path)), Path(path))
    return re.sub(r"\r\n?", "\n", text).strip()


def check(template: str, known: Sequence[str], required: Sequence[str]) -> None:
    """Refuse an unknown or a missing placeholder, and warn of text that looks meant as one."""
    offered = ", ".join(f"{{{name}}}" for name in known)
    used = set()
    for token in _TOKEN.finditer(template):
        written = token["name"] or token["escaped"]
        if name := _placeholder(token, known):
            used.add(name)
        elif token["name"] and not token["latex"] and _SNAKE_CASE.fullmatch(written):
            raise InputError(
                f"The prompt template has the unknown placeholder {{{written}}}. "
                f"Use {offered}, or write {{{{{written}}}}} for the text itself."
            )
        elif near := difflib.get_close_matches(snake_case(written), known, 1, cutoff=0.85):
            logger.warning("%s in the prompt is text. The placeholder is {%s}.", token[0], *near)
    for name in required:
        if name not in used:
            raise InputError(f"The prompt template needs {{{name}}}. It may use {offered}.")
    if re.search(r"\\n(?![a-z])", template):
        logger.warning(r"\n in the prompt is sent as two characters. Break the line instead.")


def fill(template: str, values: Mapping[str, str]) -> str:
    """In one pass, so that braces in the values stay text."""

    def value(token: re.Match[str]) -> str:
        if name := _placeholder(token, values):
            return values[name]
        return token[0][1:-1] if _SNAKE_CASE.fullmatch(token["escaped"] or "") else token[0]

    return _TOKEN.sub(value, template)


def _placeholder(token: re.Match[str], known: Collection[str]) -> str | None:
    """Letter case, spaces and hyphens do not matter: `{Episode goal}` is `{episode_goal}`."""
    typed = "" if token["latex"] else snake_case(token["name"] or "").replace("_", "")
    return next((name for name in known if name.replace("_", "") == typed), None)
