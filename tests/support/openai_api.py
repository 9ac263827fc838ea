"""A stand-in for OpenAI's Chat Completions and Responses APIs.

with openai_server(reply=lambda body: "B") as server:
    run(..., model="openai:any-name", base_url=server.url)
    assert "Which" in text_of(server.requests[0])
"""

import json

from tests.support.model_apis import (
    ApiHandler,
    Fault,
    Say,
    StandIn,
    Turn,
    as_text,
    image_in,
    script,
    signature,
    standing_in,
    unanswered,
)

__all__ = ["Fault", "Say", "images_of", "openai_server", "script", "text_of"]

RATE_LIMIT = Fault(429, "Rate limit reached for requests per min.", "rate_limit_exceeded")
SPENT_QUOTA = Fault(429, "You exceeded your current quota.", "insufficient_quota")
BAD_KEY = Fault(401, "Incorrect API key provided.", "invalid_api_key")
UNKNOWN_MODEL = Fault(404, "The model `x` does not exist.", "model_not_found")


_FINISH_REASONS = {"done": "stop", "refused": "stop", "cut": "length", "filtered": "content_filter"}
_INCOMPLETE = {"cut": "max_output_tokens", "filtered": "content_filter"}
_CHAT_ONLY = {"messages", "max_tokens", "max_completion_tokens", "reasoning_effort", "seed"}


def openai_server(reply="A", **rules):
    return standing_in(_Handler, StandIn(reply, **rules), "/v1")


def text_of(body):
    return turns_of(body)[-1].text


def images_of(body):
    return list(turns_of(body)[-1].images)


def turns_of(body):
    turns = []
    for item in body.get("messages") or body["input"]:
        kind, calls = item.get("type"), tuple(call["id"] for call in item.get("tool_calls", ()))
        if kind == "function_call_output":
            turns.append(Turn("tool", *_content(item["output"]), answers=item["call_id"]))
        elif kind == "function_call":
            said = turns.pop() if turns[-1].role == "assistant" else Turn("assistant")
            turns.append(Turn("assistant", said.text, calls=(*said.calls, item["call_id"])))
        elif kind != "reasoning":
            content = _content(item.get("content") or "")
            turns.append(Turn(item["role"], *content, calls, item.get("tool_call_id")))
    return turns


def _content(content):
    if isinstance(content, str):
        return content, ()
    urls = [part["image_url"] for part in content if "image_url" in part]
    images = tuple(image_in(url if isinstance(url, str) else url["url"]) for url in urls)
    return "".join(part.get("text", "") for part in content), images


def _usage(say, sent, written):
    cache = {"cached_tokens": say.cached_tokens, "cache_write_tokens": say.cache_write_tokens}
    return {
        sent: say.input_tokens,
        written: say.bad_count or say.output_tokens,
        "total_tokens": say.input_tokens + say.output_tokens,
        f"{sent}_details": cache,
        f"{written}_details": {"reasoning_tokens": say.reasoning_tokens},
    }


def _is_object(text):
    try:
        return isinstance(json.loads(text), dict)
    except ValueError:
        return False


class _Handler(ApiHandler):
    def objection(self, body):
        path = self.path.partition("?")[0]
        if path not in ("/v1/chat/completions", "/v1/responses"):
            return Fault(404, f"Invalid URL (POST {self.path})")
        if "tool_choice" in body and not body.get("tools"):
            return Fault(400, "'tool_choice' is only allowed when 'tools' are specified.")
        rules = self._responses_rules if path == "/v1/responses" else self._chat_rules
        return rules(body) or unanswered(turns_of(body))

    def _chat_rules(self, body):
        if body["model"].startswith(("gpt-5", "gpt-6", "o3")) and "max_tokens" in body:
            return Fault(400, "Unsupported parameter: 'max_tokens'.", "unsupported_parameter")
        reasons = body.get("reasoning_effort") != "none"
        if body["model"].startswith("gpt-5.6") and body.get("tools") and reasons:
            return Fault(
                400,
                "Function tools with reasoning_effort are not supported in "
                "/v1/chat/completions. Please use /v1/responses instead.",
            )
        if not all("parameters" in tool.get("function", ()) for tool in body.get("tools", ())):
            return Fault(400, "Missing required parameter: 'tools[0].function'.")
        for message in body["messages"]:
            if message["role"] == "tool" and not isinstance(message["content"], str):
                return Fault(400, "Images are only allowed in messages with the role 'user'.")
            calls = message.get("tool_calls", ())
            if not all(_is_object(call["function"]["arguments"]) for call in calls):
                return Fault(400, "The arguments of a call are not valid JSON.")
            signed = [{"data": signature([call["id"] for call in calls])}]
            if calls and self.state.needs_state and message.get("reasoning_details") != signed:
                return Fault(400, "The reasoning of an assistant's tool call is missing.")
        return None

    def _responses_rules(self, body):
        for name in _CHAT_ONLY & body.keys():
            return Fault(400, f"Unknown parameter: '{name}'.", "unknown_parameter")
        if not all("name" in tool for tool in body.get("tools", ())):
            return Fault(400, "Missing required parameter: 'tools[0].name'.")
        items, signed = body["input"], []
        for index, item in enumerate(items):
            if item.get("type") == "reasoning":
                turn = items[index + 1 : index + 1 + int(item["id"].removeprefix("rs_"))]
                if item.get("encrypted_content") != signature(turn):
                    return Fault(400, "A reasoning item is not stored, or lacks what followed it.")
                signed += turn
            unsigned = item.get("type") == "function_call" and item not in signed
            if unsigned and (self.state.needs_state or "id" in item):
                return Fault(400, "A function call came without its required reasoning item.")
        return None

    def answer(self, say, body):
        count = len(turns_of(body))
        calls = {
            f"call_{count}_{index}": {"name": name, "arguments": as_text(arguments)}
            for index, (name, arguments) in enumerate(say.calls)
        }
        write = self._response if "input" in body else self._completion
        self.send(200, {"id": "1", "model": body["model"], **write(say, calls, body)})

    def _completion(self, say, calls, body):
        refused = say.ending == "refused"
        message = {
            "role": "assistant",
            "content": None if refused or (calls and not say.text) else say.text,
            "refusal": say.text if refused else None,
        }
        if say.reasoning is not None:
            message["reasoning_content"] = say.reasoning
        if calls:
            message["reasoning_details"] = [{"data": signature(list(calls))}]
            message["tool_calls"] = [
                {"id": name, "type": "function", "function": call} for name, call in calls.items()
            ]
        finish = _FINISH_REASONS.get(say.ending, say.ending)
        finish = "tool_calls" if calls and finish == "stop" else finish
        return {
            "object": "chat.completion",
            "created": 1,
            "choices": [{"index": 0, "message": message, "finish_reason": finish}],
            "usage": _usage(say, "prompt_tokens", "completion_tokens"),
        }

    def _response(self, say, calls, body):
        part = {"type": "output_text", "text": say.text, "annotations": []}
        part = {"type": "refusal", "refusal": say.text} if say.ending == "refused" else part
        message = {"id": "msg_1", "type": "message", "role": "assistant", "status": "completed"}
        phase = "commentary" if calls else "final_answer"
        output = [{**message, "phase": phase, "content": [part]}] if say.text else []
        output += [
            {"id": f"fc_{name}", "type": "function_call", "call_id": name, **call}
            for name, call in calls.items()
        ]
        summary = [{"type": "summary_text", "text": say.reasoning}] if say.reasoning else []
        reasoning = {"id": f"rs_{len(output)}", "type": "reasoning", "summary": summary}
        if "reasoning.encrypted_content" in body.get("include", ()):
            reasoning["encrypted_content"] = signature(output)
        cut = _INCOMPLETE.get(say.ending)
        status = "completed" if say.ending in ("done", "refused") else say.ending
        return {
            "object": "response",
            "status": "incomplete" if cut else status,
            "error": None,
            "incomplete_details": cut and {"reason": cut},
            "output": [reasoning, *output],
            "usage": _usage(say, "input_tokens", "output_tokens"),
        }

    def error_body(self, fault):
        kind = "server_error" if fault.status >= 500 else "invalid_request_error"
        return {
            "error": {"message": fault.message, "type": kind, "param": None, "code": fault.code}
        }
