"""Evenly spaced frames of a video, as the protocol picks them."""

import logging
import os
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from PIL import Image

from vqa_harness.core.errors import InputError, whole_number
from vqa_harness.core.options import number
from vqa_harness.media.decoding.packets import UnprovenError, read_index
from vqa_harness.media.decoding.seeking import decode_at
from vqa_harness.media.decoding.streams import no_video, open_video, upright_size
from vqa_harness.media.decoding.whole import decode_whole, frames_of

MAX_OVERSHOOT_S = 1.0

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

    def positions(total: int) -> list[int]:
        return sorted({position for count in counts for position in spaced(total, count)})

    times, frames = _decoded(path, positions)
    return {count: [frames[n] for n in spaced(len(times), count)] for count in counts}


def frame_at(path: Path, seconds: float) -> Frame:
    """The frame nearest to a time. Raises `InputError` if that is well past the end."""
    times, _ = _decoded(path, lambda total: [0])
    seconds = number()("seconds", seconds)
    if seconds > times[-1] + MAX_OVERSHOOT_S:
        raise InputError(f"The video ends at {times[-1]:.2f} seconds.")
    nearest = min(range(len(times)), key=lambda n: abs(times[n] - seconds))
    return _decoded(path, lambda total: [nearest])[1][nearest]


def _decoded(
    path: Path, positions: Callable[[int], list[int]]
) -> tuple[list[float], dict[int, Frame]]:
    """Every frame's time, and the frames at the positions that are chosen from their number."""
    try:
        index = read_index(path)
        times = [index.packets[packet].pts * index.time_base for packet in index.shown]
        wanted = positions(len(times))
        images = dict(zip(wanted, decode_at(path, index, wanted), strict=True))
    except (UnprovenError, av.FFmpegError) as reason:
        logger.debug("Decoding all of %s: %s.", path, reason)
        times, images = decode_whole(path, positions)
    seconds = [float(time - times[0]) for time in times]
    return seconds, {n: Frame(image, seconds[n]) for n, image in images.items()}


def video_size(path: str | os.PathLike[str]) -> tuple[int, int]:
    """The width and height of the first frame, the right way up. Decodes no more than that."""
    with open_video(Path(path)) as stream:
        for frame in frames_of(stream):
            if frame is not None:
                return upright_size(frame)
    raise no_video(Path(path), "no frame can be decoded")


def spaced(total: int, count: int) -> list[int]:
    return [int(position) for position in np.linspace(0, total - 1, min(count, total))]
