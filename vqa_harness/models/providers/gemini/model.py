"""`gemini:` models: the Gemini API's generateContent, with whole videos."""

import json
import math
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from vqa_harness.core.errors import FatalError, InputError, ModelError, TransientError
from vqa_harness.core.request import MediaLimits, Request
from vqa_harness.models import faults, options
from vqa_harness.models.api_model import ApiModel, Bill, Ending, Turn
from vqa_harness.models.base import ModelSettings, Provider, Reply, Service, Traits
from vqa_harness.models.faults import Failure
from vqa_harness.models.providers.gemini.contents import read_reply, read_usage, write_request
from vqa_harness.models.providers.gemini.uploads import MAX_VIDEO_BYTES, Uploads
from vqa_harness.models.traits import Version, traits, version_in
from vqa_harness.system.extras import require

SERVICE = Service(
    "https://generativelanguage.googleapis.com",
    "GOOGLE_GEMINI_BASE_URL",
    ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
)
LEVELS = ("minimal", "low", "medium", "high", "xhigh")
# Gemini 2.5 takes a number of tokens. The highest is the most that Flash allows.
BUDGETS = {"none": 0, "low": 1024, "medium": 8192, "high": 24_576}
MAX_TEMPERATURE = 2.0
MAX_TOKENS = 65_536
OLDER_MAX_TOKENS = 8_192
MAX_CONNECTIONS = 1000
# A request with inline images may take 20 MB after base64.
LIMITS = MediaLimits(
    max_images=100,
    max_total_bytes=14_500_000,
    takes_video=True,
    can_take_video=True,
    max_video_bytes=MAX_VIDEO_BYTES,
    max_patches=None,
)
IMAGE_TOKENS = 1120
OLDER_TILE_TOKENS = 258
# For a second of video: its one frame, and its sound.
OLDER_VIDEO_TOKENS_PER_S = (OLDER_TILE_TOKENS, 32)

_RESERVED = {
    **dict.fromkeys(("model", "contents", "generationConfig.candidateCount")),
    "generationConfig.temperature": "--temperature",
    "generationConfig.maxOutputTokens": "--max-tokens",
}
_BY_EFFORT = [f"generationConfig.thinkingConfig.thinking{name}" for name in ("Level", "Budget")]
_ENDINGS: dict[Ending, tuple[str | None, ...]] = {
    "ok": ("STOP", "MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL"),
    "truncated": ("MAX_TOKENS", "CONTINUATION"),
    "blocked": (
        "BLOCKED_PROMPT",
        *("SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII"),
        *("IMAGE_SAFETY", "IMAGE_PROHIBITED_CONTENT", "ESCALATION", "MODEL_ARMOR"),
    ),
    "broken": (None, "OTHER", "MALFORMED_RESPONSE"),
}


class GeminiModel(ApiModel):
    endings = _ENDINGS
    _uploads: Uploads

    def _resolve(self, settings: ModelSettings) -> tuple[ModelSettings, MediaLimits]:
        _check(settings)
        older = "gemma" in settings.name or (_version(settings.name) or (2, 5)) < (2, 5)
        longest = OLDER_MAX_TOKENS if older else MAX_TOKENS
        return replace(settings, max_tokens=settings.max_tokens or longest), LIMITS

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

    def forget(self, video: Path) -> None:
        if self._client is not None:
            self._uploads.forget(video)

    def close(self) -> None:
        if self._client is not None:
            self._uploads.delete_all()
        super().close()

    def _parameters(self, request: Request) -> dict[str, Any]:
        settings = self.settings
        thinking: dict[str, Any] = {"include_thoughts": True} if traits(settings).reasoning else {}
        if settings.effort is not None and _version(settings.name) == (2, 5):
            thinking["thinking_budget"] = BUDGETS[settings.effort]
        elif settings.effort is not None:
            thinking["thinking_level"] = settings.effort.upper()
        return {
            "max_output_tokens": settings.max_tokens,
            "temperature": settings.temperature,
            "thinking_config": thinking or None,
        }

    def _post(self, request: Request, parameters: dict[str, Any], bill: Bill) -> Turn | Failure:
        import httpx2
        from google.genai import errors

        try:
            with faults.reading_reply(self._endpoint), self._uploads.stored(request.video) as video:
                body = write_request(request, video, _is_older(self.settings.name))
                # As plain JSON both ways: the SDK's types drop or refuse fields that they lack.
                config = {
                    **parameters,
                    "automatic_function_calling": {"disable": True},
                    "http_options": {"extra_body": options.merged(body, self.settings.extra_body)},
                    "should_return_http_response": True,
                }
                response = self._client.models.generate_content(
                    model=self.settings.name, contents=request.text, config=config
                )
                answer = json.loads(response.sdk_http_response.body)
                bill.usage = faults.usable(read_usage, answer.get("usageMetadata"))
                return read_reply(answer)
        except errors.APIError as error:
            return Failure(error.code, error.details, getattr(error.response, "headers", {}))
        except httpx2.RequestError as error:
            raise faults.no_answer(error, self._endpoint) from None

    def _error(self, failure: Failure, request: Request, sent: dict[str, Any]) -> ModelError:
        if request.video and failure.status in (403, 404) and "the file" in failure.text:
            self._uploads.expired(request.video)
            return TransientError("The uploaded video has expired, and will be uploaded again.")
        return super()._error(failure, request, sent)

    def _finished(self, reply: Reply, reason: str | None, request: Request) -> Reply:
        if reason == "PUP_LIMITED_DISABLED":
            raise FatalError("Google has limited this account under its use policy. Ask Google.")
        return super()._finished(reply, reason, request)


def _traits(name: str, asked: bool | None) -> Traits | None:
    version = _version(name)
    if version is None and not re.search(r"gemini-.*-latest", name):
        return None
    reasons = not version or version >= (3, 0) or (version == (2, 5) and "lite" not in name)
    ignores_temperature = not version or version >= ((3, 5) if "lite" in name else (3, 6))
    known = Traits(True, reasons if asked is None else asked, not ignores_temperature)
    if _is_older(name):
        return replace(known, image_tokens=_tiled, video_tokens_per_s=OLDER_VIDEO_TOKENS_PER_S)
    return replace(known, image_tokens=lambda *_: IMAGE_TOKENS)


PROVIDER = Provider(GeminiModel, SERVICE, _traits)


def _version(name: str) -> Version | None:
    return version_in(r"gemini-(\d)(?:\.(\d+))?", name)


def _is_older(name: str) -> bool:
    return (_version(name) or (3, 0)) < (3, 0)


def _tiled(width: int, height: int) -> int:
    if max(width, height) <= 384:
        return OLDER_TILE_TOKENS
    tile = min(768, max(256, int(min(width, height) / 1.5)))
    return OLDER_TILE_TOKENS * math.ceil(width / tile) * math.ceil(height / tile)


def _check(settings: ModelSettings) -> None:
    options.check_extra_body(settings, _RESERVED, _BY_EFFORT)
    options.check_temperature(settings, MAX_TEMPERATURE)
    if settings.temperature is not None and not traits(settings).takes_temperature:
        raise InputError(f"{settings.spec} ignores a --temperature. Leave it out.")
    if not re.fullmatch(r"(?:\w+/)?\w[\w.-]*", settings.name):
        raise InputError(f"{settings.name!r} is not a Gemini name, such as gemini-3.7-flash.")
    if _version(settings.name) == (2, 5):
        # Pro cannot stop thinking.
        efforts = [name for name, budget in BUDGETS.items() if budget or "pro" not in settings.name]
        options.check_effort(settings, efforts)
    else:
        options.check_effort(settings, () if _is_older(settings.name) else LEVELS)
