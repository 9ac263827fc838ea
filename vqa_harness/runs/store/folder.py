"""A run folder: reading it, and writing to it one process at a time."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from PIL import Image

from vqa_harness.core.errors import InputError
from vqa_harness.core.item import Item
from vqa_harness.media import pictures
from vqa_harness.runs.store.records import FORMAT_VERSION, Attempt, RunInfo
from vqa_harness.system.files import (
    append_line,
    digest_of,
    read_json,
    read_log,
    write_bytes,
    write_json,
)
from vqa_harness.system.locks import is_taken, locked
from vqa_harness.system.schemas import check_stored, schema_faults

RUN = "run.json"
ITEMS = "items.jsonl"
REPLIES = "replies.jsonl"
SUMMARY = "summary.json"
ERRORS = "errors.jsonl"
REPORT = "report.html"
PICTURE_SIDE_PX = 640
PICTURE_QUALITY = 72


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def exists(self) -> bool:
        return (self.path / RUN).is_file()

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
                attempt = Attempt(**values)
            yield attempt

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
        except (TypeError, KeyError, ValueError) as error:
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
        changes = differences(self.info(), wanted)
        if changes and any(attempt.status != "failed" for attempt in self.log()):
            raise InputError(
                f"{self.path} holds a run with other settings: {'; '.join(changes)}.\n"
                "Use those settings to resume it, or choose another --out."
            )
        return not changes

    def begin(self, wanted: RunInfo) -> RunInfo:
        """Start a run here, or resume it. A run that never got a reply gives way to any other."""
        if self.check(wanted):
            wanted = replace(wanted, created=self.info().created)
        else:
            self.clear()
        # An old summary must not speak for a run that is then killed.
        (self.path / SUMMARY).unlink(missing_ok=True)
        self.write_info(wanted)
        return wanted

    def clear(self) -> None:
        for name in (ITEMS, REPLIES, REPORT):
            (self.path / name).unlink(missing_ok=True)
        shutil.rmtree(self.path / "pictures", ignore_errors=True)

    def write_info(self, info: RunInfo) -> None:
        write_json(self.path / RUN, info.to_json())

    def add_item(self, item: Item, picture: bytes | None, solution: bytes | None) -> Item:
        """Store an item with its pictures, which `small_picture` has encoded."""
        paths: dict[str, Any] = {}
        for kind, data in (("picture", picture), ("solution", solution)):
            if data:
                paths[kind] = f"pictures/{digest_of(item.id)[:20]}-{kind}.jpg"
                write_bytes(self.path / paths[kind], data)
        item = replace(item, **paths)
        append_line(self.path / ITEMS, item.to_json())
        return item

    def add_attempt(self, attempt: Attempt) -> None:
        append_line(self.path / REPLIES, vars(attempt))

    def keep_workspace(self, attempt: Attempt, workspace: Path) -> Attempt:
        """Move an agent's transcript and files here."""
        name = f"agents/{digest_of(attempt.id)[:20]}-{attempt.repeat}-{attempt.rotation}"
        shutil.rmtree(self.path / name, ignore_errors=True)
        (self.path / name).parent.mkdir(exist_ok=True)
        shutil.move(workspace, self.path / name)
        return replace(attempt, workspace=name)


def small_picture(image: Image.Image | None) -> bytes | None:
    if image is None:
        return None
    scale = PICTURE_SIDE_PX / max(image.size)
    if scale < 1:
        size = max(round(image.width * scale), 1), max(round(image.height * scale), 1)
        image = image.resize(size, Image.Resampling.HAMMING, reducing_gap=1.0)
    return pictures.encode(image, "jpeg", PICTURE_QUALITY).data


def run_folders(path: Path) -> list[RunFolder]:
    """The run at a path, or the runs of a sweep."""
    if RunFolder(path).exists:
        return [RunFolder(path)]
    if found := [RunFolder(file.parent) for file in sorted(path.glob(f"*/{RUN}"))]:
        return found
    raise InputError(f"{path} is neither a run folder nor a folder of them: it has no {RUN}.")


def differences(old: RunInfo, new: RunInfo) -> list[str]:
    """What would change the answers. A larger limit only adds items, so it is no difference."""
    before, after = _identity(old), _identity(new)
    limits = before.get("limit"), after.get("limit")
    if limits[0] is not None and (limits[1] is None or limits[1] > limits[0]):
        before["limit"] = limits[1]
    return [
        f"{name} is {_shown(before.get(name))} there and {_shown(after.get(name))} here"
        for name in {**before, **after}
        if before.get(name) != after.get(name)
    ]


def _identity(info: RunInfo) -> dict[str, Any]:
    values: Mapping[str, Any] = {"benchmark": info.benchmark, "model": info.model}
    return dict(json.loads(json.dumps({**values, **info.data, **info.settings})))


def _shown(value: object) -> str:
    text = "not set" if value is None else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 70 else f"{text[:70]}…"
