"""What a request costs. An unknown price is None, never zero."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

from vqa_harness.core.errors import InputError
from vqa_harness.core.request import Request
from vqa_harness.core.usage import Usage
from vqa_harness.models.base import ModelSettings
from vqa_harness.models.endpoint import SERVICES, effective_base_url, is_official, public_url
from vqa_harness.models.image_tokens import image_tokens, video_tokens

BYTES_PER_TOKEN = 4
TOKENS_PER_TURN = 8
SHORT_PROMPT_TOKENS = 100_000


@dataclass(frozen=True)
class Price:
    """US dollars for a million tokens."""

    input_per_million: float
    output_per_million: float

    def __post_init__(self) -> None:
        if not all(0 <= rate < math.inf for rate in vars(self).values()):
            raise InputError("A price is two numbers, each 0 or more.")


def parse_price(text: str) -> Price:
    try:
        sent, written = (float(part.strip().removeprefix("$")) for part in text.split(","))
        return Price(sent, written)
    except ValueError:
        raise InputError(
            f"Cannot read the price {text!r}. Give US dollars for a million input tokens and for "
            "a million output tokens, such as 2.5,10."
        ) from None


def cost_of(settings: ModelSettings, usage: Usage, price: Price | None) -> float | None:
    """US dollars. The user's price comes first, and charges cached tokens as any other input."""
    if price is not None:
        sent = usage.input_tokens * price.input_per_million
        return (sent + usage.output_tokens * price.output_per_million) / 1e6
    if settings.provider == "hf":
        return 0.0
    if settings.spec.startswith("agent:codex:"):
        return _cost_of_many(
            replace(settings, spec=f"openai:{settings.spec.split(':', 2)[2]}"), usage
        )
    if settings.provider not in SERVICES:
        return None
    url = SERVICES[settings.provider].url if is_official(settings) else effective_base_url(settings)
    return _listed_cost(settings.name, public_url(url or ""), usage)


def _cost_of_many(settings: ModelSettings, total: Usage) -> float | None:
    """An agent's tokens add up over many requests, and must not be priced as one long prompt."""
    parts = max(1, math.ceil(total.input_tokens / SHORT_PROMPT_TOKENS))
    sent = Usage(total.input_tokens // parts, 0, 0, total.cached_tokens // parts)
    each, written = (
        cost_of(settings, part, None) for part in (sent, Usage(0, total.output_tokens))
    )
    return None if each is None or written is None else parts * each + written


def _listed_cost(name: str, url: str, usage: Usage) -> float | None:
    """The cost by the list that ships with genai-prices, for the provider at this address."""
    try:
        import genai_prices
    except ImportError:
        return None
    tokens = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        cache_read_tokens=usage.cached_tokens,
        output_tokens=usage.output_tokens,
    )
    try:
        found = genai_prices.calc_price(tokens, name.removeprefix("models/"), provider_api_url=url)
    except LookupError:
        return None
    # The list holds some models without any price, and those come out as free.
    priced = found.total_price or not (usage.input_tokens or usage.output_tokens)
    return float(found.total_price) if priced or name.endswith(":free") else None


def estimate_input_tokens(settings: ModelSettings, request: Request) -> int:
    """What a request would count as, without sending it."""
    name = settings.name
    tokens = TOKENS_PER_TURN + len(request.text.encode("utf-8", "replace")) // BYTES_PER_TOKEN
    tokens += sum(image_tokens(name, each.width, each.height) for each in request.pictures)
    if request.video is not None:
        tokens += video_tokens(name, *_length_and_sound(request.video))
    return tokens


def _length_and_sound(video: Path) -> tuple[float, bool]:
    import av

    try:
        with video.open("rb") as file, av.open(file, "r") as container:
            return (container.duration or 0) / av.time_base, bool(container.streams.audio)
    except (OSError, av.FFmpegError) as error:
        raise InputError(f"Cannot read the video {video}: {error}.") from None
