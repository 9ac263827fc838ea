"""Teaches `datasets` and `evaluate` our names as soon as either is imported.

A `.pth` file calls `install` whenever Python starts, so this module imports next to nothing, and
nothing in it may raise.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType

OPT_OUT = "AGENTVQA_NO_AUTOLOAD"
WATCHED = ("datasets.load", "datasets.inspect", "evaluate.loading")


def install() -> None:
    if os.environ.get(OPT_OUT, "").lower() not in ("", "0", "false", "no"):
        return
    if not any(isinstance(finder, _Watcher) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Watcher())
    for name in WATCHED:
        if module := sys.modules.get(name):
            _wrap(module)


def _wrap(module: "ModuleType") -> None:
    try:
        from vqa_harness.hf.names import wrap_factory

        wrap_factory(module)
    except Exception:
        # Another project's `datasets`, or a version without the seam, is left as it is.
        return


class _Watcher:
    """Finds nothing itself. It has the usual loader tell us when a watched module has run."""

    def __init__(self) -> None:
        self._finding: set[str] = set()

    def find_spec(
        self, name: str, path: "Sequence[str] | None" = None, target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        if name not in WATCHED or name in self._finding:
            return None
        self._finding.add(name)
        try:
            finders = (getattr(finder, "find_spec", None) for finder in sys.meta_path)
            specs = (find(name, path, target) for find in finders if find)
            spec: ModuleSpec | None = next(filter(None, specs), None)
        finally:
            self._finding.discard(name)
        if spec and hasattr(spec.loader, "exec_module"):
            spec.loader = _Telling(spec.loader)  # type: ignore[assignment]
        return spec


class _Telling:
    def __init__(self, loader: object) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> object:
        return getattr(self._loader, name)

    def exec_module(self, module: "ModuleType") -> None:
        module.__loader__ = self._loader  # type: ignore[assignment]
        if module.__spec__:
            module.__spec__.loader = module.__loader__  # type: ignore[assignment]
        self._loader.exec_module(module)  # type: ignore[attr-defined]
        _wrap(module)
