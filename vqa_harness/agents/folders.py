"""The folders of one item: what the agent is given, and what is kept of what it leaves."""

import os
import re
import shutil
import stat
import subprocess
import tempfile
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from vqa_harness.core.request import Request
from vqa_harness.media import pictures
from vqa_harness.system.secrets import scrub

QUESTION_FILE = "question.txt"
MAX_DISK_BYTES = 4_000_000_000
MAX_DISK_ENTRIES = 100_000
MAX_KEPT_FILES = 200
MAX_KEPT_BYTES = 50_000_000
MAX_KEPT_PATH_CHARS = 200
# A transcript holds each picture that the agent looked at, in base64.
_BLOB = re.compile(r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{4000,}={0,2}")


@dataclass(frozen=True)
class Scratch:
    """The agent is shown `work`, `home` and `tmp`. The three streams lie outside them."""

    work: Path
    home: Path
    tmp: Path
    stdin: Path
    stdout: Path
    stderr: Path

    def is_overfull(self) -> bool:
        size = 0
        for count, (_, status) in enumerate(_walk(self.work, self.home, self.tmp), 1):
            size += status.st_blocks * 512
            if size > MAX_DISK_BYTES or count > MAX_DISK_ENTRIES:
                return True
        return False


@contextmanager
def scratch_folder() -> Iterator[Scratch]:
    root = Path(tempfile.mkdtemp(prefix="agent-"))
    try:
        names = ("work", "home", "tmp", "stdin", "stdout", "stderr")
        scratch = Scratch(*(root / name for name in names))
        for folder in (scratch.work, scratch.home, scratch.tmp):
            folder.mkdir()
        yield scratch
    finally:
        _remove(root)


def _remove(root: Path) -> None:
    with suppress(RecursionError):
        shutil.rmtree(root, ignore_errors=True)
    if root.exists():
        # The agent locked a folder, or nested them deeper than Python goes. Neither follows links.
        for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            subprocess.run([*command, str(root)], check=False, capture_output=True)


def input_files(request: Request) -> dict[str, bytes]:
    """The files of an item, by name. A `Picture` has no metadata, and gains none here."""
    files = {}
    for number, picture in enumerate(request.pictures, 1):
        png = picture if picture.mime == "image/png" else pictures.encode(picture.decode(), "png")
        files["image.png" if number == 1 else f"image-{number}.png"] = png.data
    return {**files, QUESTION_FILE: request.text.encode("utf-8", "replace")}


def keep(
    scratch: Scratch, given: Mapping[str, bytes], transcript_name: str, secrets: Sequence[str]
) -> Path:
    """A new temporary folder with the transcript and the files of an agent that has ended."""
    kept = Path(tempfile.mkdtemp(prefix="agent-kept-"))
    try:
        _copy_stream(scratch.stdout, kept / transcript_name, secrets)
        if scratch.stderr.stat().st_size:
            _copy_stream(scratch.stderr, kept / "stderr.txt", secrets)
        if left_out := _copy_files(scratch.work, kept / "files", given, secrets):
            (kept / "left-out.txt").write_text(
                f"Entries not kept: {left_out}. Only plain files are, and at most "
                f"{MAX_KEPT_FILES} of them or {MAX_KEPT_BYTES // 10**6} MB.\n"
            )
    except BaseException:
        shutil.rmtree(kept)
        raise
    return kept


def _copy_stream(source: Path, target: Path, secrets: Sequence[str]) -> None:
    with (
        source.open(encoding="utf-8", errors="replace") as lines,
        target.open("w", encoding="utf-8") as copy,
    ):
        for line in lines:
            copy.write(scrub(_BLOB.sub("[data left out]", line), secrets))


def _copy_files(
    work: Path, target: Path, given: Mapping[str, bytes], secrets: Sequence[str]
) -> int:
    """Returns how many entries were left out."""
    copied = left_out = 0
    room = MAX_KEPT_BYTES
    for path, status in _walk(work):
        if stat.S_ISDIR(status.st_mode):
            continue
        name = str(path.relative_to(work))
        plain = stat.S_ISREG(status.st_mode) and os.access(path, os.R_OK)
        same_size = name in given and status.st_size == len(given[name])
        if plain and same_size and path.read_bytes() == given[name]:
            continue
        well_named = len(name.encode(errors="replace")) <= MAX_KEPT_PATH_CHARS
        well_named = well_named and name.isprintable() and scrub(name, secrets) == name
        if not (plain and well_named and copied < MAX_KEPT_FILES and status.st_size <= room):
            left_out += 1
            continue
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        # Latin-1 takes any bytes to text and back, so pictures come through unchanged.
        content = scrub(path.read_bytes().decode("latin-1"), secrets)
        (target / name).write_bytes(content.encode("latin-1"))
        copied, room = copied + 1, room - status.st_size
    return left_out


def _walk(*roots: Path) -> Iterator[tuple[Path, os.stat_result]]:
    """Every entry, the shallowest first. A link is an entry, and is never followed."""
    folders = deque(root for root in roots if not root.is_symlink())
    while folders:
        try:
            paths = sorted(folders.popleft().iterdir())
        except OSError:
            continue
        for path in paths:
            try:
                status = path.lstat()
            except OSError:
                continue
            if stat.S_ISDIR(status.st_mode):
                folders.append(path)
            yield path, status
