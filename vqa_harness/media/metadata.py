"""Taking out of photos and clips what they tell of their maker: place, time, name and device."""

import shutil
from pathlib import Path

import av

from vqa_harness.core.errors import InputError
from vqa_harness.media import pictures

# Well above the quality at which pictures are sent.
PHOTO_JPEG_QUALITY = 95
_PICTURE_NOTES = {"exif", "xmp", "comment", "photoshop", "mp"}
_CONTAINERS = {".mp4": "mp4", ".m4v": "mp4", ".webm": "webm"}  # where FFmpeg names a whole family
_TECHNICAL_TAGS = {
    *("major_brand", "minor_version", "compatible_brands", "encoder"),
    *("language", "handler_name", "vendor_id", "duration"),
}


def stripped_picture(data: bytes) -> bytes:
    """The picture itself if it has no metadata, or else upright and encoded anew without it."""
    image, upright = pictures.peek(data), pictures.decode(data)
    if not (image.getexif() or image.info.keys() & _PICTURE_NOTES or getattr(image, "text", None)):
        return data
    if image.format in ("JPEG", "MPO"):
        return pictures.encode(upright, "jpeg", PHOTO_JPEG_QUALITY).data
    return pictures.encode(upright, "png").data


def copy_stripped_clip(path: Path, copy: Path) -> None:
    """The clip itself if it has no metadata, or else only its packets of picture and sound."""
    with av.open(f"file:{path}", metadata_errors="replace") as clip:
        kept = [*clip.streams.video, *clip.streams.audio]
        tags = {tag.lower() for part in (clip, *clip.streams) for tag in part.metadata}
        # Action cameras and phones also record their position in streams of their own.
        if tags <= _TECHNICAL_TAGS and len(kept) == len(clip.streams):
            shutil.copyfile(path, copy)
            return
        kind = _CONTAINERS.get(path.suffix.lower(), clip.format.name.split(",")[0])
        try:
            with av.open(
                f"file:{copy}", "w", kind, container_options={"fflags": "bitexact"}
            ) as out:
                twins = {s.index: out.add_stream_from_template(s, opaque=True) for s in kept}
                for packet in (packet for packet in clip.demux(kept) if packet.size):
                    packet.stream = twins[packet.stream.index]
                    out.mux(packet)
        except (av.FFmpegError, ValueError) as error:
            raise InputError(
                f"Cannot take the metadata out of {path} ({error}). Convert it to MP4."
            ) from None
