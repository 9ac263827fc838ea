"""One attempt at an item: its paid calls, each written down as it returns."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, fields, replace
from itertools import takewhile
from typing import Any

from PIL import Image

from vqa_harness.core.benchmark import Scorer
from vqa_harness.core.errors import BlockedError, ModelError, RequestError
from vqa_harness.core.item import Item
from vqa_harness.core.limits import MAX_REASONING_CHARS, is_oversized
from vqa_harness.core.message import ToolCall
from vqa_harness.core.request import Request
from vqa_harness.core.usage import Usage
from vqa_harness.models.base import Reply
from vqa_harness.models.dispatch import CallLoop, Lane, Outcome
from vqa_harness.models.priced import PricedModel
from vqa_harness.runs.store.folder import RunFolder, small_picture
from vqa_harness.runs.store.records import OVERSIZED, Attempt, Key, Step, Turn
from vqa_harness.tools.conversation import Conversation

MAX_SAID_CHARS = 2000


@dataclass(frozen=True)
class Question:
    """One attempt to make, with `item` in this rotation. Only a baseline may look at the item.

    `as_frames` makes the request to send if a server refuses the whole video. With tools,
    `converse` begins a conversation from a request.
    """

    item: Item
    request: Request
    repeat: int = 0
    rotation: int = 0
    as_frames: Callable[[], Request] | None = None
    converse: Callable[[Request], Conversation] | None = None

    @property
    def key(self) -> Key:
        return self.item.id, self.repeat, self.rotation


class ReplayError(Exception):
    """A stored turn answered something else than is shown, so the conversation starts anew."""


class AttemptLog:
    """A solver makes one `call`, or holds a conversation of any number of `turn`s."""

    def __init__(
        self,
        loop: CallLoop,
        lane: Lane,
        folder: RunFolder,
        question: Question,
        stored: Sequence[Turn] = (),
    ) -> None:
        self._loop, self._lane, self._folder, self._question = loop, lane, folder, question
        self._request, self._seconds, self._retries = question.request, 0.0, 0
        self._paid, self._number = list(stored), 0
        self._replay = list(stored[-1 - stored[-1].number :]) if stored else []
        self._steps: list[Step] = []

    def call(self, model: PricedModel, request: Request) -> Reply:
        """One paid call, with its retries. A failure is written down, and then raised."""
        self._request = request
        return self._result(lambda: model.ask(request), self._record)

    def turn(self, model: PricedModel, request: Request) -> Reply:
        """The next reply of a conversation: as stored, or else by a call. Raises `ReplayError`."""
        self._request, seen = request, _digest_of_news(request)
        if self._replay:
            return self._replayed(self._replay.pop(0), seen)

        def ask() -> Reply:
            reply = model.ask(request)
            if is_oversized(reply.text):
                error = RequestError(OVERSIZED)
                error.usage, error.cost = reply.usage, reply.cost
                raise error
            return reply

        def record(outcome: Outcome[Reply]) -> None:
            self._record(outcome)
            if reply := outcome.result:
                calls = [vars(call) for call in reply.tool_calls]
                said = reply.text, reply.status, _clipped(reply.reasoning), calls, reply.state
                place = *self._question.key, self._number, seen
                turn = Turn(*(place + said), **self._bill(reply))
                self._folder.add_turn(turn)
                self._paid.append(turn)
                self._number += 1

        return self._result(ask, record)

    def began_otherwise(self, request: Request) -> bool:
        """Whether the stored conversation began with another request."""
        return bool(self._replay) and self._replay[0].seen != _digest_of_news(request)

    def add_step(self, step: Step, picture: Image.Image | None = None) -> Step:
        """Add to the attempt's replay."""
        step = replace(step, said=_clipped(step.said, MAX_SAID_CHARS) or "")
        if data := small_picture(picture):
            item_id, *place = self._question.key
            name = "-".join(map(str, [*place, len(self._steps)]))
            step = replace(step, picture=self._folder.add_picture(item_id, name, data))
        self._steps.append(step)
        return step

    def end(self, reply: Reply, scorer: Scorer, item: Item) -> Attempt:
        """Judge the reply and write it down. `item` is in its own order, not rotated."""
        attempt = replace(
            self._line(reply),
            status=reply.status,
            reply=reply.text,
            reasoning=_clipped(reply.reasoning),
            steps=tuple(self._steps),
            **_totals(self._paid),
        )
        if reply.tool_calls:
            names = ", ".join(call.name for call in reply.tool_calls)[:200]
            why = "its budget was spent" if self._request.tools else "none was offered"
            attempt = replace(attempt, error=f"It called a tool ({names}), and {why}.")
        attempt = attempt.judged(scorer, item)
        with self._loop.recording():
            return self._folder.add_attempt(attempt, reply.workspace)

    def fail(self, error: ModelError) -> None:
        """Write down a failure that came from no call, such as an environment's."""
        line = Attempt(*self._question.key, "failed", self._request.text, error=str(error))
        with self._loop.recording():
            self._folder.add_attempt(line)

    def _replayed(self, turn: Turn, seen: str) -> Reply:
        if turn.seen != seen:
            self._replay, self._steps, self._number = [], [], 0
            raise ReplayError
        self._number += 1
        calls = tuple(ToolCall(**call) for call in turn.tool_calls)
        return Reply(turn.text, turn.status, turn.reasoning, tool_calls=calls, state=turn.state)

    def _result(self, ask: Callable[[], Reply], record: Callable[[Outcome[Reply]], None]) -> Reply:
        outcome = self._loop.call(self._lane, ask, record)
        if outcome.result is None:
            raise outcome.failure or AssertionError
        return outcome.result

    def _record(self, outcome: Outcome[Reply]) -> None:
        self._seconds, self._retries = outcome.seconds, outcome.retries
        if failure := outcome.failure:
            line = replace(self._line(failure), error=outcome.error)
            blocked = isinstance(failure, BlockedError)
            self._folder.add_attempt(replace(line, blocked=blocked), failure.workspace)

    def _line(self, billed: Reply | ModelError) -> Attempt:
        request = self._request
        return Attempt(
            *self._question.key, "failed", request.text, notes=request.notes, **self._bill(billed)
        )

    def _bill(self, billed: Reply | ModelError) -> dict[str, Any]:
        tokens = asdict(billed.usage) if billed.usage else {}
        timing = {"seconds": round(self._seconds, 3), "retries": self._retries}
        return {"cost": billed.cost, **timing, **tokens}


def _totals(turns: Sequence[Turn]) -> dict[str, Any]:
    """One unknown makes a total unknown, not smaller."""
    names = ["cost", "seconds", "retries", *(field.name for field in fields(Usage))]
    columns = {name: [getattr(turn, name) for turn in turns] for name in names if turns}
    return {name: None if None in values else sum(values) for name, values in columns.items()}


def _digest_of_news(request: Request) -> str:
    """Of what has been said and shown since the model last spoke."""
    digest = hashlib.sha256()
    for message in takewhile(lambda each: each.role != "assistant", reversed(request.messages)):
        for part in (message.text.encode(errors="replace"), *(p.data for p in message.pictures)):
            digest.update(part)
    return digest.hexdigest()


def _clipped(text: str | None, most: int = MAX_REASONING_CHARS) -> str | None:
    if text is None or len(text) <= most:
        return text
    half, lost = most // 2, len(text) - most
    return f"{text[:half]}\n[{lost:,} characters are not stored]\n{text[-half:]}"
