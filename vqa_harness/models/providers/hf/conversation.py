"""A conversation as a chat template takes it, and the thinking and tool calls in a reply."""

from bisect import bisect_left
from dataclasses import replace
from functools import partial
from typing import Any

from vqa_harness.core.errors import FatalError
from vqa_harness.core.message import Message
from vqa_harness.core.request import Request
from vqa_harness.models import turns
from vqa_harness.models.base import Reply
from vqa_harness.models.providers.hf.weights import Weights

# What opens and what closes the thinking: of most models, of Gemma 4, and of Magistral.
THINKING_TAGS = (
    ("<think>", "</think>"),
    ("<|channel>thought", "<channel|>"),
    ("[THINK]", "[/THINK]"),
)


def write_request(request: Request) -> dict[str, Any]:
    """Arguments for `apply_chat_template`. Few templates show a picture inside a tool's result."""
    messages = list(map(_message, turns.pictures_after_results(request.messages)))
    tools = [{"type": "function", "function": vars(tool)} for tool in request.tools]
    return {"conversation": messages, **({"tools": tools} if tools else {})}


def _message(message: Message) -> dict[str, Any]:
    content: list[dict[str, Any]] = [{"type": "image", "image": i} for i in message.images]
    content.append({"type": "text", "text": message.text})
    turn: dict[str, Any] = {"role": message.role, "content": content, **(message.state or {})}
    if message.answers:
        turn.update(name=message.answers.name, tool_call_id=message.answers.id)
    for call in message.tool_calls:
        function = {"name": call.name, "arguments": turns.arguments_of(call)}
        entry = {"id": call.id, "type": "function", "function": function}
        turn.setdefault("tool_calls", []).append(entry)
    return turn


def call_format(weights: Weights, name: str) -> dict[str, Any]:
    """How this model writes tool calls, as its tokenizer or transformers' own server knows it."""
    from transformers.cli.serving.utils import get_response_template

    found = get_response_template(weights.processor, weights.model.config) or {}
    if not weights.has_tools:
        raise FatalError(f"The chat template of {name} has no tools. Run it without --tools.")
    if "tool_calls" not in found.get("fields", ()):
        raise FatalError(
            f"transformers cannot read the tool calls of {name}. Serve it with vLLM, and use "
            "openai: with --base-url."
        )
    return found


def with_tool_calls(reply: Reply, tokenizer: Any, written: list[int], **how: Any) -> Reply:
    """The reply with its calls taken out of its text. `how` goes to `parse_response`."""
    try:
        parsed = tokenizer.parse_response(written, **how)
        functions = [call["function"] for call in parsed.get("tool_calls") or ()]
        calls = [turns.tool_call(each["name"], each.get("arguments")) for each in functions]
    except (ValueError, LookupError, TypeError):
        parsed, calls = {}, [turns.tool_call(turns.MALFORMED_CALL, reply.text)]
    text = parsed.get("content") or ""
    return replace(reply, text=text.strip(), tool_calls=tuple(calls)) if calls else reply


def split_thinking(
    tokenizer: Any, prompt: list[int], written: list[int]
) -> tuple[str, str | None, int]:
    """The answer, the reasoning before it, and the number of tokens of that reasoning.

    A template may open the thinking block itself, and the tags may be special tokens. Either way
    the plain text would not show that a letter was only a thought.
    """

    def plain(ids: list[int]) -> str:
        return str(tokenizer.decode(ids, skip_special_tokens=True)).strip()

    def holds(tag: str, count: int) -> bool:
        return tag in tokenizer.decode(written[:count])

    raw, before = tokenizer.decode(written), tokenizer.decode(prompt[-8:]).rstrip()
    for start, end in THINKING_TAGS:
        if end in raw:
            count = bisect_left(range(len(written)), True, key=partial(holds, end))
            # The last token of the tag may also hold the start of the answer.
            thoughts, _, spill = plain(written[:count]).partition(end)
            answer = spill + tokenizer.decode(written[count:], skip_special_tokens=True)
        elif before.endswith(start) or raw.lstrip().startswith(start):
            answer, thoughts, count = "", plain(written), len(written)
        else:
            continue
        # Of Gemma's opener, only the first half is a special token.
        thoughts = thoughts.removeprefix(start).removeprefix(start.partition(">")[2])
        return answer.strip(), thoughts.strip() or None, count
    return plain(written), None, 0
