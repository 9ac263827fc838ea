"""`openai:` models: OpenAI's own through its Responses API, and any server of Chat Completions."""

import json
import re
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from vqa_harness.core.errors import FatalError, InputError, RequestError, unknown_name
from vqa_harness.core.request import MediaLimits, Request
from vqa_harness.models import faults, options
from vqa_harness.models.api_model import ApiModel, Bill, Default, Ending, Turn
from vqa_harness.models.base import ModelSettings, Provider, Reply, Service
from vqa_harness.models.endpoint import Endpoint
from vqa_harness.models.faults import Failure
from vqa_harness.models.prices import estimate_input_tokens
from vqa_harness.models.providers.openai import chat, responses
from vqa_harness.models.providers.openai.gpt import gpt_traits, gpt_version, image_rule, is_gpt
from vqa_harness.models.traits import traits
from vqa_harness.system.extras import require

if TYPE_CHECKING:
    import openai

SERVICE = Service("https://api.openai.com/v1", "OPENAI_BASE_URL", ("OPENAI_API_KEY",))
APIS = {"responses": responses, "chat": chat}
EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
MAX_TEMPERATURE = 2.0
GPT_REASONING_TOKENS = 100_000
REASONING_TOKENS = 32_768
PLAIN_TOKENS = 8_192
MIN_RESPONSES_TOKENS = 16
MIN_VIDEO_TOKENS = 64
# OpenAI refuses an image of over 30,000 patches of 32 px, and a request of over 512 MB.
OPENAI_LIMITS = MediaLimits(max_images=500, max_patches=(32, 30_000), max_total_bytes=380_000_000)
# A video goes inside the request, which is held in memory. This is 100 MB after base64.
COMPATIBLE_LIMITS = MediaLimits(can_take_video=True, max_video_bytes=75_000_000)

_RESERVED = {
    **dict.fromkeys(("model", "messages", "input", "stream", "n")),
    **dict.fromkeys(("max_tokens", "max_completion_tokens", "max_output_tokens"), "--max-tokens"),
    "temperature": "--temperature",
}
_CHAT_ONLY = {
    *("audio", "frequency_penalty", "function_call", "functions", "logit_bias", "logprobs"),
    *("modalities", "prediction", "presence_penalty", "reasoning_effort", "response_format"),
    *("seed", "stop", "tool_choice", "tools", "verbosity", "web_search_options"),
}
_ENDINGS: dict[Ending, tuple[str | None, ...]] = {
    # Some servers give no finish reasons at all.
    "ok": (
        *(None, "stop", "completed", "tool_calls"),
        *("eos", "eos_token", "end_turn", "stop_sequence"),
    ),
    "truncated": ("length", "model_length", "max_tokens", "max_output_tokens"),
    "refused": ("refusal",),
    "blocked": ("content_filter", "sensitive"),
    "broken": ("error", "abort", "insufficient_system_resource", "network_error", "failed"),
}
_LIMIT_TOO_HIGH = rf"(?s)\A(?!.*unsupported).*(?:{faults.LIMIT_TOO_HIGH})"
# The codes of errors that lie in the request, where a server gives no status.
_BAD_REQUEST = re.compile(r"invalid|image|policy|filter|context")
_NO_CACHING = Default(
    "prompt_cache_options",
    "prompt_cache",
    "The server does not let prompt caching be turned off, and may bill for writing the cache.",
)
_NO_ENCRYPTION = Default(
    "include",
    "encrypted content is not supported",
    "The server gives no encrypted reasoning for this model, so none is passed back to it.",
)


class OpenAIModel(ApiModel):
    takes = (*ApiModel.takes, "api")
    endings = _ENDINGS
    _has_answered = False

    def _resolve(self, settings: ModelSettings) -> tuple[ModelSettings, MediaLimits]:
        _check(settings)
        official = self._endpoint.official
        api = settings.api or ("responses" if official and not _needs_chat(settings) else "chat")
        max_tokens = settings.max_tokens or _default_max_tokens(settings)
        # OpenAI's reasoning models refuse the oldest name, and some other servers know no other.
        chat_name = "max_completion_tokens" if official or is_gpt(settings.name) else "max_tokens"
        self._limit_name = chat_name if api == "chat" else "max_output_tokens"
        self._defaults += [_NO_CACHING, _NO_ENCRYPTION]
        if settings.max_tokens is None:
            # The server's own ceiling is then below our default, so it binds either way.
            warning = (
                f"The server allows fewer than the default of {max_tokens:,} tokens a reply, so "
                "its own limit applies. --max-tokens sets another."
            )
            self._defaults.append(Default(self._limit_name, _LIMIT_TOO_HIGH, warning))
        limits = COMPATIBLE_LIMITS if api == "chat" else MediaLimits()
        if official or is_gpt(settings.name):
            limits = (
                OPENAI_LIMITS if official else MediaLimits(max_patches=OPENAI_LIMITS.max_patches)
            )
        if is_gpt(settings.name):
            limits = replace(limits, seen_width=image_rule(settings.name.lower()).seen_width)
        return replace(settings, max_tokens=max_tokens, api=api), limits

    def start(self) -> None:
        self._client = openai_client(self._endpoint)

    def _parameters(self, request: Request) -> dict[str, Any]:
        settings, effort = self.settings, self.settings.effort
        sent: dict[str, Any] = {
            self._limit_name: settings.max_tokens,
            "temperature": settings.temperature,
            "tool_choice": "none" if request.tools and request.must_answer else None,
        }
        version = gpt_version(settings.name)
        if version and version >= (5, 6) and not request.tools:
            # These models cache by default, and bill extra for a prompt that is never read again.
            sent["prompt_cache_options"] = {"mode": "explicit"}
        if settings.api == "chat":
            return {**sent, "reasoning_effort": effort}
        # GPT-4 has no reasoning to encrypt, and refuses the wish.
        include = None if version and version < (5, 0) else ["reasoning.encrypted_content"]
        return {**sent, "reasoning": effort and {"effort": effort}, "include": include}

    def _post(self, request: Request, parameters: dict[str, Any], bill: Bill) -> Turn | Failure:
        import httpx2
        import openai

        api = APIS[self.settings.api or "chat"]
        ours = {"model": self.settings.name, **api.write_request(request), **parameters}
        try:
            response = self._client.post(
                api.PATH,
                body=options.merged(ours, self.settings.extra_body),
                cast_to=httpx2.Response,
            )
        except openai.APIStatusError as error:
            return Failure(error.status_code, error.body, error.response.headers)
        except openai.APIConnectionError as error:
            raise faults.no_answer(error, self._endpoint) from None
        with faults.reading_reply(self._endpoint):
            body = json.loads(response.content)
            bill.usage = faults.usable(chat.read_usage, body.get("usage"))
            # Gateways send their headers early, and so report a later error under status 200.
            if problem := body.get("error") or body.get("choices", [{}])[0].get("error"):
                return Failure(_status_of(problem), problem, response.headers)
            turn: Turn = api.read_reply(body)
            return turn

    def _finished(self, reply: Reply, reason: str | None, request: Request) -> Reply:
        reply = super()._finished(reply, reason, request)
        if reply.text.strip():
            self._has_answered = True
        elif (
            self.settings.api == "chat"
            and reply.status == "ok"
            and reply.reasoning
            and not reply.tool_calls
        ):
            # Once other replies have come through, the server is sound and this item is not.
            raise (RequestError if self._has_answered else FatalError)(
                "The server put the whole reply in its reasoning, and left the answer empty.\n"
                "Its reasoning parser (vLLM's --reasoning-parser) may not suit this model."
            )
        self._check_video_was_seen(reply, request)
        self._check_effort_took_hold(reply)
        return reply

    def _check_video_was_seen(self, reply: Reply, request: Request) -> None:
        """Some compatible servers drop a part of a message that they do not know."""
        if request.video and reply.usage:
            blind = estimate_input_tokens(self.settings, replace(request, video=None))
            if reply.usage.input_tokens < blind + MIN_VIDEO_TOKENS:
                self._warn(
                    "The server counts too few tokens to have shown the model its video. "
                    "If it ignores videos, use --video frames."
                )

    def _check_effort_took_hold(self, reply: Reply) -> None:
        effort = self.settings.effort
        if effort is None or is_gpt(self.settings.name) or reply.status == "refused":
            return
        # Some compatible servers accept `reasoning_effort` and ignore it.
        tokens = reply.usage.reasoning_tokens if reply.usage else 0
        reasoned = bool(tokens or reply.reasoning or "</think>" in reply.text)
        if reasoned == (effort == "none"):
            self._warn(
                f"With --effort {effort}, a reply shows {'some' if reasoned else 'no'} reasoning. "
                "If the server ignores that setting, use its own switch through --extra-body."
            )


PROVIDER = Provider(OpenAIModel, SERVICE, gpt_traits)


def openai_client(endpoint: Endpoint) -> "openai.OpenAI":
    require("openai", "openai")
    import openai

    account = ("OpenAI-Organization", "OpenAI-Project")
    return openai.OpenAI(**endpoint.client_arguments(openai, "OPENAI_CUSTOM_HEADERS", account))


def _check(settings: ModelSettings) -> None:
    if settings.api not in (None, *APIS):
        raise unknown_name("api", settings.api, APIS)
    options.check_extra_body(settings, _RESERVED, ("reasoning_effort", "reasoning.effort"))
    if not is_gpt(settings.name):
        return
    version = gpt_version(settings.name)
    options.check_effort(settings, () if version and version < (5, 0) else EFFORTS)
    options.check_temperature(settings, MAX_TEMPERATURE)
    if settings.temperature not in (None, 1) and traits(settings).reasoning:
        raise InputError(f"{settings.spec} takes no --temperature while it reasons. Leave it out.")


def _status_of(problem: object) -> int:
    code = problem.get("code") if isinstance(problem, dict) else None
    if re.fullmatch(r"[45]\d\d", str(code)):
        return int(str(code))
    return 400 if _BAD_REQUEST.search(str(code)) else 502


def _needs_chat(settings: ModelSettings) -> bool:
    too_short = (settings.max_tokens or MIN_RESPONSES_TOKENS) < MIN_RESPONSES_TOKENS
    return too_short or not _CHAT_ONLY.isdisjoint(settings.extra_body or {})


def _default_max_tokens(settings: ModelSettings) -> int:
    model = traits(settings)
    if model.known and not model.reasoning:
        return PLAIN_TOKENS
    return GPT_REASONING_TOKENS if is_gpt(settings.name) else REASONING_TOKENS
