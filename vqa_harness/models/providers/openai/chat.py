"""`openai:` models: OpenAI's Chat Completions API, and any server that speaks it."""

import json
import logging
import re
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from vqa_harness.core.errors import InputError, TransientError
from vqa_harness.core.request import MediaLimits, Request
from vqa_harness.core.usage import Usage
from vqa_harness.models import faults, options
from vqa_harness.models.base import Connection, ModelSettings, Reply
from vqa_harness.models.endpoint import (
    CONNECT_TIMEOUT_S,
    DEFAULT_CONCURRENCY,
    Endpoint,
    endpoint_of,
)
from vqa_harness.models.faults import Failure, token_count
from vqa_harness.models.traits import gpt_version, is_gpt, traits
from vqa_harness.system.extras import require

if TYPE_CHECKING:
    import openai

log = logging.getLogger(__name__)

EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
MAX_TEMPERATURE = 2.0
GPT_REASONING_TOKENS = 100_000
REASONING_TOKENS = 32_768
PLAIN_TOKENS = 8_192
# OpenAI refuses an image of over 30,000 patches of 32 px, and a request of over 512 MB.
OPENAI_LIMITS = MediaLimits(max_images=500, max_patches=(32, 30_000), max_total_bytes=380_000_000)

_RESERVED = {
    **dict.fromkeys(("model", "messages", "stream", "n")),
    "temperature": "--temperature",
    "max_tokens": "--max-tokens",
    "max_completion_tokens": "--max-tokens",
}
_LIMIT_TOO_HIGH = re.compile(r"max_(?:completion_|new_|output_)?tokens|(?:in|for) the completion")


class OpenAIModel:
    concurrency = DEFAULT_CONCURRENCY
    _client: "openai.OpenAI | None" = None

    def __init__(self, settings: ModelSettings, connection: Connection) -> None:
        self._endpoint = endpoint_of(settings, connection)
        _check(settings)
        self.settings = replace(
            settings,
            base_url=self._endpoint.base_url,
            max_tokens=settings.max_tokens or _default_max_tokens(settings),
        )
        limits = OPENAI_LIMITS if self._endpoint.official else MediaLimits()
        self.limits = replace(limits, max_images=settings.max_images or limits.max_images)
        self._limit_is_ours = settings.max_tokens is None
        self._send_limit = True
        self._warned: set[str] = set()

    def start(self) -> None:
        self._client = openai_client(self._endpoint)

    def ask(self, request: Request) -> Reply:
        with_limit = self._send_limit
        outcome = self._post(request, with_limit)
        if with_limit and self._limit_is_ours and _refuses_limit(outcome):
            # The server's own ceiling is below our default, so it binds either way.
            with_limit = False
            outcome = self._post(request, with_limit)
            if isinstance(outcome, Reply):
                self._send_limit = False
                self._warn(
                    f"The server allows fewer than the default of {self.settings.max_tokens:,} "
                    "tokens a reply, so its own limit applies. --max-tokens sets another."
                )
        if isinstance(outcome, Reply):
            self._check_effort_took_hold(outcome)
            return outcome
        if outcome.is_refusal:
            return faults.FILTERED
        raise faults.error_for(outcome, self._endpoint, self._parameters(with_limit))

    def close(self) -> None:
        if self._client is not None:
            self._client.close()

    def _parameters(self, with_limit: bool) -> dict[str, Any]:
        settings = self.settings
        # OpenAI's reasoning models refuse the older name, and some other servers know no other.
        newer = self._endpoint.official or is_gpt(settings.name)
        limit = "max_completion_tokens" if newer else "max_tokens"
        ours = {
            limit: settings.max_tokens if with_limit else None,
            "temperature": settings.temperature,
            "reasoning_effort": settings.effort,
        }
        given = {name: value for name, value in ours.items() if value is not None}
        return options.merged(given, settings.extra_body)

    def _post(self, request: Request, with_limit: bool) -> Reply | Failure:
        import openai

        assert self._client is not None, "start() comes first"
        content: list[Any] = [
            {"type": "image_url", "image_url": {"url": picture.data_url()}}
            for picture in request.pictures
        ]
        content.append({"type": "text", "text": request.text})
        try:
            response = self._client.chat.completions.with_raw_response.create(
                model=self.settings.name,
                messages=[{"role": "user", "content": content}],
                extra_body=self._parameters(with_limit),
            )
        except openai.APIStatusError as error:
            return Failure(error.status_code, error.body, error.response.headers)
        except openai.APIConnectionError as error:
            raise faults.no_answer(error, self._endpoint) from None
        with faults.reading_reply(self._endpoint):
            body = json.loads(response.content)
            # Gateways send their headers early, and so report a later error under status 200.
            if problem := body.get("error") or body["choices"][0].get("error"):
                code = problem.get("code") if isinstance(problem, dict) else None
                status = code if isinstance(code, int) and 400 <= code < 600 else 502
                return Failure(status, problem, response.headers)
            return _read_reply(body)

    def _check_effort_took_hold(self, reply: Reply) -> None:
        """Some compatible servers accept `reasoning_effort` and ignore it."""
        effort = self.settings.effort
        if effort is None or is_gpt(self.settings.name) or reply.status == "refused":
            return
        tokens = reply.usage.reasoning_tokens if reply.usage else 0
        reasoned = bool(tokens or reply.reasoning or "</think>" in reply.text)
        if reasoned == (effort == "none"):
            self._warn(
                f"With --effort {effort}, a reply shows {'some' if reasoned else 'no'} reasoning. "
                "If the server ignores that setting, use its own switch through --extra-body."
            )

    def _warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            log.warning(message)


def openai_client(endpoint: Endpoint) -> "openai.OpenAI":
    require("openai", "openai")
    import openai

    account = ("OpenAI-Organization", "OpenAI-Project")
    return openai.OpenAI(
        api_key=endpoint.read_key(),
        base_url=endpoint.root,
        default_query=endpoint.query,
        default_headers=endpoint.headers("OPENAI_CUSTOM_HEADERS", openai.omit, account),
        timeout=openai.Timeout(endpoint.timeout_s, connect=CONNECT_TIMEOUT_S),
        max_retries=0,
    )


def _check(settings: ModelSettings) -> None:
    by_effort = ("reasoning_effort", "reasoning.effort") if settings.effort else ()
    options.check_extra_body(settings, {**_RESERVED, **dict.fromkeys(by_effort, "--effort")})
    if not is_gpt(settings.name):
        return
    version = gpt_version(settings.name)
    options.check_effort(settings, () if version and version < (5, 0) else EFFORTS)
    options.check_temperature(settings, MAX_TEMPERATURE)
    if settings.temperature not in (None, 1) and traits(settings).reasoning:
        raise InputError(f"{settings.spec} takes no --temperature while it reasons. Leave it out.")


def _default_max_tokens(settings: ModelSettings) -> int:
    model = traits(settings)
    if model.known and not model.reasoning:
        return PLAIN_TOKENS
    return GPT_REASONING_TOKENS if is_gpt(settings.name) else REASONING_TOKENS


def _refuses_limit(outcome: Reply | Failure) -> bool:
    return (
        isinstance(outcome, Failure)
        and outcome.status in (400, 422)
        and "unsupported" not in outcome.text
        and bool(_LIMIT_TOO_HIGH.search(outcome.text) or "output tokens" in outcome.text)
    )


def _read_reply(body: Any) -> Reply:
    choice = body["choices"][0]
    message, finish = choice["message"], choice.get("finish_reason")
    content = message.get("content")
    if finish in ("error", "abort", "insufficient_system_resource"):
        raise TransientError(f"The server gave up in the middle of a reply ({finish}).")
    if content is None and finish is None and not message.get("refusal"):
        raise ValueError("neither content nor a finish reason")
    reasoning = message.get("reasoning_content") or message.get("reasoning")
    reply = Reply(
        _text(content),
        reasoning=reasoning if isinstance(reasoning, str) else None,
        usage=_read_usage(body.get("usage")),
    )
    if message.get("refusal") or finish == "content_filter":
        return replace(reply, text=reply.text or _text(message.get("refusal")), status="refused")
    return replace(reply, status="truncated") if finish in ("length", "model_length") else reply


def _text(content: Any) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    return "".join(part["text"] for part in content if part["type"] == "text")


def _read_usage(usage: Any) -> Usage | None:
    if not usage or not usage.get("prompt_tokens"):
        return None
    sent = token_count(usage["prompt_tokens"])
    # Some servers leave reasoning out of the completion's count, but not out of the total.
    written = max(
        token_count(usage.get("completion_tokens")), token_count(usage.get("total_tokens")) - sent
    )
    reasoning = token_count((usage.get("completion_tokens_details") or {}).get("reasoning_tokens"))
    cached = token_count((usage.get("prompt_tokens_details") or {}).get("cached_tokens"))
    return Usage(sent, written, min(reasoning, written), min(cached, sent))
