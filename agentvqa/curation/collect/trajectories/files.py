"""Finding and reading the files of a log."""

import codecs
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

from agentvqa.curation.collect.trajectories.logged import MISSHAPEN, Trajectory, unreadable
from vqa_harness.core.errors import InputError
from vqa_harness.data.tables import parse_json
from vqa_harness.data.text import decode, read_bytes
from vqa_harness.system.files import inside


def log_files(path: Path, *patterns: str) -> list[Path]:
    """The file itself, or those in a folder and below, without hidden ones."""
    if not path.is_dir():
        return [path]
    found = (file for pattern in patterns for file in path.rglob(pattern) if file.is_file())
    shown = [f for f in found if not any(part[0] == "." for part in f.relative_to(path).parts)]
    if not shown:
        raise InputError(f"{path} holds no {' or '.join(patterns)}. Check the path and --format.")
    return sorted(shown)


def text_of(file: Path) -> str:
    return decode(read_bytes(file), file)


def lines_of(file: Path) -> Iterator[str]:
    """Those that hold anything, one at a time, as a log can run to gigabytes."""
    with file.open("rb") as raw:
        is_wide = raw.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    with file.open(encoding="utf-16" if is_wide else "utf-8", errors="replace") as lines:
        yield from filter(None, (line.strip().lstrip("\ufeff") for line in lines))


def read_records(
    files: Sequence[Path], read: Callable[[Path, Any], Iterator[Trajectory]]
) -> Iterator[Trajectory]:
    """`read` gets each JSON file's value, and each line of a JSON Lines file."""
    for file in files:
        texts: Iterator[tuple[str, Callable[[], str]]] = iter([(file.name, partial(text_of, file))])
        if file.suffix.lower() == ".jsonl":
            numbered = enumerate(lines_of(file), 1)
            texts = ((f"{file.name}, record {n}", partial(str, line)) for n, line in numbered)
        for place, text in texts:
            try:
                yield from read(file, parse_json(text()))
            except MISSHAPEN as error:
                yield unreadable(place, error)


def picture_in(folders: Sequence[Path], name: str) -> Callable[[], bytes]:
    """Reads the picture from the first folder that has it, at its path or under its bare name."""

    def read() -> bytes:
        path = PureWindowsPath(name)
        is_relative = not path.anchor and ".." not in path.parts
        for relative in (name, path.name) if is_relative else (path.name,):
            for folder in folders:
                if (file := inside(folder, relative)).is_file():
                    return file.read_bytes()
        raise InputError(f"its picture {name!r} is not in {folders[0]}")

    return read


def picture_folders(file: Path) -> list[Path]:
    """The log's own folder, and those beside it such as `images` and `ubuntu_images`."""
    return [file.parent, *sorted(file.parent.glob("*images"))]
