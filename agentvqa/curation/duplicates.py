"""Drafts that repeat an earlier one, exactly or nearly."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from difflib import SequenceMatcher
from functools import cache, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from agentvqa.curation.draft import POINT, Draft, plain
from agentvqa.curation.draft_records import media_file
from agentvqa.curation.screening import Flag
from agentvqa.frames import sample_frames
from agentvqa.views import points_in
from vqa_harness import pictures
from vqa_harness.errors import InputError

THUMBNAIL_SIDE_PX = 32
CLIP_FRAMES = 4
# Compression and resizing move a thumbnail's pixels by less than this, on a scale of 255.
MAX_LEVEL_NOISE = 16
MAX_CHANGED_SHARE = 0.005
MIN_WORDING_SIMILARITY = 0.8
MAX_POINT_SHIFT_SHARE = 0.02

Thumbnails = Callable[[str], NDArray[np.uint8]]


def exact_key(draft: Draft) -> tuple[object, ...]:
    """Equal for the same question on the same media, whatever its distractors."""
    right = draft.target or plain(draft.right_option)
    words = map(plain, (draft.question, draft.goal, draft.history))
    return (*words, draft.images, draft.video, _answer_words(draft), right)


def duplicate_flags(work: Path, drafts: Iterable[Draft]) -> dict[str, Flag]:
    """By draft id. The first of a set of twins has no flag, so one of them can stay."""
    thumbnails = cache(partial(_thumbnails, work))
    first: dict[tuple[object, ...], str] = {}
    rivals: dict[tuple[object, ...], list[Draft]] = defaultdict(list)
    flags = {}
    for draft in drafts:
        if (twin := first.setdefault(exact_key(draft), draft.id)) != draft.id:
            flags[draft.id] = Flag("duplicate", f"It asks the same as {twin}.", twin)
            continue
        group = rivals[draft.domain, len(draft.images), _answer_words(draft)]
        if near := next((d.id for d in group if _are_near(draft, d, thumbnails)), None):
            evidence = f"Its media, wording and answer are close to those of {near}."
            flags[draft.id] = Flag("near", evidence, near)
        else:
            group.append(draft)
    return flags


def _answer_words(draft: Draft) -> str:
    return plain(POINT.sub("", draft.right_option) if draft.has_points else draft.right_option)


def _are_near(a: Draft, b: Draft, thumbnails: Thumbnails) -> bool:
    return _point_alike(a, b) and _look_alike(a, b, thumbnails) and _read_alike(a, b)


def _point_alike(a: Draft, b: Draft) -> bool:
    first, second = (points_in(d.right_option) if d.has_points else () for d in (a, b))
    if len(first) != len(second):
        return False
    for (x, y), (u, v) in zip(first, second, strict=True):
        x, y = x * b.width / a.width, y * b.height / a.height
        shift = max(abs(x - u) / b.width, abs(y - v) / b.height)
        if shift > MAX_POINT_SHIFT_SHARE and not (b.target and b.target.contains(x, y)):
            return False
    return True


def _look_alike(a: Draft, b: Draft, thumbnails: Thumbnails) -> bool:
    for paths in zip(a.images or [a.video or ""], b.images or [b.video or ""], strict=True):
        first, second = map(thumbnails, paths)
        if not first.size or first.shape != second.shape:
            return False
        changed = np.maximum(first, second) - np.minimum(first, second) > MAX_LEVEL_NOISE
        if np.count_nonzero(changed) > MAX_CHANGED_SHARE * changed.size:
            return False
    return True


def _read_alike(a: Draft, b: Draft) -> bool:
    first, second = (re.findall(r"\w+", plain(f"{d.goal} {d.question}")) for d in (a, b))
    return SequenceMatcher(None, first, second).ratio() >= MIN_WORDING_SIMILARITY


def _thumbnails(work: Path, path: str) -> NDArray[np.uint8]:
    """None for a file that cannot be read: its item must still reach the person who rejects it."""
    try:
        file = media_file(work, path)
        try:
            images = [pictures.decode(file.read_bytes())]
        except InputError:
            images = [frame.image for frame in sample_frames(file, CLIP_FRAMES)]
    except InputError:
        images = []
    size = THUMBNAIL_SIDE_PX, THUMBNAIL_SIDE_PX
    return np.array([image.resize(size, Image.Resampling.BOX) for image in images], np.uint8)
