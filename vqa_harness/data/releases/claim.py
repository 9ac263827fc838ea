"""Taking a folder for a release that may need several starts to write."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from vqa_harness.core.errors import InputError
from vqa_harness.data.releases.manifest import MANIFEST
from vqa_harness.system.files import read_json, write_json
from vqa_harness.system.locks import is_taken, locked

# Holds the settings of a release until its manifest does.
UNFINISHED = ".unfinished.json"


@contextmanager
def claimed(out: Path, made_by: Mapping[str, Any]) -> Iterator[None]:
    """Lock a folder that is empty, or that a job with these very settings began or sealed."""
    check_claim(out, made_by)
    with locked(out):
        check_claim(out, made_by)
        write_json(out / UNFINISHED, made_by)
        for leftover in (*out.glob("data/*/.*.tmp"), *out.glob("media/*/.*.tmp")):
            leftover.unlink()
        yield
        if (out / MANIFEST).exists():
            (out / UNFINISHED).unlink()


def claim_on(out: Path) -> Mapping[str, Any] | None:
    """The settings of the job that began or sealed a folder. None if the folder is free."""
    if (out / MANIFEST).is_file():
        return dict(read_json(out / MANIFEST).get("made_by", {}))
    if not is_taken(out):
        return None
    if (out / UNFINISHED).is_file():
        return dict(read_json(out / UNFINISHED))
    raise InputError(f"{out} already holds something else. Choose an empty folder.")


def check_claim(out: Path, made_by: Mapping[str, Any]) -> None:
    if (earlier := claim_on(out)) is None:
        return
    wanted = json.loads(json.dumps(made_by))
    if changed := [name for name in {**earlier, **wanted} if earlier.get(name) != wanted.get(name)]:
        name = changed[0]
        raise InputError(
            f"{out} holds another release: {name} is {earlier.get(name)!r:.60} there and "
            f"{wanted.get(name)!r:.60} here. Choose an empty folder."
        )
