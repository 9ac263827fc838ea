"""A record as people see it, on the curation pages and in the exam."""

from fractions import Fraction
from functools import partial
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from agentvqa.data.records import Record
from agentvqa.prompting import requests
from agentvqa.prompting.options import AgentVQAOptions
from vqa_harness.data.hub import cache_folder
from vqa_harness.media.decoding.streams import open_video, upright_image
from vqa_harness.media.decoding.whole import frames_of
from vqa_harness.media.frames import video_size
from vqa_harness.system.files import replacing
from vqa_harness.web.item_view import ItemView, stills_of
from vqa_harness.web.media_store import Media

_MILLISECOND = Fraction(1, 1000)
_USUAL_FPS = 30
_VP8_OPTIONS = {"deadline": "realtime", "cpu-used": "8", "crf": "10", "b": "8M"}


def item_view(record: Record, with_target: bool = False) -> ItemView:
    """Every picture whole, or the whole video."""
    video, size = list[Media](), record.size
    if record.video:
        with record.reading("video"):
            file = record.video.fetch()
            size = size or video_size(file)
        copy = partial(_webm_copy, file, record.video.sha256)
        video = [Media("video/mp4", lambda: file), Media("video/webm", copy)]
    item = requests.describe(record, AgentVQAOptions())
    return ItemView(
        question=record.question,
        goal=record.episode_goal,
        history=record.action_history,
        options=record.options,
        points=item.points if item else (),
        stills=stills_of(record.decode_images()),
        frame_times=record.frame_times,
        video=tuple(video),
        size=size,
        target=record.target if with_target else None,
    )


def _webm_copy(file: Path, sha256: str) -> Path:
    """Every frame, upright and without the sound, in a codec that all browsers have."""
    copy = cache_folder("videos") / f"{sha256}.webm"
    if copy.exists():
        return copy
    with (
        replacing(copy) as temporary,
        open_video(file) as source,
        temporary.open("wb") as written,
        av.open(written, "w", format="webm") as container,
    ):
        rate = source.average_rate or _USUAL_FPS
        stream = container.add_stream("libvpx", rate, _VP8_OPTIONS)
        stream.width, stream.height = video_size(file)
        stream.pix_fmt, stream.codec_context.time_base = "yuv420p", _MILLISECOND
        reformatter, last_ms = VideoReformatter(), -1
        for frame in filter(None, frames_of(source)):
            ms = last_ms + 1000 / rate if frame.pts is None else 1000 * frame.time
            upright = av.VideoFrame.from_ndarray(
                np.asarray(upright_image(frame, reformatter, file)), "rgb24"
            )
            upright.pts = last_ms = max(round(ms), last_ms + 1)
            upright.time_base = _MILLISECOND
            container.mux(stream.encode(upright))
        container.mux(stream.encode(None))
    return copy
