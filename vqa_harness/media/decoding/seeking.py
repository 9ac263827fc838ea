"""Decoding only what the wanted frames depend on, a keyframe's group on each thread."""

import bisect
import itertools
import math
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from av.video.stream import VideoStream
from PIL import Image

from vqa_harness.media.decoding.packets import Entry, Index, UnprovenError
from vqa_harness.media.decoding.streams import container_of, open_video, upright_image
from vqa_harness.system.prefetch import MAX_THREADS, cores

_GAP_IN_USUAL_STEPS = 1.5


def decode_at(path: Path, index: Index, positions: Sequence[int]) -> list[Image.Image]:
    """The frames at these positions, or `UnprovenError` if anything is amiss."""
    wanted = [index.shown[position] for position in positions]
    stamps = [index.packets[number].pts for number in wanted]
    # The longest first, so that the threads finish together.
    groups = sorted(_groups(index.packets, wanted), key=len, reverse=True)
    threads = min(MAX_THREADS, cores())
    shown = np.sort([packet.pts for packet in index.packets])
    steps = np.diff(shown)
    gaps = set(shown[:-1][steps > _GAP_IN_USUAL_STEPS * np.median(steps.tolist() or 0)].tolist())
    images = {}

    def work(share: Sequence[Sequence[Entry]]) -> None:
        reformatter = VideoReformatter()
        with open_video(path) as stream:
            decoder = stream.codec_context
            # Threads within a decoder waste work, and pay only if one group keeps others waiting.
            decoder.thread_type = "FRAME"
            decoder.thread_count = math.ceil(threads * len(groups[0]) / sum(map(len, groups)))
            # The first packet names the encoder, and FFmpeg makes up for the bugs of old ones.
            if decoder.name in ("h264", "mpeg4"):
                decoder.skip_frame = "ALL"
                decoder.decode(next(container_of(stream).demux(stream)))
            for group in share:
                for pts, frame in _wanted_frames(stream, group, set(stamps), gaps):
                    images[pts] = upright_image(frame, reformatter, path)

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, (groups[n::threads] for n in range(min(threads, len(groups))))))
    return [images[pts] for pts in stamps]


def _groups(packets: Sequence[Entry], wanted: Sequence[int]) -> list[Sequence[Entry]]:
    """The packets to decode: from a keyframe to the last wanted one that needs it."""
    starts = [number for number, packet in enumerate(packets) if packet.is_start]
    members = defaultdict(list)
    for number in wanted:
        # By time: in an open GOP, a frame that is shown before its keyframe needs the one before.
        after = bisect.bisect_right(starts, packets[number].pts, key=lambda n: packets[n].pts)
        if after == 0:
            raise UnprovenError("a frame is shown before the first keyframe")
        members[starts[after - 1]].append(number)
    return [packets[start : max(numbers) + 1] for start, numbers in members.items()]


def _wanted_frames(
    stream: VideoStream, group: Sequence[Entry], wanted: set[int], gaps: set[int]
) -> Iterator[tuple[int, av.VideoFrame]]:
    """Decode a group, and check that the frames which come out are those that the index lists."""
    # A gap in time may be a lost frame, which a decoder patches up from those that it has seen.
    is_whole = gaps.isdisjoint(entry.pts for entry in group)
    spare = {entry.pts for entry in group if entry.is_disposable and is_whole} - wanted
    shown = {entry.pts for entry in group if entry.is_shown and entry.pts >= group[0].pts}
    expected = deque(sorted(shown - spare))
    for frame in _decoded(stream, group, spare):
        if frame.pts is not None and frame.pts < group[0].pts:
            continue
        # The two fields of an interlaced frame may be a packet each.
        if frame.is_corrupt or frame.interlaced_frame:
            raise UnprovenError("a frame is damaged or interlaced")
        if frame.pts == group[0].pts and not frame.key_frame:
            raise UnprovenError("a packet is marked as a keyframe, and is none")
        if not expected or frame.pts != (pts := expected.popleft()):
            raise UnprovenError("the frames come in another order than their times")
        if pts in wanted:
            yield pts, frame
    if expected:
        raise UnprovenError("a packet gave no frame")


def _decoded(
    stream: VideoStream, group: Sequence[Entry], spare: set[int]
) -> Iterator[av.VideoFrame]:
    decoder, packets = stream.codec_context, _packets_from(stream, group[0])
    for entry in group:
        packet = next(packets, None)
        if packet is None or (packet.pts, packet.size) != (entry.pts, entry.size):
            raise UnprovenError("seeking led to other packets")
        decoder.skip_frame = "NONREF" if entry.pts in spare else "DEFAULT"
        yield from decoder.decode(packet)
    yield from decoder.decode(None)


def _packets_from(stream: VideoStream, keyframe: Entry) -> "Iterator[av.Packet[VideoStream]]":
    container = container_of(stream)

    def packets_at(stamp: int) -> "Iterator[av.Packet[VideoStream]]":
        container.seek(stamp, stream=stream)
        return (packet for packet in container.demux(stream) if packet.size)

    packets = packets_at(keyframe.pts)
    first = next(packets, None)
    if first is not None and first.pts == keyframe.pts:
        return itertools.chain([first], packets)
    # Some containers seek by decoding time, and some land early.
    return itertools.dropwhile(lambda packet: packet.pts != keyframe.pts, packets_at(keyframe.dts))
