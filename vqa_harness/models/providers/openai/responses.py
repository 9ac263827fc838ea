"""Requests and replies of OpenAI's Responses API. The server stores nothing between turns."""

import json
from typing import Any

from vqa_harness.core.message import Message
from vqa_harness.core.request import Request
from vqa_harness.models.api_model import Turn
from vqa_harness.models.base import Reply
from vqa_harness.models.turns import arguments_of, tool_call

PATH = "/responses"


def write_request(request: Request) -> dict[str, Any]:
    items = [item for message in request.messages for item in _items(message)]
    body: dict[str, Any] = {"input": items, "store": False}
    if request.tools:
        # Strict mode would make every optional argument a required one.
        body["tools"] = [{"type": "function", **vars(t), "strict": False} for t in request.tools]
    return body


def _items(message: Message) -> list[dict[str, Any]]:
    if message.role == "assistant":
        said = [{"role": "assistant", "content": message.text}] if message.text else []
        calls = [
            {"type": "function_call", "call_id": call.id, "name": call.name}
            | {"arguments": json.dumps(arguments_of(call))}
            for call in message.tool_calls
        ]
        return message.state or [*said, *calls]
    content = [
        {"type": "input_image", "image_url": picture.data_url(), "detail": "auto"}
        for picture in message.pictures
    ]
    content.append({"type": "input_text", "text": message.text})
    if message.answers:
        return [{"type": "function_call_output", "call_id": message.answers.id, "output": content}]
    return [{"role": message.role, "content": content}]


def read_reply(body: Any) -> Turn:
    items = body["output"]
    messages, reasonings, calls = (
        [item for item in items if item["type"] == kind]
        for kind in ("message", "reasoning", "function_call")
    )
    # What a model says on its way to the answer is no part of the answer.
    final = [message for message in messages if message.get("phase") == "final_answer"]
    parts = [part for message in final or messages for part in message["content"]]
    thoughts = [
        part for item in reasonings for part in item.get("content") or item.get("summary", ())
    ]
    reply = Reply(
        "\n".join(part.get("refusal") or part["text"] for part in parts),
        reasoning="\n\n".join(part["text"] for part in thoughts) or None,
        tool_calls=tuple(tool_call(c["name"], c["arguments"], c["call_id"]) for c in calls),
        state=items,
    )
    if any(part["type"] == "refusal" for part in parts):
        return reply, "refusal"
    return reply, (body.get("incomplete_details") or {}).get("reason") or body.get("status")
