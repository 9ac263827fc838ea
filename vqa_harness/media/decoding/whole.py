"""Decoding every frame: slow, and right for any file."""

import itertools
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av
from av.video.reformatter import VideoReformatter
from av.video.stream import VideoStream
from PIL import Image

from vqa_harness.media.decoding.streams import container_of, no_video, open_video, upright_image

logger = logging.getLogger(__name__)

_MAX_REORDERED_FRAMES = 16  # the most that H.264 and HEVC allow
_DEFAULT_FPS = 25  # FFmpeg's, for a stream that states none


def decode_whole(
    path: Path, positions: Callable[[int], Sequence[int]]
) -> tuple[list[Fraction], dict[int, Image.Image]]:
    """Every frame's time in seconds, and the frames that `positions` picks from their number."""
    total = 0
    with open_video(path) as stream, suppress(av.FFmpegError):
        for packet in container_of(stream).demux(stream):
            total += packet.size > 0 and not packet.is_discard
    # Most packets hold one frame each, and then a single pass is enough.
    times, images, is_damaged = _one_pass(path, set(positions(total)))
    if not times:
        raise no_video(path, "no frame can be decoded")
    if missing := set(positions(len(times))) - images.keys():
        images |= _one_pass(path, missing)[1]
    if is_damaged:
        logger.warning("%s is damaged or cut off. Sampling its %d frames.", path, len(times))
    return times, images


def _one_pass(path: Path, wanted: set[int]) -> tuple[list[Fraction], dict[int, Image.Image], bool]:
    stamps: list[int | None] = []
    images = {}
    is_damaged = False
    reformatter = VideoReformatter()
    with open_video(path) as stream:
        # With threads, what a decoder makes of damage differs from one pass to the next.
        stream.codec_context.thread_count = 1
        for frame in frames_of(stream):
            is_damaged = is_damaged or frame is None or frame.is_corrupt
            if frame is None:
                continue
            if len(stamps) in wanted:
                images[len(stamps)] = upright_image(frame, reformatter, path)
            stamps.append(frame.pts)
        frame_s = 1 / Fraction(stream.guessed_rate or _DEFAULT_FPS)
        return _times(stamps, stream.time_base or frame_s, frame_s), images, is_damaged


def frames_of(stream: VideoStream) -> Iterator[av.VideoFrame | None]:
    """Every frame that decodes, and None for each piece of damage that is passed over."""
    try:
        for packet in container_of(stream).demux(stream):
            if packet.is_corrupt:
                yield None
            # An empty packet would end the decoder, and some containers hold them mid-stream.
            if packet.size:
                yield from _decode(stream, packet)
    except av.FFmpegError:
        yield None
    yield from _decode(stream, None)


def _decode(
    stream: VideoStream, packet: "av.Packet[VideoStream] | None"
) -> Sequence[av.VideoFrame | None]:
    try:
        return stream.codec_context.decode(packet)
    except av.FFmpegError:
        return [None]


def _times(stamps: Sequence[int | None], tick_s: Fraction, frame_s: Fraction) -> list[Fraction]:
    """Seconds that never run backwards. The frame rate bridges a missing or restarted clock."""
    known = [stamp for stamp in stamps if stamp is not None]
    order = sorted(range(len(known)), key=known.__getitem__)
    # A container without presentation times (AVI) hands out the right ones in decoding order.
    if len(set(known)) == len(stamps) and all(
        abs(position - rank) <= _MAX_REORDERED_FRAMES for rank, position in enumerate(order)
    ):
        stamps = sorted(known)
    times = [Fraction(0)] if stamps else []
    anchor: tuple[int, Fraction] | None = None  # the latest stamp, and its time
    for before, stamp in itertools.pairwise(stamps):
        anchor = anchor if before is None else (before, times[-1])
        if stamp is None or anchor is None or stamp < anchor[0]:
            times.append(times[-1] + frame_s)
        else:
            times.append(max(times[-1], anchor[1] + (stamp - anchor[0]) * tick_s))
    return times
