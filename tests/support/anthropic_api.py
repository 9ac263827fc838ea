"""A stand-in for Anthropic's Messages API, which streams its replies."""

import json

from tests.support.model_apis import ApiHandler, Fault, StandIn, standing_in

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


def anthropic_server(reply="A"):
    return standing_in(_Handler, StandIn(reply))


def events_of(say):
    """The events of one streamed reply, with its text in two pieces."""
    usage = {
        "input_tokens": say.input_tokens - say.cached_tokens,
        "cache_read_input_tokens": say.cached_tokens,
        "cache_creation_input_tokens": 0,
        "output_tokens": 1,
    }
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "x", "content": []}
    events = [{"type": "message_start", "message": {**message, "usage": usage}}, {"type": "ping"}]
    blocks = [(k, v) for k, v in (("thinking", say.reasoning), ("text", say.text)) if v]
    for index, (kind, text) in enumerate(blocks):
        block = {"type": kind, kind: ""}
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        for piece in (text[:1], text[1:]):
            delta = {"type": f"{kind}_delta", kind: piece}
            events.append({"type": "content_block_delta", "index": index, "delta": delta})
        events.append({"type": "content_block_stop", "index": index})
    details = {"thinking_tokens": say.reasoning_tokens}
    end = {
        "type": "message_delta",
        "delta": {"stop_reason": _STOP_REASONS[say.ending], "stop_sequence": None},
        "usage": {"output_tokens": say.output_tokens, "output_tokens_details": details},
    }
    return [*events, end, {"type": "message_stop"}]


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
        return None

    def answer(self, say, body):
        self.fail(streamed(events_of(say)))

    def error_body(self, fault):
        kind = _ERROR_TYPES.get(fault.status, "api_error")
        return {"type": "error", "error": {"type": kind, "message": fault.message}}
