"""Repainting a scaffold through OpenAI's image-editing API."""

import base64
import json
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from activevision.generation import FreshItem
from activevision.task import canvas
from activevision.tasks import get_task
from vqa_harness.core.errors import FatalError, InputError
from vqa_harness.core.usage import Usage
from vqa_harness.media import pictures
from vqa_harness.models import faults
from vqa_harness.models.base import Connection, ModelSettings
from vqa_harness.models.endpoint import endpoint_of
from vqa_harness.models.prices import Price, cost_of
from vqa_harness.models.providers.openai.model import openai_client
from vqa_harness.system.extras import require

if TYPE_CHECKING:
    import openai

# The largest picture that the API makes.
MAX_SIDE_PX, MAX_PIXELS = 3840, 8_294_400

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


def check_level(difficulty: int) -> None:
    width, height = canvas(difficulty)
    if max(width, height) > MAX_SIDE_PX or width * height > MAX_PIXELS:
        raise InputError(
            f"Pictures of difficulty {difficulty} are {width}×{height}, which is more than an "
            "image model makes. Use a lower difficulty, or --style material."
        )


def prompt_for(task: str) -> str:
    wanted = get_task(task).photo
    return f"Repaint this diagram as a sharp, realistic photograph. {wanted}\n\n{_KEEP}"


class Painter:
    def __init__(
        self,
        model: str,
        quality: str,
        base_url: str | None,
        connection: Connection,
        price: Price | None,
    ) -> None:
        self._settings = ModelSettings(f"openai:{model}", base_url)
        self._endpoint = endpoint_of(self._settings, connection)
        self._quality, self._price = quality, price
        self._client: openai.OpenAI | None = None

    @property
    def is_priced(self) -> bool:
        return self._cost({"input_tokens": 1, "output_tokens": 1}) is not None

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
                model=self._settings.name,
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
        require("openai", "genai_prices")
        import genai_prices

        tokens = genai_prices.Usage(
            input_tokens=sent, input_image_tokens=max(sent - text, 0), output_tokens=made
        )
        try:
            listed = genai_prices.calc_price(tokens, self._settings.name, provider_id="openai")
        except LookupError:
            return None
        return float(listed.total_price)
