"""One AgentVQA item, parsed and checked."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from PIL import Image

from agentvqa.data.videos import Video
from agentvqa.scoring.actions.steps import Step
from vqa_harness.core.errors import InputError, UnreachableError
from vqa_harness.core.itemset import RowError, row_error
from vqa_harness.core.target import Target
from vqa_harness.core.views import SOURCE, View
from vqa_harness.media import pictures
from vqa_harness.media.pictures import Size
from vqa_harness.system.files import digest_of

# Encoded as a release holds it, or decoded as a dataset row does.
Still = bytes | Image.Image


@dataclass(frozen=True)
class Record:
    """`options` are written in `view`, while `size` and `target` are always in source pixels.

    `size` is the first image's, and may be None for a video that has not been opened.
    `frame_times` marks the images as frames of a video. `row` is the item's place in its source.
    With `history_has_points`, the history's points are in `view` too.
    """

    id: str
    source: str
    domain: str
    question: str
    options: tuple[str, ...]
    answer: str
    origin: str
    episode_goal: str = ""
    action_history: str = ""
    images: tuple[Still, ...] = field(default=(), repr=False)
    video: Video | None = None
    frame_times: tuple[float, ...] = ()
    size: Size | None = None
    has_points: bool = False
    view: View = SOURCE
    target: Target | None = None
    step: Step | None = None
    history_has_points: bool = False
    digest: str = ""
    row: int | None = None

    def with_digest(self) -> "Record":
        media = [
            hashlib.sha256(still if isinstance(still, bytes) else still.tobytes()).hexdigest()
            for still in self.images
        ]
        texts = [self.question, self.options, self.answer, self.episode_goal, self.action_history]
        content: list[object] = [texts, media, self.video and self.video.sha256]
        content += [right.to_json() for right in self.step.actions] if self.step else []
        content += ["history_has_points"] * self.history_has_points
        return replace(self, digest=digest_of(content))

    def image_sizes(self) -> list[Size]:
        with self.reading("images"):
            return [pictures.size_of(s) if isinstance(s, bytes) else s.size for s in self.images]

    def decode_images(self) -> list[Image.Image]:
        with self.reading("images"):
            return [
                pictures.decode(still) if isinstance(still, bytes) else pictures.as_rgb(still)
                for still in self.images
            ]

    @contextmanager
    def reading(self, column: str) -> Iterator[None]:
        with reading_field(self.source, self.id if self.row is None else self.row, column):
            yield


@contextmanager
def reading_field(source: str, row: int | str, column: str) -> Iterator[None]:
    """Give bad input its place. A Hub that does not answer is no fault of the row."""
    try:
        yield
    except (RowError, UnreachableError):
        raise
    except InputError as error:
        raise row_error(source, row, column, error) from None
