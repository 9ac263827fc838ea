"""From a record to the requests of a run, by the paper's protocol."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from string import ascii_uppercase
from typing import TypeVar

import numpy as np
from PIL import Image

from agentvqa.data.records import Record
from agentvqa.prompting import own_lists
from agentvqa.prompting.options import DEFAULT_FRAMES, AgentVQAOptions
from agentvqa.prompting.template import (
    PLACEHOLDERS,
    PROMPT_VERSION,
    WHOLE_VIDEO_NOTE,
    Wording,
    in_view,
    media_note,
    view_of,
)
from vqa_harness import tools
from vqa_harness.core.benchmark import ItemRequests, Originals, Prepared, Variant
from vqa_harness.core.errors import InputError
from vqa_harness.core.item import Item
from vqa_harness.core.itemset import ItemSet
from vqa_harness.core.request import Request
from vqa_harness.core.views import View, find_view, points_in
from vqa_harness.data import templates
from vqa_harness.media.frames import Frame, sample_frame_sets, spaced, video_size
from vqa_harness.media.pictures import Size, encode_within, scaled

T = TypeVar("T")

# The paper packs 2 by 2. A tighter packing has smaller tiles, so that its picture is no larger.
PACKED_COLUMNS = 2
OVERVIEW_FRAMES = 9
OVERVIEW_WIDTH_PX = 1920


@dataclass(frozen=True)
class _Media:
    """A record's media, decoded once. `frames` maps each count asked for to its frames."""

    stills: Sequence[Image.Image]
    video: Path | None
    frames: Mapping[int, Sequence[Frame]]


def resolve(
    variant: Variant[AgentVQAOptions], items: ItemSet[Record], view: View
) -> AgentVQAOptions:
    options, limits = variant.options, variant.limits
    action = options.answer_mode == "action"
    if action and options.rotate_options:
        raise InputError("--answer-mode action hides the options, so they cannot be rotated.")
    if action and items.origin == "published":
        raise InputError(
            "The published items have no targets to act on. Use --demo, or a release made "
            "with `agentvqa build`."
        )
    if options.video == "whole" and not limits.can_take_video:
        raise InputError("This model takes no whole video. Leave out --video whole.")
    if options.prompt is not None:
        needed = ["question"] if action else ["question", "options"]
        templates.check(options.prompt, PLACEHOLDERS, needed)
    return replace(
        options,
        coordinates=view_of(items, options.coordinates or items.view or view.name),
        frames=_frames(options),
        video=options.video or ("whole" if limits.takes_video and not options.frames else "frames"),
        prompt_version=options.prompt_version or PROMPT_VERSION,
    )


def describe(record: Record, options: AgentVQAOptions, shrunk: Size | None = None) -> Item | None:
    view = _view(record, options)
    shown, sent = in_view(record, view, shrunk)
    points, step = _source_points(record), record.step
    item = Item(
        id=record.id,
        digest=record.digest,
        origin=record.origin,
        groups={"domain": record.domain, "source": record.source},
        question=record.question,
        prompt=_wording(options).text(record, shown, view, sent),
        answer=record.answer,
        answer_type="choice",
        chance=1 / len(shown),
        options=shown,
        points=points,
        target=record.target,
        width=record.size and record.size[0],
        height=record.size and record.size[1],
        coordinates=view.name,
        sent_size=sent,
        cluster=step.trajectory if step else None,
        details=step.to_json() if step else None,
        fixed_order=options.rotate_options
        and options.prompt_version != 1
        and own_lists.pins_order(record.question, record.options),
    )
    if options.answer_mode != "action":
        return item
    right = ascii_uppercase.index(record.answer)
    item = replace(item, answer=shown[right], options=(), points=())
    if step and (step.actions or step.moves) and record.size:
        kind = "move" if step.moves else "action"
        return replace(item, answer_type=kind, chance=step.chance(record.size))
    if not (record.target and record.size and points and len(points[right]) == 1):
        return None
    chance = min(int(record.target.mask().sum()) / math.prod(record.size), 1.0)
    return replace(item, answer_type="point", chance=chance)


def prepare(
    record: Record, variants: Sequence[Variant[AgentVQAOptions]], overview: bool = True
) -> Prepared:
    """`overview` adds a picture for people to look at."""
    seeing = [variant for variant in variants if variant.options.image]
    media = _Media(record.decode_images(), None, {})
    if record.video and (seeing or record.video.is_local):
        with record.reading("video"):
            file = record.video.fetch()
            counts = {
                _frames(v.options)
                for v in seeing
                if v.options.has_tools or not _goes_whole(file, v)
            }
            counts = counts or ({OVERVIEW_FRAMES} if overview else set())
            record = replace(record, size=record.size or video_size(file))
            media = _Media((), file, sample_frame_sets(file, counts) if counts else {})
    by_variant = {variant: _requests(record, media, variant) for variant in variants}
    return Prepared(by_variant, _overview(record, media) if overview else None)


class AgentVQAPrompter:
    resolve, describe, prepare = (
        staticmethod(resolve),
        staticmethod(describe),
        staticmethod(prepare),
    )


def _goes_whole(video: Path, variant: Variant[AgentVQAOptions]) -> bool:
    most = variant.limits.max_video_bytes or math.inf
    return variant.options.video == "whole" and video.stat().st_size <= most


def _as_frames(record: Record, variant: Variant[AgentVQAOptions]) -> ItemRequests:
    # No video is as small as this limit.
    framed = replace(variant, limits=replace(variant.limits, max_video_bytes=1))
    return prepare(record, [framed], overview=False).by_variant[framed]


def _requests(record: Record, media: _Media, variant: Variant[AgentVQAOptions]) -> ItemRequests:
    options = variant.options
    view = _view(record, options)
    carrier, note, shrunk, as_frames = Request(""), "", None, None
    if options.image and media.video and _goes_whole(media.video, variant):
        carrier, note = Request("", video=media.video), WHOLE_VIDEO_NOTE
        as_frames = cache(partial(_as_frames, record, variant))
    elif options.image:
        carrier, note, shrunk = _with_images(record, media, variant, view)
    item = describe(record, options, shrunk)
    if item is None:
        raise InputError(f"{record.id} has no target to act on.")
    rotations = range(len(item.options) if options.rotate_options and not item.fixed_order else 1)
    text = partial(
        _wording(options).text, record, item.options or record.options, view, item.sent_size, note
    )
    requests = (replace(carrier, text=text(steps), system=options.system) for steps in rotations)
    if not (options.image and options.has_tools):
        return ItemRequests(item, tuple(requests), as_frames)
    originals = _originals(record, media, _frames(options), view, shrunk)
    if item.target and len(originals.images) == 1:
        item = item.with_evidence(np.argwhere(item.target.mask().T) + item.target.box[:2] + 0.5)
    return ItemRequests(item, tuple(requests), as_frames, originals)


def _originals(
    record: Record, media: _Media, count: int, view: View, shrunk: Size | None
) -> Originals:
    """The pictures that the request holds. They are decoded anew, since many items may wait."""
    if video := media.video:
        sizes = [each.image.size for each in media.frames[count]]
        loaders = [partial(tools.frame, video, each.time) for each in media.frames[count]]
    else:
        numbers = range(len(media.stills))
        shown = _spread(numbers, count) if record.frame_times else numbers
        sizes = [media.stills[number].size for number in shown]
        loaders = [partial(lambda n: record.decode_images()[n], number) for number in shown]
    if view != record.view or video:
        sizes = [view.image_size(size) for size in sizes]
    across, down = np.divide(shrunk or sizes[0], sizes[0]).tolist()
    return Originals(loaders, [(round(w * across), round(h * down)) for w, h in sizes], video)


def _with_images(
    record: Record, media: _Media, variant: Variant[AgentVQAOptions], view: View
) -> tuple[Request, str, Size | None]:
    """A request without its text, the note on its images, and their size if it had to shrink."""
    images, times = list(media.stills), list(record.frame_times)
    count, cap = _frames(variant.options), variant.limits.max_images
    if media.video:
        images = [frame.image for frame in media.frames[count]]
        times = [frame.time for frame in media.frames[count]]
    elif times:
        images, times = _spread(images, count), _spread(times, count)
    if view != record.view or media.video:
        images = [_resized(image, view) for image in images]

    size, columns, canvases = images[0].size, 1, images
    if len(images) > (cap if times else 1):
        columns = max(PACKED_COLUMNS, math.ceil(math.sqrt(math.ceil(len(images) / cap))))
        if columns > PACKED_COLUMNS:
            images = [scaled(image, PACKED_COLUMNS / columns) for image in images]
        starts = range(0, len(images), columns**2)
        canvases = [_tiled(images[start : start + columns**2], columns) for start in starts]
        if not record.has_points:
            canvases = [_resized(canvas, view) for canvas in canvases]

    pictures, notes = encode_within(canvases, "jpeg", variant.limits)
    shrunk = (
        max(round(images[0].width * pictures[0].width / canvases[0].width), 1),
        max(round(images[0].height * pictures[0].height / canvases[0].height), 1),
    )
    if columns > PACKED_COLUMNS:
        notes += (f"shrunk and packed {columns} by {columns}, since the model takes {cap} images",)
    if not media.video and times and len(times) < count:
        notes += (f"the release holds fewer than {count} frames of this video",)
    if media.video and variant.options.video == "whole":
        notes += ("sent as frames, since the whole video was refused or is too large",)
    note = media_note(len(images), times, columns, record.has_points)
    return Request("", pictures, notes=notes), note, shrunk if shrunk != size else None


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


def _view(record: Record, options: AgentVQAOptions) -> View:
    return find_view(options.coordinates) if options.coordinates else record.view


def _frames(options: AgentVQAOptions) -> int:
    return options.frames or DEFAULT_FRAMES


def _wording(options: AgentVQAOptions) -> Wording:
    version = options.prompt_version or PROMPT_VERSION
    return Wording(options.prompt, options.history, options.answer_mode == "action", version)
