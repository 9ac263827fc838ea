"""A stand-in for the Gemini API: generateContent, and the resumable uploads of its file store."""

import json
import re
from dataclasses import dataclass, field

from tests.support.model_apis import (
    ApiHandler,
    Fault,
    StandIn,
    Turn,
    image_in,
    signature,
    standing_in,
    unanswered,
)

_RPC = "type.googleapis.com/google.rpc"
_STATUSES = {
    400: "INVALID_ARGUMENT",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    503: "UNAVAILABLE",
}
# Gemini has no mark for a model's own refusal.
_FINISH_REASONS = {"done": "STOP", "cut": "MAX_TOKENS", "refused": "STOP", "filtered": "SAFETY"}


def _error(status, message, details=()):
    name = _STATUSES.get(status, "INTERNAL")
    return {"error": {"code": status, "message": message, "status": name, "details": list(details)}}


def over_quota(period, retry_delay="0s"):
    """Both kinds of 429 have the same words. Only the quota's id tells a minute from a day."""
    violation = {"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel"}
    details = [
        {"@type": f"{_RPC}.QuotaFailure", "violations": [violation]},
        {"@type": f"{_RPC}.RetryInfo", "retryDelay": retry_delay},
    ]
    message = "You exceeded your current quota, please check your plan and billing details."
    return Fault(429, body=_error(429, message, details))


RATE_LIMIT = over_quota("Minute")
SPENT_QUOTA = over_quota("Day")
BAD_KEY = Fault(400, "API key not valid. Please pass a valid API key.")
UNKNOWN_MODEL = Fault(404, "models/x is not found for API version v1beta.")


@dataclass
class Upload:
    """`opening` is all that the client said of the file: headers and body."""

    opening: str
    mime: str
    polls_left: int
    data: bytes = b""
    deleted: bool = False


@dataclass
class GeminiStandIn(StandIn):
    uploads: list = field(default_factory=list)
    polls_needed: int = 1
    final_state: str = "ACTIVE"


def gemini_server(reply="A", **file_store):
    return standing_in(_Handler, GeminiStandIn(reply, **file_store))


def turns_of(body):
    """A call without an id goes by its name."""
    system = body.get("systemInstruction")
    turns = [Turn("system", *_content(system["parts"]))] if system else []
    for content in body["contents"]:
        parts = content["parts"]
        for result in (part["functionResponse"] for part in parts if "functionResponse" in part):
            said, images = result["response"]["output"], _content(result.get("parts", ()))[1]
            turns.append(Turn("tool", said, images, answers=result.get("id", result["name"])))
        if rest := [part for part in parts if "functionResponse" not in part]:
            calls = [part["functionCall"] for part in rest if "functionCall" in part]
            role = "assistant" if content["role"] == "model" else content["role"]
            turns.append(Turn(role, *_content(rest), tuple(c.get("id", c["name"]) for c in calls)))
    return turns


def _content(parts):
    images = tuple(image_in(part["inlineData"]["data"]) for part in parts if "inlineData" in part)
    return "".join(part.get("text", "") for part in parts if not part.get("thought")), images


def _signature(parts):
    return signature([{**part, "thoughtSignature": None} for part in parts])


class _Handler(ApiHandler):
    def do_POST(self):
        if self.path.startswith("/upload/v1beta/files"):
            self._open_upload()
        elif self.path.startswith("/sessions/"):
            self._take_chunk()
        else:
            super().do_POST()

    def do_GET(self):
        self.body()
        self._upload().polls_left -= 1
        self.send(200, self._file())

    def do_DELETE(self):
        self.body()
        self._upload().deleted = True
        self.send(200, {})

    def _open_upload(self):
        opening = f"{self.headers}{self.body().decode()}"
        mime = self.headers["X-Goog-Upload-Header-Content-Type"]
        with self.state.lock:
            number = len(self.state.uploads)
            self.state.uploads.append(Upload(opening, mime, self.state.polls_needed))
        self.send(200, {}, {"x-goog-upload-url": f"{self.state.url}/sessions/{number}"})

    def _take_chunk(self):
        self._upload().data += self.body()
        last = "finalize" in self.headers["X-Goog-Upload-Command"]
        status = {"x-goog-upload-status": "final" if last else "active"}
        self.send(200, {"file": self._file()} if last else {}, status)

    def _number(self):
        return int(self.path.partition("?")[0].rpartition("/")[2])

    def _upload(self):
        return self.state.uploads[self._number()]

    def _file(self):
        name, upload = f"files/{self._number()}", self._upload()
        state = "PROCESSING" if upload.polls_left > 0 else self.state.final_state
        uri = f"{self.state.url}/v1beta/{name}"
        return {"name": name, "uri": uri, "mimeType": upload.mime, "state": state}

    def objection(self, body):
        if not re.match(r"/v1beta/models/[\w.-]+:generateContent", self.path):
            return Fault(404, "Not Found")
        for number in re.findall(r'/v1beta/files/(\d+)"', json.dumps(body)):
            upload = self.state.uploads[int(number)]
            if upload.deleted:
                return Fault(403, f"You do not have permission to access the File {number}.")
            if upload.polls_left > 0:
                return Fault(400, f"The File {number} is not in an ACTIVE state.")
        return self._broken_rule(body) or unanswered(turns_of(body))

    def _broken_rule(self, body):
        from google.genai import types

        try:
            # The SDK's types know every field of the API.
            for content in body["contents"]:
                types.Content.model_validate(content)
            types.GenerateContentConfig(tools=body.get("tools"), tool_config=body.get("toolConfig"))
        except ValueError as error:
            return Fault(400, f"Invalid JSON payload received. {error}")
        for parts in (content["parts"] for content in body["contents"]):
            pictured = any("parts" in part.get("functionResponse", ()) for part in parts)
            if pictured and "gemini-2" in self.path:
                return Fault(400, "Multimodal function responses are not supported for this model.")
            first = next((part for part in parts if "functionCall" in part), None)
            excused = [] if self.state.needs_state else ["skip_thought_signature_validator"]
            if first and first.get("thoughtSignature") not in [_signature(parts), *excused]:
                return Fault(400, "Function call is missing a thought_signature.")
        return None

    def answer(self, say, body):
        parts = [{"text": say.reasoning, "thought": True}] if say.reasoning else []
        parts += [{"text": say.text}] if say.text else []
        ending = {"finishReason": _FINISH_REASONS.get(say.ending, say.ending)}
        calls = [{"functionCall": {"name": name, "args": args}} for name, args in say.calls]
        if raw := [args for _, args in say.calls if isinstance(args, str)]:
            ending = {"finishReason": "MALFORMED_FUNCTION_CALL", "finishMessage": raw[0]}
        elif calls:
            # Gemini 2 gives its calls no ids.
            for index, part in enumerate(calls if "gemini-2" not in self.path else ()):
                part["functionCall"]["id"] = f"call-{len(body['contents'])}-{index}"
            parts += calls
            calls[0]["thoughtSignature"] = _signature(parts)
        content = {"role": "model", "parts": parts} if parts else {"role": "model"}
        usage = {
            "promptTokenCount": say.input_tokens,
            "cachedContentTokenCount": say.cached_tokens,
            "candidatesTokenCount": say.output_tokens - say.reasoning_tokens,
            "thoughtsTokenCount": say.reasoning_tokens,
            "totalTokenCount": say.input_tokens + say.output_tokens,
        }
        candidate = {"content": content, **ending}
        counts = {name: count for name, count in usage.items() if count}
        counts = dict.fromkeys(usage, say.bad_count) if say.bad_count else counts
        self.send(200, {"candidates": [candidate], "usageMetadata": counts})

    def error_body(self, fault):
        return _error(fault.status, fault.message)
