"""Replies that a file holds as OpenAI's API gave them: a batch's output, or saved responses."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from vqa_harness.core.errors import InputError
from vqa_harness.runs.store.records import Attempt

# Chat Completions' finish reasons, then the Responses API's statuses and reasons.
_ENDINGS: dict[str | None, Any] = {
    **dict.fromkeys((None, "stop", "tool_calls", "completed"), "ok"),
    **dict.fromkeys(("length", "max_output_tokens"), "truncated"),
    "content_filter": "refused",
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
        return _from_body(attempt, body)
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        raise InputError(
            f"{place} is not one reply from Chat Completions or the Responses API ({error!r}). "
            "Put each reply's text in a row of its own, in a reply column."
        ) from None


def _from_body(attempt: Attempt, body: Mapping[str, Any]) -> Attempt:
    if body.get("choices"):
        [choice] = body["choices"]
        ending, messages = choice.get("finish_reason"), [choice["message"]]
    else:
        ending = (body.get("incomplete_details") or {}).get("reason") or body.get("status")
        messages = [item for item in body.get("output") or [] if item["type"] == "message"]
    parts = [part for message in messages for part in _parts(message)]
    text, refusal = ("".join(part.get(key) or "" for part in parts) for key in ("text", "refusal"))
    usage = body.get("usage") or {}
    details = usage.get("completion_tokens_details") or usage.get("output_tokens_details") or {}
    counts: dict[str, Any] = {
        "input_tokens": usage.get("prompt_tokens", usage.get("input_tokens")),
        "output_tokens": usage.get("completion_tokens", usage.get("output_tokens")),
        "reasoning_tokens": details.get("reasoning_tokens"),
    }
    counts = {name: n for name, n in counts.items() if type(n) is int and n >= 0}
    attempt = replace(attempt, reply=text or refusal, **counts)
    if body.get("error") or ending not in _ENDINGS:
        return replace(attempt, error=str(body.get("error") or f"The reply ended in {ending!r}."))
    if not attempt.reply and _ENDINGS[ending] == "ok" and not (ending and attempt.output_tokens):
        return replace(attempt, error="The server sent no reply.")
    return replace(attempt, status="refused" if refusal else _ENDINGS[ending])


def _parts(message: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    content = message.get("content")
    parts = content if isinstance(content, list) else [{"text": content}]
    return [*parts, {"refusal": message.get("refusal")}]
