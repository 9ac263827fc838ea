"""Repainting a scaffold through OpenAI's image-editing API."""

import base64
import json
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from activevision.generation import FreshItem
from activevision.tasks import get_task
from vqa_harness.core.errors import FatalError
from vqa_harness.core.usage import Usage
from vqa_harness.media import pictures
from vqa_harness.models import faults
from vqa_harness.models.base import Connection, ModelSettings
from vqa_harness.models.endpoint import endpoint_of
from vqa_harness.models.prices import Price, cost_of
from vqa_harness.models.providers.openai.chat import openai_client

if TYPE_CHECKING:
    import openai

MODEL = "gpt-image-2"
# Its listed prices, in dollars a million tokens.
TEXT_PRICE, IMAGE_PRICE, OUTPUT_PRICE = 5.0, 8.0, 30.0
# Rough dollars a picture, as resellers report them. Only the reply tells the real cost.
ROUGH_COSTS = {"low": 0.02, "medium": 0.07, "high": 0.19}

_KEEP = (
    "The picture is the key to a puzzle, so its geometry must survive exactly. Keep the framing, "
    "and look straight down. Every shape stays at the same pixels, with the same outline and size. "
    "Add nothing that resembles one of the shapes, and remove, merge or split none. Leave labels, "
    "coloured markers, frames and dividers as they are, and add no text."
)


@dataclass(frozen=True)
class Painting:
    """`data` is None if the service's moderation refused, which is final."""

    data: bytes | None = field(repr=False)
    cost: float | None


def prompt_for(task: str) -> str:
    wanted = get_task(task).photo
    return f"Repaint this diagram as a sharp, realistic photograph. {wanted}\n\n{_KEEP}"


class Painter:
    def __init__(
        self, quality: str, base_url: str | None, connection: Connection, price: Price | None
    ) -> None:
        self._settings = ModelSettings(f"openai:{MODEL}", base_url)
        self._endpoint = endpoint_of(self._settings, connection)
        self._quality, self._price = quality, price
        self._client: openai.OpenAI | None = None

    def start(self) -> None:
        self._client = self._client or openai_client(self._endpoint)

    def close(self) -> None:
        if self._client:
            self._client.close()

    def paint(self, item: FreshItem) -> Painting:
        """One attempt. Raises a `ModelError`."""
        import openai

        assert self._client is not None, "start() comes first"
        scaffold = pictures.encode(item.render("scaffold"), "png")
        settings: dict[str, Any] = {
            "size": f"{scaffold.width}x{scaffold.height}",
            "quality": self._quality,
        }
        try:
            response = self._client.images.with_raw_response.edit(
                model=MODEL,
                image=("scaffold.png", scaffold.data, scaffold.mime),
                prompt=prompt_for(item.task),
                **settings,
            )
        except openai.APIStatusError as error:
            failure = faults.Failure(error.status_code, error.body, error.response.headers)
            if failure.is_refusal or "moderation_blocked" in failure.text:
                return Painting(None, 0.0)
            raise faults.error_for(failure, self._endpoint, settings) from None
        except openai.APIConnectionError as error:
            raise faults.no_answer(error, self._endpoint) from None
        try:
            body = json.loads(response.content)
            data = base64.b64decode(body["data"][0]["b64_json"])
        except (ValueError, TypeError, LookupError):
            # It may have been billed, so asking again could pay for nothing many times over.
            raise FatalError("The server answered without a picture in b64_json.") from None
        return Painting(data, self._cost(body.get("usage")))

    def _cost(self, usage: Any) -> float | None:
        try:
            sent, made = int(usage["input_tokens"]), int(usage["output_tokens"])
            text = int((usage.get("input_tokens_details") or {}).get("text_tokens") or 0)
        except (ValueError, TypeError, LookupError):
            return None
        if self._price:
            return cost_of(self._settings, Usage(sent, made), self._price)
        return (text * TEXT_PRICE + (sent - text) * IMAGE_PRICE + made * OUTPUT_PRICE) / 1e6
