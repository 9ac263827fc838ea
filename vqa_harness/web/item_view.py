"""An item as people see it. It holds no id and no file name."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from PIL import Image

from vqa_harness.core.message import Picture
from vqa_harness.core.target import Target
from vqa_harness.media import pictures
from vqa_harness.media.pictures import Size
from vqa_harness.web.media_store import Media, MediaStore


@dataclass(frozen=True)
class ItemView:
    """`points`, a tuple for each option, and `target` are in pixels of a picture of `size`.

    `target` tells the answer, so it is set only where that may be told. `video` holds the file
    and a copy for a browser that cannot play it.
    """

    question: str
    goal: str = ""
    history: str = ""
    options: tuple[str, ...] = ()
    points: tuple[tuple[tuple[float, float], ...], ...] = ()
    stills: tuple[Picture, ...] = field(default=(), repr=False)
    frame_times: tuple[float, ...] = ()
    video: tuple[Media, ...] = ()
    size: Size | None = None
    target: Target | None = None

    def to_json(self, store: MediaStore) -> dict[str, Any]:
        """What the viewer takes, with the media put in the store."""
        addresses = store.put(*self.video or (Media(s.mime, s.data) for s in self.stills))
        return {
            "question": self.question,
            "goal": self.goal,
            "history": self.history,
            "options": self.options,
            "points": self.points,
            "stills": [
                {"url": address, "width": still.width, "height": still.height}
                for still, address in zip(self.stills, addresses, strict=False)
            ],
            "times": self.frame_times,
            "video": addresses if self.video else None,
            "size": self.size,
            "target": self.target and self.target.to_json(),
        }


def stills_of(images: Iterable[Image.Image]) -> tuple[Picture, ...]:
    """Without loss, and without the metadata of their files."""
    return tuple(pictures.encode(image, "png") for image in images)
