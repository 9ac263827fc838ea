"""Evenly spaced frames of a video, as the protocol picks them."""

import logging
import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from PIL import Image

from vqa_harness.core.errors import whole_number
from vqa_harness.media.decoding.packets import UnprovenError, read_index
from vqa_harness.media.decoding.seeking import decode_at
from vqa_harness.media.decoding.streams import no_video, open_video, upright_size
from vqa_harness.media.decoding.whole import count_packets, decode_whole, frames_of

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Frame:
    image: Image.Image  # RGB, the right way up
    time: float  # seconds from the first frame


def sample_frames(path: str | os.PathLike[str], count: int = 32) -> list[Frame]:
    """`count` frames spaced evenly from the first to the last, or all if there are fewer.

    They are the frames that a full decode has at `linspace(0, n - 1, count)`, truncated. Raises
    `InputError` if the file holds no video.
    """
    count = whole_number("The number of frames", count, 1)
    return sample_frame_sets(Path(path), [count])[count]


def sample_frame_sets(path: Path, counts: Collection[int]) -> dict[int, list[Frame]]:
    """What `sample_frames` gives for each count, with every frame decoded once."""
    found = None
    try:
        found = _sample_by_seeking(path, counts)
    except (UnprovenError, av.FFmpegError) as reason:
        logger.debug("Decoding all of %s: %s.", path, reason)
    total, frames = found or _sample_from_whole(path, counts)
    return {count: [frames[position] for position in spaced(total, count)] for count in counts}


def video_size(path: str | os.PathLike[str]) -> tuple[int, int]:
    """The width and height of the first frame, the right way up. Decodes no more than that."""
    with open_video(Path(path)) as stream:
        for frame in frames_of(stream):
            if frame is not None:
                return upright_size(frame)
    raise no_video(Path(path), "no frame can be decoded")


def spaced(total: int, count: int) -> list[int]:
    return [int(position) for position in np.linspace(0, total - 1, min(count, total))]


def _positions(total: int, counts: Collection[int]) -> list[int]:
    return sorted({position for count in counts for position in spaced(total, count)})


def _sample_by_seeking(path: Path, counts: Collection[int]) -> tuple[int, dict[int, Frame]]:
    """The number of frames in the video, and the wanted ones by position."""
    index = read_index(path)
    positions = _positions(len(index.shown), counts)
    wanted = [index.shown[position] for position in positions]
    stamps = [index.packets[number].pts * index.time_base for number in wanted]
    return len(index.shown), _timed(positions, decode_at(path, index, wanted), stamps)


def _sample_from_whole(path: Path, counts: Collection[int]) -> tuple[int, dict[int, Frame]]:
    # Most packets hold one frame each, and then a single pass is enough.
    whole = decode_whole(path, set(_positions(count_packets(path), counts)))
    wanted = _positions(len(whole.times), counts)
    if not wanted:
        raise no_video(path, "no frame can be decoded")
    if not whole.images.keys() >= set(wanted):
        del whole
        whole = decode_whole(path, set(wanted))
    if whole.is_damaged:
        logger.warning(
            "%s is damaged or cut off. Sampling the %d frames that decode.", path, len(whole.times)
        )
    images, stamps = [whole.images[at] for at in wanted], [whole.times[at] for at in wanted]
    return len(whole.times), _timed(wanted, images, stamps)


def _timed(
    positions: Sequence[int], images: Sequence[Image.Image], stamps: Sequence[Fraction]
) -> dict[int, Frame]:
    found = zip(positions, images, stamps, strict=True)
    return {position: Frame(image, float(stamp - stamps[0])) for position, image, stamp in found}
