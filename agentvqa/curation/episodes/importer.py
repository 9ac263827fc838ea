"""Bringing a team's own episodes, and their media, into a work folder."""

import dataclasses
import logging
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from agentvqa.curation.episodes.episode import ID_DIGITS, read_episodes
from agentvqa.curation.episodes.media import copy_clip, copy_picture
from agentvqa.curation.work import (
    EPISODES,
    Collected,
    Row,
    adding_to,
    episode_files,
    episode_rows,
    retire_drafts,
)
from vqa_harness.core.errors import InputError, some
from vqa_harness.system.files import append_line, digest_of, json_line, read_log, write_bytes

IMPORTED = "imported.jsonl"
# An episode without an id of its own is known by these fields.
_QUESTION = ("source", "question", "goal", "history", "images", "clip")

logger = logging.getLogger(__name__)


def import_episodes(work: Path, path: Path, *, replace: bool = False) -> Collected:
    """Add the file's episodes that the work folder lacks, or none if one of them has a fault.

    With `replace`, an episode takes the place of one with its id or, having none, its question.
    That is not the default, as two files can share ids by accident.
    """
    episodes, folder = read_episodes(path), work / EPISODES
    with adding_to(work):
        held = episode_rows(work)
        domains = {row.get("source"): row.get("domain") for row in held.values()}
        for episode in episodes:
            if (domain := domains.setdefault(episode.source, episode.domain)) != episode.domain:
                raise InputError(
                    f"{path}: the source {episode.source} is in the domain {domain}, but "
                    f"{episode.id} is in {episode.domain}. Give each domain a source of its own."
                )
        rows = [
            dataclasses.replace(
                episode,
                images=tuple(copy_picture(folder, image) for image in episode.images),
                clip=copy_clip(folder, episode.clip) if episode.clip else None,
            ).to_json(folder)
            for episode in episodes
        ]
        changed = {row["id"]: row for row in rows if held.get(row["id"], row) != row}
        if changed and not replace:
            raise InputError(
                f"{work} holds other episodes under the ids {some(changed)}. If these correct "
                "them, add --replace. If they are different episodes, give them new ids."
            )
        new, rivals = [row for row in rows if row["id"] not in held], _rivals(rows, held)
        if rivals and not replace:
            logger.warning(
                "%s holds other answers to the same questions (%s). If these correct them, run "
                "this again with --replace. Otherwise a release waits for: build curate",
                work,
                some(rivals),
            )
        outdated = {*changed, *rivals} if replace else set()
        if outdated:
            retire_drafts(work, outdated)
            for file in episode_files(work):
                kept = (row for _, row in read_log(file) if row.get("id") not in rivals)
                write_bytes(file, b"".join(json_line(changed.get(r.get("id"), r)) for r in kept))
        for row in new:
            append_line(folder / IMPORTED, row)
    return Collected(len(new), len(rows) - len(new) - len(changed), replaced=len(outdated))


def _rivals(rows: Sequence[Row], held: Mapping[str, Row]) -> dict[str, Row]:
    """Held episodes that the file lacks, but whose question it asks. Neither has an own id."""
    listed = {row["id"] for row in rows}
    asked = {_question(row) for row in rows if not _has_own_id(row)}
    return {
        key: row
        for key, row in held.items()
        if key not in listed and not _has_own_id(row) and _question(row) in asked
    }


def _has_own_id(row: Row) -> bool:
    return not re.fullmatch(f"{row.get('source')}-[0-9a-f]{{{ID_DIGITS}}}", str(row.get("id")))


def _question(row: Row) -> str:
    return digest_of([row.get(name) for name in _QUESTION])
