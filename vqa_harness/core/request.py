"""What a model is sent. It holds no id, no file name of an item and no answer."""

import base64
import io
from dataclasses import dataclass, field
from pathlib import Path

from PIL import Image


@dataclass(frozen=True)
class Picture:
    """An encoded image, without metadata, as it goes over the wire."""

    data: bytes = field(repr=False)
    mime: str
    width: int
    height: int

    def base64(self) -> str:
        return base64.b64encode(self.data).decode("ascii")

    def data_url(self) -> str:
        return f"data:{self.mime};base64,{self.base64()}"

    def decode(self) -> Image.Image:
        return Image.open(io.BytesIO(self.data)).convert("RGB")


@dataclass(frozen=True)
class Request:
    """One user turn: the media, then the text.

    `video` is set only for models that take a whole video. `notes` say what a provider's limits
    changed, such as a smaller image; they go to the log, not to the model.
    """

    text: str
    pictures: tuple[Picture, ...] = ()
    video: Path | None = None
    notes: tuple[str, ...] = ()

    @property
    def images(self) -> list[Image.Image]:
        """The pictures as PIL images."""
        return [picture.decode() for picture in self.pictures]


@dataclass(frozen=True)
class MediaLimits:
    """What a model accepts in one request. Byte limits count the image before base64."""

    max_images: int = 10
    max_side_px: int | None = None
    max_image_bytes: int | None = None
    max_total_bytes: int | None = None
    # (count, side): a request with more images than the count has this limit on their sides.
    crowded_side_px: tuple[int, int] | None = None
    takes_video: bool = False
    # (side, count): an image may be covered by at most so many squares of this side.
    max_patches: tuple[int, int] | None = None
