"""One attempt at an item: its paid calls, each written down as it returns."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace

from vqa_harness.core.benchmark import Scorer
from vqa_harness.core.errors import BlockedError, ModelError
from vqa_harness.core.item import Item
from vqa_harness.core.limits import MAX_REASONING_CHARS
from vqa_harness.core.request import Request
from vqa_harness.models.base import Reply
from vqa_harness.models.dispatch import CallLoop, Lane, Outcome
from vqa_harness.models.priced import PricedModel
from vqa_harness.runs.store.folder import RunFolder
from vqa_harness.runs.store.records import Attempt


@dataclass(frozen=True)
class Question:
    """One attempt to make, with `item` in this rotation. Only a baseline may look at the item.

    `as_frames` makes the request to send if a server refuses the whole video.
    """

    item: Item
    request: Request
    repeat: int = 0
    rotation: int = 0
    as_frames: Callable[[], Request] | None = None


class AttemptLog:
    def __init__(self, loop: CallLoop, lane: Lane, folder: RunFolder, question: Question) -> None:
        self._loop, self._lane, self._folder, self._question = loop, lane, folder, question
        self._request, self._seconds, self._retries = question.request, 0.0, 0

    def call(self, model: PricedModel, request: Request) -> Reply:
        """One paid call, with its retries. A failure is written down, and then raised."""
        self._request = request
        outcome = self._loop.call(self._lane, lambda: model.ask(request), self._record)
        if outcome.result is None:
            raise outcome.failure or AssertionError
        return outcome.result

    def end(self, reply: Reply, scorer: Scorer, item: Item) -> Attempt:
        """Judge the reply and write it down. `item` is in its own order, not rotated."""
        attempt = replace(
            self._line(reply),
            status=reply.status,
            reply=reply.text,
            reasoning=_clipped(reply.reasoning),
        )
        if reply.tool_calls and not self._request.tools:
            names = ", ".join(call.name for call in reply.tool_calls)[:200]
            attempt = replace(attempt, error=f"It called a tool ({names}), and none was offered.")
        attempt = attempt.judged(scorer, item)
        with self._loop.recording():
            return self._folder.add_attempt(attempt, reply.workspace)

    def _record(self, outcome: Outcome[Reply]) -> None:
        self._seconds, self._retries = outcome.seconds, outcome.retries
        if failure := outcome.failure:
            line = replace(self._line(failure), error=outcome.error)
            blocked = isinstance(failure, BlockedError)
            self._folder.add_attempt(replace(line, blocked=blocked), failure.workspace)

    def _line(self, billed: Reply | ModelError) -> Attempt:
        return Attempt(
            self._question.item.id,
            self._question.repeat,
            self._question.rotation,
            "failed",
            prompt=self._request.text,
            cost=billed.cost,
            seconds=round(self._seconds, 3),
            retries=self._retries,
            notes=self._request.notes,
            **(asdict(billed.usage) if billed.usage else {}),
        )


def _clipped(reasoning: str | None) -> str | None:
    if reasoning is None or len(reasoning) <= MAX_REASONING_CHARS:
        return reasoning
    half, lost = MAX_REASONING_CHARS // 2, len(reasoning) - MAX_REASONING_CHARS
    return f"{reasoning[:half]}\n[{lost:,} characters are not stored]\n{reasoning[-half:]}"
