"""What a run folder stores: the run's settings, each attempt, and the turns that led to it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, Literal, Self

from vqa_harness.core.benchmark import Scorer
from vqa_harness.core.item import Item
from vqa_harness.core.limits import MAX_REPLY_BYTES, is_oversized
from vqa_harness.replies import READERS_VERSION
from vqa_harness.version import VERSION

FORMAT_VERSION = 1
OVERSIZED = f"The reply is above the limit of {MAX_REPLY_BYTES // 10**6} MB."

# An attempt's id, repeat and rotation.
Key = tuple[str, int, int]


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@dataclass(frozen=True)
class RunInfo:
    """`run.json`.

    `benchmark`, `model`, `data` and `settings` identify the run. `selection` opens its items again,
    and `operation` is how it was last started. `planned` counts the items chosen, among them the
    `skipped` (malformed, by id with the fault) and the `left_out` (no target to act on). `name`
    is the user's label. `defaults` are the options', and are not stored. `settled_on` are the
    ids that the test of `--against` had counted when it stopped the run.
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
    name: str | None = None
    readers_version: int = READERS_VERSION
    settled_on: Sequence[str] | None = None
    defaults: Mapping[str, Any] = field(default_factory=dict, compare=False)

    def to_json(self) -> dict[str, Any]:
        values = {name: value for name, value in asdict(self).items() if name != "defaults"}
        return {"format_version": FORMAT_VERSION, **values}

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> Self:
        stored = {name: value for name, value in values.items() if name != "format_version"}
        if "readers_version" not in stored:
            stored |= {"readers_version": 1, "settings": _early_settings(stored)}
        return cls(**stored)

    def identity(self) -> dict[str, Any]:
        values = {"benchmark": self.benchmark, "model": self.model, **self.data, **self.settings}
        return dict(json.loads(json.dumps(values)))

    def changes_from(self, old: "RunInfo") -> dict[str, tuple[Any, Any]]:
        """The old and new value of all that would change the answers.

        A larger limit only adds items, and an option that `old` does not know had its default.
        """
        before, after = {**self.defaults, **old.identity()}, self.identity()
        limits = before.get("limit"), after.get("limit")
        if limits[0] is not None and (limits[1] is None or limits[1] > limits[0]):
            before["limit"] = limits[1]
        pairs = {name: (before.get(name), after.get(name)) for name in {**before, **after}}
        return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}

    def attempts_for(self, item: Item) -> list[tuple[int, int]]:
        """The repeats and rotations at which an item is to be asked."""
        rotates = self.settings.get("rotate_options") and not item.fixed_order
        rotations = len(item.options) if rotates else 1
        repeats = self.settings.get("repeats", 1)
        return [(repeat, steps) for repeat in range(repeats) for steps in range(rotations)]


def _early_settings(run: Mapping[str, Any]) -> dict[str, Any]:
    """The first runs left unsaid what then had no choice, and all held AgentVQA's options."""
    settings, provider = dict(run["settings"]), run["model"].partition(":")[0]
    asked = "replies" not in settings and provider != "human"
    if asked:
        settings["tools"] = "none"
    if provider == "openai" and asked:
        settings["api"] = "chat"
    if run["benchmark"] != "agentvqa":
        foreign = ("frames", "history", "rotate_options", "answer_mode")
        return {name: value for name, value in settings.items() if name not in foreign}
    return settings | ({"video": "whole" if provider == "gemini" else "frames"} if asked else {})


@dataclass(frozen=True)
class Step:
    """One thing that a model did on its way to a reply, as a replay shows it.

    `boxes` and `points` are shares of the width and height of the item's picture number `image`.
    `picture` is the path of a small picture, where the item's own would not show the step.
    `fault` says what was wrong with the step. An episode's first step has its `goal`, and each
    names its `state` by the id that an offline item on it would have.
    """

    action: str
    said: str = ""
    image: int = 0
    boxes: Sequence[Sequence[float]] = ()
    points: Sequence[Sequence[float]] = ()
    picture: str | None = None
    fault: str | None = None
    goal: str | None = None
    state: str | None = None


@dataclass(frozen=True)
class Turn:
    """One line of `turns.jsonl`: a paid call of a conversation, which a resumed run replays.

    `seen` is a digest of what the model was answering. Number 0 begins the conversation anew.
    """

    id: str
    repeat: int
    rotation: int
    number: int
    seen: str
    text: str
    status: Literal["ok", "truncated", "refused"]
    reasoning: str | None
    tool_calls: Sequence[Mapping[str, Any]]
    state: Any
    input_tokens: int | None = None
    output_tokens: int | None = None
    reasoning_tokens: int | None = None
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    cost: float | None = None
    seconds: float | None = None
    retries: int = 0

    @property
    def key(self) -> Key:
        return self.id, self.repeat, self.rotation


@dataclass(frozen=True)
class Attempt:
    """One line of `replies.jsonl`. A failed attempt has an `error` and no verdict.

    `reading` is a letter as it was shown in this rotation. `cost` is in US dollars, or None if it
    is unknown. `workspace` is the folder of an agent's transcript and files. A `blocked` request
    was stopped by a gateway's filter. A finished attempt has an `error` only to say why it holds
    no text. After a conversation, the tokens, cost and seconds are those of all its turns.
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
    blocked: bool = False
    steps: Sequence[Step] = ()

    @property
    def key(self) -> Key:
        return self.id, self.repeat, self.rotation

    def to_json(self) -> dict[str, Any]:
        values = vars(self) | {"steps": [vars(step) for step in self.steps]}
        return {name: value for name, value in values.items() if name != "steps" or value}

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> Self:
        return cls(**{**values, "steps": tuple(Step(**step) for step in values.get("steps", ()))})

    def judged(self, scorer: Scorer, item: Item) -> Self:
        """With the verdict on its reply. `item` is in its own order, not rotated."""
        if self.reply and is_oversized(self.reply):
            return replace(self, status="failed", reply=None, reasoning=None, error=OVERSIZED)
        if self.status == "failed":
            return self
        judged = replace(self, **vars(scorer.judge(item.rotated(self.rotation), self.reply)))
        return replace(judged, rule=self.error) if self.error and judged.reading is None else judged


@dataclass(frozen=True)
class ReplyFile:
    """Unjudged attempts, each with its place, and what the file says of how they were asked."""

    attempts: Sequence[tuple[str, Attempt]]
    model: str | None = None
    coordinates: str | None = None
    selection: Mapping[str, Any] = field(default_factory=dict)
    digests: Mapping[str, str] = field(default_factory=dict)
