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
def browser_page():
    """A page in Chromium. A script error, or a breach of the page's policy, fails the test."""
    from agentvqa.curation.collect.tabs import chromium

    errors = []
    with chromium(None) as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 800})
        page.set_default_timeout(90_000)
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on(
            "console", lambda said: "Content Security" in said.text and errors.append(said.text)
        )
        yield page
    assert errors == []
