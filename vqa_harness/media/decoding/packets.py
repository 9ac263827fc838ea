"""An index of a video's frames, made from its packets without decoding them."""

import bisect
import itertools
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

import av
from av.video.stream import VideoStream

from vqa_harness.media.decoding.bitstreams import Role, UnprovenError, role_reader
from vqa_harness.media.decoding.streams import container_of, open_video

_GAP_IN_USUAL_STEPS = 1.5


@dataclass(frozen=True, slots=True)
class Entry:
    pts: int
    dts: int
    size: int
    role: Role
    is_shown: bool  # an edit list can have a frame decoded and not shown


@dataclass(frozen=True)
class Index:
    packets: Sequence[Entry]  # in decoding order
    shown: Sequence[int]  # the packets' numbers, in the order that a player shows them
    time_base: Fraction


def read_index(path: Path) -> Index:
    """Raises `UnprovenError` unless each packet is one frame, with a time of its own."""
    with open_video(path) as stream:
        try:
            packets = _entries(stream)
        except av.FFmpegError as error:
            raise UnprovenError(error) from None
        may_reorder = stream.codec_context.has_b_frames
        time_base = stream.time_base
    stamps = [packet.pts for packet in packets]
    shown = sorted((n for n, entry in enumerate(packets) if entry.is_shown), key=stamps.__getitem__)
    if not shown or time_base is None or packets[0].role is not Role.START:
        raise UnprovenError("it does not begin with a keyframe")
    if len(set(stamps)) < len(stamps):
        raise UnprovenError("two packets have one time")
    if may_reorder and stamps == sorted(stamps):
        raise UnprovenError("its times may be those of decoding, not of showing")
    _check_clock(packets)
    return Index(_keeping_frames_near_gaps(packets), shown, time_base)


def _entries(stream: VideoStream) -> list[Entry]:
    role_of = role_reader(stream.codec_context)
    entries = []
    for packet in container_of(stream).demux(stream):
        if not packet.size:
            continue
        if packet.pts is None or packet.is_corrupt:
            raise UnprovenError("a packet is damaged or has no time")
        # av 15 cannot tell. There the decoder gets the settings with the keyframe that is sought.
        if hasattr(packet, "has_sidedata") and packet.has_sidedata("new_extradata"):
            raise UnprovenError("the decoder's settings change on the way")
        role = role_of(memoryview(packet), packet.is_keyframe)
        dts = packet.pts if packet.dts is None else packet.dts
        entries.append(Entry(packet.pts, dts, packet.size, role, not packet.is_discard))
    return entries


def _check_clock(packets: Sequence[Entry]) -> None:
    """No frame is shown before the keyframe that precedes its own, as after a clock restarts."""
    latest = keyframe = floor = min(packet.pts for packet in packets)
    for packet in packets:
        if packet.pts < (latest if packet.role is Role.START else floor):
            raise UnprovenError("its clock runs backwards")
        if packet.role is Role.START:
            floor, keyframe = keyframe, packet.pts
        latest = max(latest, packet.pts)


def _keeping_frames_near_gaps(packets: list[Entry]) -> list[Entry]:
    """Let nothing be skipped between two keyframes that have a gap in time between them.

    The gap may be a lost frame. A decoder patches that up from the frames that it has seen.
    """
    steps = list(itertools.pairwise(sorted(packet.pts for packet in packets)))
    usual = statistics.median([after - before for before, after in steps] or [0])
    starts = [packet.pts for packet in packets if packet.role is Role.START]
    with_gap = {
        bisect.bisect(starts, before)
        for before, after in steps
        if after - before > _GAP_IN_USUAL_STEPS * usual
    }
    return [
        replace(packet, role=Role.NEEDED)
        if packet.role is Role.DISPOSABLE and bisect.bisect(starts, packet.pts) in with_gap
        else packet
        for packet in packets
    ]
