"""Bringing a team's own episodes, and their media, into a work folder."""

import dataclasses
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from agentvqa.curation.episodes.episode import ID_DIGITS, read_episodes
from agentvqa.curation.episodes.media import copy_clip, copy_picture
from agentvqa.curation.work import EPISODES, Collected, Row, adding_to, episode_files, episode_rows
from vqa_harness.core.errors import InputError, some
from vqa_harness.system.files import append_line, digest_of, json_line, read_log, write_bytes

IMPORTED = "imported.jsonl"
# An episode without an id of its own is known by these fields.
_QUESTION = ("source", "question", "goal", "history", "images", "clip")


def import_episodes(work: Path, path: Path, *, replace: bool = False) -> Collected:
    """Add the file's episodes that the work folder lacks, or none if one of them has a fault.

    A corrected episode takes the place of the old one. If it has an id of its own that needs
    `replace`, as two files can share ids by accident.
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
        _take_over_ids(rows, held)
        changed = {row["id"]: row for row in rows if held.get(row["id"], row) != row}
        if not replace and (named := [key for key, row in changed.items() if _has_own_id(row)]):
            raise InputError(
                f"{work} holds other episodes under the ids {some(named)}. If these correct them, "
                "add --replace. If they are different episodes, give them new ids."
            )
        for file in episode_files(work) if changed else ():
            lines = (json_line(changed.get(row.get("id"), row)) for _, row in read_log(file))
            write_bytes(file, b"".join(lines))
        new = [row for row in rows if row["id"] not in held]
        for row in new:
            append_line(folder / IMPORTED, row)
    return Collected(len(new), len(rows) - len(new) - len(changed), corrected=len(changed))


def _take_over_ids(rows: Sequence[Row], held: Mapping[str, Row]) -> None:
    """A row without an id corrects a held one with its question, if the file no longer has that."""
    listed, dropped = {row["id"] for row in rows}, defaultdict(list)
    for key, row in held.items():
        if key not in listed and not _has_own_id(row):
            dropped[_question(row)].append(key)
    for row in rows:
        if row["id"] not in held and not _has_own_id(row) and dropped[_question(row)]:
            row["id"] = dropped[_question(row)].pop(0)


def _has_own_id(row: Row) -> bool:
    return not re.fullmatch(f"{row.get('source')}-[0-9a-f]{{{ID_DIGITS}}}", str(row.get("id")))


def _question(row: Row) -> str:
    return digest_of([row.get(name) for name in _QUESTION])
