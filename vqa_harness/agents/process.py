"""One run of an agent's command, under caps on time, output and disk."""

import inspect
import os
import selectors
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from vqa_harness.agents import supervisor
from vqa_harness.agents.folders import Scratch

GRACE_S = 3.0
# The supervisor needs only the grace. This is for when it has itself been tampered with.
LAST_WAIT_S = GRACE_S + 10
POLL_S = 0.1
DISK_CHECK_S = 1.0
CHUNK_BYTES = 1 << 16

Cap = Literal["time", "output", "disk", "closed"]


@dataclass(frozen=True)
class Launch:
    """`prefix` ends in the Python that runs the supervisor, after the sandbox if there is one."""

    prefix: Sequence[str]
    command: Sequence[str]
    environment: Mapping[str, str]
    timeout_s: float
    max_output_bytes: int


@dataclass(frozen=True)
class Ending:
    """`cap` is what stopped the agent, or None if it ended by itself."""

    exit_code: int
    cap: Cap | None


def run_agent(launch: Launch, scratch: Scratch, closing: threading.Event) -> Ending:
    """When this returns or raises, no process of the agent is left."""
    lifeline, held = os.pipe()
    source = inspect.getsource(supervisor)
    supervised = ["-I", "-S", "-c", source, str(lifeline), str(GRACE_S), *launch.command]
    with ExitStack() as stack:
        stack.callback(os.close, lifeline)
        stop = stack.enter_context(os.fdopen(held, "wb"))
        process = subprocess.Popen(
            [*launch.prefix, *supervised],
            stdin=stack.enter_context(scratch.stdin.open("rb")),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=scratch.work,
            env=launch.environment,
            pass_fds=[lifeline],
            # Ctrl-C in the terminal must not cut short an item that is being paid for.
            start_new_session=True,
        )
        stack.enter_context(process)
        try:
            output = _Output(process, scratch, launch.max_output_bytes, stack)
            cap = _watch(output, process, scratch, launch.timeout_s, closing)
            stop.close()
            last_call = time.monotonic() + LAST_WAIT_S
            while output.is_open and time.monotonic() < last_call:
                output.copy()
        finally:
            stop.close()
            with suppress(subprocess.TimeoutExpired):
                process.wait(LAST_WAIT_S)
            process.kill()
    return Ending(process.returncode, cap or ("output" if output.overflowed else None))


class _Output:
    """Copies a process's two streams to files, each up to a cap."""

    def __init__(
        self, process: "subprocess.Popen[bytes]", scratch: Scratch, cap: int, stack: ExitStack
    ) -> None:
        self.overflowed = False
        self._cap = cap
        self._selector = stack.enter_context(selectors.DefaultSelector())
        targets: tuple[Path, Path] = scratch.stdout, scratch.stderr
        for stream, target in zip((process.stdout, process.stderr), targets, strict=True):
            assert stream is not None
            file = stack.enter_context(target.open("wb"))
            self._selector.register(stream, selectors.EVENT_READ, file)

    @property
    def is_open(self) -> bool:
        return bool(self._selector.get_map())

    def copy(self) -> None:
        for key, _ in self._selector.select(POLL_S):
            chunk = os.read(key.fd, CHUNK_BYTES)
            if not chunk:
                self._selector.unregister(key.fileobj)
            room = self._cap - key.data.tell()
            key.data.write(chunk[:room])
            self.overflowed |= len(chunk) > room


def _watch(
    output: _Output,
    process: "subprocess.Popen[bytes]",
    scratch: Scratch,
    timeout_s: float,
    closing: threading.Event,
) -> Cap | None:
    started = measured = time.monotonic()
    while output.is_open and process.poll() is None:
        output.copy()
        if output.overflowed:
            return "output"
        if closing.is_set():
            return "closed"
        if time.monotonic() - started > timeout_s:
            return "time"
        if time.monotonic() - measured > DISK_CHECK_S:
            if scratch.is_overfull():
                return "disk"
            measured = time.monotonic()
    return None
