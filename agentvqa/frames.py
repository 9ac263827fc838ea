"""Evenly spaced frames of a video, as the protocol picks them."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from numbers import Integral
from pathlib import Path

import numpy as np
from PIL import Image

from agentvqa.decoding.bitstreams import UnprovenError
from agentvqa.decoding.packets import read_index
from agentvqa.decoding.seeking import decode_at
from agentvqa.decoding.streams import no_video, open_video, upright_size
from agentvqa.decoding.whole import count_packets, decode_whole, frames_of
from vqa_harness.errors import InputError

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
    if isinstance(count, bool) or not isinstance(count, Integral) or count < 1:
        raise InputError(f"The number of frames must be a whole number from 1 up, not {count!r}.")
    try:
        return _sample_by_seeking(Path(path), count)
    except UnprovenError as reason:
        logger.debug("Decoding all of %s: %s.", path, reason)
    return _sample_from_whole(Path(path), count)


def video_size(path: str | os.PathLike[str]) -> tuple[int, int]:
    """The width and height of the first frame, the right way up. Decodes no more than that."""
    with open_video(Path(path)) as stream:
        for frame in frames_of(stream):
            if frame is not None:
                return upright_size(frame)
    raise no_video(Path(path), "no frame can be decoded")


def _spaced(total: int, count: int) -> list[int]:
    return [int(position) for position in np.linspace(0, total - 1, min(count, total))]


def _sample_by_seeking(path: Path, count: int) -> list[Frame]:
    index = read_index(path)
    wanted = [index.shown[position] for position in _spaced(len(index.shown), count)]
    stamps = [index.packets[number].pts * index.time_base for number in wanted]
    return _timed(decode_at(path, index, wanted), stamps)


def _sample_from_whole(path: Path, count: int) -> list[Frame]:
    # Most packets hold one frame each, and then a single pass is enough.
    whole = decode_whole(path, set(_spaced(count_packets(path), count)))
    wanted = _spaced(len(whole.times), count)
    if not wanted:
        raise no_video(path, "no frame can be decoded")
    if not whole.images.keys() >= set(wanted):
        del whole
        whole = decode_whole(path, set(wanted))
    if whole.is_damaged:
        logger.warning(
            "%s is damaged or cut off. Sampling the %d frames that decode.", path, len(whole.times)
        )
    return _timed([whole.images[at] for at in wanted], [whole.times[at] for at in wanted])


def _timed(images: Sequence[Image.Image], stamps: Sequence[Fraction]) -> list[Frame]:
    pairs = zip(images, stamps, strict=True)
    return [Frame(image, float(stamp - stamps[0])) for image, stamp in pairs]
