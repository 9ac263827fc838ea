"""Recording decisions, for pages and servers that may share one work folder."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from agentvqa.curation.draft import faults
from agentvqa.curation.review.decisions import (
    DECISIONS,
    FORMAT_VERSION,
    Decision,
    Standing,
    read_standings,
)
from agentvqa.curation.work import DRAFTS
from vqa_harness.core.errors import InputError
from vqa_harness.system.files import append_line
from vqa_harness.system.schemas import check_stored

_LOCK = ".decisions.lock"


class DecisionLog:
    def __init__(self, work: Path) -> None:
        self.work = work
        self._lock = FileLock(work / _LOCK)
        self._stamp = self._files_stamp()
        self._standings = read_standings(work)

    @contextmanager
    def current(self) -> Iterator[Mapping[str, Standing]]:
        """The standings with all that others have added. No one else decides during the block."""
        with self._lock:
            if (stamp := self._files_stamp()) != self._stamp:
                self._standings, self._stamp = read_standings(self.work), stamp
            yield self._standings

    def record(self, decision: Decision) -> Standing:
        """On disk when this returns. An unsound item can be neither kept nor made by a repair."""
        with self.current():
            before = self._standings[decision.id]
            after = before.after(decision)
            if decision.action in ("keep", "repair") and (found := faults(after.draft)):
                raise InputError("\n".join(found))
            if decision.repair and after.draft == before.draft:
                raise InputError("Nothing has changed.")
            check_stored("decision", decision.to_json(), "The decision", FORMAT_VERSION)
            append_line(self.work / DECISIONS, decision.to_json())
            self._standings[decision.id] = after
            self._stamp = (self._stamp[0], self._files_stamp()[1])
        return after

    def _files_stamp(self) -> tuple[object, object]:
        drafts, decisions = (stamp_of(self.work / name) for name in (DRAFTS, DECISIONS))
        return drafts, decisions


def stamp_of(path: Path) -> tuple[int, int] | None:
    """It changes when the file does."""
    status = path.stat() if path.exists() else None
    return status and (status.st_size, status.st_mtime_ns)
