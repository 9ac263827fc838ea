"""One pass over the items that a plan's runs still lack. Each item is prepared once for all."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from vqa_harness.core.benchmark import ItemRequests
from vqa_harness.core.errors import ModelError, RequestError
from vqa_harness.core.item import Item
from vqa_harness.core.itemset import BadRows, ItemSet, RowError
from vqa_harness.core.request import Request
from vqa_harness.data.sampling import Chosen, in_fair_order
from vqa_harness.models.dispatch import CallLoop
from vqa_harness.runs.attempts import AttemptLog, Question, ReplayError
from vqa_harness.runs.plan import Plan, PlannedRun
from vqa_harness.runs.solvers import Solver
from vqa_harness.runs.store.folder import small_picture
from vqa_harness.runs.store.records import Attempt
from vqa_harness.system.console import dollars, progress
from vqa_harness.system.prefetch import prefetch
from vqa_harness.tools.conversation import Conversation

MAX_AHEAD = 32
MAX_LOGGED_NOTES = 5

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Batch:
    """The runs that share their items. `bad_rows` and `left_out` fill as those are read.

    The items of one of the `clusters`, which are by id, are asked together.
    """

    items: ItemSet[Any]
    chosen: Chosen[Any]
    runs: Sequence[PlannedRun]
    bad_rows: BadRows
    clusters: Mapping[str, str]
    left_out: dict[PlannedRun, set[str]] = field(default_factory=lambda: defaultdict(set))

    def needs(self, item_id: str) -> bool:
        return any(run.needs(item_id) for run in self.runs)


@dataclass(frozen=True)
class _Ready:
    """An item with its media encoded, waiting for its turn."""

    requests: Mapping[PlannedRun, ItemRequests]
    picture: bytes | None
    solution: bytes | None


@dataclass(frozen=True)
class _Job:
    run: PlannedRun
    item: Item
    question: Question


class JobRunner:
    def __init__(self, plan: Plan, batches: Sequence[Batch]) -> None:
        self._plan, self._batches = plan, batches
        self._lanes = list(dict.fromkeys(run.lane for run in plan.runs))
        spent = sum(run.folder.spent() for run in plan.runs)
        self._loop = CallLoop(self._lanes, plan.options.max_cost, spent)
        self._open_jobs: Counter[str] = Counter()
        self._open_videos: Counter[tuple[Solver, Path]] = Counter()
        self._tokens = self._failures = 0
        self._notes: set[str] = set()

    def run(self) -> None:
        needed = Counter(
            batch.needs(part.ids[index])
            for batch in self._batches
            for part, indices in batch.chosen.values()
            for index in indices
        )
        if not needed[True]:
            logger.warning(
                "Nothing was asked: %s holds every reply that is needed.", self._plan.out
            )
            return
        with ExitStack() as stack:
            for solver in dict.fromkeys(run.solver for run in self._plan.runs):
                stack.callback(solver.close)
                solver.start(self._items_of(solver))
            self._bar = stack.enter_context(progress(needed.total(), "item", needed[False]))
            ahead = min(max(lane.concurrency for lane in self._lanes), MAX_AHEAD)
            self._loop.run(self._jobs(prefetch(self._work(), ahead)), self._attempt)

    def _items_of(self, solver: Solver) -> Iterator[Item]:
        def describe(run: PlannedRun, load: Callable[[], Any]) -> Item | None:
            try:
                return self._plan.benchmark.prompter.describe(load(), run.variant.options)
            except RowError:
                return None  # reported when the pass reaches it

        for batch in self._batches:
            for run in [run for run in batch.runs if run.solver is solver][:1]:
                for part, indices in batch.chosen.values():
                    yield from filter(None, (describe(run, load) for load in part.read(indices)))

    def _work(self) -> Iterator[Callable[[], _Ready | None]]:
        """Items that failed before go last, so that they cannot hold up the others for good.

        The test of an early stop waits for them, so there they go first.
        """
        for again in (True, False) if self._plan.options.against else (False, True):
            in_turn = zip_longest(*(self._work_of(batch, again) for batch in self._batches))
            yield from filter(None, chain.from_iterable(in_turn))

    def _work_of(self, batch: Batch, again: bool) -> Iterator[Callable[[], _Ready | None]]:
        def is_wanted(item_id: str) -> bool:
            return any(item_id in run.failed for run in batch.runs) == again and batch.needs(
                item_id
            )

        seed = self._plan.options.sample_seed
        for item_id, load in in_fair_order(
            batch.items, batch.chosen, seed, is_wanted, batch.clusters
        ):
            yield partial(
                batch.bad_rows.read, item_id, partial(self._prepare, batch, item_id, load)
            )

    def _prepare(self, batch: Batch, item_id: str, load: Callable[[], Any]) -> _Ready | None:
        prompter, record, runs = self._plan.benchmark.prompter, load(), []
        for run in (run for run in batch.runs if run.needs(item_id)):
            if prompter.describe(record, run.variant.options):
                runs.append(run)
            else:
                batch.left_out[run].add(item_id)
        if not runs:
            return None
        prepared = prompter.prepare(record, list({run.variant for run in runs}))
        requests = {run: prepared.by_variant[run.variant] for run in runs}
        return _Ready(requests, small_picture(prepared.picture), small_picture(prepared.solution))

    def _jobs(self, items: Iterator[_Ready | None]) -> Iterator[_Job]:
        for ready in items:
            jobs = [job for run in ready.requests for job in _jobs_of(run, ready)] if ready else []
            with self._loop.recording():
                self._bar.update(not jobs)
                for job in jobs:
                    self._open_jobs[job.item.id] += 1
                    if video := job.question.request.video:
                        self._open_videos[job.run.solver, video] += 1
            yield from jobs

    def _attempt(self, job: _Job) -> None:
        run, question, attempt = job.run, job.question, None
        stored = run.open_turns.pop(question.key, [])
        log = AttemptLog(self._loop, run.lane, run.folder, question, stored)
        try:
            try:
                reply = run.solver.solve(question, log)
            except ReplayError:
                logger.warning("%s starts anew: its replay shows another picture.", job.item.id)
                reply = run.solver.solve(question, log)
            attempt = log.end(reply, self._plan.benchmark.scorer, job.item)
        except ModelError as error:
            attempt = Attempt(job.item.id, status="failed", error=str(error))
        finally:
            self._close(job, attempt)

    def _close(self, job: _Job, attempt: Attempt | None) -> None:
        video, solver = job.question.request.video, job.run.solver
        with self._loop.recording():
            if attempt:
                self._show(attempt)
                job.run.on_attempt(job.run, job.item, attempt)
            self._open_jobs -= Counter([job.item.id])
            self._bar.update(attempt is not None and job.item.id not in self._open_jobs)
            self._open_videos -= Counter([(solver, video)] if video else [])
            is_last = (solver, video) not in self._open_videos
        if video and is_last:
            solver.forget(video)

    def _show(self, attempt: Attempt) -> None:
        if attempt.status == "failed":
            self._failures += 1
            logger.warning("%s failed: %s", attempt.id, attempt.error)
        for note in attempt.notes:
            if note not in self._notes and len(self._notes) < MAX_LOGGED_NOTES:
                self._notes.add(note)
                logger.warning(
                    "%s: %s. Each reply's notes say if it is affected.", attempt.id, note
                )
        self._tokens += (attempt.input_tokens or 0) + (attempt.output_tokens or 0)
        cost = dollars(None if self._loop.cost_unknown else self._loop.spent)
        failures = f", {self._failures} failed" if self._failures else ""
        self._bar.set_postfix_str(f"{self._tokens:,} tokens, cost {cost}{failures}", refresh=False)


def _jobs_of(run: PlannedRun, ready: _Ready) -> Iterator[_Job]:
    asked = ready.requests[run]
    item = asked.item
    if run.lane.stopped or not run.needs(item.id):
        return
    if item.id not in run.wanted:
        run.folder.add_item(item, ready.picture, ready.solution)
    converse = partial(Conversation, asked.originals, run.variant) if asked.originals else None
    for repeat, steps in run.missing(item):
        request = asked.requests[steps]
        as_frames = partial(_as_frames, asked, steps) if asked.as_frames else None
        question = Question(item.rotated(steps), request, repeat, steps, as_frames, converse)
        yield _Job(run, item, question)


def _as_frames(asked: ItemRequests, steps: int) -> Request:
    assert asked.as_frames is not None
    framed = asked.as_frames()
    if framed.item != asked.item:
        raise RequestError(
            "The video was refused, and frames would move its points. Use --video frames."
        )
    return framed.requests[steps]
