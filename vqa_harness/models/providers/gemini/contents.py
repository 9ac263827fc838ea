"""Requests and replies of generateContent."""

from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from vqa_harness.core.message import Message
from vqa_harness.core.request import Request
from vqa_harness.core.usage import Usage
from vqa_harness.models import turns
from vqa_harness.models.api_model import Turn
from vqa_harness.models.base import Reply
from vqa_harness.models.faults import token_count

if TYPE_CHECKING:
    from google.genai.types import File

# Google's stand-in for the signature of a call that did not come from the model.
NO_SIGNATURE = "skip_thought_signature_validator"


def write_request(request: Request, video: "File | None", text_results: bool) -> dict[str, Any]:
    """`text_results` is for Gemini 2, which takes no picture inside a tool's result."""
    messages = request.messages
    messages = list(turns.pictures_after_results(messages)) if text_results else messages
    # A result may carry only an id that the server gave.
    ids = {part.get("functionCall", {}).get("id") for m in messages for part in m.state or ()}
    contents: list[dict[str, Any]] = [
        {"role": "model" if is_model else "user", "parts": [p for m in run for p in _parts(m, ids)]}
        for is_model, run in turns.by_speaker(messages)
    ]
    if video:
        file = {"fileUri": video.uri, "mimeType": video.mime_type}
        contents[0]["parts"].insert(-1, {"fileData": file})
    body: dict[str, Any] = {"contents": [content for content in contents if content["parts"]]}
    if request.system:
        body["systemInstruction"] = {"parts": [{"text": request.system}]}
    if request.tools:
        functions = [
            {"name": t.name, "description": t.description, "parametersJsonSchema": t.parameters}
            for t in request.tools
        ]
        body["tools"] = [{"functionDeclarations": functions}]
        mode = "NONE" if request.must_answer else "AUTO"
        body["toolConfig"] = {"functionCallingConfig": {"mode": mode}}
    return body


def _parts(message: Message, ids: Collection[str]) -> list[dict[str, Any]]:
    parts: list[dict[str, Any]] = [
        {"inlineData": {"mimeType": p.mime, "data": p.base64()}} for p in message.pictures
    ]
    if call := message.answers:
        result: dict[str, Any] = {"name": call.name, "response": {"output": message.text}}
        more = {"id": call.id if call.id in ids else None, "parts": parts}
        return [{"functionResponse": result | {k: value for k, value in more.items() if value}}]
    parts += [{"text": message.text}] if message.text else []
    for call in message.tool_calls:
        function = {"name": call.name, "args": turns.arguments_of(call)}
        parts.append({"functionCall": function, "thoughtSignature": NO_SIGNATURE})
    return message.state or parts


def read_reply(body: Any) -> Turn:
    if body.get("promptFeedback", {}).get("blockReason"):
        return Reply(""), "BLOCKED_PROMPT"
    candidate = body["candidates"][0]
    parts, finish = candidate.get("content", {}).get("parts", []), candidate.get("finishReason")
    text = "".join(part.get("text", "") for part in parts if not part.get("thought"))
    thoughts = "".join(part.get("text", "") for part in parts if part.get("thought"))
    functions = (part["functionCall"] for part in parts if "functionCall" in part)
    calls = tuple(turns.tool_call(f["name"], f.get("args"), f.get("id")) for f in functions)
    reply = Reply(text, reasoning=thoughts or None, tool_calls=calls, state=parts)
    # The API keeps back a call that it cannot accept. It is the model's own doing all the same.
    if finish in ("MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL") and not calls:
        call = turns.tool_call(turns.MALFORMED_CALL, candidate.get("finishMessage"))
        return replace(reply, tool_calls=(call,), state=None), finish
    return reply, finish


def read_usage(usage: Any) -> Usage | None:
    if not usage["promptTokenCount"]:
        return None
    prompt, tool_prompt, said, thought, cached = (
        token_count(usage.get(f"{name}TokenCount"))
        for name in ("prompt", "toolUsePrompt", "candidates", "thoughts", "cachedContent")
    )
    # Thinking is billed as output, but counted apart from it.
    return Usage(prompt + tool_prompt, said + thought, thought, cached)
