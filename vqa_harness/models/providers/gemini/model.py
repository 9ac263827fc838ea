"""`gemini:` models: the Gemini API's generateContent, with whole videos."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from vqa_harness.core.errors import FatalError, InputError, TransientError
from vqa_harness.core.request import MediaLimits, Request
from vqa_harness.core.usage import Usage
from vqa_harness.models import faults, options
from vqa_harness.models.base import Connection, ModelSettings, Reply
from vqa_harness.models.endpoint import DEFAULT_CONCURRENCY, endpoint_of
from vqa_harness.models.faults import Failure, token_count
from vqa_harness.models.providers.gemini.uploads import Uploads
from vqa_harness.models.traits import gemini_version, traits
from vqa_harness.system.extras import require

if TYPE_CHECKING:
    from google.genai import Client, types

LEVELS = ("minimal", "low", "medium", "high", "xhigh")
# Gemini 2.5 takes a number of tokens. The highest is the most that Flash allows.
BUDGETS = {"none": 0, "low": 1024, "medium": 8192, "high": 24_576}
MAX_TEMPERATURE = 2.0
MAX_TOKENS = 65_536
OLDER_MAX_TOKENS = 8_192
MAX_CONNECTIONS = 1000
# A request with inline images may take 20 MB after base64.
LIMITS = MediaLimits(max_images=100, max_total_bytes=14_500_000, takes_video=True)

_RESERVED = {
    **dict.fromkeys(("model", "contents", "generationConfig.candidateCount")),
    "generationConfig.temperature": "--temperature",
    "generationConfig.maxOutputTokens": "--max-tokens",
}
_THINKING = "generationConfig.thinkingConfig"
_CUT_OFF = ("MAX_TOKENS", "CONTINUATION")
_BLOCKED = (
    *("SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII"),
    *("IMAGE_SAFETY", "IMAGE_PROHIBITED_CONTENT", "ESCALATION", "MODEL_ARMOR"),
)


class GeminiModel:
    concurrency = DEFAULT_CONCURRENCY
    _client: "Client | None" = None
    _uploads: Uploads

    def __init__(self, settings: ModelSettings, connection: Connection) -> None:
        self._endpoint = endpoint_of(settings, connection)
        _check(settings)
        self.settings = replace(
            settings,
            base_url=self._endpoint.base_url,
            max_tokens=settings.max_tokens or _default_max_tokens(settings.name),
        )
        self.limits = replace(LIMITS, max_images=settings.max_images or LIMITS.max_images)
        self._config = _config(self.settings)

    def start(self) -> None:
        require("gemini", "google.genai")
        import httpx2
        from google import genai

        endpoint = self._endpoint
        pool = httpx2.Limits(max_connections=MAX_CONNECTIONS)
        self._client = genai.Client(
            vertexai=False,
            api_key=endpoint.read_key(),
            http_options={
                "base_url": endpoint.root,
                # The SDK's default, v1, lacks the "-latest" names.
                "api_version": "v1beta",
                "timeout": max(1, round(endpoint.timeout_s * 1000)),
                "retry_options": {"attempts": 1},
                "client_args": {"limits": pool, "params": endpoint.query or None},
            },
        )
        self._uploads = Uploads(self._client, endpoint.timeout_s)

    def ask(self, request: Request) -> Reply:
        import httpx2
        from google.genai import errors

        try:
            with faults.reading_reply(self._endpoint):
                return _read_reply(self._generate(request))
        except errors.APIError as error:
            failure = Failure(error.code, error.details, getattr(error.response, "headers", {}))
        except httpx2.RequestError as error:
            raise faults.no_answer(error, self._endpoint) from None
        if request.video and failure.status in (403, 404) and "the file" in failure.text:
            self._uploads.forget(request.video)
            raise TransientError("The uploaded video has expired, and will be uploaded again.")
        sent = options.merged(self._config, self.settings.extra_body)
        raise faults.error_for(failure, self._endpoint, sent)

    def close(self) -> None:
        if self._client is not None:
            self._uploads.delete_all()
            self._client.close()

    def _generate(self, request: Request) -> "types.GenerateContentResponse":
        from google.genai import types

        assert self._client is not None, "start() comes first"
        parts = [types.Part.from_bytes(data=p.data, mime_type=p.mime) for p in request.pictures]
        if request.video is not None:
            file = self._uploads.ready(request.video)
            parts.append(types.Part.from_uri(file_uri=file.uri or "", mime_type=file.mime_type))
        parts.append(types.Part(text=request.text))
        extra_body = dict(self.settings.extra_body or {}) or None
        return self._client.models.generate_content(
            model=self.settings.name,
            contents=types.Content(role="user", parts=parts),
            config=types.GenerateContentConfig(
                **self._config,
                automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
                http_options=types.HttpOptions(extra_body=extra_body),
            ),
        )


def _check(settings: ModelSettings) -> None:
    by_effort = (f"{_THINKING}.thinkingLevel", f"{_THINKING}.thinkingBudget")
    reserved = dict.fromkeys(by_effort if settings.effort else (), "--effort")
    options.check_extra_body(settings, {**_RESERVED, **reserved})
    options.check_temperature(settings, MAX_TEMPERATURE)
    if settings.temperature is not None and not traits(settings).takes_temperature:
        raise InputError(f"{settings.spec} ignores a --temperature. Leave it out.")
    if not re.fullmatch(r"(?:\w+/)?\w[\w.-]*", settings.name):
        raise InputError(f"{settings.name!r} is not a Gemini name, such as gemini-3.7-flash.")
    version = gemini_version(settings.name)
    if version is None or version >= (3, 0):
        options.check_effort(settings, LEVELS)
    elif version == (2, 5):
        # Pro cannot stop thinking.
        efforts = [name for name, budget in BUDGETS.items() if budget or "pro" not in settings.name]
        options.check_effort(settings, efforts)
    else:
        options.check_effort(settings, ())


def _default_max_tokens(name: str) -> int:
    older = "gemma" in name or (gemini_version(name) or (2, 5)) < (2, 5)
    return OLDER_MAX_TOKENS if older else MAX_TOKENS


def _config(settings: ModelSettings) -> dict[str, Any]:
    config: dict[str, Any] = {"max_output_tokens": settings.max_tokens}
    if settings.temperature is not None:
        config["temperature"] = settings.temperature
    thinking: dict[str, Any] = {"include_thoughts": True} if traits(settings).reasoning else {}
    if settings.effort is not None and gemini_version(settings.name) == (2, 5):
        thinking["thinking_budget"] = BUDGETS[settings.effort]
    elif settings.effort is not None:
        thinking["thinking_level"] = settings.effort.upper()
    return {**config, "thinking_config": thinking} if thinking else config


def _read_reply(response: "types.GenerateContentResponse") -> Reply:
    usage = _read_usage(response.usage_metadata)
    if response.prompt_feedback and response.prompt_feedback.block_reason:
        return Reply("", "refused", usage=usage)
    if not response.candidates:
        raise ValueError("no candidate")
    candidate = response.candidates[0]
    parts = (candidate.content.parts if candidate.content else None) or []
    text = "".join(part.text or "" for part in parts if not part.thought)
    thoughts = "".join(part.text or "" for part in parts if part.thought) or None
    finish = candidate.finish_reason.value if candidate.finish_reason else None
    if finish in _CUT_OFF:
        return Reply(text, "truncated", thoughts, usage)
    if finish in _BLOCKED:
        return Reply(text, "refused", thoughts, usage)
    if finish == "PUP_LIMITED_DISABLED":
        raise FatalError("Google has limited this account under its use policy. Use another key.")
    # A call to a tool that was never offered is the model's own doing, and so its reply.
    if finish in ("STOP", "MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL"):
        return Reply(text, "ok", thoughts, usage)
    raise TransientError(f"Gemini gave up in the middle of a reply (finish reason {finish}).")


def _read_usage(usage: "types.GenerateContentResponseUsageMetadata | None") -> Usage | None:
    if usage is None or usage.prompt_token_count is None:
        return None
    # Thinking is billed as output, but counted apart from it.
    thinking = token_count(usage.thoughts_token_count)
    sent = token_count(usage.prompt_token_count) + token_count(usage.tool_use_prompt_token_count)
    return Usage(
        input_tokens=sent,
        output_tokens=token_count(usage.candidates_token_count) + thinking,
        reasoning_tokens=thinking,
        cached_tokens=token_count(usage.cached_content_token_count),
    )
