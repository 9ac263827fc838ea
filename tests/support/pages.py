"""Talking to the local pages: as their scripts do, or through Chromium."""

import http.client
import json
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from vqa_harness.web.server import serving


@dataclass
class Client:
    """`received` holds the headers and the body of every answer."""

    address: str
    received: list = field(default_factory=list)

    def request(self, method, path, body=None, headers=None):
        connection = http.client.HTTPConnection(urlsplit(self.address).netloc)
        try:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            response.data = response.read()
        finally:
            connection.close()
        self.received.append(str(response.headers).encode() + response.data)
        return response

    def get(self, path, **headers):
        return self.request("GET", path, headers=headers)

    def call(self, name, /, status=200, **body):
        headers = {"Content-Type": "application/json"}
        response = self.request("POST", f"/api/{name}", json.dumps(body), headers)
        assert response.status == status, response.data
        return json.loads(response.data)


@contextmanager
def client_of(site):
    with serving(site, 0) as address:
        yield Client(address)


@dataclass
class Running:
    """`stdout`, `stderr` and `status` are there once the command has ended."""

    address: str
    stdout: str = ""
    stderr: str = ""
    status: int | None = None

    @property
    def port(self):
        return urlsplit(self.address).port


@contextmanager
def running(*arguments, port=0, end=signal.SIGTERM):
    """A command that serves a page, in a process of its own."""
    command = [sys.executable, "-m", *map(str, arguments), "--port", str(port)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        try:
            said = ""
            while not (address := re.search(r"http://\S+", said)):
                line = process.stderr.readline()
                assert line, said
                said += line
            server = Running(address[0])
            yield server
        finally:
            process.send_signal(end)
            output = process.communicate()
    (server.stdout, server.stderr), server.status = output, process.returncode


@contextmanager
def page_in(browser, width=1366, **options):
    """A script error, or a breach of the page's policy, fails the test."""
    errors = []
    with browser.new_context(viewport={"width": width, "height": 800}, **options) as context:
        page = context.new_page()
        page.set_default_timeout(90_000)
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on(
            "console", lambda said: "Content Security" in said.text and errors.append(said.text)
        )
        yield page
    assert errors == []


def press(page, *keys, then):
    """`then` must be words that were not on the page before."""
    for key in keys:
        page.keyboard.press(key)
    page.get_by_text(then).first.wait_for()


def middle_of(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def slow_double_click(page, name, between):
    """The second click comes once the words `between` are up, as after a very quick server."""
    page.mouse.move(*middle_of(page.get_by_role("button", name=name)))
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        page.get_by_text(between).first.wait_for()


def strike_twice(page, key):
    """The second stroke comes when the server has answered the first, before the next picture."""
    held = []
    page.route("**/media/*", lambda route: held.append(route))
    page.keyboard.press(key)
    while not held:
        page.wait_for_timeout(20)
    page.keyboard.press(key)
    held[0].continue_()
    page.unroute("**/media/*")


def requests_of(page, name):
    """A list that gains the body of each call of that action."""
    sent = []
    page.on("request", lambda r: r.url.endswith(f"/api/{name}") and sent.append(r.post_data_json))
    return sent
