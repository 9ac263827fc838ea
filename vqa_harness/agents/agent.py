"""An agent as a model: a fresh folder for each item, a capped run in it, and what it reported."""

import logging
import os
import re
import shlex
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

from vqa_harness.agents import folders, sandbox
from vqa_harness.agents.claude_code import ClaudeCode
from vqa_harness.agents.codex import Codex
from vqa_harness.agents.custom import Custom
from vqa_harness.agents.folders import Scratch
from vqa_harness.agents.process import Ending, Launch, run_agent
from vqa_harness.agents.program import Kind, Program, Report
from vqa_harness.agents.toolbox import Toolbox, build_toolbox
from vqa_harness.core.errors import (
    FatalError,
    InputError,
    ModelError,
    RequestError,
    TransientError,
    unknown_name,
)
from vqa_harness.core.request import MediaLimits, Request
from vqa_harness.models import options
from vqa_harness.models.base import Connection, ModelSettings, Provider, Reply
from vqa_harness.system.secrets import scrub

log = logging.getLogger(__name__)

# The paper's agents took 12 to 15 minutes an item on average.
DEFAULT_TIMEOUT_S = 3600.0
OPTIONS = ("base_url", "api_key_env", "agent_command", "no_sandbox")
MAX_IMAGES = 100
MAX_MESSAGE_CHARS = 300
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"

_KINDS: dict[str, Callable[[ModelSettings, Connection], Kind]] = {
    "claude-code": ClaudeCode,
    "codex": Codex,
    "custom": Custom,
}
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy")
_CERTIFICATES = ("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS")
_SHELL_CANNOT_START = (126, 127)
_BROKEN_SCRIPT = re.compile(r"^(?:Syntax|Indentation|ModuleNotFound|Import)Error|: Syntax error")
_NO_ACCESS = re.compile(
    r"api key|logged in|/login|sign in|authenticat|credit balance|quota|usage limit|spend"
    r"|hit your .{0,20}limit|selected model|model.{0,80}(?:not supported|does not exist)"
    r"|unsupported (?:value|parameter)",
    re.IGNORECASE,
)
_CAPS = {"time": "its time (--timeout)", "output": "its output", "disk": "its disk space"}


@dataclass(frozen=True)
class _Setup:
    program: Program
    toolbox: Toolbox
    sandbox: sandbox.Sandbox | None


class AgentModel:
    concurrency = 4

    def __init__(self, settings: ModelSettings, connection: Connection) -> None:
        options.check_options(settings, connection, OPTIONS)
        kind, colon, model = settings.name.partition(":")
        if kind not in _KINDS:
            raise unknown_name("agent", kind, _KINDS)
        if colon and (kind == "custom" or not model):
            raise InputError("Use agent:custom, agent:claude-code[:MODEL] or agent:codex[:MODEL].")
        if settings.extra_body:
            raise InputError("Agents take no --extra-body. For other options, use agent:custom.")
        self._kind = _KINDS[kind](settings, connection)
        self.settings = self._kind.settings
        self.limits = MediaLimits(max_images=settings.max_images or MAX_IMAGES, max_patches=None)
        self._timeout_s = connection.timeout or DEFAULT_TIMEOUT_S
        self._setup: _Setup | None = None
        self._closing = threading.Event()
        self._idle = threading.Condition()
        self._running = 0
        self._has_replied = False

    def start(self) -> None:
        if os.name != "posix":
            raise InputError("Agents need Linux, or macOS with --no-sandbox. On Windows, use WSL.")
        program = self._kind.program()
        self._kind.access()
        folder = Path(tempfile.mkdtemp(prefix="agent-python-")).resolve()
        try:
            toolbox = build_toolbox(folder, program.on_path)
            needed = [*program.needed, *_certificates().values()]
            walls = None if self.settings.no_sandbox else sandbox.open_sandbox(toolbox, needed)
        except BaseException:
            shutil.rmtree(folder)
            raise
        if walls is None:
            log.warning("Without a sandbox the agent can read your files, the answers among them.")
        self._closing.clear()
        self._setup = _Setup(program, toolbox, walls)

    def ask(self, request: Request) -> Reply:
        if request.tools or request.turns:
            raise FatalError("An agent brings its own tools, and is asked once. Leave out --tools.")
        if request.system:
            request = replace(request, text=f"{request.system}\n\n{request.text}")
        try:
            with self._turn() as setup, folders.scratch_folder() as scratch:
                return self._work_on(request, setup, scratch)
        except InputError as error:
            raise FatalError(str(error)) from None
        except OSError as error:
            raise FatalError(f"Cannot run the agent: {error}.") from None

    def forget(self, video: Path) -> None:
        """An agent gets frames, in a folder that ends with the item."""

    def close(self) -> None:
        self._closing.set()
        with self._idle:
            self._idle.wait_for(lambda: not self._running)
            if self._setup is not None:
                shutil.rmtree(self._setup.toolbox.folder, ignore_errors=True)
                self._setup = None

    @contextmanager
    def _turn(self) -> Iterator[_Setup]:
        with self._idle:
            if (setup := self._setup) is None or self._closing.is_set():
                raise FatalError("The agent has been closed, or was never started.")
            self._running += 1
        try:
            yield setup
        finally:
            with self._idle:
                self._running -= 1
                self._idle.notify_all()

    def _work_on(self, request: Request, setup: _Setup, scratch: Scratch) -> Reply:
        given, access = folders.input_files(request), self._kind.access()
        secrets = (*access.secrets, *_proxy_passwords())
        environment = {**_environment(setup, scratch), **access.variables}
        for name, data in given.items():
            (scratch.work / name).write_bytes(data)
        # A login shell would otherwise put the system's Python before ours.
        profile = f"export PATH={shlex.quote(environment['PATH'])}\n"
        for name, text in {".profile": profile, **access.files}.items():
            (scratch.home / name).parent.mkdir(exist_ok=True)
            (scratch.home / name).write_text(text, "utf-8")
        images = [name for name in given if name != folders.QUESTION_FILE]
        scratch.stdin.write_text(self._kind.prompt(request.text, images), "utf-8", "replace")

        walls = setup.sandbox.around(scratch) if setup.sandbox else []
        launch = Launch(
            prefix=[*walls, str(setup.toolbox.python)],
            command=setup.program.command,
            environment=environment,
            timeout_s=self._timeout_s,
            max_output_bytes=self._kind.max_output_bytes,
        )
        ending = run_agent(launch, scratch, self._closing)
        if ending.cap == "closed":
            raise RequestError("The run ended before the agent did.")
        try:
            report = self._kind.read(scratch.stdout)
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            report = Report(
                Reply(""), False, f"its output cannot be read ({error!r:.100})", is_faulty=True
            )
        kept = folders.keep(scratch, given, self._kind.transcript_name, secrets)
        try:
            reply = self._reply(report, ending, scratch, secrets)
        except ModelError as error:
            spent = report.so_far or report.reply
            error.billed(spent.usage, spent.cost, kept)
            raise
        self._has_replied = True
        return replace(reply, text=scrub(reply.text, secrets), workspace=kept)

    def _reply(
        self, report: Report, ending: Ending, scratch: Scratch, secrets: tuple[str, ...]
    ) -> Reply:
        usage = report.reply.usage
        if (
            report.finished
            and report.reply.status == "ok"
            and usage
            and not (usage.output_tokens or report.reply.text)
        ):
            raise RequestError(f"{self.settings.spec} ended without a word from its model.")
        # Time lost to an outage says nothing about the agent.
        if ending.cap is not None and not report.is_faulty:
            log.warning("The agent was stopped at the cap on %s.", _CAPS[ending.cap])
            return replace(report.reply, status="truncated")
        if report.finished and (ending.exit_code == 0 or report.reply.status != "ok"):
            return report.reply
        said = report.problem or _last_line(scratch.stderr) or "no message"
        said = " ".join(scrub(said, secrets).split())[:MAX_MESSAGE_CHARS]
        raise self._error(report, ending, "".join(filter(str.isprintable, said)), scratch)

    def _error(self, report: Report, ending: Ending, said: str, scratch: Scratch) -> ModelError:
        message = f"{self.settings.spec} gave no reply (exit code {ending.exit_code}): {said}"
        if report.problem is None:
            # A preset that prints nothing at all has refused its options.
            silent = not report.finished and not scratch.stdout.stat().st_size
            broken = ending.exit_code in _SHELL_CANNOT_START or _BROKEN_SCRIPT.search(said)
            if (silent or broken) and not self._has_replied:
                return FatalError(f"{message}\nThe agent cannot start. Check its command.")
            return RequestError(message)
        if report.status in (401, 402, 403, 404) or _NO_ACCESS.search(said):
            return FatalError(f"{message}\nCheck its key or login, its quota and its model.")
        # The tool has retried by itself, and work that it did would be paid for twice.
        busy = report.status is not None and (report.status == 429 or report.status >= 500)
        unpaid = report.reply.cost == 0
        return TransientError(message) if busy and unpaid else RequestError(message)


PROVIDER = Provider(AgentModel)


def _environment(setup: _Setup, scratch: Scratch) -> Mapping[str, str]:
    walled = setup.sandbox is not None
    rest_of_path = SYSTEM_PATH if walled else os.environ.get("PATH", SYSTEM_PATH)
    return {
        "PATH": f"{setup.toolbox.bin}:{rest_of_path}",
        "HOME": sandbox.HOME if walled else str(scratch.home),
        "TMPDIR": sandbox.TMP if walled else str(scratch.tmp),
        "LANG": "C.UTF-8",
        # What a script printed before it was stopped belongs in its transcript.
        "PYTHONUNBUFFERED": "1",
        **{name: os.environ[name] for name in _PROXIES if name in os.environ},
        **{name: str(path) for name, path in _certificates().items()},
    }


def _certificates() -> dict[str, Path]:
    paths = {name: Path(os.environ.get(name, "")).resolve() for name in _CERTIFICATES}
    return {name: path for name, path in paths.items() if path.is_file()}


def _proxy_passwords() -> list[str]:
    addresses = (os.environ.get(name, "") for name in _PROXIES)
    return [urlsplit(address).password or "" for address in addresses if "@" in address]


def _last_line(stream: Path) -> str:
    lines = stream.read_bytes().decode(errors="replace").strip().splitlines() or [""]
    # Command-line parsers end with a hint, and put the cause first.
    return next((line for line in lines if line.startswith("error:")), lines[-1])
