"""What the runner needs to know of one kind of agent."""

import json
import re
import shlex
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from vqa_harness.core.errors import InputError
from vqa_harness.models.base import ModelSettings, Reply


@dataclass(frozen=True)
class Program:
    """A command, the files and folders that it needs to see, and programs for its path."""

    command: tuple[str, ...]
    needed: tuple[Path, ...] = ()
    on_path: tuple[Path, ...] = ()


@dataclass(frozen=True)
class Access:
    """What an agent is given to reach its API. `files` are by their path in its home."""

    variables: Mapping[str, str] = field(default_factory=dict, repr=False)
    files: Mapping[str, str] = field(default_factory=dict, repr=False)
    secrets: tuple[str, ...] = field(default=(), repr=False)


@dataclass(frozen=True)
class Report:
    """What an agent printed. `problem` is an error that it reported, with its HTTP status.

    `is_faulty` says that it was last heard failing to reach its API, or cannot be understood.
    `so_far` holds the least that it spent, if it ended without a total.
    """

    reply: Reply
    finished: bool
    problem: str | None = None
    status: int | None = None
    is_faulty: bool = False
    so_far: Reply | None = None


class Kind(Protocol):
    @property
    def settings(self) -> ModelSettings: ...

    @property
    def transcript_name(self) -> str: ...

    @property
    def max_output_bytes(self) -> int: ...

    def program(self) -> Program: ...

    def access(self) -> Access:
        """Called for each item, since a login may be renewed during a run."""

    def prompt(self, question: str, images: Sequence[str]) -> str:
        """The agent's standard input."""

    def read(self, stdout: Path) -> Report: ...


def located(executable: Path) -> Program:
    """How to run an executable of the user's, and the least that must be shown for it to work."""
    real = executable.resolve()
    needed = [real]
    if "node_modules" in real.parts:
        # The whole scope: npm keeps a tool's native part in a package beside it.
        depth = real.parts.index("node_modules") + 2
        needed = [Path(*real.parts[:depth])]
    elif (real.parent.parent / "codex-package.json").is_file():
        needed = [real.parent.parent]
    interpreter = _interpreter(real)
    if interpreter and is_python(interpreter):
        return Program(("python", str(real)), tuple(needed))
    if interpreter == "node" and (node := shutil.which("node")):
        return Program(("node", str(real)), (*needed, Path(node).resolve()), (Path(node),))
    return Program((str(real),), tuple(needed))


def installed(name: str, package: str) -> Program:
    found = shutil.which(name)
    if found is None:
        raise InputError(f"{name} is not on the path. Install it: npm install -g {package}")
    return located(Path(found))


def is_python(name: str) -> bool:
    return bool(re.fullmatch(r"python[\d.]*", name))


def _interpreter(script: Path) -> str | None:
    try:
        with script.open("rb") as file:
            line = file.readline(200).decode(errors="replace")
        words = shlex.split(line[2:]) if line.startswith("#!") else []
    except (OSError, ValueError):
        return None
    names = [Path(word).name for word in words if not word.startswith("-")]
    return next((name for name in names if name != "env"), None)


def events(stdout: Path) -> Iterator[dict[str, Any]]:
    """The JSON objects among an agent's lines. A cap may have cut the last one."""
    with stdout.open("rb") as lines:
        for line in lines:
            try:
                event = json.loads(line)
            except (ValueError, RecursionError):
                continue
            if isinstance(event, dict):
                yield event
