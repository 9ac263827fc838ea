"""A draft as the record that runs, pages and releases are made from."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from agentvqa.curation.draft import Draft
from agentvqa.data.records import Record
from agentvqa.data.videos import Video
from agentvqa.prompting.item_view import item_view
from agentvqa.scoring.actions.steps import STEP_COLUMNS
from vqa_harness.core.errors import InputError
from vqa_harness.core.itemset import ItemSet
from vqa_harness.media import pictures
from vqa_harness.media.frames import video_size
from vqa_harness.media.metadata import stripped_picture
from vqa_harness.system.files import digest_of, inside
from vqa_harness.web.item_view import ItemView

TRAJECTORY_DIGITS = 12


def media_file(work: Path, path: str) -> Path:
    if not (file := inside(work, path)).is_file():
        raise InputError(
            f"{work / path} is missing. Put it back, or reject the items that show it."
        )
    return file


def record_of(work: Path, draft: Draft, item_id: str, origin: str = "custom") -> Record:
    return Record(
        id=item_id,
        source=draft.source,
        domain=draft.domain,
        question=draft.question,
        options=draft.options,
        answer=draft.answer,
        origin=origin,
        episode_goal=draft.goal,
        action_history=draft.history,
        images=tuple(media_file(work, path).read_bytes() for path in draft.images),
        video=Video.of_file(media_file(work, draft.video)) if draft.video else None,
        size=(draft.width, draft.height),
        has_points=draft.has_points,
        target=draft.target,
        step=draft.step,
        history_has_points=draft.history_has_points,
    ).with_digest()


def check_media(work: Path, draft: Draft) -> None:
    """Raise `InputError` unless every picture, or the clip, opens."""
    for path in draft.images:
        pictures.decode(media_file(work, path).read_bytes())
    if draft.video:
        video_size(media_file(work, draft.video))


@dataclass(frozen=True)
class _Part:
    ids: Sequence[str]
    load: Callable[[str], Record]

    def read(self, indices: Sequence[int]) -> Iterator[Callable[[], Record]]:
        return (partial(self.load, self.ids[index]) for index in indices)


def item_set(
    work: Path, drafts: Mapping[str, Draft], origin: str = "custom", public: bool = False
) -> ItemSet[Record]:
    """The drafts as items, whose ids are the keys. `public` items' photos have no metadata."""
    drafts = _with_trajectories(drafts)
    domains = {draft.source: draft.domain for draft in drafts.values()}

    def load(key: str) -> Record:
        record = record_of(work, drafts[key], key, origin)
        if not public:
            return record
        # An older work folder holds its photos as they were imported.
        with record.reading("images"):
            stills = [stripped_picture(s) for s in record.images if isinstance(s, bytes)]
        return replace(record, images=tuple(stills)).with_digest()

    def part(source: str) -> _Part:
        ids = [key for key, draft in drafts.items() if draft.source == source]
        return _Part(ids, load)

    sizes = {source: len(part(source).ids) for source in domains}
    columns = (
        *STEP_COLUMNS * any(draft.step for draft in drafts.values()),
        *["history_has_points"] * any(draft.history_has_points for draft in drafts.values()),
    )
    return ItemSet("all", origin, {}, domains, sizes, part, extra_columns=columns)


def _with_trajectories(drafts: Mapping[str, Draft]) -> dict[str, Draft]:
    """With each trajectory's size in the set, and an id that is unique and holds no one's name."""

    def name(draft: Draft) -> str | None:
        own = draft.step and draft.step.trajectory
        return f"{draft.source}-{digest_of(own)[:TRAJECTORY_DIGITS]}" if own else None

    counts = Counter(map(name, drafts.values()))
    return {
        key: replace(d, step=replace(d.step, trajectory=name(d), count=counts[name(d)]))
        if d.step and name(d)
        else d
        for key, d in drafts.items()
    }


def draft_view(work: Path, draft: Draft, with_target: bool) -> tuple[ItemView, str | None]:
    """With why its media do not open, if so: a person must still be able to reject it."""
    try:
        return item_view(record_of(work, draft, draft.id), with_target), None
    except InputError as error:
        return ItemView(draft.question, draft.goal, draft.history, draft.options), str(error)
