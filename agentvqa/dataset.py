"""AgentVQA's items: finding them, checking them, and writing them as rows."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from PIL import Image

from agentvqa.data import rows
from agentvqa.data.records import Record, Still
from agentvqa.data.selection import open_items, sources_held
from agentvqa.prompting import requests
from agentvqa.prompting.options import AgentVQAOptions
from agentvqa.prompting.template import Wording, history_in_view, in_view, view_of
from agentvqa.scoring.actions.steps import Step
from vqa_harness.core.errors import InputError, some
from vqa_harness.core.itemset import ItemSet, RowError
from vqa_harness.core.views import SOURCE, View, find_view
from vqa_harness.media import pictures
from vqa_harness.media.frames import sample_frames, video_size
from vqa_harness.system.files import replacing

# Frames are stored well above the quality at which they are sent.
FRAME_JPEG_QUALITY = 95


class AgentVQADataset:
    def open(self, config: str, **selection: Any) -> ItemSet[Record]:
        return open_items(config, **selection)

    def parts(self, **selection: Any) -> Mapping[str, tuple[str, int]]:
        return sources_held(**selection)

    def locate(self, ids: Sequence[str], **selection: Any) -> tuple[str, dict[str, Any]]:
        held = self.parts(**selection)
        named = {item_id.rpartition("-")[0] for item_id in ids}
        # The ids of a release need not start with their source.
        if selection and not named <= held.keys():
            return ",".join(held), selection
        if not named & held.keys():
            raise InputError(
                f"Unknown ids: {some(ids)}.\nThe published items have ids such as screenspot-17. "
                "If the replies are to other items, give --demo or --data-dir."
            )
        return ",".join(name for name in held if name in named), selection

    def view(self, items: ItemSet[Record], coordinates: str | None) -> str:
        return view_of(items, coordinates)

    def faults(self, record: Record) -> list[str]:
        try:
            sizes = [image.size for image in record.decode_images()]
            with record.reading("video"):
                if video := record.video:
                    # A copy that lacks a video has a fault, even if the Hub could make up for it.
                    sample_frames(replace(video, repos=video.repos[:1]).fetch(), 2)
            with record.reading("width"):
                if sizes and record.size and sizes[0] != record.view.image_size(record.size):
                    raise InputError(f"the row says {record.size}, but its image is {sizes[0]}")
            if record.step and record.step.actions:
                with record.reading("actions"):
                    _check_actions(record, record.step)
            else:
                with record.reading("target"):
                    _check_target(record)
            if record.view == SOURCE:
                requests.describe(record, AgentVQAOptions(coordinates="unit-xy"))
        except RowError as error:
            return [str(error)]
        return []

    def features(self, items: ItemSet[Record], frames: bool = False) -> Any:
        return rows.features([*items.extra_columns, *["frame_times"] * frames])

    def row(self, record: Record, coordinates: str | None = None) -> dict[str, Any]:
        return _to_row(record, find_view(coordinates) if coordinates else record.view)

    def export_row(
        self, record: Record, out: Path, coordinates: str | None, frames: int | None
    ) -> tuple[dict[str, Any], list[str]]:
        view = find_view(coordinates) if coordinates else record.view
        return _to_stored_row(record, view, out, frames)


def _check_actions(record: Record, step: Step) -> None:
    """The right option must be a right action, and no other may be."""
    options = record.options if record.view == SOURCE else ()
    for letter, option in zip(ascii_uppercase, options, strict=False):
        if (is_accepted := step.accepts(option)) != (letter == record.answer):
            kind, verb = ("wrong", "is") if is_accepted else ("right", "is not")
            raise InputError(f"the {kind} option {letter} {verb} one of them")


def _check_target(record: Record) -> None:
    """The right point must lie on the target, and no other option's may."""
    item = requests.describe(record, AgentVQAOptions())
    if not (record.target and item and record.view == SOURCE):
        return
    right = ascii_uppercase.index(record.answer)
    verbs = [option.partition("[")[0] for option in record.options]
    for index, points in enumerate(item.points):
        # Another kind of action on the same spot is a fair distractor.
        if len(points) == 1 and verbs[index] == verbs[right]:
            hit = record.target.contains(*points[0])
            if hit != (index == right):
                kind, verb = ("wrong", "hits") if hit else ("right", "misses")
                raise InputError(f"the {kind} option {ascii_uppercase[index]} {verb} it")


def _to_row(record: Record, view: View) -> dict[str, Any]:
    video = None
    if record.video:
        with record.reading("video"):
            video = record.video.fetch()
            record = replace(record, size=record.size or video_size(video))
    # Decoding finds a damaged image here, where its row is known.
    decoded = record.decode_images()
    stills = [_in_view(*pair, view, record) for pair in zip(record.images, decoded, strict=True)]
    options, sent = in_view(record, view)
    width, height = record.size or (None, None)
    return {
        "id": record.id,
        "source": record.source,
        "domain": record.domain,
        "question": record.question,
        "options": list(options),
        "answer": record.answer,
        "episode_goal": record.episode_goal,
        "action_history": history_in_view(record, view, sent),
        "images": [{"bytes": data, "path": None} for data in stills],
        "video": video and str(video),
        "width": width,
        "height": height,
        "has_points": record.has_points,
        "coordinates": view.name,
        "target": record.target and record.target.to_json(),
        "prompt": Wording().text(record, options, view, sent),
        "origin": record.origin,
        "digest": record.digest,
        **({"frame_times": list(record.frame_times)} if record.frame_times else {}),
        **(record.step.to_json() if record.step else {}),
        **({"history_has_points": True} if record.history_has_points else {}),
    }


def _in_view(still: Still, image: Image.Image, view: View, record: Record) -> bytes:
    size = view.image_size(image.size) if view != record.view else image.size
    if size == image.size and isinstance(still, bytes):
        return still
    return pictures.encode(image.resize(size, Image.Resampling.LANCZOS), "png").data


def _to_stored_row(
    record: Record, view: View, out: Path, frames: int | None = None
) -> tuple[dict[str, Any], list[str]]:
    """A row for the release in `out`, and the video copied there for it, if any."""
    if record.video and frames:
        with record.reading("video"):
            sampled = sample_frames(record.video.fetch(), frames)
        record = replace(
            record,
            video=None,
            images=tuple(
                pictures.encode(f.image, "jpeg", FRAME_JPEG_QUALITY).data for f in sampled
            ),
            frame_times=tuple(frame.time for frame in sampled),
            size=record.size or sampled[0].image.size,
        )
    row = _to_row(record, view)
    if not record.video:
        return row, []
    path = f"media/{record.source}/{record.video.sha256}{record.video.suffix}"
    with replacing(out / path) as temporary:
        shutil.copyfile(row["video"], temporary)
    return row | {"video": path}, [path]
