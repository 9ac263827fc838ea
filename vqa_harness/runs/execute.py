"""One pass over the items that a run, or the arms of a sweep, still lack."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from functools import partial
from typing import Generic, TypeVar

from vqa_harness.core.benchmark import Benchmark, ItemRequests, Variant
from vqa_harness.core.item import Item
from vqa_harness.core.itemset import Chosen, RowError, not_skipped
from vqa_harness.models.base import Reply
from vqa_harness.models.dispatch import Outcome, dispatch
from vqa_harness.runs.options import RunOptions
from vqa_harness.runs.plan import Arm
from vqa_harness.runs.solvers import Question
from vqa_harness.runs.store.folder import small_picture
from vqa_harness.runs.store.records import Attempt
from vqa_harness.system.console import dollars, progress
from vqa_harness.system.prefetch import prefetch

R = TypeVar("R")

MAX_AHEAD = 32
MAX_LOGGED_NOTES = 5

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Ready:
    """An item with its media encoded, waiting for its turn."""

    posed: Mapping[Variant, ItemRequests]
    picture: bytes | None
    solution: bytes | None


@dataclass(frozen=True)
class _Job:
    arm: Arm
    item: Item
    question: Question


class Sitting(Generic[R]):
    """`skipped` and `left_out` fill as the items are read."""

    def __init__(
        self, benchmark: Benchmark[R], chosen: Chosen[R], arms: Sequence[Arm], options: RunOptions
    ) -> None:
        self._benchmark, self._chosen, self._arms, self._options = benchmark, chosen, arms, options
        self.skipped: dict[str, str] = {}
        self.left_out: set[str] = set()
        self._in_hand: dict[str, int] = {}
        self._cost: float | None = sum(arm.spent for arm in arms)
        self._tokens = self._failures = 0
        self._notes: set[str] = set()

    def ask(self) -> str | None:
        """Returns why it stopped early, or None."""
        ids = (part.ids[index] for part, indices in self._chosen.values() for index in indices)
        needed = [any(arm.needs(item_id) for arm in self._arms) for item_id in ids]
        if not any(needed):
            return None
        pace = self._options.model.pace(self._arms[0].contestant.concurrency, self._cost or 0.0)
        with ExitStack() as stack:
            for contestant in {id(arm.contestant): arm.contestant for arm in self._arms}.values():
                stack.callback(contestant.close)
                contestant.start(self._all_items())
            self._bar = stack.enter_context(progress(len(needed), "item", needed.count(False)))
            ready = prefetch(self._work(), min(pace.concurrency, MAX_AHEAD))
            return dispatch(self._jobs(ready), _answer, self._record, pace)

    def _all_items(self) -> Iterator[Item]:
        def describe(load: Callable[[], R]) -> Item | None:
            try:
                return self._benchmark.describe(load(), self._arms[0].asking)
            except RowError:
                return None  # reported when the pass reaches it

        for part, indices in self._chosen.values():
            yield from filter(None, map(describe, part.read(indices)))

    def _work(self) -> Iterator[Callable[[], _Ready | None]]:
        """Items that failed before go last, so that they cannot hold up the others for good."""
        failed = set().union(*(arm.failed for arm in self._arms))
        for again in (False, True):
            for part, indices in self._chosen.values():
                pending = [
                    index
                    for index in indices
                    if (part.ids[index] in failed) == again
                    and any(arm.needs(part.ids[index]) for arm in self._arms)
                ]
                for index, load in zip(pending, part.read(pending), strict=True):
                    yield partial(self._prepare, part.ids[index], load)

    def _prepare(self, item_id: str, load: Callable[[], R]) -> _Ready | None:
        arms = [arm for arm in self._arms if arm.needs(item_id)]
        try:
            record = load()
            if self._benchmark.describe(record, arms[0].asking) is None:
                self.left_out.add(item_id)
                return None
            prepared = self._benchmark.prepare(record, list({arm.variant for arm in arms}))
        except RowError as error:
            if not self._options.skip_invalid:
                raise not_skipped(error) from None
            logger.warning("Skipped %s: %s", item_id, error)
            self.skipped[item_id] = str(error)
            return None
        pictures = small_picture(prepared.picture), small_picture(prepared.solution)
        return _Ready(prepared.posed, *pictures)

    def _jobs(self, items: Iterator[_Ready | None]) -> Iterator[_Job]:
        for ready in items:
            if ready is None:
                self._bar.update()
                continue
            jobs = [job for arm in self._arms for job in self._jobs_of(arm, ready)]
            self._in_hand[jobs[0].item.id] = len(jobs)
            yield from jobs

    def _jobs_of(self, arm: Arm, ready: _Ready) -> Iterator[_Job]:
        if posed := ready.posed.get(arm.variant):
            item = posed.item
            if item.id not in arm.wanted:
                arm.folder.add_item(item, ready.picture, ready.solution)
            for repeat, steps in arm.missing(item):
                question = Question(item.rotated(steps), posed.requests[steps], repeat, steps)
                yield _Job(arm, item, question)

    def _record(self, job: _Job, outcome: Outcome[Reply]) -> float | None:
        attempt = _attempt(job.question, outcome).judged(self._benchmark, job.item)
        reply = outcome.result
        if reply and reply.workspace:
            attempt = job.arm.folder.keep_workspace(attempt, reply.workspace)
        job.arm.folder.add_attempt(attempt)
        self._show(attempt)
        return attempt.cost

    def _show(self, attempt: Attempt) -> None:
        if attempt.status == "failed":
            self._failures += 1
            logger.warning("%s failed: %s", attempt.id, attempt.error)
        elif self._cost is not None:
            self._cost = None if attempt.cost is None else self._cost + attempt.cost
        for note in attempt.notes:
            if note not in self._notes and len(self._notes) < MAX_LOGGED_NOTES:
                self._notes.add(note)
                logger.warning(
                    "%s: %s. Each reply's notes say if it is affected.", attempt.id, note
                )
        self._tokens += (attempt.input_tokens or 0) + (attempt.output_tokens or 0)
        failures = f", {self._failures} failed" if self._failures else ""
        status = f"{self._tokens:,} tokens, cost {dollars(self._cost)}{failures}"
        self._bar.set_postfix_str(status, refresh=False)
        self._in_hand[attempt.id] -= 1
        if not self._in_hand[attempt.id]:
            del self._in_hand[attempt.id]
            self._bar.update()


def _answer(job: _Job) -> Reply:
    return job.arm.contestant.answer(job.question)


def _attempt(question: Question, outcome: Outcome[Reply]) -> Attempt:
    reply = outcome.result
    return Attempt(
        question.item.id,
        question.repeat,
        question.rotation,
        reply.status if reply else "failed",
        prompt=question.request.text,
        reply=reply.text if reply else None,
        reasoning=reply.reasoning if reply else None,
        error=outcome.error,
        cost=reply.cost if reply else None,
        seconds=round(outcome.seconds, 3),
        retries=outcome.retries,
        notes=question.request.notes,
        **(asdict(reply.usage) if reply and reply.usage else {}),
    )
