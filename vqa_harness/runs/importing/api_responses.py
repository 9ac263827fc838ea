"""Replies that a file holds as OpenAI's API gave them: a batch's output, or saved responses."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from vqa_harness.core.errors import InputError
from vqa_harness.models.providers.openai import chat, responses
from vqa_harness.runs.store.records import Attempt

# Chat Completions' finish reasons, then the Responses API's statuses and reasons.
_ENDINGS: dict[str | None, Any] = {
    **dict.fromkeys((None, "stop", "tool_calls", "completed"), "ok"),
    **dict.fromkeys(("length", "max_output_tokens"), "truncated"),
    **dict.fromkeys(("refusal", "content_filter"), "refused"),
}


def is_response(cell: object) -> bool:
    return isinstance(cell, dict) and (
        bool(cell.keys() & {"status_code", "choices"})
        or cell.get("object") == "response"
        or isinstance(cell.get("error"), dict)
    )


def response_attempt(attempt: Attempt, response: Any, place: str) -> Attempt:
    """The attempt with the response's text, ending and tokens, or with an `error`."""
    try:
        code, body = response.get("status_code", 200), response.get("body", response) or {}
        if code != 200:
            cause = body.get("error", "") if isinstance(body, dict) else body
            return replace(attempt, error=f"HTTP {code} {cause}".strip())
        if len(body.get("choices") or ()) > 1:
            raise InputError(f"{place}: several replies in one. Give each a row and a repeat.")
        return _from_body(attempt, body)
    except (AttributeError, TypeError):
        raise InputError(
            f"{place} is not a response of Chat Completions or of the Responses API. "
            "Put the reply's text in a reply column."
        ) from None


def _from_body(attempt: Attempt, body: Mapping[str, Any]) -> Attempt:
    usage = body.get("usage") or {}
    details = usage.get("completion_tokens_details") or usage.get("output_tokens_details") or {}
    counts: dict[str, Any] = {
        "input_tokens": usage.get("prompt_tokens", usage.get("input_tokens")),
        "output_tokens": usage.get("completion_tokens", usage.get("output_tokens")),
        "reasoning_tokens": details.get("reasoning_tokens"),
    }
    counts = {name: n for name, n in counts.items() if type(n) is int and n >= 0}
    attempt = replace(attempt, **counts)
    if body.get("error"):
        return replace(attempt, error=str(body["error"]))
    try:
        reply, ending = (chat if "choices" in body else responses).read_reply(body)
    except (LookupError, TypeError, ValueError):
        return replace(attempt, error="The server's response holds no reply.")
    if ending not in _ENDINGS:
        return replace(attempt, error=f"The reply ended in {ending!r}.")
    is_own_silence = ending and attempt.output_tokens and not reply.reasoning
    if not reply.text and _ENDINGS[ending] == "ok" and not is_own_silence:
        return replace(attempt, error="The server's response holds no reply.")
    return replace(attempt, reply=reply.text, reasoning=reply.reasoning, status=_ENDINGS[ending])
