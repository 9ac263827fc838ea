"""The `photos` folder: every picture that was paid for, and what became of it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from vqa_harness.system.files import append_line, read_log, write_bytes
from vqa_harness.system.schemas import check_stored

FORMAT_VERSION = 1

State = Literal["unpainted", "unchecked", "passed", "failed", "refused", "rejected"]


@dataclass
class History:
    """One item's pictures. `faults` holds those of each picture that has been checked."""

    costs: list[float | None] = field(default_factory=list)
    faults: list[Sequence[str]] = field(default_factory=list)
    refused: bool = False
    rejected: bool = False

    @property
    def pictures(self) -> int:
        return len(self.costs)

    @property
    def state(self) -> State:
        if self.rejected or self.refused:
            return "rejected" if self.rejected else "refused"
        if len(self.faults) < self.pictures:
            return "unchecked"
        if not self.faults:
            return "unpainted"
        return "failed" if self.faults[-1] else "passed"

    def wants_picture(self, attempts: int) -> bool:
        return self.state in ("unpainted", "failed") and self.pictures < attempts


class Album:
    """The log is only ever added to, and `histories` follow from it."""

    def __init__(self, release: Path) -> None:
        self.folder = release / "photos"
        self._log = self.folder / "log.jsonl"
        self.histories: dict[str, History] = defaultdict(History)
        for number, event in read_log(self._log):
            check_stored("photo_event", event, f"{self._log}, line {number}", FORMAT_VERSION)
            self._apply(event)

    @property
    def spent(self) -> float:
        return sum(cost or 0.0 for history in self.histories.values() for cost in history.costs)

    @property
    def cost(self) -> float | None:
        """None if that of any picture is unknown."""
        return None if any(None in h.costs for h in self.histories.values()) else self.spent

    def path(self, item_id: str, number: int | None = None) -> Path:
        """An item's picture: its latest, unless `number` says which."""
        return self.folder / f"{item_id}-{number or self.histories[item_id].pictures}.png"

    def adopt_unlogged(self, item_id: str) -> None:
        """A kill may fall between a picture and its line. It is paid for all the same."""
        if self.path(item_id, self.histories[item_id].pictures + 1).exists():
            self.note(item_id, "painted", cost=None)

    def add_picture(self, item_id: str, data: bytes, cost: float | None) -> None:
        write_bytes(self.path(item_id, self.histories[item_id].pictures + 1), data)
        self.note(item_id, "painted", cost=cost)

    def note(self, item_id: str, what: str, **details: Any) -> None:
        event = {"format_version": FORMAT_VERSION, "id": item_id, "event": what, **details}
        self.folder.mkdir(exist_ok=True)
        append_line(self._log, event)
        self._apply(event)

    def _apply(self, event: dict[str, Any]) -> None:
        history = self.histories[event["id"]]
        match event["event"]:
            case "painted":
                history.costs.append(event.get("cost"))
            case "checked":
                history.faults.append(event["faults"])
            case "refused":
                history.refused = True
            case "rejected" | "restored":
                history.rejected = event["event"] == "rejected"
