"""Bringing a team's own episodes, and their media, into a work folder."""

from dataclasses import replace
from pathlib import Path

from agentvqa.curation.episodes.episode import read_episodes
from agentvqa.curation.episodes.media import copy_clip, copy_picture
from agentvqa.curation.work import EPISODES, Collected, adding_to, episode_files
from vqa_harness.core.errors import InputError, some
from vqa_harness.system.files import append_line, read_log

IMPORTED = "imported.jsonl"


def import_episodes(work: Path, path: Path) -> Collected:
    """Add the file's episodes that the work folder lacks, or none if one of them has a fault."""
    episodes, folder = read_episodes(path), work / EPISODES
    with adding_to(work):
        held = {row.get("id"): row for file in episode_files(work) for _, row in read_log(file)}
        domains = {row.get("source"): row.get("domain") for row in held.values()}
        for episode in episodes:
            if (domain := domains.setdefault(episode.source, episode.domain)) != episode.domain:
                raise InputError(
                    f"{path}: the source {episode.source} is in the domain {domain}, but "
                    f"{episode.id} is in {episode.domain}. Give each domain a source of its own."
                )
        rows = [
            replace(
                episode,
                images=tuple(copy_picture(folder, image) for image in episode.images),
                clip=copy_clip(folder, episode.clip) if episode.clip else None,
            ).to_json(folder)
            for episode in episodes
        ]
        if changed := [row["id"] for row in rows if held.get(row["id"], row) != row]:
            raise InputError(
                f"{work} holds other episodes under the ids {some(changed)}. Give the changed "
                f"episodes new ids, or first delete the old ones' lines in {folder}."
            )
        new = [row for row in rows if row["id"] not in held]
        for row in new:
            append_line(folder / IMPORTED, row)
    return Collected(added=len(new), present=len(rows) - len(new))
