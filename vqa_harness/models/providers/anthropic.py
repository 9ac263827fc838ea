"""`anthropic:` models: the Messages API, streamed, since it cuts off long silent requests."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from vqa_harness.core.errors import InputError
from vqa_harness.core.message import Message
from vqa_harness.core.request import MediaLimits, Request
from vqa_harness.core.usage import Usage
from vqa_harness.models import faults, options
from vqa_harness.models.api_model import ApiModel, Bill, Default, Ending, Turn
from vqa_harness.models.base import ModelSettings, Provider, Reply, Service, Traits
from vqa_harness.models.faults import Failure, token_count
from vqa_harness.models.image_tokens import Patches
from vqa_harness.models.traits import Version, traits, version_in
from vqa_harness.models.turns import arguments_of, by_speaker, tool_call
from vqa_harness.system.extras import require

if TYPE_CHECKING:
    import anthropic

SERVICE = Service("https://api.anthropic.com", "ANTHROPIC_BASE_URL", ("ANTHROPIC_API_KEY",))
EFFORTS = ("low", "medium", "high", "xhigh", "max")
MAX_TEMPERATURE = 1.0
# The longest reply that every model from each version on allows.
MAX_TOKENS_SINCE: dict[Version, int] = {(4, 7): 128_000, (4, 5): 64_000, (0, 0): 32_000}
# 10 MB an image and 32 MB a request, both after base64.
LIMITS = MediaLimits(
    max_images=100,
    max_image_bytes=7_500_000,
    max_total_bytes=23_500_000,
    crowded_side_px=(20, 2000),
)
STANDARD_RESOLUTION = Patches(28, 1568, 1568)
HIGH_RESOLUTION = Patches(28, 4784, 2576)

_RESERVED = {
    **dict.fromkeys(("model", "messages", "stream")),
    "temperature": "--temperature",
    "max_tokens": "--max-tokens",
}
_ENDINGS: dict[Ending, tuple[str | None, ...]] = {
    "ok": ("end_turn", "stop_sequence", "tool_use"),
    "truncated": ("max_tokens", "model_context_window_exceeded"),
    "refused": ("refusal",),
    "broken": (None,),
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
_CACHING = Default(
    "cache_control",
    "cache_control",
    "The server refuses prompt caching, so each turn pays for the whole conversation.",
)


class AnthropicModel(ApiModel):
    endings = _ENDINGS

    def _resolve(self, settings: ModelSettings) -> tuple[ModelSettings, MediaLimits]:
        _check(settings)
        self._defaults.append(_CACHING)
        version = _version(settings.name) or (0, 0)
        longest = next(most for since, most in MAX_TOKENS_SINCE.items() if version >= since)
        # Above this size the API shrinks an image without a word, and pixels lose their meaning.
        grid = _resolution(settings.name)
        patches = grid.patch_px, grid.max_patches
        limits = replace(LIMITS, max_side_px=grid.max_side_px, max_patches=patches)
        return replace(settings, max_tokens=settings.max_tokens or longest), limits

    def start(self) -> None:
        require("anthropic", "anthropic")
        import anthropic

        arguments = self._endpoint.client_arguments(anthropic, "ANTHROPIC_CUSTOM_HEADERS")
        self._client = anthropic.Anthropic(**arguments)

    def _parameters(self, request: Request) -> dict[str, Any]:
        return {
            "max_tokens": self.settings.max_tokens,
            "temperature": self.settings.temperature,
            "cache_control": {"type": "ephemeral"} if request.tools else None,
            "tool_choice": {"type": "none"} if request.tools and request.must_answer else None,
            **_thinking(self.settings),
        }

    def _post(self, request: Request, parameters: dict[str, Any], bill: Bill) -> Turn | Failure:
        import anthropic
        import httpx2

        tools = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            for tool in request.tools
        ]
        try:
            events = self._client.messages.create(
                model=self.settings.name,
                max_tokens=self.settings.max_tokens,
                system=request.system or anthropic.omit,
                messages=list(_messages(request)),
                tools=tools or anthropic.omit,
                stream=True,
                extra_body=options.merged(parameters, self.settings.extra_body),
            )
            with events, faults.reading_reply(self._endpoint):
                return _read_reply(events, bill)
        except anthropic.APIStatusError as error:
            return Failure(_status(error), error.body, error.response.headers)
        except (anthropic.APIConnectionError, httpx2.RequestError) as error:
            raise faults.no_answer(error, self._endpoint) from None


def _traits(name: str, asked: bool | None) -> Traits | None:
    version = _version(name)
    if not version and "claude-mythos" not in name:
        return None
    reasoning = (not version or version >= (5, 0)) if asked is None else asked
    takes_temperature = version is not None and version < (4, 7) and not reasoning
    return Traits(True, reasoning, takes_temperature, _resolution(name).tokens)


PROVIDER = Provider(AnthropicModel, SERVICE, _traits)


def _version(name: str) -> Version | None:
    # The minor version has one digit, which tells it from a date.
    return version_in(r"claude-(?:[a-z]+-)?(\d)(?:[-.](\d)(?!\d))?", name)


def _is(name: str, family: str, since: Version) -> bool:
    return family in name and (_version(name) or (0, 0)) >= since


def _resolution(name: str) -> Patches:
    return STANDARD_RESOLUTION if (_version(name) or (4, 7)) < (4, 7) else HIGH_RESOLUTION


def _check(settings: ModelSettings) -> None:
    options.check_extra_body(settings, _RESERVED, ("thinking.type", "output_config.effort"))
    options.check_temperature(settings, MAX_TEMPERATURE)
    if settings.temperature not in (None, 1) and not traits(settings).takes_temperature:
        raise InputError(f"{settings.spec} takes no --temperature as it is set up. Leave it out.")
    name, version = settings.name, _version(settings.name)
    if version and version < (4, 6) and settings.effort not in (None, "none"):
        raise InputError(
            f"{settings.spec} takes a thinking budget in place of --effort. Use\n"
            """--extra-body '{"thinking": {"type": "enabled", "budget_tokens": 16000}}'."""
        )
    always_thinks = "fable" in name or "mythos" in name or _is(name, "opus", since=(5, 5))
    options.check_effort(settings, EFFORTS if always_thinks else ("none", *EFFORTS))


def _thinking(settings: ModelSettings) -> dict[str, Any]:
    # Newer models hide their thinking unless a summary is asked for.
    adaptive = {"type": "adaptive", "display": "summarized"}
    if settings.effort == "none":
        off = "between_tools" if _is(settings.name, "sonnet", since=(5, 5)) else "disabled"
        return {"thinking": {"type": off}}
    if settings.effort is not None:
        return {"thinking": adaptive, "output_config": {"effort": settings.effort}}
    ours = _is(settings.name, "claude", (5, 0)) and "thinking" not in (settings.extra_body or {})
    return {"thinking": adaptive} if ours else {}


def _messages(request: Request) -> Iterator[dict[str, Any]]:
    for is_model, run in by_speaker(request.messages):
        if content := [block for message in run for block in _blocks(message)]:
            yield {"role": "assistant" if is_model else "user", "content": content}


def _blocks(message: Message) -> list[dict[str, Any]]:
    blocks: list[dict[str, Any]] = [
        {"type": "image", "source": {"type": "base64", "media_type": p.mime, "data": p.base64()}}
        for p in message.pictures
    ]
    blocks.append({"type": "text", "text": message.text})
    blocks += [
        {"type": "tool_use", "id": call.id, "name": call.name, "input": arguments_of(call)}
        for call in message.tool_calls
    ]
    # The API refuses a blank text, even one that it sent itself.
    blocks = [b for b in message.state or blocks if b["type"] != "text" or b["text"].strip()]
    if message.answers:
        return [{"type": "tool_result", "tool_use_id": message.answers.id, "content": blocks}]
    return blocks


def _status(error: "anthropic.APIStatusError") -> int:
    if error.status_code != 200:
        return error.status_code
    return next((code for kind, code in _STATUS_BY_ERROR.items() if kind in str(error.body)), 500)


def _read_reply(events: Iterable[Any], bill: Bill) -> Turn:
    blocks: dict[int, dict[str, Any]] = {}
    pieces: dict[tuple[int, str], list[str]] = defaultdict(list)
    usage: dict[str, Any] = {}
    stop = None
    for event in (each.to_dict(exclude_none=True, warnings=False) for each in events):
        if isinstance(counts := event.get("message", event).get("usage"), dict):
            usage |= counts
            bill.usage = faults.usable(read_usage, usage)
        delta = event.get("delta", {})
        stop = delta.get("stop_reason", stop)
        if event["type"] == "content_block_start":
            blocks[event["index"]] = event["content_block"]
        for name in delta.keys() & {"text", "thinking", "signature", "partial_json"}:
            pieces[event["index"], name].append(delta[name])
    for (index, name), parts in pieces.items():
        blocks[index][name] = "".join(parts)
    content, calls = list(blocks.values()), []
    for block in content:
        if block["type"] == "tool_use":
            arguments = block.pop("partial_json", None) or block["input"]
            calls.append(tool_call(block["name"], arguments, block.get("id")))
            block.update(id=calls[-1].id, input=arguments_of(calls[-1]))
    text, thinking = ("".join(b.get(name, "") for b in content) for name in ("text", "thinking"))
    return Reply(text, reasoning=thinking or None, tool_calls=tuple(calls), state=content), stop


def read_usage(usage: dict[str, Any]) -> Usage:
    # Anthropic's input count leaves out what was read from the cache or written to it.
    cached = token_count(usage.get("cache_read_input_tokens"))
    stored = token_count(usage.get("cache_creation_input_tokens"))
    sent = token_count(usage["input_tokens"]) + cached + stored
    thinking = token_count((usage.get("output_tokens_details") or {}).get("thinking_tokens"))
    return Usage(sent, token_count(usage["output_tokens"]), thinking, cached, stored)
