"""Who sits at a page."""

from vqa_harness.core.errors import InputError

MAX_NAME_CHARS = 80


def person_name(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME_CHARS or not name.isprintable():
        raise InputError(f"Give --name a name of 1 to {MAX_NAME_CHARS} printable characters.")
    return name
