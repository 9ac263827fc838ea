"""Rows in the authors' layout: the Hub release, or a copy of it."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from string import ascii_uppercase
from typing import Any

from agentvqa.data import cells
from agentvqa.data.records import Record, reading_field
from agentvqa.data.sources import SOURCES, Source, find_source
from agentvqa.data.videos import locate_video
from vqa_harness.core.errors import InputError
from vqa_harness.core.views import points_in
from vqa_harness.data.cards import config_files
from vqa_harness.data.parquet import count_rows, read_rows
from vqa_harness.data.repos import Repo
from vqa_harness.media import pictures

OFFLINE_ADVICE = (
    "Offline, use a local copy (data_dir=, --data-dir) or the demo set (demo=True, --demo)."
)

_PREFIX = re.compile(r"(?:([A-Z])[.)]|\(([A-Z])\))\s+")


def tables_of(repo: Repo) -> dict[str, list[str]]:
    """Each source's Parquet files: by the card, or else by the names of their folders."""
    tables = {
        source.name: paths
        for config, paths in config_files(repo, "train").items()
        if paths and (source := find_source(config))
    }
    named: dict[str, list[str]] = {}
    for path in map(PurePosixPath, repo.files):
        if path.suffix == ".parquet" and not re.match(r"(test|validation)\b", path.name):
            for source in set(filter(None, map(find_source, path.with_suffix("").parts))):
                named.setdefault(source.name, []).append(str(path))
    return named | tables


def check_shards(name: str, paths: Sequence[str]) -> None:
    """A missing shard would shift the rows after it, and so their ids."""
    stated = {int(m[1]) for path in paths if (m := re.search(r"\d-of-(\d{5})\b", path))}
    if stated and stated != {len(paths)}:
        raise InputError(
            f"{name} has {len(paths)} Parquet files, but their names say {max(stated)}."
        )


@dataclass(frozen=True)
class PublishedPart:
    repo: Repo
    tables: Mapping[str, Sequence[str]]
    origin: str
    name: str

    @cached_property
    def _files(self) -> list[Path]:
        check_shards(self.name, self.tables[self.name])
        return [self.repo.fetch(path) for path in self.tables[self.name]]

    @cached_property
    def ids(self) -> Sequence[str]:
        return [f"{self.name}-{row}" for row in range(sum(map(count_rows, self._files)))]

    def read(self, indices: Sequence[int]) -> Iterator[Callable[[], Record]]:
        for index, row in read_rows(self._files, indices):
            yield partial(parse_row, SOURCES[self.name], index, row, self.repo, self.origin)


def parse_row(
    source: Source, index: int, row: Mapping[str, Any], repo: Repo, origin: str
) -> Record:
    reading = partial(reading_field, source.name, index)
    with reading("Question"):
        question = cells.required_text(row.get("Question"))
    with reading("Options"):
        options = _options(row.get("Options"))
    with reading("Answer"):
        position = _answer_position(row.get("Answer"), row["Options"], options)
    with reading("Episode Goal"):
        goal = cells.optional_text(row.get("Episode Goal"))
    with reading("Action History"):
        history = cells.optional_text(row.get("Action History"))

    filled = [column for column in ("Image", "Images", "Video") if row.get(column)]
    has_points = source.pointing and any(map(points_in, options.values()))
    images, video, size = [], None, None
    with reading(", ".join(filled) or "Image"):
        if len(filled) != 1:
            raise InputError("a row needs exactly one of Image, Images and Video")
        if filled == ["Video"]:
            video = locate_video(row["Video"], repo, OFFLINE_ADVICE)
        else:
            listed = row[filled[0]]
            images = [
                cells.still(c, repo) for c in (listed if isinstance(listed, list) else [listed])
            ]
            size, *_ = [pictures.size_of(image) for image in images if isinstance(image, bytes)]
    return Record(
        id=f"{source.name}-{index}",
        source=source.name,
        domain=source.domain,
        question=question,
        options=tuple(options.values()),
        answer=ascii_uppercase[list(options).index(position)],
        origin=origin,
        episode_goal=goal,
        action_history=history,
        images=tuple(images),
        video=video,
        size=size,
        has_points=has_points,
        row=index,
    ).with_digest()


def _options(cell: object) -> dict[int, str]:
    """The options by their original position, without padding and without their own letter."""
    if not isinstance(cell, list) or not all(isinstance(option, str | None) for option in cell):
        raise InputError(f"expected a list of texts, found {cell!r:.60}")
    options = {}
    for position, option in enumerate(cell):
        if text := (option or "").strip():
            prefix = _PREFIX.match(text)
            if prefix and ascii_uppercase.index(prefix[1] or prefix[2]) == position:
                text = text[prefix.end() :]
            options[position] = text
    cells.check_option_count(len(options))
    return options


def _answer_position(cell: object, raw: Sequence[str | None], options: Mapping[int, str]) -> int:
    if isinstance(cell, str):
        text = cell.strip()
        letters = list(ascii_uppercase[: len(raw)])
        if text.isascii() and text.upper() in letters:
            position = letters.index(text.upper())
        else:
            forms = {p: (option, (raw[p] or "").strip()) for p, option in options.items()}
            found = [p for p in forms if text in forms[p]] or [
                p for p in forms if text.casefold() in map(str.casefold, forms[p])
            ]
            if len(found) != 1:
                raise InputError(f"{cell!r:.60} is no letter, and the text of {len(found)} options")
            position = found[0]
    elif isinstance(cell, int) and not isinstance(cell, bool):
        position = cell
    else:
        raise InputError(f"expected a position, a letter or an option's text, found {cell!r:.60}")
    if position not in options:
        where = "at padding" if 0 <= position < len(raw) else f"outside the {len(raw)} options"
        raise InputError(f"{cell!r} points {where}")
    return position
