"""Opening, shrinking and encoding images."""

import io
import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from PIL import ExifTags, Image, ImageOps

from vqa_harness.core.errors import InputError
from vqa_harness.core.limits import MAX_IMAGE_PIXELS
from vqa_harness.core.message import Picture
from vqa_harness.core.request import MediaLimits

Encoding = Literal["jpeg", "png"]
Size = tuple[int, int]

JPEG_QUALITY = 80
# The paper's JPEG quality is for AgentVQA; PNG is lossless, so its level only trades time for size.
PNG_LEVEL = 1
SHRINK_MARGIN = 0.95
JPEG_MAX_SIDE_PX = 65_500
_PNG_SIGNATURE_BYTES = 8
_PNG_DEPTH_BYTE = 24
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
_BROKEN = (OSError, SyntaxError, ValueError, EOFError, RuntimeError)


def peek(data: bytes) -> Image.Image:
    """An image with only its header read, refused if it is above the size limit."""
    too_large = f"the image is above the limit of {MAX_IMAGE_PIXELS // 10**6} megapixels"
    try:
        image = Image.open(io.BytesIO(data), formats=_FORMATS)
    except Image.DecompressionBombError:
        raise InputError(too_large) from None
    except _BROKEN:
        raise InputError(f"not an image in one of the formats {', '.join(_FORMATS)}") from None
    if image.width * image.height > MAX_IMAGE_PIXELS:
        raise InputError(too_large)
    return image


def size_of(data: bytes) -> Size:
    """The size that `decode` will give, from the header alone."""
    image = peek(data)
    # Asking a PNG for a tag that its header lacks would decode it.
    tagged = "exif" in image.info and image.format != "TIFF"
    sideways = tagged and image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
    return (image.height, image.width) if sideways else image.size


def decode(data: bytes) -> Image.Image:
    """The pixels of an encoded image, as RGB, turned upright as `datasets` turns them."""
    image = peek(data)
    try:
        ImageOps.exif_transpose(image, in_place=True)
    except _BROKEN as error:
        raise InputError(f"the image is damaged ({error})") from None
    return as_rgb(image)


def as_rgb(image: Image.Image) -> Image.Image:
    """Transparent parts turn white, as a viewer shows them, and 16-bit greys keep their range."""
    if image.mode.startswith("I;16"):
        image = image.convert("I").point(lambda value: value / 257).convert("L")
    elif image.mode in ("I", "F"):
        image = _as_grey(image)
    if image.has_transparency_data:
        backing = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(backing, image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def _as_grey(image: Image.Image) -> Image.Image:
    """32-bit values state no range. Unless they are bytes or fractions, they are stretched."""
    values = np.asarray(image)
    tags = getattr(image, "tag_v2", None)
    if image.mode == "I" and tags and tags.get(ExifTags.Base.SampleFormat, (1,)) == (1,):
        values = values.view(np.uint32)  # Pillow reads an unsigned TIFF as signed
    known = values[np.isfinite(values)]
    low, high = (float(known.min()), float(known.max())) if known.size else (0, 0)
    if image.mode == "F" and 0 <= low <= high <= 1:
        low, high = 0, 1
    elif 0 <= low <= high <= 255 and not (known % 1).any():
        low, high = 0, 255
    elif low == high:
        return Image.new("L", image.size, "grey")
    shares = (np.nan_to_num(values, nan=low).astype(float) - low) / (high - low)
    return Image.fromarray((shares.clip(0, 1) * 255).round().astype(np.uint8))


def encode(image: Image.Image, encoding: Encoding, quality: int = JPEG_QUALITY) -> Picture:
    buffer = io.BytesIO()
    if encoding == "jpeg":
        image = scaled(image, min(1, JPEG_MAX_SIDE_PX / max(image.size)))
        image.save(buffer, "JPEG", quality=quality, comment=b"")
    else:
        image.save(buffer, "PNG", compress_level=PNG_LEVEL, icc_profile=None)
    return Picture(buffer.getvalue(), f"image/{encoding}", *image.size)


def encode_within(
    images: Sequence[Image.Image],
    encoding: Encoding,
    limits: MediaLimits,
    quality: int = JPEG_QUALITY,
) -> tuple[tuple[Picture, ...], tuple[str, ...]]:
    """Encode a request's images, shrunk only as far as the limits force, with a note if so."""
    scale = _largest_scale(images, encoding, limits)
    while True:
        pictures = tuple(encode(scaled(image, scale), encoding, quality) for image in images)
        excess = _excess(pictures, limits)
        if excess <= 1:
            break
        if max(max(image.size) for image in images) * scale <= 1:
            raise InputError("The images cannot be made small enough for this model's limits.")
        scale *= SHRINK_MARGIN / math.sqrt(excess)
    if scale == 1:
        return pictures, ()
    before, after = images[0], pictures[0]
    return pictures, (
        f"shrunk from {before.width}×{before.height} to {after.width}×{after.height} "
        "to fit the provider's limits",
    )


def passed_through(data: bytes, limits: MediaLimits) -> Picture | None:
    """A plain PNG that fits the limits, with only the chunks that hold its pixels. Else None."""
    image = peek(data)
    is_plain = (image.format, image.mode, data[_PNG_DEPTH_BYTE]) == (
        "PNG",
        "RGB",
        8,
    ) and not image.has_transparency_data
    if not is_plain or _largest_scale([image], "png", limits) < 1:
        return None
    kept, start = [data[:_PNG_SIGNATURE_BYTES]], _PNG_SIGNATURE_BYTES
    while start < len(data):
        # A chunk is its length, its kind, its content and a checksum.
        kind, end = (
            data[start + 4 : start + 8],
            start + 12 + int.from_bytes(data[start : start + 4]),
        )
        if kind in (b"eXIf", b"acTL"):
            return None
        if kind in (b"IHDR", b"IDAT", b"IEND"):
            kept.append(data[start:end])
        start = len(data) if kind == b"IEND" else end
    picture = Picture(b"".join(kept), "image/png", *image.size)
    return picture if _excess([picture], limits) <= 1 else None


def _largest_scale(images: Sequence[Image.Image], encoding: Encoding, limits: MediaLimits) -> float:
    """One scale for all, so that images of one size keep sharing their coordinates."""
    sides = [limits.max_side_px, JPEG_MAX_SIDE_PX if encoding == "jpeg" else None]
    if limits.crowded_side_px and len(images) > limits.crowded_side_px[0]:
        sides.append(limits.crowded_side_px[1])
    scales = [side / max(image.size) for side in sides if side for image in images]
    if limits.max_patches:
        scales += [_patch_scale(image.size, *limits.max_patches) for image in images]
    return min([1.0, *scales])


def _patch_scale(size: Size, patch_px: int, most: int) -> float:
    """The largest scale, up to 1, at which so many patches cover an image."""
    width, height = size
    if math.ceil(width / patch_px) * math.ceil(height / patch_px) <= most:
        return 1.0
    grids = ((across, most // across) for across in range(1, most + 1))
    return min(1.0, max(min(a * patch_px / width, d * patch_px / height) for a, d in grids))


def scaled(image: Image.Image, scale: float) -> Image.Image:
    if scale == 1:
        return image
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    return image.resize(size, Image.Resampling.LANCZOS)


def _excess(pictures: Sequence[Picture], limits: MediaLimits) -> float:
    sizes = [len(picture.data) for picture in pictures]
    return max(
        max(sizes, default=0) / (limits.max_image_bytes or math.inf),
        sum(sizes) / (limits.max_total_bytes or math.inf),
    )
