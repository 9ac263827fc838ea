"""The folder of a command without `--out`: named after its settings, so that it is found again."""

import uuid
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path

from vqa_harness.core.errors import InputError
from vqa_harness.runs.options import slug
from vqa_harness.runs.store.folder import REPLIES, RunFolder
from vqa_harness.runs.store.records import RunInfo
from vqa_harness.system.files import digest_of

RUNS_FOLDER = Path("runs")
MARK_CHARS = 10
# Format 1's first names had a shorter mark, made from the limit too, so they are searched.
_EARLY_MARK = "[0-9a-f]" * 8

# The runs that a command would make in a folder, with what they take over from those there.
RunsIn = Callable[[Path], Sequence[tuple[RunFolder, RunInfo]]]


def default_folder(
    infos: Sequence[RunInfo], runs_in: RunsIn | None = None
) -> tuple[Path, Path | None]:
    """The folder, and any other whose runs differ only in that they have more items."""
    first = infos[0]
    runs_in = runs_in or (lambda out: [(RunFolder(out), first)])
    words = [first.benchmark, first.data["config"][:40], first.data["origin"]]
    stem = "_".join(map(slug, [*words, (first.name or first.model)[-60:]]))
    if any(info.model.startswith("function:") for info in infos):
        # A function may be another model each time that it is passed.
        mark = f"{datetime.now():%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:4]}"
        return RUNS_FOLDER / f"{stem}_{mark}", None
    marked = [{**info.identity(), "name": info.name} for info in infos]
    marked = [
        {
            k: v
            for k, v in values.items()
            if k not in ("limit", "prompt_version") and v != info.defaults.get(k)
        }
        for values, info in zip(marked, infos, strict=True)
    ]
    usual = RUNS_FOLDER / f"{stem}_{digest_of(marked)[:MARK_CHARS]}"
    smaller = usual.with_name(f"{usual.name}_limit-{first.data['limit']}")
    early = sorted(RUNS_FOLDER.glob(f"{stem}_{_EARLY_MARK}"), key=_replies_bytes, reverse=True)
    larger = None
    for out in [usual, *early]:
        changes = _changes(runs_in, out)
        if changes == set():
            return out, None
        if changes == {"limit"}:
            larger = larger or out
    return (smaller if larger == usual else usual), larger


def _changes(runs_in: RunsIn, out: Path) -> set[str] | None:
    """The settings in which the runs of a folder differ. None if it holds none that opens."""
    try:
        stored = [(folder.info(), info) for folder, info in runs_in(out) if folder.exists]
    except InputError:
        return None
    return {name for old, new in stored for name in new.changes_from(old)} if stored else None


def _replies_bytes(out: Path) -> int:
    return sum(path.stat().st_size for path in out.rglob(REPLIES))
