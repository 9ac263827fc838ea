"""Reading keys from the environment."""

import os
import re
from collections.abc import Sequence

from vqa_harness.core.errors import InputError


def check_variable_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) or (
        name not in os.environ and not name.isupper() and re.search(r"\d", name)
    ):
        # It may be the key itself, so the message does not repeat it.
        raise InputError("--api-key-env takes the name of a variable that holds the key.")


def read_key(variables: Sequence[str]) -> str | None:
    """The value of the first variable that is set."""
    for variable in variables:
        if key := os.environ.get(variable, "").strip():
            if not re.fullmatch(r"[!-~]+", key):
                raise InputError(f"{variable} holds characters that no key has. Copy it again.")
            return key
    return None


def missing_key(variable: str) -> InputError:
    return InputError(
        f"{variable} is not set. Put the key in it, or name another variable with --api-key-env."
    )
