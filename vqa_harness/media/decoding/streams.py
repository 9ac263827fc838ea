"""Opening a file's video stream, and turning its frames into upright pictures."""

import math
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer
from av.sidedata.sidedata import Type
from av.stream import Disposition
from av.video.reformatter import VideoReformatter
from av.video.stream import VideoStream
from PIL import Image

from vqa_harness.core.errors import InputError
from vqa_harness.core.limits import MAX_IMAGE_PIXELS

# Formats that hold their own frames. Playlists, manifests and image sequences name other files.
_SELF_CONTAINED = (
    "apng,asf,av1,avi,dv,flv,gif,h264,hevc,ivf,m4v,matroska,mov,mpeg,mpegts,mpegvideo,mxf,nut,"
    "obu,ogg,rm,yuv4mpegpipe"
)
# A backstop for a stream that lies about its size. FFmpeg counts padding too, hence the room.
_DECODER_OPTIONS = {"max_pixels": str(2 * MAX_IMAGE_PIXELS)}

# By whether the display matrix swaps the axes, then reverses x, then reverses y.
_TURNS = {
    (False, True, False): Image.Transpose.FLIP_LEFT_RIGHT,
    (False, False, True): Image.Transpose.FLIP_TOP_BOTTOM,
    (False, True, True): Image.Transpose.ROTATE_180,
    (True, False, False): Image.Transpose.TRANSPOSE,
    (True, True, False): Image.Transpose.ROTATE_270,
    (True, False, True): Image.Transpose.ROTATE_90,
    (True, True, True): Image.Transpose.TRANSVERSE,
}


def no_video(path: Path, reason: str) -> InputError:
    return InputError(f"{path} holds no video: {reason}. Use a whole MP4, WebM or like file.")


@contextmanager
def open_video(path: Path) -> Iterator[VideoStream]:
    """The first stream of moving pictures. FFmpeg gets to read this file and nothing else."""
    with _open_container(path) as container:
        moving = [
            stream
            for stream in container.streams.video
            if not stream.disposition & Disposition.attached_pic
        ]
        if not moving:
            raise no_video(path, "it has only sound, text or cover art")
        stream = moving[0]
        if not stream.codec_context:
            raise no_video(path, "FFmpeg has no decoder for its codec")
        _check_size(stream.codec_context.width, stream.codec_context.height, path)
        stream.codec_context.options = dict(_DECODER_OPTIONS)
        yield stream


def _open_container(path: Path) -> InputContainer:
    try:
        if not path.is_file():
            problem = "it is not a file" if path.exists() else "there is no such file"
            raise InputError(f"Cannot read the video {path}: {problem}. Check the path.")
        # No `options`: av 15 crashes on them where streams turn up late, as in FLV.
        return av.open(
            f"file:{path}",
            "r",
            container_options={"protocol_whitelist": "file", "format_whitelist": _SELF_CONTAINED},
            metadata_errors="replace",
        )
    except PermissionError as error:
        raise InputError(f"Cannot read the video {path}: {error.strerror}.") from None
    except (av.FFmpegError, OSError):
        raise no_video(path, "it is damaged, or sound, a picture, a playlist or no media") from None


def container_of(stream: VideoStream) -> InputContainer:
    assert isinstance(stream.container, InputContainer)
    return stream.container


def _check_size(width: int, height: int, path: Path) -> None:
    if width * height > MAX_IMAGE_PIXELS:
        raise InputError(
            f"{path} has frames of {width}×{height}, above the limit of "
            f"{MAX_IMAGE_PIXELS // 1_000_000} megapixels. Scale the video down."
        )


def upright_image(frame: av.VideoFrame, reformatter: VideoReformatter, path: Path) -> Image.Image:
    """The frame as a player shows it. A reformatter that is used again saves setting one up."""
    _check_size(frame.width, frame.height, path)
    image = Image.fromarray(reformatter.reformat(frame, format="rgb24").to_ndarray())
    turn = _TURNS.get(_orientation(frame))
    return image if turn is None else image.transpose(turn)


def upright_size(frame: av.VideoFrame) -> tuple[int, int]:
    swaps_axes, _, _ = _orientation(frame)
    return (frame.height, frame.width) if swaps_axes else (frame.width, frame.height)


def _orientation(frame: av.VideoFrame) -> tuple[bool, bool, bool]:
    """The nearest quarter turn or mirroring to the matrix, which puts x, y at ax + cy, bx + dy."""
    a, b, c, d = _display_matrix(frame)
    if abs(b) + abs(c) > abs(a) + abs(d):
        return True, c < 0, b < 0
    return False, a < 0, d < 0


def _display_matrix(frame: av.VideoFrame) -> tuple[float, float, float, float]:
    try:
        matrix = frame.side_data.get(Type.DISPLAYMATRIX)
    except ValueError:
        # av 15 lists no side data if it lacks a name for one kind, but it still knows the angle.
        angle = math.radians(frame.rotation)
        return math.cos(angle), -math.sin(angle), math.sin(angle), math.cos(angle)
    if matrix is None:
        return 1, 0, 0, 1
    a, b, _, c, d = struct.unpack_from("=5i", bytes(matrix))
    return a, b, c, d
