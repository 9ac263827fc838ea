"""What a run folder stores: the run's settings, and each attempt."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, Literal, Self

from vqa_harness.core.benchmark import Benchmark
from vqa_harness.core.item import Item
from vqa_harness.core.limits import MAX_REPLY_BYTES, is_oversized
from vqa_harness.version import VERSION

FORMAT_VERSION = 1


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@dataclass(frozen=True)
class RunInfo:
    """`run.json`.

    `benchmark`, `model`, `data` and `settings` identify the run. `selection` opens its items again,
    and `operation` is how it was last started. `planned` counts the items chosen, among them the
    `skipped` (malformed, by id with the fault) and the `left_out` (no target to act on).
    """

    benchmark: str
    model: str
    data: Mapping[str, Any]
    settings: Mapping[str, Any]
    planned: int
    selection: Mapping[str, Any] = field(default_factory=dict)
    operation: Mapping[str, Any] = field(default_factory=dict)
    skipped: Mapping[str, str] = field(default_factory=dict)
    left_out: Sequence[str] = ()
    stopped: str | None = None
    package_version: str = VERSION
    created: str = field(default_factory=_now)

    def to_json(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION, **asdict(self)}

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> Self:
        return cls(**{name: value for name, value in values.items() if name != "format_version"})

    def attempts_for(self, item: Item) -> list[tuple[int, int]]:
        """The repeats and rotations at which an item is to be asked."""
        rotations = len(item.options) if self.settings.get("rotate_options") else 1
        repeats = self.settings.get("repeats", 1)
        return [(repeat, steps) for repeat in range(repeats) for steps in range(rotations)]


@dataclass(frozen=True)
class Attempt:
    """One line of `replies.jsonl`. A failed attempt has an `error` and no verdict.

    `reading` is a letter as it was shown in this rotation. `cost` is in US dollars, or None if it
    is unknown. `workspace` is the folder of an agent's transcript and files.
    """

    id: str
    repeat: int = 0
    rotation: int = 0
    status: Literal["ok", "truncated", "refused", "failed"] = "ok"
    prompt: str | None = None
    reply: str | None = None
    reasoning: str | None = None
    error: str | None = None
    reading: str | None = None
    rule: str | None = None
    correct: bool | None = None
    official: bool | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    reasoning_tokens: int | None = None
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    cost: float | None = None
    seconds: float | None = None
    retries: int = 0
    notes: Sequence[str] = ()
    workspace: str | None = None

    @property
    def key(self) -> tuple[str, int, int]:
        return self.id, self.repeat, self.rotation

    def judged(self, benchmark: Benchmark[Any], item: Item) -> Self:
        """With the verdict on its reply. `item` is in its own order, not rotated."""
        if self.reply and is_oversized(self.reply):
            error = f"The reply is above the limit of {MAX_REPLY_BYTES // 10**6} MB."
            return replace(self, status="failed", reply=None, reasoning=None, error=error)
        if self.status == "failed":
            return self
        return replace(self, **vars(benchmark.judge(item.rotated(self.rotation), self.reply)))


@dataclass(frozen=True)
class ReplyFile:
    """Unjudged attempts, each with its place, and what the file says of how they were asked."""

    attempts: Sequence[tuple[str, Attempt]]
    model: str | None = None
    coordinates: str | None = None
    selection: Mapping[str, Any] = field(default_factory=dict)
    digests: Mapping[str, str] = field(default_factory=dict)
