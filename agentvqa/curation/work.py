"""The work folder, which every stage of a build reads and adds to.

episodes/NAME.jsonl   episodes, a file for each collector and one for those brought in
episodes/media/       their pictures and clips, named by content
skipped/NAME.jsonl    the steps that the last import of a source's logs could not use, and why
proposals.jsonl       what models replied when asked for distractors
drafts.jsonl          the items as constructed; a line never changes
unbuilt.jsonl         the episodes that the last construction could not use, and why
"""

from collections.abc import Collection
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from agentvqa.curation.draft import Draft, normalize
from vqa_harness.core.errors import InputError
from vqa_harness.core.target import Target
from vqa_harness.core.views import POINT, points_in
from vqa_harness.system.files import digest_of, json_line, read_log, write_bytes
from vqa_harness.system.locks import locked

EPISODES = "episodes"
MEDIA = "media"
PROPOSALS = "proposals.jsonl"
DRAFTS = "drafts.jsonl"
UNBUILT = "unbuilt.jsonl"
SKIPPED = "skipped"

# A line of an episode file.
Row = dict[str, Any]


@dataclass(frozen=True)
class Collected:
    """Episodes made now, found from an earlier run, given up, and replaced by corrections."""

    added: int
    present: int
    missing: int = 0
    replaced: int = 0


def adding_to(work: Path) -> AbstractContextManager[None]:
    """Make the folder if need be, and be the only one to add episodes or drafts to it."""
    return locked(work / EPISODES)


def episode_files(work: Path) -> list[Path]:
    return sorted((work / EPISODES).glob("[!.]*.jsonl"))


def count_episodes(work: Path) -> int:
    return sum(1 for path in episode_files(work) for _ in read_log(path))


def episode_rows(work: Path) -> dict[str, Row]:
    """By id, as they are stored."""
    return {str(row.get("id")): row for file in episode_files(work) for _, row in read_log(file)}


def read_drafts(work: Path) -> list[Draft]:
    """The drafts of the episodes as they are now. One that was corrected or deleted has none."""
    rows = episode_rows(work)
    current = {d.id: d for d in all_drafts(work) if _is_made_from(d, rows.get(d.id))}
    return list(current.values())


def _is_made_from(draft: Draft, row: Row | None) -> bool:
    if draft.episode_digest:
        return draft.episode_digest == digest_of(row)
    # Older work folders hold no digests, so their drafts are compared field by field.
    if row is None:
        return True
    media = [f"{EPISODES}/{path}" for path in row.get("images") or [row.get("clip")]]
    answer, right = str(row.get("answer", "")), draft.right_option
    if draft.target:
        if "target" in row and not draft.acceptable:
            on_target = draft.target == Target.from_json(row["target"])
        elif "target" in row:
            on_target = Target.from_json(row["target"]).contains(*points_in(right)[0])
        else:
            on_target = all(draft.target.contains(*point) for point in points_in(answer))
        answer, right = (POINT.sub("", text).strip(" :") for text in (answer, right))
    return (
        all(row.get(name, "") == getattr(draft, name) for name in ("question", "goal", "history"))
        and media == list(draft.images or [draft.video])
        and [a["text"] for a in row.get("acceptable", ())] == [a.text for a in draft.acceptable]
        and normalize(answer) == normalize(right)
        and (on_target if draft.target else "target" not in row)
    )


def retire_drafts(work: Path, ids: Collection[str]) -> None:
    """Before their episodes are replaced: without a digest, not every change would show."""
    drafts = all_drafts(work)
    if any(draft.id in ids and not draft.episode_digest for draft in drafts):
        marked = (replace(d, episode_digest="replaced") if d.id in ids else d for d in drafts)
        write_bytes(work / DRAFTS, b"".join(json_line(draft.to_json()) for draft in marked))


def all_drafts(work: Path) -> list[Draft]:
    """Every draft ever made, in order. There are none before the first construction."""
    drafts = []
    for number, value in read_log(work / DRAFTS):
        try:
            drafts.append(Draft.from_json(value))
        except (KeyError, TypeError, AttributeError, InputError) as error:
            raise InputError(
                f"{work / DRAFTS}, line {number} is not a draft ({error}). "
                "Delete that line and construct again."
            ) from None
    return drafts


def stamp_of(path: Path) -> tuple[int, int] | None:
    """It changes when the file does."""
    status = path.stat() if path.exists() else None
    return status and (status.st_size, status.st_mtime_ns)
