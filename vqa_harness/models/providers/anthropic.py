"""`anthropic:` models: the Messages API, streamed, since it cuts off long silent requests."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

from vqa_harness.core.errors import InputError, TransientError
from vqa_harness.core.request import MediaLimits, Request
from vqa_harness.core.usage import Usage
from vqa_harness.models import faults, options
from vqa_harness.models.base import Connection, ModelSettings, Reply
from vqa_harness.models.endpoint import CONNECT_TIMEOUT_S, DEFAULT_CONCURRENCY, endpoint_of
from vqa_harness.models.faults import Failure, token_count
from vqa_harness.models.image_tokens import claude_tier
from vqa_harness.models.traits import Version, claude_version, traits
from vqa_harness.system.extras import require

if TYPE_CHECKING:
    import anthropic

EFFORTS = ("low", "medium", "high", "xhigh", "max")
MAX_TEMPERATURE = 1.0
# The longest reply that every model from each version on allows.
MAX_TOKENS_SINCE: tuple[tuple[Version, int], ...] = (((4, 7), 128_000), ((4, 5), 64_000))
OTHER_MAX_TOKENS = 32_000
# 10 MB an image and 32 MB a request, both after base64.
LIMITS = MediaLimits(
    max_images=100,
    max_image_bytes=7_500_000,
    max_total_bytes=23_500_000,
    crowded_side_px=(20, 2000),
)

_RESERVED = {
    **dict.fromkeys(("model", "messages", "stream")),
    "temperature": "--temperature",
    "max_tokens": "--max-tokens",
}
_STATUS_BY_STOP: dict[str, Literal["truncated", "refused"]] = {
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "pause_turn": "truncated",
    "refusal": "refused",
}
# An error in the middle of a stream arrives under status 200, with only its type to go by.
_STATUS_BY_ERROR = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "rate_limit_error": 429,
    "overloaded_error": 529,
}


class AnthropicModel:
    concurrency = DEFAULT_CONCURRENCY
    _client: "anthropic.Anthropic | None" = None

    def __init__(self, settings: ModelSettings, connection: Connection) -> None:
        self._endpoint = endpoint_of(settings, connection)
        _check(settings)
        self._max_tokens = settings.max_tokens or _default_max_tokens(settings.name)
        self.settings = replace(
            settings, base_url=self._endpoint.base_url, max_tokens=self._max_tokens
        )
        # Above this size the API shrinks an image without a word, and pixels lose their meaning.
        tier = claude_tier(settings.name)
        self.limits = replace(
            LIMITS,
            max_images=settings.max_images or LIMITS.max_images,
            max_side_px=tier.max_side_px,
            max_patches=(tier.patch_px, tier.max_patches),
        )
        self._parameters = options.merged(_parameters(settings), settings.extra_body)

    def start(self) -> None:
        require("anthropic", "anthropic")
        import anthropic

        endpoint = self._endpoint
        self._client = anthropic.Anthropic(
            api_key=endpoint.read_key(),
            base_url=endpoint.root,
            default_query=endpoint.query,
            default_headers=endpoint.headers("ANTHROPIC_CUSTOM_HEADERS", anthropic.omit),
            timeout=anthropic.Timeout(endpoint.timeout_s, connect=CONNECT_TIMEOUT_S),
            max_retries=0,
        )

    def ask(self, request: Request) -> Reply:
        import anthropic
        import httpx2

        assert self._client is not None, "start() comes first"
        content: list[Any] = [
            {
                "type": "image",
                "source": {"type": "base64", "media_type": p.mime, "data": p.base64()},
            }
            for p in request.pictures
        ]
        content.append({"type": "text", "text": request.text})
        try:
            events = self._client.messages.create(
                model=self.settings.name,
                max_tokens=self._max_tokens,
                messages=[{"role": "user", "content": content}],
                stream=True,
                extra_body=self._parameters,
            )
            with events, faults.reading_reply(self._endpoint):
                return _read_reply(events)
        except anthropic.APIStatusError as error:
            failure = Failure(_status(error), error.body, error.response.headers)
        except (anthropic.APIConnectionError, httpx2.RequestError) as error:
            raise faults.no_answer(error, self._endpoint) from None
        if failure.is_refusal:
            return faults.FILTERED
        sent = {"max_tokens": self._max_tokens, **self._parameters}
        raise faults.error_for(failure, self._endpoint, sent)

    def close(self) -> None:
        if self._client is not None:
            self._client.close()


def _check(settings: ModelSettings) -> None:
    by_effort = ("thinking.type", "output_config.effort") if settings.effort else ()
    options.check_extra_body(settings, {**_RESERVED, **dict.fromkeys(by_effort, "--effort")})
    options.check_temperature(settings, MAX_TEMPERATURE)
    if settings.temperature not in (None, 1) and not traits(settings).takes_temperature:
        raise InputError(f"{settings.spec} takes no --temperature as it is set up. Leave it out.")
    name, version = settings.name, claude_version(settings.name)
    if version and version < (4, 6) and settings.effort not in (None, "none"):
        raise InputError(
            f"{settings.spec} takes a thinking budget in place of --effort. Use\n"
            """--extra-body '{"thinking": {"type": "enabled", "budget_tokens": 16000}}'."""
        )
    always_thinks = "fable" in name or "mythos" in name or _is(name, "opus", since=(5, 5))
    options.check_effort(settings, EFFORTS if always_thinks else ("none", *EFFORTS))


def _is(name: str, family: str, since: Version) -> bool:
    return family in name and (claude_version(name) or (0, 0)) >= since


def _default_max_tokens(name: str) -> int:
    version = claude_version(name) or (0, 0)
    return next((most for since, most in MAX_TOKENS_SINCE if version >= since), OTHER_MAX_TOKENS)


def _parameters(settings: ModelSettings) -> dict[str, Any]:
    parameters: dict[str, Any] = {}
    if settings.temperature is not None:
        parameters["temperature"] = settings.temperature
    # Newer models hide their thinking unless a summary is asked for.
    adaptive = {"type": "adaptive", "display": "summarized"}
    if settings.effort == "none":
        off = "between_tools" if _is(settings.name, "sonnet", since=(5, 5)) else "disabled"
        parameters["thinking"] = {"type": off}
    elif settings.effort is not None:
        parameters |= {"thinking": adaptive, "output_config": {"effort": settings.effort}}
    elif _is(settings.name, "claude", (5, 0)) and "thinking" not in (settings.extra_body or {}):
        parameters["thinking"] = adaptive
    return parameters


def _status(error: "anthropic.APIStatusError") -> int:
    if error.status_code != 200:
        return error.status_code
    return next((code for kind, code in _STATUS_BY_ERROR.items() if kind in str(error.body)), 500)


def _read_reply(events: Iterable[Any]) -> Reply:
    text: list[str] = []
    thinking: list[str] = []
    usage: dict[str, Any] = {}
    stop = None
    for event in events:
        if event.type == "message_start":
            usage = event.message.usage.to_dict(exclude_none=True)
        elif event.type == "content_block_delta" and event.delta.type == "text_delta":
            text.append(event.delta.text)
        elif event.type == "content_block_delta" and event.delta.type == "thinking_delta":
            thinking.append(event.delta.thinking)
        elif event.type == "message_delta":
            stop = event.delta.stop_reason or stop
            usage |= event.usage.to_dict(exclude_none=True)
    if stop is None:
        raise TransientError("The stream of the reply ended before the reply did.")
    status = _STATUS_BY_STOP.get(stop) or "ok"
    return Reply("".join(text), status, "".join(thinking) or None, read_usage(usage))


def read_usage(usage: dict[str, Any]) -> Usage:
    # Anthropic's input count leaves out what was read from the cache or written to it.
    cached = token_count(usage.get("cache_read_input_tokens"))
    stored = token_count(usage.get("cache_creation_input_tokens"))
    details = usage.get("output_tokens_details") or {}
    return Usage(
        input_tokens=token_count(usage["input_tokens"]) + cached + stored,
        output_tokens=token_count(usage["output_tokens"]),
        reasoning_tokens=token_count(details.get("thinking_tokens")),
        cached_tokens=cached,
    )
