"""A server for one page, on loopback. It answers only that page's own requests."""

import json
import logging
import mimetypes
import re
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from flask import Flask, Response, abort, request, send_file
from werkzeug import exceptions
from werkzeug.serving import make_server

from vqa_harness.core.errors import InputError
from vqa_harness.web.media_store import MediaStore

T = TypeVar("T")

LOOPBACK = "127.0.0.1"
MAX_BODY_BYTES = 1_000_000
POLL_S = 0.05
IDENTITY = "X-Site-Identity"

# Any port, as a tunnel may bring the page to another one.
_OWN_HOST = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::[0-9]{1,5})?", re.IGNORECASE)
_SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; media-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_OTHER_SITE = (
    "Another person's exam or review is at this address, so this tab saves nothing. "
    "Start your own command again, or reload to open theirs."
)

logger = logging.getLogger(__name__)
logging.getLogger("werkzeug").setLevel(logging.ERROR)
# The Windows registry may call a script plain text, which no browser runs.
mimetypes.add_type("text/javascript", ".js")


Actions = Mapping[str, Callable[["Body"], object]]


class StaleError(InputError):
    """The page acted on something that has changed since it was shown."""


class Body(dict[str, Any]):
    """The JSON object that a page sent."""

    def required(self, name: str, kind: type[T]) -> T:
        if (value := self.optional(name, kind)) is None:
            raise InputError(f"The request lacks its {name}.")
        return value

    def optional(self, name: str, kind: type[T]) -> T | None:
        if (value := self.get(name)) is not None and type(value) is not kind:
            raise InputError(f"The request's {name} is not of the type {kind.__name__}.")
        return value


@dataclass(frozen=True)
class Site:
    """`script` draws the page, and calls the `actions` by name. They run one at a time.

    The message of an action's `InputError` is shown on the page. `identity` tells whose page this
    is: a tab that was opened on another cannot act here, though the port is the same.
    """

    script: Path
    actions: Actions
    media: MediaStore
    identity: str = ""


@contextmanager
def serving(site: Site, port: int | None, usual_port: int = 0) -> Iterator[str]:
    """Yield the page's address. Without a `port` it takes the usual one, or else any."""
    try:
        listener = socket.create_server((LOOPBACK, usual_port if port is None else port))
    except OSError:
        if port is not None:
            raise InputError(f"Cannot use port {port}. Choose another.") from None
        listener = socket.create_server((LOOPBACK, 0))
    actions, acting = dict(site.actions), threading.Lock()
    with listener:
        app = _app(site, actions, acting)
        server = make_server(LOOPBACK, 0, app, threaded=True, fd=listener.fileno())
    threading.Thread(target=server.serve_forever, args=(POLL_S,), daemon=True).start()
    try:
        yield f"http://{LOOPBACK}:{server.port}/"
    finally:
        server.shutdown()
        server.server_close()
        # An action in hand ends first, and a connection that is still open gets no other.
        with acting:
            actions.clear()


def serve_until_stopped(site: Site, port: int | None, usual_port: int) -> None:
    """Return on Ctrl-C, or when the process is told to end."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with serving(site, port, usual_port) as address, suppress(KeyboardInterrupt):
            logger.info("Open %s in a browser. Ctrl-C stops the server.", address)
            while True:
                time.sleep(1)
    finally:
        signal.signal(signal.SIGTERM, before)


def _app(site: Site, actions: Actions, acting: "threading.Lock") -> Flask:
    app = Flask(__name__, static_folder="assets", static_url_path="")
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES
    app.before_request(_check_sender)
    app.register_error_handler(Exception, _error_response)
    app.add_url_rule("/", "page", lambda: app.send_static_file("page.html"))
    app.add_url_rule("/page.js", "script", lambda: send_file(site.script))
    app.add_url_rule("/favicon.ico", "icon", lambda: ("", 204))
    app.add_url_rule("/alive", "alive", lambda: ("", 204))

    @app.before_request
    def check_identity() -> None:
        if request.headers.get(IDENTITY, site.identity) != site.identity:
            abort(410, _OTHER_SITE)

    @app.get("/media/<token>")
    def media(token: str) -> Response:
        found = site.media.get(request.path) or abort(404)
        # A file's own name could tell the answer.
        return send_file(found.source(), found.mime, download_name=token, etag=False)

    @app.post("/api/<name>")
    def act(name: str) -> Response:
        # Only application/json is read, which neither a form nor another origin can send.
        if not isinstance(values := request.json, dict):
            raise InputError("The request must be a JSON object.")
        with acting:
            action = actions.get(name) or abort(404, "This page is no longer served. Reload.")
            # Not `jsonify`, which sorts keys: a page lists them in the order given.
            return Response(json.dumps(action(Body(values))), mimetype="application/json")

    @app.after_request
    def secure(response: Response) -> Response:
        response.headers.update(_SECURITY_HEADERS | {IDENTITY: site.identity})
        return response

    return app


def _check_sender() -> None:
    headers = request.headers
    if not _OWN_HOST.fullmatch(host := headers.get("Host", "")):
        abort(403, f"Open this page at {LOOPBACK} or localhost.")
    is_foreign = headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
    # A link from elsewhere may open the page, which then holds nothing yet.
    is_link = request.path == "/" and headers.get("Sec-Fetch-Dest") == "document"
    if request.origin not in (None, f"http://{host}") or (is_foreign and not is_link):
        abort(403, "Requests from other origins are refused.")


def _error_response(error: Exception) -> tuple[dict[str, str | None], int]:
    if isinstance(error, exceptions.HTTPException):
        return {"error": error.description}, error.code or 500
    if isinstance(error, InputError | RecursionError):
        return {"error": str(error)}, 409 if isinstance(error, StaleError) else 400
    # The cause may name a file, so only the terminal gets it.
    logger.error("The page's request failed: %s", error, exc_info=not isinstance(error, OSError))
    return {"error": "That did not work. The terminal that runs the server says why."}, 500
