"""An index of a video's frames, made from its packets without decoding them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from av.video.stream import VideoStream

from vqa_harness.media.decoding.streams import container_of, open_video

# Codecs in which a packet with a time of its own is one frame.
_SEEKABLE = ("h264", "hevc", "vp9", "av1", "mpeg4", "mjpeg", "prores")
_START_CODE = re.compile(b"\0\0\1")
# NAL unit types: ITU-T H.264 and H.265, table 7-1 of each.
_H264_SLICE, _H264_IDR = 1, 5
_PARAMETER_SETS = {"h264": {7, 8}, "hevc": {33, 34}}


class UnprovenError(Exception):
    """Seeking might not give the frames of a full decode."""


@dataclass(frozen=True, slots=True)
class Entry:
    pts: int
    dts: int
    size: int
    is_start: bool  # decoding from here is right for every frame shown from here on
    is_disposable: bool  # no other frame is predicted from it
    is_shown: bool  # an edit list can have a frame decoded and not shown


@dataclass(frozen=True)
class Index:
    packets: Sequence[Entry]  # in decoding order
    shown: Sequence[int]  # the packets' numbers, in the order that a player shows them
    time_base: Fraction


def read_index(path: Path) -> Index:
    """Raises `UnprovenError` unless each packet is one frame, with a time of its own."""
    with open_video(path) as stream:
        packets = list(_entries(stream))
        may_reorder, time_base = stream.codec_context.has_b_frames, stream.time_base
    stamps = [packet.pts for packet in packets]
    shown = sorted((n for n, entry in enumerate(packets) if entry.is_shown), key=stamps.__getitem__)
    if not shown or time_base is None or not packets[0].is_start:
        raise UnprovenError("it does not begin with a keyframe")
    if len(set(stamps)) < len(stamps):
        raise UnprovenError("two packets have one time")
    if may_reorder and stamps == sorted(stamps):
        raise UnprovenError("its times may be those of decoding, not of showing")
    # No frame is shown before the keyframe that precedes its own, unless the clock restarts.
    latest = keyframe = floor = min(stamps)
    for packet in packets:
        if packet.pts < (latest if packet.is_start else floor):
            raise UnprovenError("its clock runs backwards")
        if packet.is_start:
            floor, keyframe = keyframe, packet.pts
        latest = max(latest, packet.pts)
    return Index(packets, shown, time_base)


def _entries(stream: VideoStream) -> Iterator[Entry]:
    codec, settings = stream.codec_context.codec.canonical_name, stream.codec_context.extradata
    if codec not in _SEEKABLE:
        raise UnprovenError(f"a packet of {codec} need not be one frame")
    first_sets = None
    for packet in (packet for packet in container_of(stream).demux(stream) if packet.size):
        if packet.pts is None or packet.is_corrupt:
            raise UnprovenError("a packet is damaged or has no time")
        heads = list(_nal_heads(memoryview(packet), codec, settings or b""))
        kinds = {head & 0x1F if codec == "h264" else head >> 1 & 0x3F for head in heads}
        sets = kinds & _PARAMETER_SETS.get(codec, set())
        first_sets = sets if first_sets is None else first_sets
        # Seeking past new settings would miss them. av 15 cannot tell of those beside a packet.
        beside = hasattr(packet, "has_sidedata") and packet.has_sidedata("new_extradata")
        if beside or sets - first_sets:
            raise UnprovenError("the decoder's settings change on the way")
        is_start, is_disposable = packet.is_keyframe and sets == first_sets, False
        if codec == "h264":
            slices = [head for head in heads if head & 0x1F in (_H264_SLICE, _H264_IDR)]
            if not slices:
                raise UnprovenError("a packet holds no picture")
            # The keyframe of an open GOP is no IDR picture, and promises only near-right pixels.
            is_start = is_start and _H264_IDR in kinds
            is_disposable = not slices[0] & 0x60  # nal_ref_idc
        dts = packet.pts if packet.dts is None else packet.dts
        yield Entry(packet.pts, dts, packet.size, is_start, is_disposable, not packet.is_discard)


def _nal_heads(data: memoryview, codec: str, settings: bytes) -> Iterator[int]:
    """The first byte of each of the units that an H.264 or HEVC packet is made of."""
    if codec not in _PARAMETER_SETS:
        return
    # MP4 and Matroska put a length before each unit; other containers put a start code.
    if not settings.startswith(b"\1"):
        yield from (data[code.end()] for code in _START_CODE.finditer(data[:-1]))
        return
    length_bytes = (sum(settings[4:5] if codec == "h264" else settings[21:22]) & 3) + 1
    end = 0
    while end < len(data):
        start = end + length_bytes
        end = start + int.from_bytes(data[end:start])
        if not start < end <= len(data):
            raise UnprovenError("a packet is damaged")
        yield data[start]
