"""What a model's name and settings tell about it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from vqa_harness.models.base import ModelSettings

Version = tuple[int, int]

_GPT = re.compile(r"(?:^|[/:.]|chat)gpt-(\d)(?:\.(\d+))?")
_O_SERIES = re.compile(r"(?:^|[/:.])o[134](?:-|$)")
# The minor version has one digit, which tells it from a date.
_CLAUDE = re.compile(r"claude-(?:[a-z]+-)?(\d)(?:[-.](\d)(?!\d))?")
_GEMINI = re.compile(r"gemini-(\d)(?:\.(\d+))?")
_REASONERS = re.compile(
    r"(?<!non-)(?<!no-)(?:think|reason)|\br1\b|\bqvq|qwen-?3\.\d|glm-?4\.[5-9]|glm-?[5-9]"
    r"|kimi-k(?:2\.[5-9]|[3-9])|mimo-vl|magistral|grok-[4-9](?!.*non-reasoning)"
    r"|gemini-(?:pro|flash)-latest|claude-mythos"
)
_PLAIN = re.compile(
    r"smolvlm|idefics|llava|paligemma|gemma-?3|pixtral|molmo|internvl|llama-?[34]|phi-?[34]"
    r"|qwen-?[23](?:[._]5)?-vl|glm-?4(?:\.1)?v|non-reasoning"
)


@dataclass(frozen=True)
class Traits:
    """`takes_temperature` is False where the protocol leaves it unset or the model refuses one."""

    known: bool
    reasoning: bool
    takes_temperature: bool


def traits(settings: ModelSettings) -> Traits:
    if settings.provider == "agent":
        return Traits(known=True, reasoning=True, takes_temperature=False)
    name = settings.name.lower()
    by_default = _reasons_by_default(name)
    asked = _asked_to_reason(settings)
    reasoning = bool(by_default) if asked is None else asked
    return Traits(
        known=by_default is not None,
        reasoning=reasoning,
        takes_temperature=not (is_gpt(name) or _samples_its_own_way(name, reasoning)),
    )


def _reasons_by_default(name: str) -> bool | None:
    """Whether a model thinks when nothing is said about it. None for a name that we do not know."""
    if gpt := gpt_version(name):
        return "chat" not in name and (gpt == (5, 0) or gpt >= (5, 5))
    if claude := claude_version(name):
        return claude >= (5, 0)
    if gemini := gemini_version(name):
        return gemini >= (3, 0) or (gemini == (2, 5) and "lite" not in name)
    if _O_SERIES.search(name) or _REASONERS.search(name):
        return True
    return False if _PLAIN.search(name) else None


def _samples_its_own_way(name: str, reasoning: bool) -> bool:
    """These Claude models refuse a temperature, and these Gemini models ignore one."""
    if claude := claude_version(name):
        return claude >= (4, 7) or reasoning
    if gemini := gemini_version(name):
        return gemini >= (3, 6) or (gemini == (3, 5) and "lite" in name)
    return bool(re.search(r"claude-mythos|gemini-.*-latest", name))


def is_gpt(name: str) -> bool:
    """Whether the name is one of OpenAI's closed models, whoever serves it."""
    return bool(gpt_version(name) or _O_SERIES.search(name.lower()))


def gpt_version(name: str) -> Version | None:
    return _version(_GPT, name)


def claude_version(name: str) -> Version | None:
    return _version(_CLAUDE, name)


def gemini_version(name: str) -> Version | None:
    return _version(_GEMINI, name)


def _version(pattern: re.Pattern[str], name: str) -> Version | None:
    match = pattern.search(name.lower())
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
