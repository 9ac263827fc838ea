"""`agent:codex`: `codex exec`, read from its stream of JSON lines."""

import json
import math
import os
import re
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any

from vqa_harness.agents import presets
from vqa_harness.agents.program import Access, Program, Report, events, installed
from vqa_harness.core.usage import Usage
from vqa_harness.models import keys
from vqa_harness.models.base import ModelSettings, Reply
from vqa_harness.models.faults import token_count, usable
from vqa_harness.models.prices import cost_of
from vqa_harness.models.providers.openai.model import EFFORTS

SHORT_PROMPT_TOKENS = 100_000
_OPTIONS = ("exec", "--json", "--skip-git-repo-check", "--ephemeral")
_CONFIG = {
    "web_search": "disabled",
    # Each of these reaches the web or the user's accounts by another way.
    "features.apps": False,
    "features.plugins": False,
    "features.browser_use": False,
    "features.computer_use": False,
    "approval_policy": "never",
}
_LOGIN_FIELDS = ("auth_mode", "OPENAI_API_KEY", "tokens", "last_refresh")


class Codex(presets.Preset):
    provider = "openai"
    efforts = EFFORTS

    def program(self) -> Program:
        codex, settings = installed("codex", "@openai/codex"), self.settings
        chosen = {"model_reasoning_effort": settings.effort, "openai_base_url": settings.base_url}
        config = {**_CONFIG, **{name: value for name, value in chosen.items() if value}}
        # Codex's own sandbox cannot start inside ours, and guards the user's files without ours.
        own_sandbox = "workspace-write" if settings.no_sandbox else "danger-full-access"
        command = [*codex.command, *_OPTIONS, "--sandbox", own_sandbox]
        for name, value in config.items():
            command += ["--config", f"{name}={json.dumps(value)}"]
        return replace(codex, command=(*command, *self._model_option, "-"))

    def access(self) -> Access:
        own = self._endpoint.trusted and self._key_variable is None
        if key := (own and keys.read_key(["CODEX_API_KEY"])) or self._key():
            return Access({"CODEX_API_KEY": key}, secrets=(key, *self._endpoint.secrets))
        folder = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
        if login := presets.borrowed_login(folder / "auth.json", _LOGIN_FIELDS):
            return Access(files={".codex/auth.json": login[0]}, secrets=login[1])
        return Access()

    def read(self, stdout: Path) -> Report:
        said, problem = "", None
        for event in events(stdout):
            kind = event.get("type")
            if kind == "item.completed" and event["item"]["type"] == "agent_message":
                said = str(event["item"]["text"])
            elif kind == "turn.completed":
                usage = usable(_read_usage, event.get("usage"))
                cost = None if usage is None else _cost(self._model, usage)
                return Report(Reply(said, usage=usage, cost=cost), finished=True)
            # A bare error may be a notice of a retry, which a later event overrules.
            elif kind == "error":
                problem = str(event["message"])
            elif kind == "turn.failed":
                problem = str(event["error"]["message"])
            elif kind == "item.completed":
                problem = None
        status = re.search(r'status"?:? ?([45]\d\d)\b', problem or "")
        code = int(status[1]) if status else None
        return Report(Reply(said), False, problem, code, is_faulty=problem is not None)


def _read_usage(usage: dict[str, Any]) -> Usage:
    return Usage(
        input_tokens=token_count(usage["input_tokens"]),
        output_tokens=token_count(usage["output_tokens"]),
        reasoning_tokens=token_count(usage.get("reasoning_output_tokens")),
        cached_tokens=token_count(usage.get("cached_input_tokens")),
        cache_write_tokens=token_count(usage.get("cache_write_input_tokens")),
    )


def _cost(model: ModelSettings, total: Usage) -> float | None:
    """The tokens add up over many requests, and must not be priced as one long prompt."""
    parts = max(1, math.ceil(total.input_tokens / SHORT_PROMPT_TOKENS))
    each = cost_of(model, Usage(*(count // parts for count in astuple(total))), None)
    return None if each is None else parts * each
