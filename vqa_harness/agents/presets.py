"""What the presets for Claude Code and Codex share: the prompt, the server and the login."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from vqa_harness.agents.folders import QUESTION_FILE
from vqa_harness.core.errors import InputError
from vqa_harness.models import keys, options
from vqa_harness.models.base import Connection, ModelSettings
from vqa_harness.models.endpoint import Endpoint, endpoint_of

# Their output holds every picture that they look at.
MAX_OUTPUT_BYTES = 200_000_000
MIN_TOKEN_CHARS = 20


def preset_endpoint(
    settings: ModelSettings, connection: Connection, provider: str, efforts: Sequence[str]
) -> Endpoint:
    """Check a preset's settings. Its server and key follow the rules of its provider's models."""
    if settings.agent_command is not None:
        raise InputError(f"--agent-command is for agent:custom, not for {settings.spec}.")
    options.check_effort(settings, efforts)
    return endpoint_of(replace(settings, spec=f"{provider}:"), connection)


def model_option(settings: ModelSettings) -> list[str]:
    model = settings.name.partition(":")[2]
    return [f"--model={model}"] if model else []


def preset_key(endpoint: Endpoint, connection: Connection) -> str | None:
    key = keys.read_key(endpoint.key_variables)
    if key is None and connection.api_key_env is not None:
        raise keys.missing_key(connection.api_key_env)
    return key


def preset_prompt(question: str, images: Sequence[str]) -> str:
    shown = f"Its pictures, in order: {', '.join(images)}." if images else "It has no picture."
    return (
        f"Answer the question below, which is also in {QUESTION_FILE} in this folder. {shown} "
        "You may write and run code here; `python` has the usual vision libraries. Do not use the "
        "internet. Nobody can answer you, so end with your best answer, in the form asked for."
        f"\n\n{question}"
    )


def borrowed_login(path: Path, fields: Sequence[str]) -> tuple[str, tuple[str, ...]] | None:
    """A copy of some fields of a login file, and the secrets in it. None without such a file.

    The copy cannot be renewed: renewing it would sign the user's own tool out.
    """
    try:
        login = json.loads(path.read_bytes(), object_hook=_without_renewal)
        copy = {name: login[name] for name in fields if name in login}
    except (OSError, ValueError, TypeError):
        return None
    return json.dumps(copy), tuple(_long_strings(copy))


def _without_renewal(fields: dict[str, object]) -> dict[str, object]:
    renewal = ("refreshToken", "refresh_token")
    return {name: "" if name in renewal else value for name, value in fields.items()}


def _long_strings(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        for inner in value.values():
            yield from _long_strings(inner)
    elif isinstance(value, str) and len(value) >= MIN_TOKEN_CHARS:
        yield value
