"""The bubblewrap sandbox. It starts empty, and shows only what is listed here, read-only."""

import importlib.util
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from vqa_harness.agents.folders import Scratch, scratch_folder
from vqa_harness.agents.toolbox import Toolbox
from vqa_harness.core.errors import InputError

WORK = "/workspace"
HOME = "/home/agent"
TMP = "/tmp"
CHECK_TIMEOUT_S = 60

# Not all of /usr: container images keep projects and data in /usr/src and /usr/local/share.
_PROGRAMS = ("bin", "sbin", "lib", "lib32", "lib64", "libx32", "libexec", "include")
_SHARED = (
    *("ca-certificates", "crypto-policies", "pki", "ssl", "zoneinfo", "locale", "terminfo"),
    *("fonts", "fontconfig", "nodejs", "perl", "perl5", "git-core", "misc", "file"),
)
_SETTINGS = (
    *("resolv.conf", "hosts", "nsswitch.conf", "ld.so.cache", "alternatives", "localtime"),
    *("ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "pki/tls/certs", "pki/tls/cert.pem"),
    *("pki/ca-trust", "ca-certificates", "crypto-policies", "fonts"),
)
_SYSTEM = (
    *(Path(root, name) for root in ("/usr", "/") for name in _PROGRAMS),
    *(Path("/usr/local", name) for name in ("bin", "lib", "lib64")),
    *(Path("/usr/share", name) for name in _SHARED),
    *(Path("/etc", name) for name in _SETTINGS),
)
_OUR_PACKAGES = ("agentvqa", "activevision", "vqa_harness")
_CACHE_VARIABLES = ("HF_HOME", "HF_HUB_CACHE", "HF_DATASETS_CACHE", "XDG_CACHE_HOME")
_WAY_OUT = "or pass --no-sandbox, which lets the agent read your files and is recorded in the run."


@dataclass(frozen=True)
class Sandbox:
    bwrap: str
    mounts: tuple[str, ...]

    def around(self, scratch: Scratch) -> list[str]:
        """The start of a command line that runs a program on one item."""
        return [
            self.bwrap,
            # The network stays, for the agent's own API.
            *("--unshare-all", "--share-net", "--hostname", "agent", "--cap-drop", "ALL"),
            *("--die-with-parent", "--new-session", "--as-pid-1"),
            *("--proc", "/proc", "--dev", "/dev"),
            *("--bind", str(scratch.tmp), TMP, "--bind", str(scratch.tmp), "/dev/shm"),
            *("--bind", str(scratch.home), HOME, "--bind", str(scratch.work), WORK),
            *self.mounts,
            *("--remount-ro", "/dev", "--remount-ro", "/", "--chdir", WORK, "--"),
        ]


def open_sandbox(toolbox: Toolbox, needed: Sequence[Path]) -> Sandbox:
    """A sandbox that is known to work here. `needed` are the agent's own files and folders."""
    bwrap = shutil.which("bwrap")
    if bwrap is None:
        raise InputError(
            f"Agents run in bubblewrap, which is not installed.\nInstall it (Linux), {_WAY_OUT}"
        )
    sandbox = Sandbox(bwrap, tuple(_mounts(toolbox, needed)))
    with scratch_folder() as scratch:
        check = subprocess.run(
            [*sandbox.around(scratch), str(toolbox.python), "-I", "-c", "import ctypes"],
            env={},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=CHECK_TIMEOUT_S,
            check=False,
        )
    if check.returncode:
        said = check.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise InputError(
            f"The sandbox does not start here ({said}).\nAllow user namespaces, {_WAY_OUT}"
        )
    return sandbox


def is_system(path: Path) -> bool:
    """Whether the sandbox shows this file anyway."""
    return _under(path, _SYSTEM) and _under(path.resolve(), _SYSTEM)


def _mounts(toolbox: Toolbox, needed: Sequence[Path]) -> Iterator[str]:
    shown: list[Path] = []
    for path in (*_SYSTEM, *_interpreter(toolbox)):
        if path.is_symlink() and path.is_dir() and _under(path.resolve(), shown):
            yield from ("--symlink", str(path.resolve()), str(path))
        elif path.exists() and not _under(path.resolve(), shown):
            yield from ("--ro-bind", str(path), str(path))
            shown.append(path)
        elif path.is_file() and not _under(path, shown):
            yield from ("--symlink", str(path.resolve()), str(path))
    hidden = _hidden(shown)
    for path in hidden:
        yield from ("--tmpfs", str(path))
    for path in dict.fromkeys((toolbox.folder, *toolbox.libraries, *needed)):
        if _under(path, hidden) or not _under(path, shown):
            yield from ("--ro-bind", str(path), str(path))
    for path in hidden:
        yield from ("--remount-ro", str(path))
    # Programs look their user up. The real list would name everyone on the machine.
    users = toolbox.folder / "passwd"
    users.write_text(f"agent:x:{os.getuid()}:{os.getgid()}::{HOME}:/bin/bash\n")
    yield from ("--ro-bind", str(users), "/etc/passwd")


def _interpreter(toolbox: Toolbox) -> list[Path]:
    """Python itself, with its standard library and the shared libraries beside it."""
    prefix = Path(sys.base_prefix)
    folders = [prefix / "lib", prefix / sys.platlibdir, Path(sysconfig.get_path("stdlib"))]
    return [*(folder.resolve() for folder in folders), *folders, toolbox.python.resolve()]


def _hidden(shown: Sequence[Path]) -> list[Path]:
    """What lies inside the shown folders and must not be seen: packages, and the user's data."""
    private = [Path.home(), Path.cwd(), Path(tempfile.gettempdir())]
    private += [Path(os.environ[name]) for name in _CACHE_VARIABLES if os.environ.get(name)]
    # Any Python's packages may hold a copy of the generators.
    private += [path for folder in shown for path in folder.glob("python*/*-packages")]
    if sys.prefix != sys.base_prefix:
        private.append(Path(sys.prefix))
    for name in _OUR_PACKAGES:
        if (spec := importlib.util.find_spec(name)) and spec.origin:
            private.append(Path(spec.origin).parents[1])
    hidden: list[Path] = []
    for path in sorted({path.resolve() for path in private if path.is_dir()}):
        if path not in shown and _under(path, shown) and not _under(path, hidden):
            hidden.append(path)
    return hidden


def _under(path: Path, folders: Iterable[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)
