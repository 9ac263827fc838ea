"""Drafts that repeat an earlier one, exactly or nearly."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from agentvqa.curation.draft import Draft, normalize
from agentvqa.curation.draft_records import media_file
from vqa_harness.core.errors import InputError
from vqa_harness.core.views import POINT, points_in
from vqa_harness.media import pictures
from vqa_harness.media.frames import sample_frames

THUMBNAIL_SIDE_PX = 32
CLIP_FRAMES = 4
MEANS = 64
# Compression and resizing move a thumbnail's pixels by less than this, on a scale of 255.
MAX_LEVEL_NOISE = 16
MAX_CHANGED_SHARE = 0.005
MIN_WORDING_SIMILARITY = 0.8
MAX_POINT_SHIFT_SHARE = 0.02

# Thumbnails of a draft's pictures, or of frames of its clip.
Thumbnails = NDArray[np.uint8]


@cache
def question_key(draft: Draft) -> tuple[object, ...]:
    """Equal for the same question on the same media."""
    return *map(normalize, (draft.question, draft.goal, draft.history)), draft.images, draft.video


@cache
def exact_key(draft: Draft) -> tuple[object, ...]:
    """Equal for the same question and answer on the same media, whatever the distractors."""
    return *question_key(draft), _answer_words(draft), draft.target or normalize(draft.right_option)


def find_twins(work: Path, drafts: Iterable[Draft]) -> dict[str, tuple[str, str]]:
    """By draft id: how it repeats an earlier draft, and which. The first of a set is not listed."""
    first: dict[tuple[object, ...], str] = {}
    groups: dict[tuple[object, ...], list[Draft]] = defaultdict(list)
    twins = {}
    for draft in drafts:
        if (twin := first.setdefault(exact_key(draft), draft.id)) != draft.id:
            twins[draft.id] = "duplicate", twin
        else:
            groups[draft.domain, len(draft.images), _answer_words(draft)].append(draft)
    for group in (group for group in groups.values() if len(group) > 1):
        twins |= {draft.id: ("near", twin) for draft, twin in _near_pairs(work, group)}
    return twins


def _near_pairs(work: Path, group: Sequence[Draft]) -> Iterator[tuple[Draft, str]]:
    """Each draft that is near an earlier one, with that one's id."""
    seen = [(draft, _thumbnails(work, draft.images, draft.video)) for draft in group]
    readable = [(draft, small) for draft, small in seen if small is not None]
    # A few means of each draft rule out most pairs at once.
    means = np.array([small.reshape(MEANS, -1).mean(axis=1) for _, small in readable])
    is_original = np.ones(len(readable), dtype=bool)
    for index, (draft, small) in enumerate(readable):
        close = np.abs(means[:index] - means[index]).max(axis=1) <= MAX_LEVEL_NOISE
        for other, its in (readable[i] for i in np.flatnonzero(close & is_original[:index])):
            if _look_alike(small, its) and _point_alike(draft, other) and _read_alike(draft, other):
                is_original[index] = False
                yield draft, other.id
                break


def _answer_words(draft: Draft) -> str:
    return normalize(POINT.sub("", draft.right_option) if draft.has_points else draft.right_option)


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


def _look_alike(a: Thumbnails, b: Thumbnails) -> bool:
    return bool(np.mean(np.maximum(a, b) - np.minimum(a, b) > MAX_LEVEL_NOISE) <= MAX_CHANGED_SHARE)


def _read_alike(a: Draft, b: Draft) -> bool:
    first, second = (re.findall(r"\w+", normalize(f"{d.goal} {d.question}")) for d in (a, b))
    return SequenceMatcher(None, first, second).ratio() >= MIN_WORDING_SIMILARITY


@cache
def _thumbnails(work: Path, paths: tuple[str, ...], video: str | None) -> Thumbnails | None:
    """Cached, as a media file is named after its content.

    None if a file cannot be read: the draft must still reach the person who rejects it.
    """
    try:
        images = [pictures.decode(media_file(work, path).read_bytes()) for path in paths]
        if video:
            frames = cycle(sample_frames(media_file(work, video), CLIP_FRAMES))
            images = [frame.image for frame in islice(frames, CLIP_FRAMES)]
    except InputError:
        return None
    size = THUMBNAIL_SIDE_PX, THUMBNAIL_SIDE_PX
    return np.stack([np.asarray(image.resize(size, Image.Resampling.BOX)) for image in images])
