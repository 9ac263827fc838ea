"""A stand-in for OpenAI's Chat Completions API.

with openai_server(reply=lambda body: "B") as server:
    run(..., model="openai:any-name", base_url=server.url)
    assert "Which" in text_of(server.requests[0])
"""

import base64
import io

from PIL import Image

from tests.support.model_apis import ApiHandler, Fault, Say, StandIn, script, standing_in

__all__ = ["Fault", "Say", "images_of", "openai_server", "script", "text_of"]

RATE_LIMIT = Fault(429, "Rate limit reached for requests per min.", "rate_limit_exceeded")
SPENT_QUOTA = Fault(429, "You exceeded your current quota.", "insufficient_quota")
BAD_KEY = Fault(401, "Incorrect API key provided.", "invalid_api_key")
UNKNOWN_MODEL = Fault(404, "The model `x` does not exist.", "model_not_found")


def openai_server(reply="A"):
    return standing_in(_Handler, StandIn(reply), "/v1")


def text_of(body):
    return "".join(part["text"] for part in _parts(body) if part["type"] == "text")


def images_of(body):
    urls = [part["image_url"]["url"] for part in _parts(body) if part["type"] == "image_url"]
    return [Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))) for url in urls]


def _parts(body):
    content = body["messages"][-1]["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


class _Handler(ApiHandler):
    def objection(self, body):
        if self.path.partition("?")[0] != "/v1/chat/completions":
            return Fault(404, f"Invalid URL (POST {self.path})")
        if body["model"].startswith(("gpt-5", "gpt-6", "o3")) and "max_tokens" in body:
            return Fault(400, "Unsupported parameter: 'max_tokens'.", "unsupported_parameter")
        return None

    def answer(self, say, body):
        refused = say.ending == "refused"
        message = {
            "role": "assistant",
            "content": None if refused else say.text,
            "refusal": say.text if refused else None,
        }
        if say.reasoning is not None:
            message["reasoning_content"] = say.reasoning
        finish = "length" if say.ending == "cut" else "stop"
        completion = {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "created": 1,
            "model": body["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": finish}],
            "usage": {
                "prompt_tokens": say.input_tokens,
                "completion_tokens": say.output_tokens,
                "total_tokens": say.input_tokens + say.output_tokens,
                "prompt_tokens_details": {"cached_tokens": say.cached_tokens},
                "completion_tokens_details": {"reasoning_tokens": say.reasoning_tokens},
            },
        }
        self.send(200, completion)

    def error_body(self, fault):
        kind = "server_error" if fault.status >= 500 else "invalid_request_error"
        return {
            "error": {"message": fault.message, "type": kind, "param": None, "code": fault.code}
        }
