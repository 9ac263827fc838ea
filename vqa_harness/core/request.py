"""What a model is sent. It holds no id, no file name of an item and no answer."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from vqa_harness.core.message import Message, Picture, Tool


@dataclass(frozen=True)
class Request:
    """One call to a model: the question with its media, and the `turns` that have followed it.

    `video` is set only for models that take a whole video. `notes` say what a provider's limits
    changed, such as a smaller image; they go to the log, not to the model. With `must_answer`,
    the `tools` are still declared, but the model may call none.
    """

    text: str
    pictures: tuple[Picture, ...] = ()
    video: Path | None = None
    notes: tuple[str, ...] = ()
    system: str | None = None
    turns: tuple[Message, ...] = ()
    tools: tuple[Tool, ...] = ()
    must_answer: bool = False

    @property
    def images(self) -> list[Image.Image]:
        """The question's pictures as PIL images."""
        return [picture.decode() for picture in self.pictures]

    @property
    def messages(self) -> list[Message]:
        """The whole conversation, from the system prompt if there is one."""
        system = [Message("system", self.system)] if self.system else []
        return [*system, Message("user", self.text, self.pictures, self.video), *self.turns]


@dataclass(frozen=True)
class MediaLimits:
    """What a model accepts in one request. Byte limits count the image before base64."""

    max_images: int = 10
    max_side_px: int | None = None
    max_image_bytes: int | None = None
    max_total_bytes: int | None = None
    # (count, side): a request with more images than the count has this limit on their sides.
    crowded_side_px: tuple[int, int] | None = None
    # Whether a video is sent whole by default, and whether it can be at all.
    takes_video: bool = False
    can_take_video: bool = False
    max_video_bytes: int | None = None
    # (side, count): an image may be covered by at most so many squares of this side. The default
    # is OpenAI's, since a server of unknown kind may be a gateway to it.
    max_patches: tuple[int, int] | None = (32, 30_000)
    # The width to which the server itself is known to shrink an image of some width and height.
    seen_width: Callable[[int, int], int] | None = None
