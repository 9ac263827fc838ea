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

from agentvqa.curation.draft import Draft, plain
from agentvqa.curation.draft_records import media_file
from agentvqa.curation.screen.flags import Flag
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
Look = NDArray[np.uint8]


def exact_key(draft: Draft) -> tuple[object, ...]:
    """Equal for the same question on the same media, whatever its distractors."""
    right = draft.target or plain(draft.right_option)
    words = map(plain, (draft.question, draft.goal, draft.history))
    return (*words, draft.images, draft.video, _answer_words(draft), right)


def duplicate_flags(work: Path, drafts: Iterable[Draft]) -> dict[str, Flag]:
    """By draft id. The first of a set of twins has no flag, so one of them can stay."""
    first: dict[tuple[object, ...], str] = {}
    groups: dict[tuple[object, ...], list[Draft]] = defaultdict(list)
    flags = {}
    for draft in drafts:
        if (twin := first.setdefault(exact_key(draft), draft.id)) != draft.id:
            flags[draft.id] = Flag("duplicate", f"It asks the same as {twin}.", twin)
        else:
            groups[draft.domain, len(draft.images), _answer_words(draft)].append(draft)
    for group in (group for group in groups.values() if len(group) > 1):
        for draft, twin in _near_pairs(work, group):
            evidence = f"Its media, wording and answer are close to those of {twin}."
            flags[draft.id] = Flag("near", evidence, twin)
    return flags


def _near_pairs(work: Path, group: Sequence[Draft]) -> Iterator[tuple[Draft, str]]:
    """Each draft that is near an earlier one, with that one's id."""
    seen = [(draft, look) for draft in group if (look := _look_of(work, draft)) is not None]
    # A few means of each draft rule out most pairs at once.
    means = np.array([look.reshape(MEANS, -1).mean(axis=1) for _, look in seen])
    is_original = np.ones(len(seen), dtype=bool)
    for index, (draft, look) in enumerate(seen):
        close = np.abs(means[:index] - means[index]).max(axis=1) <= MAX_LEVEL_NOISE
        for other, its_look in (seen[i] for i in np.flatnonzero(close & is_original[:index])):
            if (
                _look_alike(look, its_look)
                and _point_alike(draft, other)
                and _read_alike(draft, other)
            ):
                is_original[index] = False
                yield draft, other.id
                break


def _answer_words(draft: Draft) -> str:
    return plain(POINT.sub("", draft.right_option) if draft.has_points else draft.right_option)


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


def _look_alike(a: Look, b: Look) -> bool:
    changed = np.maximum(a, b) - np.minimum(a, b) > MAX_LEVEL_NOISE
    return bool(np.count_nonzero(changed) <= MAX_CHANGED_SHARE * changed.size)


def _read_alike(a: Draft, b: Draft) -> bool:
    first, second = (re.findall(r"\w+", plain(f"{d.goal} {d.question}")) for d in (a, b))
    return SequenceMatcher(None, first, second).ratio() >= MIN_WORDING_SIMILARITY


def _look_of(work: Path, draft: Draft) -> Look | None:
    """None if a file cannot be read: the draft must still reach the person who rejects it."""
    try:
        if draft.video:
            return _clip_look(media_file(work, draft.video))
        return np.stack([_picture_look(media_file(work, path)) for path in draft.images])
    except InputError:
        return None


@cache
def _picture_look(file: Path) -> Look:
    """Cached, as a media file is named after its content."""
    return _thumbnail(pictures.decode(file.read_bytes()))


@cache
def _clip_look(file: Path) -> Look:
    frames = cycle(sample_frames(file, CLIP_FRAMES))
    return np.stack([_thumbnail(frame.image) for frame in islice(frames, CLIP_FRAMES)])


def _thumbnail(image: Image.Image) -> Look:
    return np.asarray(image.resize((THUMBNAIL_SIDE_PX, THUMBNAIL_SIDE_PX), Image.Resampling.BOX))
