"""Runs an agent's command, and ends every process that it started.

This file's text is given to a bare Python, inside the sandbox if there is one, so it imports
nothing of ours. Its arguments are the descriptor of a pipe, seconds of grace, and the command.
The pipe closes when the run wants the agent stopped, and also when the run itself is killed.
"""

import ctypes
import os
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

CANNOT_START = 127
POLL_S = 0.02
PR_SET_CHILD_SUBREAPER = 36


def supervise(lifeline: int, grace_s: float, command: list[str]) -> int:
    if sys.platform == "linux":
        # Orphans come to us, even those that left the agent's process group.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    try:
        agent = subprocess.Popen(command, start_new_session=True)
    except OSError as error:
        print(f"{command[0]}: {error.strerror}", file=sys.stderr)
        return CANNOT_START
    watch = select.poll()
    watch.register(lifeline)
    while agent.poll() is None and not watch.poll(POLL_S * 1000):
        pass
    if agent.returncode is None:
        # Interrupted like this, an agent may still report what it has spent.
        _signal_group(agent.pid, signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            agent.wait(grace_s)
    _signal_group(agent.pid, signal.SIGKILL)
    code = agent.wait()
    # In the sandbox we are process 1, whose exit ends all the others.
    if os.getpid() != 1:
        _end_orphans()
    return code if code >= 0 else 128 - code


def _signal_group(group: int, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)


def _end_orphans() -> None:
    while children := _children():
        for child in children:
            with suppress(OSError):
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)
        time.sleep(POLL_S)


def _children() -> list[int]:
    children = []
    for status in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError, IndexError):
            if int(status.read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                children.append(int(status.parent.name))
    return children


if __name__ == "__main__":
    sys.exit(supervise(int(sys.argv[1]), float(sys.argv[2]), sys.argv[3:]))
