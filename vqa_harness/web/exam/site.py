"""The exam's page. Until the last answer it gets no key, id, file name or verdict of an item."""

import logging
import math
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

from vqa_harness.core.errors import InputError
from vqa_harness.core.item import Item
from vqa_harness.core.itemset import RowError
from vqa_harness.runs.plan import blind
from vqa_harness.runs.store.folder import small_picture
from vqa_harness.runs.store.records import Attempt
from vqa_harness.runs.summary_text import ORIGIN_WORDS
from vqa_harness.system.files import digest_of
from vqa_harness.web.exam.exam_run import Entry, ExamRun
from vqa_harness.web.item_view import ItemView
from vqa_harness.web.media_store import MediaStore
from vqa_harness.web.server import Body, Site, StaleError

R = TypeVar("R")

MAX_ANSWER_CHARS = 2000
_SCORE = ("score", "ci_low", "ci_high", "n", "chance")

logger = logging.getLogger(__name__)


class Examiner(Protocol[R]):
    """What the exam needs of a benchmark, beyond what a run does."""

    def show(self, record: R, solved: bool = False) -> ItemView:
        """The item for a person. Only when `solved` may it show where the answer lies."""

    def hint(self, item: Item) -> str:
        """How to give an answer. It depends on the answer's type, never on the answer."""

    def parse_answer(self, item: Item, typed: str) -> str:
        """What a person typed, as an answer. Raises `InputError` if it is not of the right form."""

    def practice(self, record: R) -> R | None:
        """An item of the same source or task that is not in the exam, if people need one."""


@dataclass(frozen=True)
class _LoadedItem(Generic[R]):
    """An item with its media encoded. `picture` and `solution` are the run folder's."""

    record: R
    item: Item
    view: ItemView
    picture: bytes | None
    solution: bytes | None


@dataclass(frozen=True)
class _Step(Generic[R]):
    """What is on the screen. An answer must bring its `ticket`, which outlives the server."""

    entry: Entry[R]
    loaded: _LoadedItem[R]
    is_practice: bool
    ticket: str


class Exam(Generic[R]):
    def __init__(self, run: ExamRun[R], examiner: Examiner[R]) -> None:
        self._run, self._examiner = run, examiner
        self._benchmark, self._media = run.benchmark, MediaStore()
        self._identity = digest_of(
            [run.info.created, run.info.model, str(run.folder.path.resolve())]
        )
        self._worker = ThreadPoolExecutor(1)
        self._ahead: dict[str, Future[_LoadedItem[R]]] = {}
        self._step: _Step[R] | None = None

    @contextmanager
    def site(self) -> Iterator[Site]:
        actions = {
            "state": self._state,
            "answer": self._answer,
            "go_on": self._go_on,
            "solution": self._solution,
        }
        try:
            yield Site(Path(__file__).with_name("exam.js"), actions, self._media, self._identity)
        finally:
            self._worker.shutdown(cancel_futures=True)

    def _state(self, body: Body) -> dict[str, Any]:
        run, step = self._run, self._current()
        state = {
            "title": self._benchmark.title,
            "name": run.info.model.partition(":")[2],
            "items": ORIGIN_WORDS[run.info.data["origin"]],
            "done": len(run.answers),
            "total": len(run.answers) + len(run.waiting()),
            "is_new": not (run.answers or run.practised),
        }
        if step is None:
            return state | {"results": self._results()}
        return state | {
            "ticket": step.ticket,
            "is_practice": step.is_practice,
            "answer_type": step.loaded.item.answer_type,
            "hint": self._examiner.hint(step.loaded.item),
            "item": step.loaded.view.to_json(self._media),
        }

    def _answer(self, body: Body) -> dict[str, Any]:
        """No answer at all is "I cannot tell", which counts as wrong."""
        step, typed = self._step_of(body), body.optional("answer", str)
        loaded = step.loaded
        if typed is not None and len(typed) > MAX_ANSWER_CHARS:
            raise InputError(self._examiner.hint(loaded.item))
        reply = (
            ""
            if typed is None
            else self._benchmark.scorer.format_answer(
                self._examiner.parse_answer(loaded.item, typed)
            )
        )
        milliseconds = body.required("milliseconds", int)
        if not 0 <= milliseconds < 2**53:
            raise InputError("The request's time is not a time.")
        attempt = Attempt(
            loaded.item.id,
            prompt=_as_prompt(loaded.view),
            reply=reply,
            cost=0.0,
            seconds=milliseconds / 1000,
        )
        if step.is_practice:
            judged = attempt.judged(self._benchmark.scorer, loaded.item)
            return {"solution": self._solved(loaded.record, loaded.item, judged)}
        self._run.answer(loaded.item, attempt, loaded.picture, loaded.solution)
        self._step = None
        if not self._run.waiting():
            logger.info("The exam is finished. Ctrl-C ends the server, and prints the score.")
        return self._state(body)

    def _go_on(self, body: Body) -> dict[str, Any]:
        if (step := self._step_of(body)).is_practice:
            self._run.end_practice(step.entry.part_name)
            self._step = None
        return self._state(body)

    def _solution(self, body: Body) -> dict[str, Any]:
        if self._run.waiting():
            raise StaleError("The solutions come after the last item.")
        attempts, number = list(self._run.answers.values()), body.required("number", int)
        if not 0 <= number < len(attempts):
            raise InputError(f"There is no item {number + 1}.")
        attempt = attempts[number]
        item = self._run.items[attempt.id]
        return self._solved(self._run.entries[item.id].load(), item, attempt) | {"id": item.id}

    def _solved(self, record: R, item: Item, attempt: Attempt) -> dict[str, Any]:
        return {
            "item": self._examiner.show(record, solved=True).to_json(self._media),
            "right": item.answer,
            "given": attempt.reading,
            "correct": attempt.correct,
            "seconds": attempt.seconds,
        }

    def _results(self) -> dict[str, Any]:
        summary, attempts = self._run.summary(), self._run.answers.values()
        breakdown = self._benchmark.breakdowns[0]
        return {
            **{name: summary[name] for name in _SCORE},
            "seconds": math.fsum(attempt.seconds or 0 for attempt in attempts),
            "skipped": len(summary["skipped"]),
            "breakdown": breakdown,
            "groups": summary.get(f"by_{breakdown}", {}),
            "correct": [attempt.correct for attempt in attempts],
        }

    def _step_of(self, body: Body) -> _Step[R]:
        step, ticket = self._current(), body.required("ticket", str)
        if not ticket.startswith(self._identity):
            raise StaleError("That item is from another exam, so nothing was saved.")
        if step is None or step.ticket != ticket:
            raise StaleError("That item already has its answer. The exam goes on here.")
        return step

    def _current(self) -> _Step[R] | None:
        while self._step is None and (waiting := self._run.waiting()):
            # The next item is loaded while this one is looked at.
            self._ahead = {
                entry.id: self._ahead.get(entry.id) or self._worker.submit(self._load, entry)
                for entry in waiting[:2]
            }
            try:
                self._step = self._step_at(waiting[0], self._ahead[waiting[0].id].result())
            except InputError as error:
                del self._ahead[waiting[0].id]
                self._pass_over(waiting[0], error)
        return self._step

    def _pass_over(self, entry: Entry[R], error: InputError) -> None:
        try:
            if not isinstance(error, RowError):
                raise error
            self._run.skip(entry.id, str(error))
        except InputError as fault:
            logger.error("%s", fault)
            raise InputError(
                "The next item does not open. The terminal that runs the server says why."
            ) from None

    def _step_at(self, entry: Entry[R], loaded: _LoadedItem[R]) -> _Step[R]:
        run, practice = self._run, None
        if entry.part_name not in run.practised:
            practice = self._examiner.practice(loaded.record)
        if practice is not None:
            item = self._benchmark.prompter.describe(practice, run.options) or loaded.item
            loaded = _LoadedItem(practice, item, self._examiner.show(practice), None, None)
        # Not from the item's digest, in which its key has a part.
        seen = [entry.id, dict(run.info.data), _as_prompt(loaded.view), practice is None]
        ticket = self._identity + digest_of(seen)
        return _Step(entry, loaded, practice is not None, ticket)

    def _load(self, entry: Entry[R]) -> _LoadedItem[R]:
        record, variant = entry.load(), blind(self._run.options)
        # Showing fetches a video, from which the run folder's picture can then be made.
        view = self._examiner.show(record)
        prepared = self._benchmark.prompter.prepare(record, [variant])
        item = replace(prepared.by_variant[variant].item, prompt=_as_prompt(view))
        pictures = small_picture(prepared.picture), small_picture(prepared.solution)
        return _LoadedItem(record, item, view, *pictures)


def _as_prompt(view: ItemView) -> str:
    """The words on the person's screen."""
    options = "\n".join(f"{chr(ord('A') + n)}. {text}" for n, text in enumerate(view.options))
    return "\n\n".join(filter(None, (view.goal, view.history, view.question, options)))
