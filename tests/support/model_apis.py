"""What the stand-ins of the model APIs share: scripted replies, faults, and a record of requests.

A stand-in takes `reply`: a function from a request's JSON body to a step, or one step for every
request. A step is a text, a `Say` or a `Fault`. `script` makes such a function from a list.

For a conversation, `Say(calls=[("zoom", {...})])` calls tools, and each stand-in's `turns_of(body)`
gives what it was sent. Each signs the turns in which it calls tools, and answers 400 to a history
that breaks its API's rules. A signature is a checksum, so another server accepts it too.
"""

import base64
import hashlib
import io
import json
import socket
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from PIL import Image

from tests.support import loopback


@dataclass(frozen=True)
class Say:
    """A reply. The counts are as `Usage` means them, unless `bad_count` takes their place.

    `ending` is "done", "cut", "refused", "filtered", or any other word to send as it is.
    `calls` holds a name and arguments (an object, or raw text) for each tool call.
    """

    text: str = "A"
    ending: str = "done"
    reasoning: str | None = None
    input_tokens: int = 100
    output_tokens: int = 10
    reasoning_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    bad_count: object = None
    calls: tuple = ()
    delay: float = 0.0


@dataclass(frozen=True)
class Turn:
    """A turn as a stand-in got it. `calls` are ids, and `answers` is the id of a result's call."""

    role: str
    text: str = ""
    images: tuple = ()
    calls: tuple = ()
    answers: str | None = None


@dataclass(frozen=True)
class Fault:
    """An error in the provider's own form, unless `body` (bytes or JSON) is given.

    `drop` closes the connection without an answer, and `cut` half way through one.
    """

    status: int = 500
    message: str = "Something went wrong."
    code: str | None = None
    headers: dict = field(default_factory=dict)
    body: object = None
    delay: float = 0.0
    drop: bool = False
    cut: bool = False


@dataclass
class StandIn:
    """`requests` holds the body of each request for a reply. `headers` and `paths` match it.

    With `needs_state`, tool calls that come back without their signature are refused, even where
    the real API would let them pass.
    """

    reply: object
    needs_state: bool = True
    url: str = ""
    requests: list = field(default_factory=list)
    headers: list = field(default_factory=list)
    paths: list = field(default_factory=list)
    lock: threading.Lock = field(default_factory=threading.Lock)
    closing: threading.Event = field(default_factory=threading.Event)


def script(*steps):
    """A reply function that takes these steps in turn, and then repeats the last."""
    left, lock = list(steps), threading.Lock()

    def reply(body):
        with lock:
            return left.pop(0) if len(left) > 1 else left[0]

    return reply


def signature(*signed):
    digest = hashlib.sha256(json.dumps(signed, sort_keys=True).encode()).digest()
    return base64.b64encode(digest).decode()


def image_in(data):
    """The picture in base64, or in a data URL."""
    return Image.open(io.BytesIO(base64.b64decode(data.rpartition(",")[2], validate=True)))


def as_text(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def unanswered(turns):
    """A fault unless the results that follow each turn answer exactly its calls."""
    waiting = []
    for turn in [*turns, Turn("end")]:
        if turn.role == "tool" and turn.answers in waiting:
            waiting.remove(turn.answers)
        elif turn.role == "tool" or waiting:
            return Fault(400, "Each call must be followed at once by one result with its id.")
        else:
            waiting = list(turn.calls)
    return None


class ApiHandler(loopback.Handler):
    """A subclass gives `objection(body)`, `answer(say, body)` and `error_body(fault)`."""

    state: StandIn

    def handle(self):
        # Clients time out and get killed on purpose.
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        data = self.body()
        if len(data) < int(self.headers["Content-Length"]):
            return
        body, state = json.loads(data), self.state
        with state.lock:
            state.requests.append(body)
            state.headers.append({name.lower(): value for name, value in self.headers.items()})
            state.paths.append(self.path)
        step = self.objection(body) or (state.reply(body) if callable(state.reply) else state.reply)
        step = Say(step) if isinstance(step, str) else step
        state.closing.wait(step.delay)
        if isinstance(step, Say):
            self.answer(step, body)
        else:
            self.fail(step)

    def fail(self, fault):
        if fault.cut:
            self.send(200, b'{"id": "', {"Content-Length": 1000})
        if fault.drop or fault.cut:
            self.close_connection = True
            self.connection.shutdown(socket.SHUT_RDWR)
        else:
            body = self.error_body(fault) if fault.body is None else fault.body
            self.send(fault.status, body, fault.headers)


@contextmanager
def standing_in(handler, state, path=""):
    with loopback.serving(type(handler.__name__, (handler,), {"state": state})) as address:
        state.url = address + path
        try:
            yield state
        finally:
            state.closing.set()
