"""Decoding only what the wanted frames depend on, a keyframe's group on each thread."""

import bisect
import itertools
import math
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import av
from av.video.reformatter import VideoReformatter
from av.video.stream import VideoStream
from PIL import Image

from vqa_harness.media.decoding.bitstreams import Role, UnprovenError
from vqa_harness.media.decoding.packets import Entry, Index
from vqa_harness.media.decoding.streams import container_of, open_video, upright_image
from vqa_harness.system.prefetch import MAX_THREADS, cores


@dataclass(frozen=True)
class _Group:
    numbers: range  # of the packets to decode: from a keyframe to the last one wanted
    wanted: frozenset[int]  # presentation times


def decode_at(path: Path, index: Index, wanted: Sequence[int]) -> list[Image.Image]:
    """The frames of the packets with these numbers, or `UnprovenError` if anything is amiss."""
    # The longest first, so that the threads finish together.
    pending = deque(sorted(_groups(index, wanted), key=lambda group: -len(group.numbers)))
    threads = min(MAX_THREADS, cores())
    workers = min(threads, len(pending))
    lengths = [len(group.numbers) for group in pending]
    # Threads within a decoder waste work, and pay only where one group would keep others waiting.
    decoder_threads = math.ceil(threads * max(lengths) / sum(lengths))
    images: dict[int, Image.Image] = {}
    with ThreadPoolExecutor(workers) as pool:
        jobs = [pool.submit(_work, path, index, pending, decoder_threads) for _ in range(workers)]
        try:
            for job in jobs:
                images |= job.result()
        finally:
            pending.clear()
    return [images[index.packets[number].pts] for number in wanted]


def _groups(index: Index, wanted: Sequence[int]) -> list[_Group]:
    packets = index.packets
    starts = [number for number, packet in enumerate(packets) if packet.role is Role.START]
    members = defaultdict(list)
    for number in wanted:
        # By time: in an open GOP, a frame that is shown before its keyframe needs the one before.
        after = bisect.bisect_right(starts, packets[number].pts, key=lambda n: packets[n].pts)
        if after == 0:
            raise UnprovenError("a frame is shown before the first keyframe")
        members[starts[after - 1]].append(number)
    return [
        _Group(range(start, max(numbers) + 1), frozenset(packets[n].pts for n in numbers))
        for start, numbers in members.items()
    ]


def _work(
    path: Path, index: Index, pending: deque[_Group], decoder_threads: int
) -> dict[int, Image.Image]:
    images = {}
    reformatter = VideoReformatter()
    try:
        with open_video(path) as stream:
            stream.codec_context.thread_type = "FRAME"
            stream.codec_context.thread_count = decoder_threads
            _read_encoder_notes(stream)
            for group in _taken_from(pending):
                for pts, frame in _wanted_frames(stream, index, group):
                    images[pts] = upright_image(frame, reformatter, path)
    except av.FFmpegError as error:
        raise UnprovenError(error) from None
    finally:
        pending.clear()  # after a fault, the other threads need not go on
    return images


def _taken_from(pending: deque[_Group]) -> Iterator[_Group]:
    while True:
        try:
            yield pending.popleft()
        except IndexError:
            return


def _read_encoder_notes(stream: VideoStream) -> None:
    """The first packet names the encoder, and FFmpeg makes up for the bugs of old ones."""
    decoder = stream.codec_context
    if decoder.name in ("h264", "mpeg4"):
        decoder.skip_frame = "ALL"
        decoder.decode(next(container_of(stream).demux(stream)))


def _wanted_frames(
    stream: VideoStream, index: Index, group: _Group
) -> Iterator[tuple[int, av.VideoFrame]]:
    """Decode a group, and check that the frames which come out are those that the index lists."""
    entries = [index.packets[number] for number in group.numbers]
    keyframe_pts = entries[0].pts
    expected = deque(
        sorted(
            entry.pts
            for entry in entries
            if entry.is_shown
            and entry.pts >= keyframe_pts
            and (entry.role is not Role.DISPOSABLE or entry.pts in group.wanted)
        )
    )
    for frame in _decoded(stream, index, group):
        if frame.pts is not None and frame.pts < keyframe_pts:
            continue
        # The two fields of an interlaced frame may be a packet each.
        if frame.is_corrupt or frame.interlaced_frame:
            raise UnprovenError("a frame is damaged or interlaced")
        if not expected or frame.pts != (pts := expected.popleft()):
            raise UnprovenError("the frames come in another order than their times")
        if pts in group.wanted:
            yield pts, frame
    if expected:
        raise UnprovenError("a packet gave no frame")


def _decoded(stream: VideoStream, index: Index, group: _Group) -> Iterator[av.VideoFrame]:
    decoder = stream.codec_context
    packets = _packets_from(stream, index.packets[group.numbers.start])
    for number in group.numbers:
        entry, packet = index.packets[number], next(packets, None)
        if packet is None or (packet.pts, packet.size) != (entry.pts, entry.size):
            raise UnprovenError("seeking led to other packets")
        is_spare = entry.role is Role.DISPOSABLE and entry.pts not in group.wanted
        decoder.skip_frame = "NONREF" if is_spare else "DEFAULT"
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
