"""A run folder: reading it, and writing to it one process at a time."""

import json
import logging
import os
import shutil
import uuid
from collections import defaultdict
from collections.abc import Container, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

from PIL import Image

from vqa_harness.core.benchmark import Scorer
from vqa_harness.core.errors import InputError
from vqa_harness.core.item import Item
from vqa_harness.media import pictures
from vqa_harness.runs.store.records import FORMAT_VERSION, Attempt, Key, RunInfo, Turn
from vqa_harness.system.files import (
    append_line,
    check_appendable,
    digest_of,
    inside,
    json_line,
    read_json,
    read_log,
    replacing,
    write_bytes,
    write_json,
)
from vqa_harness.system.locks import is_taken, locked
from vqa_harness.system.schemas import check_stored, schema_faults

RUN = "run.json"
ITEMS = "items.jsonl"
REPLIES = "replies.jsonl"
TURNS = "turns.jsonl"
SUMMARY = "summary.json"
ERRORS = "errors.jsonl"
REPORT = "report.html"
PICTURE_SIDE_PX = 640
PICTURE_QUALITY = 72

logger = logging.getLogger(__name__)


class OtherSettingsError(InputError):
    def __init__(self, path: Path, changes: str) -> None:
        super().__init__(
            f"{path} holds a run with other settings: {changes}.\n"
            "Use those settings to resume it, or choose another --out."
        )
        self.changes = changes


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def exists(self) -> bool:
        return (self.path / RUN).is_file()

    @property
    def has_replies(self) -> bool:
        lines = chain[Attempt | Turn](self.log(), self.turns())
        return self.exists and any(line.status != "failed" for line in lines)

    def spent(self) -> float:
        """The known cost of every call so far, in US dollars."""
        return sum(line.cost or 0.0 for line in self.bills())

    def bills(self) -> Iterator[Attempt | Turn]:
        """Lines that hold the cost of every call once."""
        yield from self.log()
        yield from chain.from_iterable(self.open_turns().values())

    def info(self, benchmark: str | None = None) -> RunInfo:
        """With `benchmark`, a run of the other one is refused."""
        if not self.exists:
            raise InputError(f"{self.path} is not a run folder: it has no {RUN}.")
        values = read_json(self.path / RUN)
        check_stored("run", values, self.path / RUN, FORMAT_VERSION)
        info = RunInfo.from_json(values)
        if benchmark and info.benchmark != benchmark:
            raise InputError(f"{self.path} is a run of {info.benchmark}. Use that command for it.")
        return info

    def items(self) -> Iterator[Item]:
        for number, values in read_log(self.path / ITEMS):
            with self._parsing(ITEMS, number, "run_item", values):
                item = Item.from_json(values)
            yield item

    def log(self) -> Iterator[Attempt]:
        """Every line, with the failures that a later try made good."""
        for number, values in read_log(self.path / REPLIES):
            with self._parsing(REPLIES, number, "reply", values):
                attempt = Attempt.from_json(values)
            yield attempt

    def turns(self) -> Iterator[Turn]:
        for number, values in read_log(self.path / TURNS):
            with self._parsing(TURNS, number, "turn", values):
                turn = Turn(**values)
            yield turn

    def open_turns(self) -> dict[Key, list[Turn]]:
        """The turns of the conversations that have not ended."""
        found = defaultdict(list)
        if (self.path / TURNS).exists():
            ended = {attempt.key for attempt in self.log() if attempt.status != "failed"}
            for turn in self.turns():
                if turn.key not in ended:
                    found[turn.key].append(turn)
        return found

    def attempts(self) -> Iterator[Attempt]:
        """For each id, repeat and rotation, its reply, or else its last failure."""
        answered = set()
        failures = {}
        for attempt in self.log():
            if attempt.key in answered:
                continue
            if attempt.status == "failed":
                failures[attempt.key] = attempt
            else:
                answered.add(attempt.key)
                failures.pop(attempt.key, None)
                yield attempt
        yield from failures.values()

    @contextmanager
    def _parsing(self, file: str, number: int, schema: str, values: object) -> Iterator[None]:
        try:
            yield
        except (TypeError, KeyError, ValueError, AttributeError) as error:
            fault = next(schema_faults(schema, values), error)
            raise InputError(f"{self.path / file}, line {number} is damaged: {fault}.") from None

    def locked(self) -> AbstractContextManager[None]:
        if not self.exists and is_taken(self.path):
            raise InputError(f"{self.path} holds something other than a run. Choose another.")
        return locked(self.path)

    def check(self, wanted: RunInfo) -> bool:
        """Whether the folder's run is this one. Refuses to go on with another's replies."""
        if not self.exists:
            return False
        changes = _differences(self.info(), wanted)
        if changes and self.has_replies:
            raise OtherSettingsError(self.path, "; ".join(changes))
        return not changes

    def begin(self, wanted: RunInfo, scorer: Scorer) -> RunInfo:
        """Start a run here, or resume it. A run that never got a reply gives way to any other."""
        if self.check(wanted):
            old = self.info()
            wanted = replace(wanted, created=old.created, name=wanted.name or old.name)
            if old.name not in (None, wanted.name):
                logger.warning("%s was named %s, and keeps those replies.", self.path, old.name)
            if old.readers_version != wanted.readers_version:
                logger.warning(
                    "%s was scored by other readers, so its replies were read anew. "
                    "Verdicts changed: %d.",
                    *(self.path, self.read_anew(scorer)),
                )
        else:
            self.clear()
        # An old summary must not speak for a run that is then killed.
        (self.path / SUMMARY).unlink(missing_ok=True)
        self.write_info(wanted)
        check_appendable(self.path / REPLIES)
        return wanted

    def read_anew(self, scorer: Scorer) -> int:
        """Judge the raw replies with this version's readers. Returns how many verdicts changed."""
        items = {item.id: item for item in self.items()}
        changed = 0
        with replacing(self.path / REPLIES) as temporary, temporary.open("wb") as file:
            for old in self.log():
                new = old.judged(scorer, items[old.id]) if old.id in items else old
                changed += new.correct != old.correct
                file.write(json_line(new.to_json()))
        return changed

    def copy_from(self, other: "RunFolder", ids: Container[str], scorer: Scorer) -> None:
        """Take another run's replies to these items, where this one has none."""
        items = {item.id: item for item in other.items() if item.id in ids}
        for item_id in items.keys() - {item.id for item in self.items()}:
            paths = items[item_id].picture, items[item_id].solution
            self.add_item(
                items[item_id], *(inside(other.path, p).read_bytes() if p else None for p in paths)
            )
        answered = {attempt.key for attempt in self.log() if attempt.status != "failed"}
        for attempt in other.attempts():
            if attempt.id in items and attempt.status != "failed" and attempt.key not in answered:
                for path in filter(None, (step.picture for step in attempt.steps)):
                    write_bytes(inside(self.path, path), inside(other.path, path).read_bytes())
                self.add_attempt(replace(attempt, workspace=None).judged(scorer, items[attempt.id]))

    def clear(self) -> None:
        for name in (ITEMS, REPLIES, TURNS, REPORT):
            (self.path / name).unlink(missing_ok=True)
        shutil.rmtree(self.path / "pictures", ignore_errors=True)

    def write_info(self, info: RunInfo) -> None:
        write_json(self.path / RUN, info.to_json())

    def add_item(self, item: Item, picture: bytes | None, solution: bytes | None) -> Item:
        """Store an item with its pictures, which `small_picture` has encoded."""
        paths: dict[str, Any] = {
            kind: self.add_picture(item.id, kind, data)
            for kind, data in (("picture", picture), ("solution", solution))
            if data
        }
        item = replace(item, **paths)
        append_line(self.path / ITEMS, item.to_json())
        return item

    def add_picture(self, item_id: str, name: str, data: bytes) -> str:
        path = f"pictures/{digest_of(item_id)[:20]}-{name}.jpg"
        write_bytes(self.path / path, data)
        return path

    def add_attempt(self, attempt: Attempt, workspace: Path | None = None) -> Attempt:
        """`workspace` is an agent's transcript and files, which are moved here."""
        if workspace:
            name = f"agents/{digest_of(attempt.id)[:20]}-{attempt.repeat}-{attempt.rotation}"
            name += f"-failed-{uuid.uuid4().hex[:6]}" * (attempt.status == "failed")
            shutil.rmtree(self.path / name, ignore_errors=True)
            (self.path / name).parent.mkdir(exist_ok=True)
            shutil.move(workspace, self.path / name)
            attempt = replace(attempt, workspace=name)
        append_line(self.path / REPLIES, attempt.to_json())
        return attempt

    def add_turn(self, turn: Turn) -> None:
        append_line(self.path / TURNS, vars(turn))


def small_picture(image: Image.Image | None) -> bytes | None:
    if image is None:
        return None
    scale = PICTURE_SIDE_PX / max(image.size)
    if scale < 1:
        size = max(round(image.width * scale), 1), max(round(image.height * scale), 1)
        image = image.resize(size, Image.Resampling.HAMMING, reducing_gap=1.0)
    return pictures.encode(image, "jpeg", PICTURE_QUALITY).data


def run_folders(path: Path) -> list[RunFolder]:
    """The run at a path, or every run below it, as in a sweep or a grid."""
    found = []
    for folder, below, files in os.walk(path):
        below[:] = [] if RUN in files else sorted(name for name in below if name[0] != ".")
        # A folder of links to runs is a folder of runs, but links are followed no further.
        links = [link for name in below if (link := Path(folder, name)).is_symlink()]
        found += [run for run in map(RunFolder, [Path(folder), *links]) if run.exists]
    if not found:
        raise InputError(f"{path} is neither a run folder nor a folder of them: it has no {RUN}.")
    return found


def _differences(old: RunInfo, new: RunInfo) -> list[str]:
    return [
        f"{name} is {_shown(before)} there and {_shown(after)} here"
        for name, (before, after) in new.changes_from(old).items()
    ]


def _shown(value: object) -> str:
    text = "not set" if value is None else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 70 else f"{text[:70]}…"
