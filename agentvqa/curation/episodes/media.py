"""Pictures and clips in a work folder. A file is named after its content, so it never changes."""

import hashlib
import io
from collections.abc import Sequence
from pathlib import Path

import av
import numpy as np
from PIL import Image

from agentvqa.curation.work import MEDIA
from vqa_harness.media import metadata, pictures
from vqa_harness.system.files import replacing, sha256_of, write_bytes

WEBP_QUALITY = 85
H264_CRF = 28
NAME_DIGITS = 24


def store_frame(folder: Path, frame: Image.Image) -> Path:
    buffer = io.BytesIO()
    frame.save(buffer, "WEBP", quality=WEBP_QUALITY)
    return _store(folder, buffer.getvalue(), ".webp")


def store_clip(folder: Path, frames: Sequence[Image.Image], fps: int) -> Path:
    """As H.264 in MP4, which browsers play and video models take."""
    buffer = io.BytesIO()
    with av.open(buffer, "w", format="mp4") as container:
        # One thread, as the bytes would otherwise depend on the number of cores.
        options = {"crf": str(H264_CRF), "threads": "1"}
        stream = container.add_stream("h264", rate=fps, options=options)
        stream.width, stream.height = frames[0].size
        stream.pix_fmt = "yuv420p"
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(frame), "rgb24")))
        container.mux(stream.encode(None))
    return _store(folder, buffer.getvalue(), ".mp4")


def copy_picture(folder: Path, path: Path) -> Path:
    return store_picture(folder, path.read_bytes())


def store_picture(folder: Path, data: bytes) -> Path:
    """Without its metadata, unless the folder already holds it as it is."""
    if (held := _place(folder, data, _suffix(data))).exists():
        return held
    data = metadata.stripped_picture(data)
    return _store(folder, data, _suffix(data))


def copy_clip(folder: Path, path: Path) -> Path:
    """Without its metadata, and named after the original."""
    copy = folder / MEDIA / f"{sha256_of(path)[:NAME_DIGITS]}{path.suffix.lower()}"
    if not copy.exists():
        with replacing(copy) as temporary:
            metadata.copy_stripped_clip(path, temporary)
    return copy


def _suffix(picture: bytes) -> str:
    return f".{str(pictures.peek(picture).format).lower()}"


def _place(folder: Path, data: bytes, suffix: str) -> Path:
    return folder / MEDIA / f"{hashlib.sha256(data).hexdigest()[:NAME_DIGITS]}{suffix}"


def _store(folder: Path, data: bytes, suffix: str) -> Path:
    if not (path := _place(folder, data, suffix)).exists():
        write_bytes(path, data)
    return path
