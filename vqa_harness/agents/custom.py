"""`agent:custom`: the user's own command, whose standard output is its reply."""

import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from vqa_harness.agents.program import Access, Program, Report, is_python, located
from vqa_harness.agents.sandbox import is_system
from vqa_harness.core.errors import InputError
from vqa_harness.models import keys, options
from vqa_harness.models.base import Connection, ModelSettings, Reply
from vqa_harness.system.files import sha256_of

_WORD = re.compile(r"""\s*((?:[^\s'"\\|&;<>()]|\\.|'[^']*'|"(?:\\.|[^"\\])*")+)""", re.DOTALL)
_INTERPRETERS = ("sh", "bash", "dash", "zsh", "node", "ruby", "perl", "Rscript", "julia")
# After one of these, an interpreter takes its program from somewhere other than a file.
_INLINE = re.compile(r"-[A-Za-z]*[cm]|--eval")
_TAKES_VALUE = ("-W", "-X", "-o")
_CHECKSUM = re.compile(r" # script [0-9a-f]{12}$")


class Custom:
    transcript_name = "stdout.txt"
    max_output_bytes = 1_000_000

    def __init__(self, settings: ModelSettings, connection: Connection) -> None:
        command = _CHECKSUM.sub("", settings.agent_command or "").strip()
        if not command:
            raise InputError('agent:custom needs --agent-command, such as "python my_agent.py".')
        options.check_effort(settings, ())
        if settings.base_url is not None:
            raise InputError("agent:custom takes no --base-url. Pass it in --agent-command.")
        self._key_variable = connection.api_key_env
        if self._key_variable is not None:
            keys.check_variable_name(self._key_variable)
        self._program, script = _plan(command, settings.no_sandbox)
        # An edited script is another agent, and must not pass for the one in a run's folder.
        checksum = f" # script {sha256_of(script)[:12]}" if script else ""
        self.settings = replace(settings, agent_command=command + checksum)

    def program(self) -> Program:
        return self._program

    def access(self) -> Access:
        if self._key_variable is None:
            return Access()
        key = keys.read_key([self._key_variable])
        if key is None:
            raise keys.missing_key(self._key_variable)
        return Access({self._key_variable: key}, secrets=(key,))

    def prompt(self, question: str, images: Sequence[str]) -> str:
        return ""

    def read(self, stdout: Path) -> Report:
        return Report(Reply(stdout.read_bytes().decode(errors="replace").strip()), finished=True)


def _plan(command: str, no_sandbox: bool) -> tuple[Program, Path | None]:
    """The shell command with its program and script made findable from the item's folder.

    Only those two are shown. Any other path in the command could be the answers.
    """
    try:
        shlex.split(command, comments=True)
    except ValueError as error:
        raise InputError(f"Cannot read --agent-command: {error}.") from None
    words = _leading_words(command)
    if not words:
        return Program(("/bin/sh", "-c", command)), None
    (name, start, end), arguments = words[0], words[1:]
    program = _program(name, no_sandbox)
    edits = [(start, end, shlex.join(program.command))] if program else []
    program = program or Program(())
    script = Path(program.command[-1]) if program.needed else None
    interpreter = Path(name).name
    if is_python(interpreter) or interpreter in _INTERPRETERS:
        script = None
        if (index := _script_index(interpreter, [word for word, _, _ in arguments])) is not None:
            given, start, end = arguments[index]
            script = Path(given).expanduser().resolve()
            if not script.is_file():
                raise InputError(f"--agent-command names the script {given}, which is not a file.")
            edits.append((start, end, shlex.quote(str(script))))
    for start, end, text in reversed(edits):
        command = command[:start] + text + command[end:]
    needed = (*program.needed, script) if script else program.needed
    return Program(("/bin/sh", "-c", command), needed, program.on_path), script


def _leading_words(command: str) -> list[tuple[str, int, int]]:
    """The words of the first simple command, after any assignments, each with its place."""
    words: list[tuple[str, int, int]] = []
    position = 0
    while (match := _WORD.match(command, position)) and not (words and "\n" in match[0][:1]):
        position = match.end()
        if words or not re.match(r"\w+=|exec$", match[1]):
            words.append(("".join(shlex.split(match[1])), *match.span(1)))
    return words


def _program(name: str, no_sandbox: bool) -> Program | None:
    """None where the agent's shell finds the program by itself."""
    path = Path(name).expanduser()
    if is_python(path.name):
        if "/" not in name or path.absolute().parent == Path(sys.executable).parent:
            return Program(("python",))
        if no_sandbox or is_system(path):
            return Program((str(path.absolute()),))
        raise InputError(
            f"{name} is outside the sandbox. Write `python` for the sandbox's own, which has the "
            "vision libraries."
        )
    found = shutil.which(path if "/" not in name else path.absolute())
    if found is None and "/" in name:
        raise InputError(f"--agent-command starts with {name}, which is not an executable file.")
    return None if found is None or is_system(Path(found)) else located(Path(found))


def _script_index(interpreter: str, arguments: Sequence[str]) -> int | None:
    for index, word in enumerate(arguments):
        is_code = word == "-e" and not interpreter.endswith("sh")
        if word == "-" or is_code or _INLINE.fullmatch(word):
            return None
        if not word.startswith("-") and (index == 0 or arguments[index - 1] not in _TAKES_VALUE):
            return index
    return None
