import threading
import time
from types import SimpleNamespace

import pytest

from vqa_harness.core.errors import FatalError, RequestError, TransientError
from vqa_harness.models import dispatch as module
from vqa_harness.models.dispatch import CallLimits, dispatch


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(module, "FIRST_WAIT_S", 0.001)


def dispatched(jobs, call, cost=0.0, spent=0.0, retries=0, **limits):
    def ask(job):
        return SimpleNamespace(value=call(job), cost=cost)

    ended = {}
    return dispatch(
        jobs, ask, ended.__setitem__, CallLimits(retries=retries, **limits), spent
    ), ended


def raising(error):
    def call(job):
        raise error

    return call


def test_the_concurrency_is_reached():
    together = threading.Barrier(8, timeout=30)
    reason, ended = dispatched(range(24), lambda job: together.wait(), concurrency=8)
    assert (reason, sorted(ended)) == (None, list(range(24)))


def test_retries_are_bounded_and_visible(caplog):
    reason, ended = dispatched([1], raising(TransientError("busy")), retries=3)
    assert (reason, ended[1].error, ended[1].retries) == (None, "busy", 3)
    assert caplog.text.count("busy (retry") == 3


def test_a_fault_halves_the_concurrency_once_and_retry_after_is_honoured(caplog):
    together, tried = threading.Barrier(8, timeout=30), {}

    def call(job):
        if job in tried:
            return time.monotonic() - tried[job]
        together.wait()
        tried[job] = time.monotonic()
        raise TransientError("slow down", retry_after_s=0.2)

    _, ended = dispatched(range(8), call, concurrency=8, retries=5)
    assert min(outcome.result.value for outcome in ended.values()) >= 0.2
    assert ("at concurrency 4" in caplog.text, "at concurrency 2" in caplog.text) == (True, False)


@pytest.mark.parametrize(
    ("error", "calls", "reason"),
    [
        (FatalError("bad key"), 1, "bad key"),
        (TransientError("down"), 8, "8 requests in a row"),
        (TransientError("later", retry_after_s=7200), 1, "120 minutes"),
        (RequestError("too long"), 50, "None"),
    ],
)
def test_only_faults_that_no_request_can_pass_stop_the_job(error, calls, reason):
    stopped, ended = dispatched(range(50), raising(error))
    assert len(ended) == calls
    assert reason in str(stopped)


def test_the_budget_is_passed_by_no_more_than_the_calls_in_flight():
    reason, ended = dispatched(range(99), str, cost=1.0, concurrency=4, max_cost=10.0, spent=2.0)
    assert 8 <= len(ended) <= 11
    assert "$10 is spent" in reason


def test_a_budget_is_not_kept_blind():
    reason, ended = dispatched(range(9), str, cost=None, max_cost=10.0)
    assert (len(ended), "without its cost" in reason) == (1, True)


def test_an_error_waits_for_the_calls_in_flight():
    broke, ended = threading.Event(), []

    def jobs():
        yield 1
        assert started.wait(30)
        broke.set()
        raise KeyError("no more")

    def call(job):
        started.set()
        return SimpleNamespace(value=broke.wait(30), cost=0.0)

    started = threading.Event()
    with pytest.raises(KeyError):
        dispatch(
            jobs(), call, lambda job, outcome: ended.append(outcome.result.value), CallLimits(2)
        )
    assert ended == [True]
