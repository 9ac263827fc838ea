"""Small videos for tests, and the plain full decode that sampling must agree with."""

import struct
from fractions import Fraction

import av
import numpy as np

_DEFAULT_OPTIONS = {
    "libx264": {"x264-params": "keyint=8:bframes=3:b-adapt=0:scenecut=0"},
    "libx265": {"x265-params": "keyint=8:bframes=3:b-adapt=0:scenecut=0:log-level=none"},
}


def picture(number, size):
    """A sliding texture that no two frames share, with a red block at the top left."""
    width, height = size
    y, x = np.mgrid[:height, :width]
    channels = [(x * 3 + number * 5) % 160, (y * 5 + number * 3) % 256, (x + y + number * 7) % 256]
    pixels = np.stack(channels, axis=-1).astype(np.uint8)
    pixels[: height // 4, : width // 4] = (255, 0, 0)
    return pixels


def make_video(
    path,
    *,
    frames=20,
    size=(64, 48),
    fps=10,
    codec="libx264",
    options=None,
    pix_fmt=None,
    times_ms=None,
    container_options=None,
):
    """Write a clip in the container that the suffix names, and return its path.

    The default is H.264 with B-frames. `times_ms` gives each frame a time of its own.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    time_base = Fraction(1, 1000) if times_ms else 1 / Fraction(fps)
    is_even = size[0] % 2 == size[1] % 2 == 0
    with av.open(f"file:{path}", "w", container_options=container_options or {}) as container:
        settings = _DEFAULT_OPTIONS.get(codec, {}) if options is None else options
        stream = container.add_stream(codec, Fraction(fps), options=dict(settings))
        stream.width, stream.height = size
        stream.pix_fmt = pix_fmt or ("yuv420p" if is_even else "yuv444p")
        stream.codec_context.time_base = time_base
        stream.codec_context.thread_count = 1
        for number, stamp in enumerate(times_ms or range(frames)):
            frame = av.VideoFrame.from_ndarray(picture(number, size), format="rgb24")
            frame.pts, frame.time_base = stamp, time_base
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def remux(source, path, change):
    """Copy a clip's packets to a new file, as `change` returns the list of them."""
    with av.open(str(source)) as reading, av.open(str(path), "w") as writing:
        stream = writing.add_stream_from_template(reading.streams.video[0])
        for packet in change([packet for packet in reading.demux(video=0) if packet.size]):
            packet.stream = stream
            writing.mux(packet)
    return path


def set_display_matrix(path, a, b, c, d):
    """Make an MP4's track header show the point x, y at ax + cy, bx + dy, as phones do."""
    data = bytearray(path.read_bytes())
    matrix_at = data.rindex(b"tkhd") + 44
    one = 1 << 16
    struct.pack_into(">5i", data, matrix_at, a * one, b * one, 0, c * one, d * one)
    path.write_bytes(data)
    return path


def decode_all(path):
    """The picture and time of every frame, unrotated. A packet that fails gives none."""
    decoded = []
    with av.open(f"file:{path}") as container:
        container.streams.video[0].codec_context.thread_count = 1
        for packet in container.demux(video=0):
            try:
                decoded += [(frame.to_image(), frame.time) for frame in packet.decode()]
            except av.InvalidDataError:
                continue
    return decoded
