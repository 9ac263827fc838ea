"""The pictures of a page: small ones inside it, within a budget, and full ones beside it."""

import base64
import io
from pathlib import Path

import numpy as np
from PIL import Image

from vqa_harness.core.errors import InputError
from vqa_harness.core.target import Target
from vqa_harness.media import pictures
from vqa_harness.runs.store.folder import RunFolder
from vqa_harness.system.files import inside

# Base64 makes this a third larger in the page.
PICTURES_BYTES = 10_000_000
# No picture that a run stored is as large.
MAX_FILE_BYTES = 2_000_000
QUALITY = 55
# A picture's bytes grow with about this power of its side.
BYTES_POWER = 1.8
MASK_SIDE_PX = 96


def stored(folder: RunFolder, path: str | None) -> Path | None:
    """A picture of a run folder, unless it is absent, outside the folder, or too large."""
    try:
        file = inside(folder.path, path) if path else None
        return file if file and file.is_file() and file.stat().st_size <= MAX_FILE_BYTES else None
    except (InputError, OSError, RuntimeError):
        return None


def thumbnail(file: Path, most_bytes: int) -> str | None:
    """A data URL, or None if the file holds no picture."""
    try:
        data = file.read_bytes()
        image = pictures.peek(data)
        if image.format != "JPEG":
            return None
        size = image.size
        while len(data) > most_bytes and max(size) > 1:
            scale = min((most_bytes / len(data)) ** (1 / BYTES_POWER), pictures.SHRINK_MARGIN)
            size = max(int(size[0] * scale), 1), max(int(size[1] * scale), 1)
            # JPEG decodes at a half or a quarter of its size in as much less time.
            image.draft("RGB", size)
            smaller = pictures.as_rgb(image).resize(size, Image.Resampling.HAMMING)
            data = pictures.encode(smaller, "jpeg", QUALITY).data
    except (InputError, OSError, SyntaxError):
        return None
    return _data_url("jpeg", data)


def mask_picture(target: Target) -> str | None:
    """The pixels of a target that count, as a small green picture to lay over its box."""
    left, top, right, bottom = target.box
    if target.runs is None:
        return None
    width, height = right - left, bottom - top
    xs = np.linspace(0, width - 1, min(width, MASK_SIDE_PX)).round()
    ys = np.linspace(0, height - 1, min(height, MASK_SIDE_PX)).round()
    ends = np.cumsum(np.array(target.runs, dtype=float))
    on = np.searchsorted(ends, ys[:, None] * width + xs, side="right") % 2
    image = Image.frombytes("P", (len(xs), len(ys)), on.astype(np.uint8).tobytes())
    image.putpalette([0, 0, 0, 0, 200, 90])
    buffer = io.BytesIO()
    image.save(buffer, "PNG", transparency=0)
    return _data_url("png", buffer.getvalue())


def _data_url(kind: str, data: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode('ascii')}"
