"""Caps, and the end of the whole process tree.

Each agent's processes hold a connection to the test, which closes only when the last has ended.
"""

import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.providers import REQUEST
from vqa_harness.agents import folders, process
from vqa_harness.core.errors import RequestError

PATIENCE_S = 60
DAEMONS = """
import os, signal, socket, sys, time
signal.signal(signal.SIGINT, signal.SIG_IGN)
signal.signal(signal.SIGTERM, signal.SIG_IGN)
line = socket.create_connection({address})
left, leaving = os.pipe()
if os.fork() == 0:
    os.setsid()
    os.fork()
    os.write(leaving, b"x")
    time.sleep(300)
    os._exit(0)
os.read(left, 1)
print("so far")
line.send(b"!")
{then}
"""


class Witness:
    def __init__(self, listener):
        self._listener = listener
        self._line = None

    def agent(self, then):
        return DAEMONS.format(address=self._listener.getsockname(), then=then)

    def wait_for_start(self):
        self._line = self._listener.accept()[0]
        self._line.settimeout(PATIENCE_S)
        assert self._line.recv(1) == b"!"

    def all_ended(self, within_s):
        if self._line is None:
            self.wait_for_start()
        with self._line:
            self._line.settimeout(within_s)
            return self._line.recv(1) == b""


@pytest.fixture
def witness(monkeypatch):
    monkeypatch.setattr(process, "GRACE_S", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE_S)
        yield Witness(listener)


def test_an_agent_that_ends_takes_its_daemons_along(scripted, witness, no_sandbox):
    reply = scripted(witness.agent("pass"), no_sandbox=no_sandbox).ask(REQUEST)
    assert (reply.text, reply.status) == ("so far", "ok")
    assert witness.all_ended(within_s=1)


@pytest.mark.slow
def test_an_agent_that_hangs_is_cut_off(scripted, witness, no_sandbox):
    agent = scripted(witness.agent("time.sleep(300)"), no_sandbox=no_sandbox, timeout=4)
    reply = agent.ask(REQUEST)
    assert (reply.text, reply.status) == ("so far", "truncated")
    assert witness.all_ended(within_s=1)


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_an_agent_that_floods_is_cut_off(scripted, witness, no_sandbox, stream):
    flood = f"while True: sys.{stream}.write('x ' * 5000)"
    reply = scripted(witness.agent(flood), no_sandbox=no_sandbox).ask(REQUEST)
    assert reply.status == "truncated"
    assert (reply.workspace / f"{stream}.txt").stat().st_size == 1_000_000
    assert witness.all_ended(within_s=1)


@pytest.mark.slow
def test_an_agent_that_fills_the_disk_is_cut_off(scripted, witness, no_sandbox, monkeypatch):
    monkeypatch.setattr(folders, "MAX_DISK_BYTES", 100_000)
    fill = "open(os.environ['TMPDIR'] + '/big', 'wb').write(os.urandom(200_000)); time.sleep(300)"
    assert scripted(witness.agent(fill), no_sandbox=no_sandbox).ask(REQUEST).status == "truncated"
    assert witness.all_ended(within_s=1)


def test_closing_ends_an_agent_at_work_without_a_reply(scripted, witness, no_sandbox):
    agent = scripted(witness.agent("time.sleep(300)"), no_sandbox=no_sandbox)
    with ThreadPoolExecutor(1) as pool:
        asked = pool.submit(agent.ask, REQUEST)
        witness.wait_for_start()
        agent.close()
        assert witness.all_ended(within_s=1)
        assert isinstance(asked.exception(), RequestError)


@pytest.mark.slow
def test_killing_the_runner_ends_the_agent(witness, no_sandbox, home):
    (home / "agent.py").write_text(witness.agent("time.sleep(300)"))
    code = f"""
from tests.support.providers import REQUEST, started
with started("agent:custom", agent_command="python ~/agent.py", no_sandbox={no_sandbox}) as agent:
    agent.ask(REQUEST)
"""
    with subprocess.Popen([sys.executable, "-c", code]) as runner:
        try:
            witness.wait_for_start()
        finally:
            runner.kill()
    assert witness.all_ended(within_s=PATIENCE_S)
