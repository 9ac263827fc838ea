"""A server for one page, on loopback. It answers only that page's own requests."""

import io
import json
import logging
import re
import signal
import socketserver
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from vqa_harness.core.errors import InputError
from vqa_harness.web.media_store import Media, MediaStore

T = TypeVar("T")

LOOPBACK = "127.0.0.1"
API_ROUTE = "/api/"
MAX_BODY_BYTES = 1_000_000
CHUNK_BYTES = 1 << 16
IDLE_TIMEOUT_S = 60
POLL_S = 0.05

ASSETS = Path(__file__).with_name("assets")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
# Any port, as a tunnel may bring the page to another one.
_OWN_HOST = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::[0-9]{1,5})?", re.IGNORECASE)
_RANGE = re.compile(r"bytes=([0-9]{0,18})-([0-9]{0,18})")
_GUARDS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; media-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}

logger = logging.getLogger(__name__)


class StaleError(InputError):
    """The page acted on something that has changed since it was shown."""


@dataclass(frozen=True)
class Body:
    """The JSON object that a page sent."""

    values: Mapping[str, Any]

    def get(self, name: str, kind: type[T]) -> T:
        if (value := self.optional(name, kind)) is None:
            raise InputError(f"The request lacks its {name}.")
        return value

    def optional(self, name: str, kind: type[T]) -> T | None:
        value = self.values.get(name)
        if value is not None and type(value) is not kind:
            raise InputError(f"The request's {name} is not of the type {kind.__name__}.")
        return value


@dataclass(frozen=True)
class Site:
    """`script` draws the page, and calls the `actions` by name. They run one at a time.

    The message of an action's `InputError` is shown on the page.
    """

    script: Path
    actions: Mapping[str, Callable[[Body], object]]
    shelf: MediaStore


@contextmanager
def serving(site: Site, port: int | None, usual_port: int = 0) -> Iterator[str]:
    """Yield the page's address. Without a `port` it takes the usual one, or else any."""
    try:
        server = _Server(site, usual_port if port is None else port)
    except OSError as error:
        if port is not None:
            raise InputError(f"Cannot use port {port}: {error.strerror}. Choose another.") from None
        server = _Server(site, 0)
    threading.Thread(target=server.serve_forever, args=(POLL_S,), daemon=True).start()
    try:
        yield f"http://{LOOPBACK}:{server.server_address[1]}/"
    finally:
        server.shutdown()
        server.server_close()
        # An action in hand ends first, and a connection that is still open gets no other.
        with server.acting:
            server.is_closed = True


def serve_until_stopped(site: Site, port: int | None, usual_port: int) -> None:
    """Return on Ctrl-C, or when the process is told to end."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with serving(site, port, usual_port) as address, suppress(KeyboardInterrupt):
            logger.info("Open %s in a browser. Ctrl-C stops the server.", address)
            while True:
                time.sleep(IDLE_TIMEOUT_S)
    finally:
        signal.signal(signal.SIGTERM, before)


class _Server(socketserver.ThreadingTCPServer):
    # On Windows the option would let two servers share a port.
    allow_reuse_address = hasattr(signal, "SIGHUP")
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, site: Site, port: int) -> None:
        self.site, self.acting, self.is_closed = site, threading.Lock(), False
        shared = {f"/{path.name}": path for path in ASSETS.iterdir() if path.suffix in _TYPES}
        self.files = shared | {"/": ASSETS / "page.html", "/page.js": site.script}
        super().__init__((LOOPBACK, port), _Handler)


class _RefusedError(Exception):
    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = IDLE_TIMEOUT_S
    disable_nagle_algorithm = True

    def log_message(self, format: str, *args: Any) -> None:
        """The terminal is for the user's own messages."""

    def handle(self) -> None:
        # A browser drops a video's connection whenever it has enough.
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        self._respond(self._get)

    def do_POST(self) -> None:
        self._respond(self._post)

    def _respond(self, work: Callable[[str], None]) -> None:
        path = self.path.partition("?")[0]
        try:
            self._check_sender(path)
            work(path)
        except _RefusedError as error:
            self._send_json(error.status, {"error": str(error)})
        except InputError as error:
            status = (
                HTTPStatus.CONFLICT if isinstance(error, StaleError) else HTTPStatus.BAD_REQUEST
            )
            self._send_json(status, {"error": str(error)})
        except (ConnectionError, TimeoutError):
            raise
        except Exception as error:
            # The cause may name a file, so only the terminal gets it.
            logger.error(
                "The page's request failed: %s", error, exc_info=not isinstance(error, OSError)
            )
            message = "That did not work. The terminal that runs the server says why."
            self._send_json(HTTPStatus.INTERNAL_SERVER_ERROR, {"error": message})

    def _check_sender(self, path: str) -> None:
        host, origin = self.headers.get("Host", ""), self.headers.get("Origin")
        if not _OWN_HOST.fullmatch(host):
            raise _RefusedError(HTTPStatus.FORBIDDEN, f"Open this page at {LOOPBACK} or localhost.")
        is_foreign = self.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
        # A link from elsewhere may open the page, which then holds nothing yet.
        is_link = path == "/" and self.headers.get("Sec-Fetch-Dest") == "document"
        if origin not in (None, f"http://{host}") or (is_foreign and not is_link):
            raise _RefusedError(HTTPStatus.FORBIDDEN, "Requests from other origins are refused.")

    def _get(self, path: str) -> None:
        if file := self.server.files.get(path):
            self._send_media(Media(f"{_TYPES[file.suffix]}; charset=utf-8", file))
        elif media := self.server.site.shelf.get(path):
            self._send_media(media)
        elif path == "/favicon.ico":
            self._begin(HTTPStatus.NO_CONTENT, {})
        else:
            raise _RefusedError(HTTPStatus.NOT_FOUND, "Nothing is at this address.")

    def _post(self, path: str) -> None:
        body = self._body()
        action = self.server.site.actions.get(path.removeprefix(API_ROUTE))
        if not action:
            raise _RefusedError(HTTPStatus.NOT_FOUND, "Another page is served here now. Reload.")
        with self.server.acting:
            if self.server.is_closed:
                raise _RefusedError(HTTPStatus.SERVICE_UNAVAILABLE, "The server has stopped.")
            answer = action(body)
        self._send_json(HTTPStatus.OK, answer)

    def _body(self) -> Body:
        length = self.headers.get("Content-Length", "")
        if not re.fullmatch(r"[0-9]{1,18}", length):
            raise _RefusedError(HTTPStatus.LENGTH_REQUIRED, "The request must give its length.")
        if int(length) > MAX_BODY_BYTES:
            message = f"The request is above the limit of {MAX_BODY_BYTES // 10**6} MB."
            raise _RefusedError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, message)
        data = self.rfile.read(int(length))
        # No form can send this type, and no other origin's script may without leave.
        if self.headers.get_content_type() != "application/json":
            raise _RefusedError(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "The request must be JSON.")
        try:
            values = json.loads(data)
        except (ValueError, RecursionError):
            values = None
        if not isinstance(values, dict):
            raise InputError("The request must be a JSON object.")
        return Body(values)

    def _send_json(self, status: HTTPStatus, value: object) -> None:
        data = json.dumps(value, allow_nan=False).encode()
        self._begin(status, {"Content-Type": "application/json", "Content-Length": len(data)})
        self.wfile.write(data)

    def _send_media(self, media: Media) -> None:
        with _opened(media) as file:
            size = file.seek(0, io.SEEK_END)
            wanted = _wanted_bytes(self.headers.get("Range", ""), size)
            status, headers = HTTPStatus.OK, {"Content-Type": media.mime, "Accept-Ranges": "bytes"}
            if wanted is None:
                wanted = range(size)
            elif wanted:
                status = HTTPStatus.PARTIAL_CONTENT
                headers["Content-Range"] = f"bytes {wanted[0]}-{wanted[-1]}/{size}"
            else:
                status = HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE
                headers["Content-Range"] = f"bytes */{size}"
            self._begin(status, {**headers, "Content-Length": len(wanted)})
            for start in wanted[::CHUNK_BYTES]:
                file.seek(start)
                self.wfile.write(file.read(min(CHUNK_BYTES, wanted.stop - start)))

    def _begin(self, status: HTTPStatus, headers: Mapping[str, object]) -> None:
        self.send_response_only(status)
        for name, value in {**_GUARDS, **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()


def _opened(media: Media) -> BinaryIO:
    if isinstance(media.content, bytes):
        return io.BytesIO(media.content)
    return (media.content if isinstance(media.content, Path) else media.content()).open("rb")


def _wanted_bytes(header: str, size: int) -> range | None:
    """None stands for the whole, which is also the answer to a header that is not understood."""
    asked = _RANGE.fullmatch(header)
    if not asked or not any(asked.groups()):
        return None
    first, last = asked.groups()
    if not first:
        return range(max(size - int(last), 0), size)
    return range(int(first), min(int(last) + 1, size) if last else size)
