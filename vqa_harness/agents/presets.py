"""What the presets for Claude Code and Codex share: the prompt, the server and the login."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from vqa_harness.agents.folders import QUESTION_FILE
from vqa_harness.core.errors import InputError
from vqa_harness.models import keys, options
from vqa_harness.models.base import Connection, ModelSettings
from vqa_harness.models.endpoint import endpoint_of

MIN_TOKEN_CHARS = 20


class Preset:
    """Its server and its key follow the rules of the models of its `provider`."""

    transcript_name = "transcript.jsonl"
    # The output holds every picture that the agent looks at.
    max_output_bytes = 200_000_000
    provider: str
    efforts: Sequence[str]

    def __init__(self, settings: ModelSettings, connection: Connection) -> None:
        if settings.agent_command is not None:
            raise InputError(f"--agent-command is for agent:custom, not for {settings.spec}.")
        options.check_effort(settings, self.efforts)
        model = settings.name.partition(":")[2]
        self._model = replace(settings, spec=f"{self.provider}:{model}")
        self._model_option = [f"--model={model}"] if model else []
        self._key_variable = connection.api_key_env
        self._endpoint = endpoint_of(self._model, connection)
        self.settings = replace(settings, base_url=self._endpoint.base_url)

    def prompt(self, question: str, images: Sequence[str]) -> str:
        shown = f"Its pictures, in order: {', '.join(images)}." if images else "It has no picture."
        return (
            f"Answer the question below, which is also in {QUESTION_FILE} in this folder. {shown} "
            "You may write and run code here; `python` has the usual vision libraries. Do not use "
            "the internet. Nobody can answer you, so end with your best answer, in the form asked "
            f"for.\n\n{question}"
        )

    def _key(self) -> str | None:
        """None where the user's login may stand in for a key."""
        if self._key_variable is None and self._endpoint.trusted:
            return keys.read_key(self._endpoint.key_variables)
        return self._endpoint.read_key()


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
