"""The work folder, which every stage of a build reads and adds to.

episodes/NAME.jsonl   episodes, a file for each collector and one for those brought in
episodes/media/       their pictures and clips, named by content
proposals.jsonl       what models replied when asked for distractors
drafts.jsonl          the items as constructed; a line never changes
unbuilt.jsonl         the episodes that the last construction could not use, and why
"""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from agentvqa.curation.draft import Draft
from vqa_harness.core.errors import InputError
from vqa_harness.system.files import read_log
from vqa_harness.system.locks import locked

EPISODES = "episodes"
MEDIA = "media"
PROPOSALS = "proposals.jsonl"
DRAFTS = "drafts.jsonl"
UNBUILT = "unbuilt.jsonl"


@dataclass(frozen=True)
class Collected:
    """Episodes made now, found from an earlier run, and given up."""

    added: int
    present: int
    missing: int = 0


def adding_to(work: Path) -> AbstractContextManager[None]:
    """Make the folder if need be, and be the only one to add episodes or drafts to it."""
    return locked(work / EPISODES)


def episode_files(work: Path) -> list[Path]:
    return sorted((work / EPISODES).glob("*.jsonl"))


def count_episodes(work: Path) -> int:
    return sum(1 for path in episode_files(work) for _ in read_log(path))


def read_drafts(work: Path) -> list[Draft]:
    """The drafts in the order of their making. There are none before the first construction."""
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
