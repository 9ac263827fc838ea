"""The one retry loop: make many paid calls at once, and record each as it ends."""

import contextvars
import logging
import random
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from vqa_harness.core.errors import FatalError, InputError, RequestError, TransientError

J = TypeVar("J")
T = TypeVar("T")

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


@dataclass(frozen=True)
class CallLimits:
    """`max_cost` is in US dollars, and `spent` is what earlier starts of the job used of it."""

    concurrency: int = 1
    retries: int = DEFAULT_RETRIES
    max_cost: float | None = None
    spent: float = 0.0

    def __post_init__(self) -> None:
        if not 1 <= self.concurrency <= MAX_CONCURRENCY:
            raise InputError(f"concurrency must be 1 to {MAX_CONCURRENCY}, not {self.concurrency}.")
        if self.retries < 0:
            raise InputError(f"retries must be 0 or more, not {self.retries}.")
        if self.max_cost is not None and not 0 <= self.max_cost < float("inf"):
            raise InputError(f"max_cost must be a number of dollars, not {self.max_cost}.")


@dataclass(frozen=True)
class Outcome(Generic[T]):
    """A call's result, or why there is none. `seconds` is the time of the last try."""

    result: T | None
    error: str | None
    seconds: float
    retries: int


def dispatch(
    jobs: Iterable[J],
    call: Callable[[J], T],
    record: Callable[[J, Outcome[T]], float | None],
    pace: CallLimits,
) -> str | None:
    """Call `call` on every job, on threads. Returns why it stopped early, or None.

    `record` is called once for each job that ends, one call at a time, and returns what the job
    cost, or None if that is unknown. `call` says what went wrong by the class of its `ModelError`.
    Any other exception, and Ctrl-C, is raised once the calls in flight are recorded; a second
    Ctrl-C abandons them.
    """
    return _Dispatcher(jobs, call, record, pace).run()


class _Dispatcher(Generic[J, T]):
    def __init__(
        self,
        jobs: Iterable[J],
        call: Callable[[J], T],
        record: Callable[[J, Outcome[T]], float | None],
        pace: CallLimits,
    ) -> None:
        self._jobs, self._call, self._record, self._pace = iter(jobs), call, record, pace
        self._taking = threading.Lock()
        self._state = threading.Condition()
        self._stopping = threading.Event()
        self._abandoned = False
        self._reason: str | None = None
        self._error: BaseException | None = None
        self._workers = 0
        self._in_flight = 0
        self._allowed = float(pace.concurrency)
        self._eased_at = self._paused_until = 0.0
        self._spent = pace.spent
        self._cost_unknown = False
        self._given_up_in_a_row = 0

    def run(self) -> str | None:
        try:
            for _ in range(self._pace.concurrency):
                with self._state:
                    context = contextvars.copy_context()
                    threading.Thread(target=context.run, args=(self._work,), daemon=True).start()
                    self._workers += 1
            self._wait_until(lambda: not self._workers)
        except KeyboardInterrupt:
            self._stop(None)
            try:
                if self._in_flight:
                    logger.warning(
                        "Waiting for %d replies that are paid for. Ctrl-C again drops them.",
                        self._in_flight,
                    )
                self._wait_until(lambda: not self._in_flight)
            finally:
                with self._state:
                    self._abandoned = True
            raise
        if self._error:
            raise self._error
        return self._reason

    def _wait_until(self, done: Callable[[], bool]) -> None:
        with self._state:
            # Waking now and then lets Ctrl-C through on every platform.
            while not self._state.wait_for(done, timeout=0.2):
                pass

    def _work(self) -> None:
        try:
            while True:
                with self._taking:
                    if self._stopping.is_set():
                        return
                    try:
                        job = next(self._jobs)
                    except StopIteration:
                        return
                self._do(job)
        except BaseException as error:
            self._fail(error)
        finally:
            with self._state:
                self._workers -= 1
                self._state.notify_all()

    def _do(self, job: J) -> None:
        for retries in range(self._pace.retries + 1):
            if not self._enter():
                return
            try:
                wait_s = self._try(job, retries)
            except BaseException as error:
                self._fail(error)
                return
            finally:
                with self._state:
                    self._in_flight -= 1
                    self._state.notify_all()
            if wait_s is None or self._stopping.wait(wait_s):
                return

    def _enter(self) -> bool:
        """Wait for a turn. False if the job is not to be started after all."""
        with self._state:
            while not self._stopping.is_set():
                pause_s = self._paused_until - time.monotonic()
                if pause_s > 0 or self._in_flight >= int(self._allowed):
                    self._state.wait(pause_s if pause_s > 0 else None)
                elif reason := self._over_budget():
                    self._stop(reason)
                else:
                    self._in_flight += 1
                    return True
            return False

    def _over_budget(self) -> str | None:
        budget = self._pace.max_cost
        if budget is not None and self._cost_unknown:
            return "A reply came without its cost, so --max-cost cannot be kept. Run without it."
        if budget is not None and self._spent >= budget:
            return f"The budget of ${budget:g} is spent. Raise --max-cost to go on."
        return None

    def _try(self, job: J, retries: int) -> float | None:
        """One try. Returns how long to wait before the next, or None if the job has ended."""
        started = time.monotonic()
        result = failure = None
        try:
            result = self._call(job)
        except (TransientError, RequestError, FatalError) as error:
            failure = error
        seconds = time.monotonic() - started
        with self._state:
            if isinstance(failure, TransientError):
                wait_s = self._ease_off(failure, started, retries)
                if wait_s is not None:
                    return wait_s
            elif isinstance(failure, FatalError):
                self._stop(str(failure))
            elif failure is None:
                self._given_up_in_a_row = 0
                self._allowed = min(self._allowed + RECOVERY_PER_SUCCESS, self._pace.concurrency)
            if not self._abandoned:
                message = None if failure is None else str(failure)
                cost = self._record(job, Outcome(result, message, seconds, retries))
                self._spent += cost or 0.0
                self._cost_unknown |= cost is None and failure is None
        return None

    def _ease_off(self, fault: TransientError, started: float, retries: int) -> float | None:
        now = time.monotonic()
        # Calls that were in flight together met the same fault, and count once.
        if started >= self._eased_at:
            self._allowed, self._eased_at = max(self._allowed / 2, 1.0), now
        asked_s = fault.retry_after_s
        if asked_s is not None and asked_s > MAX_RETRY_AFTER_S:
            self._stop(f"The server asks for a wait of {asked_s / 60:.0f} minutes: {fault}")
            return None
        if asked_s is not None:
            self._paused_until = max(self._paused_until, now + asked_s)
        if retries == self._pace.retries:
            self._given_up_in_a_row += 1
            if self._given_up_in_a_row >= OUTAGE_CALLS:
                self._stop(f"{OUTAGE_CALLS} requests in a row failed after every retry: {fault}")
            return None
        backoff_s = min(FIRST_WAIT_S * 2.0 ** min(retries, 30), MAX_WAIT_S) * random.uniform(0.5, 1)
        wait_s = backoff_s if asked_s is None else asked_s
        logger.warning(
            "%s (retry %d of %d in %.1f s, at concurrency %d)",
            *(fault, retries + 1, self._pace.retries, wait_s, int(self._allowed)),
        )
        return wait_s

    def _fail(self, error: BaseException) -> None:
        with self._state:
            self._error = self._error or error
            self._stop(None)

    def _stop(self, reason: str | None) -> None:
        with self._state:
            self._reason = self._reason or reason
            self._stopping.set()
            self._state.notify_all()
