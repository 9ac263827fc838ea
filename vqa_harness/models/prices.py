"""What a request costs. An unknown price is None, never zero."""

import json
import math
from dataclasses import dataclass
from pathlib import Path

from vqa_harness.core.errors import InputError
from vqa_harness.core.request import Request
from vqa_harness.core.usage import Usage
from vqa_harness.models.base import Connection, ModelSettings
from vqa_harness.models.endpoint import endpoint_of, public_url
from vqa_harness.models.registry import PROVIDERS, provider_of
from vqa_harness.models.traits import traits

BYTES_PER_TOKEN = 4
TOKENS_PER_TURN = 8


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
    if settings.provider not in PROVIDERS:
        return None
    provider = provider_of(settings.provider)
    if provider.service is None:
        return 0.0 if provider.is_free else None
    endpoint = endpoint_of(settings, Connection())
    url = provider.service.url if endpoint.official else public_url(endpoint.url)
    return _listed_cost(settings.name, url, usage)


def _listed_cost(name: str, url: str, usage: Usage) -> float | None:
    """The cost by the list that ships with genai-prices, for the provider at this address."""
    try:
        import genai_prices
    except ImportError:
        return None
    tokens = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        cache_read_tokens=usage.cached_tokens,
        cache_write_tokens=usage.cache_write_tokens,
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
    model = traits(settings)
    tokens = sum(len(json.dumps(vars(tool))) for tool in request.tools) // BYTES_PER_TOKEN
    for message in request.messages:
        tokens += TOKENS_PER_TURN + len(message.text.encode("utf-8", "replace")) // BYTES_PER_TOKEN
        tokens += sum(model.image_tokens(each.width, each.height) for each in message.pictures)
    if request.video is not None:
        seconds, has_sound = _length_and_sound(request.video)
        pictures, sound = model.video_tokens_per_s
        tokens += math.ceil(seconds) * (pictures + has_sound * sound)
    return tokens


def _length_and_sound(video: Path) -> tuple[float, bool]:
    import av

    try:
        with video.open("rb") as file, av.open(file, "r") as container:
            return (container.duration or 0) / av.time_base, bool(container.streams.audio)
    except (OSError, av.FFmpegError) as error:
        raise InputError(f"Cannot read the video {video}: {error}.") from None
