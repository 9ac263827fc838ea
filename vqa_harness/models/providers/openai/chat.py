"""Requests and replies of Chat Completions, which most servers speak."""

import base64
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from vqa_harness.core.errors import RequestError
from vqa_harness.core.message import Message, ToolCall
from vqa_harness.core.request import Request
from vqa_harness.core.usage import Usage
from vqa_harness.models.api_model import Turn
from vqa_harness.models.base import Reply
from vqa_harness.models.faults import token_count
from vqa_harness.models.turns import arguments_of, pictures_after_results, tool_call, video_mime

PATH = "/chat/completions"
# Where servers put the reasoning, or its signature, that they want back.
_STATE_FIELDS = ("reasoning_content", "reasoning", "reasoning_details", "extra_content")


def write_request(request: Request) -> dict[str, Any]:
    body: dict[str, Any] = {
        "messages": list(map(_message, pictures_after_results(request.messages)))
    }
    if request.tools:
        body["tools"] = [{"type": "function", "function": vars(tool)} for tool in request.tools]
    return body


def _message(message: Message) -> dict[str, Any]:
    if message.role == "assistant":
        return message.state or _assistant(message.text, message.tool_calls)
    if message.answers:
        return {"role": "tool", "tool_call_id": message.answers.id, "content": message.text}
    if message.role == "system":
        return {"role": "system", "content": message.text}
    media = [{"type": "image_url", "image_url": {"url": p.data_url()}} for p in message.pictures]
    if message.video:
        media.append({"type": "video_url", "video_url": {"url": _data_url(message.video)}})
    return {"role": "user", "content": [*media, {"type": "text", "text": message.text}]}


def _data_url(video: Path) -> str:
    try:
        return f"data:{video_mime(video)};base64,{base64.b64encode(video.read_bytes()).decode()}"
    except OSError as error:
        raise RequestError(f"Cannot read the video {video}: {error.strerror}.") from None


def _assistant(text: str, calls: Sequence[ToolCall]) -> dict[str, Any]:
    message: dict[str, Any] = {"role": "assistant", "content": text}
    for call in calls:
        function = {"name": call.name, "arguments": json.dumps(arguments_of(call))}
        entry = {"id": call.id, "type": "function", "function": function}
        message.setdefault("tool_calls", []).append(entry)
    return message


def read_reply(body: Any) -> Turn:
    choice = body["choices"][0]
    message, finish = choice["message"], str(choice.get("finish_reason") or "").lower() or None
    content, asked = message.get("content"), message.get("tool_calls") or []
    text = _text(content, "text")
    refusal = _text(message.get("refusal"), "text") or _text(content, "refusal")
    if content is None and not (finish or refusal or asked):
        raise ValueError("neither content nor a finish reason")
    if finish == "tool_calls" and not (text or asked):
        raise ValueError("a turn that ends in tool calls, and holds none")
    calls = tuple(
        tool_call(each["function"]["name"], each["function"].get("arguments"), each.get("id"))
        for each in asked
    )
    state = _assistant(text, calls) | _state_in(message)
    for entry, each in zip(state.get("tool_calls", ()), asked, strict=True):
        entry.update(_state_in(each))
    reasoning = message.get("reasoning_content") or message.get("reasoning")
    reply = Reply(
        text or refusal,
        reasoning=reasoning if isinstance(reasoning, str) else None,
        tool_calls=calls,
        state=state,
    )
    # OpenRouter calls a model's own refusal a content filter, and gives the true reason apart.
    return reply, "refusal" if refusal or choice.get(
        "native_finish_reason"
    ) == "refusal" else finish


def _state_in(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: fields[name] for name in _STATE_FIELDS if fields.get(name) is not None}


def _text(content: Any, kind: str) -> str:
    """The `text` or the `refusal` in a string or in a list of parts."""
    if content is None or isinstance(content, str):
        return (content or "") if kind == "text" else ""
    return "".join(part[kind] for part in content if part["type"] in (kind, f"output_{kind}"))


def read_usage(usage: Any) -> Usage | None:
    """OpenAI's two APIs count alike, under other names."""
    is_chat = "prompt_tokens" in usage
    input_name = "prompt_tokens" if is_chat else "input_tokens"
    output_name = "completion_tokens" if is_chat else "output_tokens"
    sent, total = token_count(usage[input_name]), token_count(usage.get("total_tokens"))
    if not sent or (usage.get(output_name) is None and not total):
        return None
    # Some servers leave reasoning out of the completion's count, but not out of the total.
    written = max(token_count(usage.get(output_name)), total - sent)
    inputs, outputs = (usage.get(f"{name}_details") or {} for name in (input_name, output_name))
    reasoning = min(token_count(outputs.get("reasoning_tokens")), written)
    cached = min(token_count(inputs.get("cached_tokens")), sent)
    stored = min(token_count(inputs.get("cache_write_tokens")), sent - cached)
    return Usage(sent, written, reasoning, cached, stored)
