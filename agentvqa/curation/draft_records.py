"""A draft as the record that runs, pages and releases are made from."""

from pathlib import Path

from agentvqa.curation.draft import Draft
from agentvqa.data.records import Record
from agentvqa.data.videos import Video
from agentvqa.prompting.item_view import show
from vqa_harness.core.errors import InputError
from vqa_harness.system.files import inside
from vqa_harness.web.item_view import ItemView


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
    ).with_digest()


def shown_draft(work: Path, draft: Draft, with_target: bool) -> tuple[ItemView, str | None]:
    """With why its media do not open, if so: a person must still be able to reject it."""
    try:
        return show(record_of(work, draft, draft.id), with_target), None
    except InputError as error:
        return ItemView(draft.question, draft.goal, draft.history, draft.options), str(error)
