"""From a record to the requests of a run, by the paper's protocol."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from string import ascii_uppercase
from typing import TypeVar

from PIL import Image

from agentvqa.data.records import Record
from agentvqa.prompting.template import WHOLE_VIDEO_NOTE, Wording, in_view, media_note
from vqa_harness.core.benchmark import ItemRequests, Prepared, PromptOptions, Variant
from vqa_harness.core.errors import InputError
from vqa_harness.core.item import Item
from vqa_harness.core.request import Request
from vqa_harness.core.views import View, find_view, points_in
from vqa_harness.media.frames import Frame, sample_frame_sets, spaced, video_size
from vqa_harness.media.pictures import Size, encode_within

T = TypeVar("T")

DEFAULT_FRAMES = 32
TILES_PER_CANVAS = 4
OVERVIEW_FRAMES = 9
OVERVIEW_WIDTH_PX = 1920


@dataclass(frozen=True)
class _Media:
    """A record's media, decoded once. `frames` maps each count asked for to its frames."""

    stills: Sequence[Image.Image]
    video: Path | None
    frames: Mapping[int, Sequence[Frame]]


def describe(record: Record, asking: PromptOptions, shrunk: Size | None = None) -> Item | None:
    view = _view(record, asking)
    options, sent = in_view(record, view, shrunk)
    points = _source_points(record)
    item = Item(
        id=record.id,
        digest=record.digest,
        origin=record.origin,
        groups={"domain": record.domain, "source": record.source},
        question=record.question,
        prompt=_wording(asking).text(record, options, view, sent),
        answer=record.answer,
        answer_type="choice",
        chance=1 / len(options),
        options=options,
        points=points,
        target=record.target,
        width=record.size and record.size[0],
        height=record.size and record.size[1],
        coordinates=view.name,
        sent_size=sent,
    )
    if asking.answer_mode != "action":
        return item
    right = ascii_uppercase.index(record.answer)
    if not (record.target and record.size and points and len(points[right]) == 1):
        return None
    return replace(
        item,
        answer=options[right],
        answer_type="point",
        chance=min(int(record.target.mask().sum()) / math.prod(record.size), 1.0),
        options=(),
        points=(),
    )


def prepare(record: Record, variants: Sequence[Variant], overview: bool = True) -> Prepared:
    """`overview` adds a picture for people to look at."""
    seeing = [variant for variant in variants if variant.asking.image]
    media = _Media(record.decode_images(), None, {})
    if record.video and (seeing or record.video.is_local):
        counts = {_frames(v.asking) for v in seeing if not v.limits.takes_video}
        counts = counts or ({OVERVIEW_FRAMES} if overview else set())
        with record.reading("video"):
            file = record.video.fetch()
            record = replace(record, size=record.size or video_size(file))
            media = _Media((), file, sample_frame_sets(file, counts) if counts else {})
    posed = {variant: _pose(record, media, variant) for variant in variants}
    return Prepared(posed, _overview(record, media) if overview else None)


def _pose(record: Record, media: _Media, variant: Variant) -> ItemRequests:
    asking = variant.asking
    view = _view(record, asking)
    carrier, note, shrunk = Request(""), "", None
    if asking.image and media.video and variant.limits.takes_video:
        carrier, note = Request("", video=media.video), WHOLE_VIDEO_NOTE
    elif asking.image:
        carrier, note, shrunk = _with_images(record, media, variant, view)
    item = describe(record, asking, shrunk)
    if item is None:
        raise InputError(f"{record.id} has no target to act on.")
    rotations = range(len(item.options) if asking.rotate_options else 1)
    texts = [
        _wording(asking).text(
            record, item.rotated(steps).options or record.options, view, item.sent_size, note
        )
        for steps in rotations
    ]
    return ItemRequests(item, tuple(replace(carrier, text=text) for text in texts))


def _with_images(
    record: Record, media: _Media, variant: Variant, view: View
) -> tuple[Request, str, Size | None]:
    """A request without its text, the note on its images, and their size if it had to shrink."""
    images, times = list(media.stills), list(record.frame_times)
    count, cap = _frames(variant.asking), variant.limits.max_images
    if media.video:
        images = [frame.image for frame in media.frames[count]]
        times = [frame.time for frame in media.frames[count]]
    elif times:
        images, times = _spread(images, count), _spread(times, count)
    if view != record.view or media.video:
        images = [_resized(image, view) for image in images]

    packed = len(images) > (cap if times else 1)
    canvases = images
    if packed:
        starts = range(0, len(images), TILES_PER_CANVAS)
        canvases = [_tiled(images[start : start + TILES_PER_CANVAS], 2) for start in starts]
        if not record.has_points:
            canvases = [_resized(canvas, view) for canvas in canvases]
    if len(canvases) > cap:
        raise InputError(
            f"{record.id} needs {len(canvases)} images even with four packed in each, and the "
            f"model takes {cap}. Raise --max-images{' or lower --frames' if times else ''}."
        )

    pictures, notes = encode_within(canvases, "jpeg", variant.limits)
    shrunk = None
    if notes:
        shrunk = (
            max(round(images[0].width * pictures[0].width / canvases[0].width), 1),
            max(round(images[0].height * pictures[0].height / canvases[0].height), 1),
        )
    if not media.video and times and len(times) < count:
        notes += (f"the release holds fewer than {count} frames of this video",)
    note = media_note(len(images), times, packed, record.has_points)
    return Request("", pictures, notes=notes), note, shrunk


def _resized(image: Image.Image, view: View) -> Image.Image:
    size = view.image_size(image.size)
    return image if size == image.size else image.resize(size, Image.Resampling.LANCZOS)


def _tiled(images: Sequence[Image.Image], columns: int) -> Image.Image:
    """Unscaled, each at the top left of a white cell as large as the largest."""
    width, height = max(i.width for i in images), max(i.height for i in images)
    columns = min(columns, len(images))
    canvas = Image.new("RGB", (columns * width, math.ceil(len(images) / columns) * height), "white")
    for index, image in enumerate(images):
        canvas.paste(image, (index % columns * width, index // columns * height))
    return canvas


def _overview(record: Record, media: _Media) -> Image.Image | None:
    """One image as it is, so that points can be drawn on it, or several as a contact sheet."""
    frames = max(media.frames.values(), key=len, default=[])
    images = list(media.stills) or [frame.image for frame in frames]
    if len(images) < 2 or record.has_points:
        return images[0] if images else None
    if frames or record.frame_times:
        images = _spread(images, OVERVIEW_FRAMES)
    columns = math.ceil(math.sqrt(len(images)))
    factor = math.ceil(max(image.width for image in images) * columns / OVERVIEW_WIDTH_PX)
    return _tiled([image.reduce(factor) for image in images], columns)


def _spread(values: Sequence[T], count: int) -> list[T]:
    return [values[i] for i in spaced(len(values), count)]


def _source_points(record: Record) -> tuple[tuple[tuple[float, float], ...], ...]:
    if not (record.has_points and record.size):
        return ()
    held = record.view.image_size(record.size)
    return tuple(
        tuple(record.view.read(pair, record.size, held) for pair in points_in(option))
        for option in record.options
    )


def _view(record: Record, asking: PromptOptions) -> View:
    return find_view(asking.coordinates) if asking.coordinates else record.view


def _frames(asking: PromptOptions) -> int:
    return asking.frames or DEFAULT_FRAMES


def _wording(asking: PromptOptions) -> Wording:
    return Wording(asking.prompt, asking.history, asking.answer_mode == "action")
