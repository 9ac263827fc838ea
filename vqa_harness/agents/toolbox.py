"""The agent's Python: our interpreter, with the vision libraries and nothing else of ours."""

import logging
import re
import sys
import venv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from vqa_harness.core.errors import MissingExtraError
from vqa_harness.system.extras import require

log = logging.getLogger(__name__)

LIBRARIES = (
    *("numpy", "scipy", "pillow", "scikit-image", "matplotlib"),
    *("opencv-python-headless", "opencv-python", "opencv-contrib-python-headless"),
    "opencv-contrib-python",
)
# Names that any distribution may put files under, so they could hold another's.
_SHARED_NAMES = ("..", "__pycache__", "tests", "test", "docs", "examples", "benchmarks")


@dataclass(frozen=True)
class Toolbox:
    """A virtual environment of links. `libraries` are what they lead to."""

    folder: Path
    libraries: tuple[Path, ...]

    @property
    def bin(self) -> Path:
        return self.folder / "bin"

    @property
    def python(self) -> Path:
        return self.bin / "python"


def build_toolbox(folder: Path, programs: Sequence[Path]) -> Toolbox:
    """`programs` are put on the agent's path as well."""
    try:
        require("agent", "cv2", "skimage")
    except MissingExtraError as error:
        log.warning("The agent has to do without a vision library: %s", error)
    venv.EnvBuilder(symlinks=True).create(folder)
    version = f"python{sys.version_info.major}.{sys.version_info.minor}"
    (site,) = folder.glob(f"lib/{version}*/site-packages")
    libraries = {path.name: path.resolve() for path in _library_paths()}
    for name, path in libraries.items():
        (site / name).symlink_to(path)
    toolbox = Toolbox(folder, tuple(libraries.values()))
    # Straight to the real file: links on the way may lie where the sandbox cannot see.
    interpreter = toolbox.python.resolve()
    for link in toolbox.bin.glob("python*"):
        link.unlink()
        link.symlink_to(interpreter)
    for program in programs:
        (toolbox.bin / program.name).symlink_to(program.resolve())
    return toolbox


def _library_paths() -> Iterator[Path]:
    """The top-level files and folders of the libraries that are installed, and of their needs."""
    waiting, seen = list(LIBRARIES), set()
    while waiting:
        name = re.sub(r"[-_.]+", "-", waiting.pop()).lower()
        if name in seen:
            continue
        seen.add(name)
        try:
            library = metadata.distribution(name)
        except metadata.PackageNotFoundError:
            continue
        needs = [need for need in library.requires or () if not re.search(r"\bextra *==", need)]
        waiting += [re.split(r"[^\w.-]", need, maxsplit=1)[0] for need in needs]
        # Linux distributions strip the list of files, but leave the list of modules.
        modules = (library.read_text("top_level.txt") or name.replace("-", "_")).split()
        entries = {line.split(",")[0].split("/")[0] for line in _record(library)}
        for entry in entries or {*modules, *(f"{module}.py" for module in modules)}:
            path = Path(str(library.locate_file(entry)))
            if entry and entry not in _SHARED_NAMES and path.suffix != ".pth" and path.exists():
                yield path


def _record(library: metadata.Distribution) -> list[str]:
    return (library.read_text("RECORD") or "").splitlines()
