"""The one loop that makes paid calls. It paces them, retries them and counts what each costs."""

import contextvars
import logging
import random
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Generic, Protocol, TypeVar

from vqa_harness.core.errors import FatalError, ModelError, TransientError
from vqa_harness.core.options import number, option, whole

DEFAULT_RETRIES = 5
MAX_CONCURRENCY = 1024
FIRST_WAIT_S = 1.0
MAX_WAIT_S = 60.0
MAX_RETRY_AFTER_S = 900.0
# So many calls in a row that used up their retries mean that the server is down.
OUTAGE_CALLS = 8
# After a fault halves the concurrency, each success gives this much of it back.
RECOVERY_PER_SUCCESS = 0.25

logger = logging.getLogger(__name__)


class Billed(Protocol):
    @property
    def cost(self) -> float | None:
        """In US dollars, or None if it is unknown."""


J = TypeVar("J")
T = TypeVar("T", bound=Billed)


@dataclass(frozen=True)
class CallLimits:
    concurrency: int | None = option(
        None, "Requests in flight at once.", "N", whole(1, MAX_CONCURRENCY)
    )
    retries: int = option(
        DEFAULT_RETRIES, f"Retries of a request.  [default: {DEFAULT_RETRIES}]", "N", whole(0)
    )
    max_cost: float | None = option(None, "Stop once this is spent.", "DOLLARS", number())

    def or_usual(self, concurrency: int) -> "CallLimits":
        """With this concurrency, unless the user chose one."""
        return replace(self, concurrency=self.concurrency or concurrency)


@dataclass(frozen=True)
class Outcome(Generic[T]):
    """One try's result, or its failure. A failure is not `final` if another try follows."""

    result: T | None
    failure: ModelError | None
    seconds: float
    retries: int
    final: bool = True

    @property
    def error(self) -> str | None:
        return None if self.failure is None else str(self.failure)

    @property
    def cost(self) -> float | None:
        billed = self.failure or self.result
        return None if billed is None else billed.cost

    @property
    def is_billed(self) -> bool:
        return self.failure is None or self.cost is not None or self.failure.usage is not None


class StoppedError(Exception):
    """The loop makes no more calls to this server, so the job is left for the next start."""


class Lane:
    """The calls to one model. Its faults slow it down or stop it, and leave other lanes alone."""

    def __init__(self, limits: CallLimits) -> None:
        self.concurrency, self.retries = limits.concurrency or 1, limits.retries
        self.stopped: str | None = None
        self.in_flight = self.given_up_in_a_row = 0
        self.allowed = float(self.concurrency)
        self.eased_at = self.paused_until = 0.0

    def ease_off(self, fault: TransientError, started: float, retries: int) -> float | None:
        """How long to wait before the next try, or None if there is to be none."""
        now = time.monotonic()
        # Calls that were in flight together met the same fault, and count once.
        if started >= self.eased_at:
            self.allowed, self.eased_at = max(self.allowed / 2, 1.0), now
        asked_s = fault.retry_after_s
        if asked_s is not None and asked_s > MAX_RETRY_AFTER_S:
            self.stop(f"The server asks for a wait of {asked_s / 60:.0f} minutes: {fault}")
            return None
        if asked_s is not None:
            self.paused_until = max(self.paused_until, now + asked_s)
        if retries == self.retries:
            self.given_up_in_a_row += 1
            if self.given_up_in_a_row >= OUTAGE_CALLS:
                self.stop(f"{OUTAGE_CALLS} requests in a row failed after every retry: {fault}")
            return None
        backoff_s = min(FIRST_WAIT_S * 2.0 ** min(retries, 30), MAX_WAIT_S) * random.uniform(0.5, 1)
        wait_s = backoff_s if asked_s is None else asked_s
        logger.warning(
            "%s (retry %d of %d in %.1f s, at concurrency %d)",
            *(fault, retries + 1, self.retries, wait_s, int(self.allowed)),
        )
        return wait_s

    def recover(self) -> None:
        self.given_up_in_a_row = 0
        self.allowed = min(self.allowed + RECOVERY_PER_SUCCESS, self.concurrency)

    def stop(self, reason: str) -> None:
        self.stopped = self.stopped or reason


class CallLoop:
    """Works through jobs on threads. A job makes any number of calls, each through `call`.

    `spent` begins as what earlier starts used of `max_cost`, in US dollars.
    """

    def __init__(self, lanes: Sequence[Lane], max_cost: float | None, spent: float = 0.0) -> None:
        self._lanes, self._max_cost, self.spent = lanes, max_cost, spent
        self.cost_unknown = self._abandoned = False
        self._taking = threading.Lock()
        self._state = threading.Condition()
        self._error: BaseException | None = None
        self._workers = self._busy = 0

    def run(self, jobs: Iterable[J], work: Callable[[J], object]) -> None:
        """An error, Ctrl-C or SIGTERM is raised once the calls in flight are recorded.

        A second Ctrl-C abandons them.
        """
        arguments = self._work, iter(jobs), work
        with _interrupted_by_sigterm():
            try:
                for _ in range(sum(lane.concurrency for lane in self._lanes)):
                    with self._state:
                        start = contextvars.copy_context().run
                        threading.Thread(target=start, args=arguments, daemon=True).start()
                        self._workers += 1
                self._wait_until(lambda: not self._workers)
            except KeyboardInterrupt:
                self.stop("Interrupted.")
                try:
                    if in_flight := sum(lane.in_flight for lane in self._lanes):
                        logger.warning(
                            "Waiting for %d replies that are paid for. Ctrl-C again drops them.",
                            in_flight,
                        )
                    self._wait_until(lambda: not self._busy)
                finally:
                    with self._state:
                        self._abandoned = True
                raise
        if self._error:
            raise self._error

    def call(
        self, lane: Lane, ask: Callable[[], T], record: Callable[[Outcome[T]], object]
    ) -> Outcome[T]:
        """Try until there is a result or a final failure. Raises `StoppedError`.

        `ask` says what went wrong by the class of its `ModelError`. `record` gets the last try,
        and every earlier one that was billed, one at a time and before any other call starts.
        """
        retries, not_before = 0, 0.0
        while True:
            self._enter(lane, not_before)
            try:
                outcome, wait_s = self._try(lane, ask, record, retries)
            except StoppedError:
                raise
            except BaseException as error:
                # At once, so that no other call is paid for that could not be recorded either.
                self._fail(error)
                raise
            finally:
                with self._state:
                    lane.in_flight -= 1
                    self._state.notify_all()
            if wait_s is None:
                return outcome
            retries, not_before = retries + 1, time.monotonic() + wait_s

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Held while a job writes: one at a time, and never once `run` has given it up."""
        with self._state:
            if self._abandoned:
                raise StoppedError
            yield

    def stop(self, reason: str) -> None:
        with self._state:
            for lane in self._lanes:
                lane.stop(reason)
            self._state.notify_all()

    def _wait_until(self, done: Callable[[], bool]) -> None:
        with self._state:
            # Waking now and then lets Ctrl-C through on every platform.
            while not self._state.wait_for(done, timeout=0.2):
                pass

    def _work(self, jobs: Iterator[J], work: Callable[[J], object]) -> None:
        try:
            while True:
                with self._taking:
                    if all(lane.stopped for lane in self._lanes):
                        return
                    try:
                        job = next(jobs)
                    except StopIteration:
                        return
                with self._counted_as_busy(), suppress(StoppedError):
                    work(job)
        except BaseException as error:
            self._fail(error)
        finally:
            with self._state:
                self._workers -= 1
                self._state.notify_all()

    @contextmanager
    def _counted_as_busy(self) -> Iterator[None]:
        with self._state:
            self._busy += 1
        try:
            yield
        finally:
            with self._state:
                self._busy -= 1
                self._state.notify_all()

    def _enter(self, lane: Lane, not_before: float) -> None:
        with self._state:
            while not lane.stopped:
                pause_s = max(lane.paused_until, not_before) - time.monotonic()
                if pause_s > 0 or lane.in_flight >= int(lane.allowed):
                    self._state.wait(pause_s if pause_s > 0 else None)
                elif reason := self._over_budget():
                    self.stop(reason)
                else:
                    lane.in_flight += 1
                    return
            raise StoppedError

    def _over_budget(self) -> str | None:
        if self._max_cost is not None and self.cost_unknown:
            return "A reply came without its cost, so --max-cost cannot be kept. Run without it."
        if self._max_cost is not None and self.spent >= self._max_cost:
            return f"The budget of ${self._max_cost:g} is spent. Raise --max-cost to go on."
        return None

    def _try(
        self, lane: Lane, ask: Callable[[], T], record: Callable[[Outcome[T]], object], retries: int
    ) -> tuple[Outcome[T], float | None]:
        started = time.monotonic()
        result = failure = wait_s = None
        try:
            result = ask()
        except ModelError as error:
            failure = error
        seconds = time.monotonic() - started
        with self.recording():
            if isinstance(failure, TransientError):
                wait_s = lane.ease_off(failure, started, retries)
            elif isinstance(failure, FatalError):
                lane.stop(str(failure))
            elif failure is None:
                lane.recover()
            outcome = Outcome(result, failure, seconds, retries, final=wait_s is None)
            self.spent += outcome.cost or 0.0
            self.cost_unknown |= outcome.is_billed and outcome.cost is None
            if outcome.final or outcome.is_billed:
                record(outcome)
        return outcome, wait_s

    def _fail(self, error: BaseException) -> None:
        with self._state:
            self._error = self._error or error
            self.stop("The run met an error.")


def dispatch(
    jobs: Iterable[J],
    ask: Callable[[J], T],
    record: Callable[[J, Outcome[T]], object],
    limits: CallLimits,
    spent: float = 0.0,
) -> str | None:
    """Make one call for each job. Returns why it stopped early, or None."""
    lane = Lane(limits)
    loop = CallLoop([lane], limits.max_cost, spent)
    loop.run(jobs, lambda job: loop.call(lane, lambda: ask(job), lambda end: record(job, end)))
    return lane.stopped


@contextmanager
def _interrupted_by_sigterm() -> Iterator[None]:
    """Schedulers end a job with SIGTERM. A handler of the caller's own stays in place."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
