"""What a model's name and settings tell about it. Its maker knows it, whoever serves it."""

import re
from collections.abc import Mapping
from typing import Any

from vqa_harness.models.base import ModelSettings, Traits
from vqa_harness.models.registry import PROVIDERS, provider_of

Version = tuple[int, int]

# Models whose makers have no provider here.
_REASONERS = re.compile(
    r"(?<!non-)(?<!no-)(?:think|reason)|\br1\b|\bqvq|qwen-?3\.\d|glm-?4\.[5-9]|glm-?[5-9]"
    r"|kimi-k(?:2\.[5-9]|[3-9])|mimo-vl|magistral|grok-[4-9](?!.*non-reasoning)"
)
_PLAIN = re.compile(
    r"smolvlm|idefics|llava|paligemma|gemma-?3|pixtral|molmo|internvl|llama-?[34]|phi-?[34]"
    r"|qwen-?[23](?:[._]5)?-vl|glm-?4(?:\.1)?v|non-reasoning"
)


def traits(settings: ModelSettings) -> Traits:
    if settings.provider == "agent":
        return Traits(known=True, reasoning=True, takes_temperature=False)
    name, asked = settings.name.lower(), _asked_to_reason(settings)
    for prefix in PROVIDERS:
        if (recognise := provider_of(prefix).traits) and (found := recognise(name, asked)):
            return found
    reasons = bool(_REASONERS.search(name))
    return Traits(reasons or bool(_PLAIN.search(name)), reasons if asked is None else asked, True)


def protocol_temperature(
    settings: ModelSettings, choices: tuple[float, float] | None
) -> float | None:
    """Of a benchmark's temperatures, for plain and for reasoning models, the one that applies."""
    known = traits(settings)
    return choices[known.reasoning] if choices and known.takes_temperature else None


def version_in(pattern: str, name: str) -> Version | None:
    """The pattern's two groups, of which the minor version may be absent."""
    match = re.search(pattern, name.lower())
    return (int(match[1]), int(match[2] or 0)) if match else None


def _asked_to_reason(settings: ModelSettings) -> bool | None:
    if settings.effort is not None:
        return settings.effort != "none"
    return _switch_in(settings.extra_body or {})


def _switch_in(body: Mapping[str, Any]) -> bool | None:
    """The state of a thinking switch in an extra body, in any of the usual spellings."""
    for key, value in body.items():
        if key in ("enable_thinking", "thinking") and isinstance(value, bool):
            return value
        if key == "reasoning_effort":
            return bool(value != "none")
        if key in ("thinkingBudget", "thinking_budget"):
            return bool(value != 0)
        if isinstance(value, Mapping):
            if key == "thinking" and "type" in value:
                return value["type"] in ("enabled", "adaptive")
            if (found := _switch_in(value)) is not None:
                return found
    return None
