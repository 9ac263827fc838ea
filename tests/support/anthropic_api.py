"""A stand-in for Anthropic's Messages API, which streams its replies."""

import json

from tests.support.model_apis import (
    ApiHandler,
    Fault,
    StandIn,
    Turn,
    as_text,
    image_in,
    signature,
    standing_in,
    unanswered,
)

RATE_LIMIT = Fault(429, "This request would exceed your organization's rate limit per minute.")
SPENT_QUOTA = Fault(400, "Your credit balance is too low to access the Anthropic API.")
BAD_KEY = Fault(401, "invalid x-api-key")
UNKNOWN_MODEL = Fault(404, "model: x")

_ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}
_STOP_REASONS = {"done": "end_turn", "cut": "max_tokens", "refused": "refusal"}


def anthropic_server(reply="A", **rules):
    return standing_in(_Handler, StandIn(reply, **rules))


def turns_of(body):
    turns = [Turn("system", body["system"])] if "system" in body else []
    for message in body["messages"]:
        rest = list(message["content"])
        # Results count only at the start of a message.
        while rest and rest[0]["type"] == "tool_result":
            result = rest.pop(0)
            turns.append(Turn("tool", *_content(result["content"]), answers=result["tool_use_id"]))
        if rest:
            calls = tuple(block["id"] for block in rest if block["type"] == "tool_use")
            turns.append(Turn(message["role"], *_content(rest), calls))
    return turns


def _content(blocks):
    images = tuple(image_in(each["source"]["data"]) for each in blocks if each["type"] == "image")
    return "".join(each.get("text", "") for each in blocks), images


def _bound(body, messages, thinking):
    """Thinking is bound to all that came before it."""
    return signature(body.get("system"), body.get("tools"), messages, thinking)


def events_of(say, body=None):
    """The events of one streamed reply, with each text in two pieces."""
    usage = {
        "input_tokens": say.input_tokens - say.cached_tokens - say.cache_write_tokens,
        "cache_read_input_tokens": say.cached_tokens,
        "cache_creation_input_tokens": say.cache_write_tokens,
        "output_tokens": 1,
    }
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "x", "content": []}
    events = [{"type": "message_start", "message": {**message, "usage": usage}}, {"type": "ping"}]
    for index, (block, deltas) in enumerate(_blocks(say, body or {"messages": []})):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        events.append({"type": "content_block_stop", "index": index})
    details = {"thinking_tokens": say.reasoning_tokens}
    stop = (
        "tool_use"
        if say.calls and say.ending == "done"
        else _STOP_REASONS.get(say.ending, say.ending)
    )
    end = {
        "type": "message_delta",
        "delta": {"stop_reason": stop, "stop_sequence": None},
        "usage": {
            "output_tokens": say.bad_count or say.output_tokens,
            "output_tokens_details": details,
        },
    }
    return [*events, end, {"type": "message_stop"}]


def _blocks(say, body):
    def pieces(kind, name, text):
        return [{"type": f"{kind}_delta", name: piece} for piece in (text[:1], text[1:])]

    if say.reasoning or say.calls:
        thinking = say.reasoning or ""
        signed = {"type": "signature_delta", "signature": _bound(body, body["messages"], thinking)}
        block = {"type": "thinking", "thinking": "", "signature": ""}
        yield block, [*pieces("thinking", "thinking", thinking), signed]
    if say.text:
        yield {"type": "text", "text": ""}, pieces("text", "text", say.text)
    for index, (name, arguments) in enumerate(say.calls):
        call = {"id": f"toolu_{len(body['messages'])}_{index}", "name": name, "input": {}}
        yield {"type": "tool_use", **call}, pieces("input_json", "partial_json", as_text(arguments))


def streamed(events):
    """A step that sends exactly these events."""
    lines = "".join(f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in events)
    return Fault(200, body=lines.encode(), headers={"Content-Type": "text/event-stream"})


class _Handler(ApiHandler):
    def objection(self, body):
        if self.path.partition("?")[0] != "/v1/messages":
            return Fault(404, "Not Found")
        if "anthropic-version" not in self.headers or "max_tokens" not in body:
            return Fault(400, "anthropic-version and max_tokens are required")
        if not all("input_schema" in tool for tool in body.get("tools", ())):
            return Fault(400, "tools.0.input_schema: Field required")
        for index, message in enumerate(body["messages"]):
            if problem := self._problem(body, index, message):
                return Fault(400, f"messages.{index}: {problem}")
        return unanswered(turns_of(body))

    def _problem(self, body, index, message):
        blocks = message["content"]
        if message["role"] not in ("user", "assistant") or not blocks:
            return "must be the user's or the assistant's, and have content"
        if any(block["type"] == "text" and not block["text"].strip() for block in blocks):
            return "text content blocks must be non-empty"
        calls = [block for block in blocks if block["type"] == "tool_use"]
        if not all(isinstance(call["input"], dict) and len(call) == 4 for call in calls):
            return "a tool_use block has a type, an id, a name, and an object as its input"
        first = blocks[0]
        if first["type"] != "thinking":
            return "expected a signed block first" if calls and self.state.needs_state else None
        if first["signature"] != _bound(body, body["messages"][:index], first["thinking"]):
            return "invalid signature"
        return None

    def answer(self, say, body):
        self.fail(streamed(events_of(say, body)))

    def error_body(self, fault):
        kind = _ERROR_TYPES.get(fault.status, "api_error")
        return {"type": "error", "error": {"type": kind, "message": fault.message}}
