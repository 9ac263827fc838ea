"""The work folder, which every stage of a build reads and adds to.

episodes/NAME.jsonl   episodes, a file for each collector and one for those brought in
episodes/media/       their pictures and clips, named by content
proposals.jsonl       what models replied when asked for distractors
drafts.jsonl          the items as constructed; a line never changes
unbuilt.jsonl         the episodes that the last construction could not use, and why
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from agentvqa.curation.draft import Draft
from vqa_harness.core.errors import InputError
from vqa_harness.system.files import json_line, read_log, write_bytes

EPISODES = "episodes"
MEDIA = "media"
PROPOSALS = "proposals.jsonl"
DRAFTS = "drafts.jsonl"
UNBUILT = "unbuilt.jsonl"
_LOCK = ".episodes.lock"


@dataclass(frozen=True)
class Unbuilt:
    """An episode that is not an item."""

    id: str
    reason: str


@contextmanager
def adding_to(work: Path) -> Iterator[None]:
    """Make the folder if need be, and be the only one to add episodes or drafts to it."""
    try:
        (work / EPISODES).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot use {work} as a work folder: {error.strerror}.") from None
    try:
        held = FileLock(work / _LOCK).acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another command is adding to {work}. Wait for it to end.") from None
    with held:
        yield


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


def read_unbuilt(work: Path) -> list[Unbuilt]:
    return [Unbuilt(**value) for _, value in read_log(work / UNBUILT)]


def write_unbuilt(work: Path, unbuilt: list[Unbuilt]) -> None:
    write_bytes(work / UNBUILT, b"".join(json_line(asdict(entry)) for entry in unbuilt))
