"""Importing on first use, so that importing a package stays quick."""

import importlib
import sys
import threading
from collections.abc import Callable
from types import ModuleType

_importing = threading.RLock()


def load(name: str) -> ModuleType:
    """Import a module from any thread. Two that import parts of SciPy at once can break it."""
    with _importing:
        return importlib.import_module(name)


def exports(package: str, **homes: str) -> tuple[Callable[[str], object], Callable[[], list[str]]]:
    """A package's `__getattr__` and `__dir__`, given the module that holds each name."""

    def get(name: str) -> object:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        home = load(homes[name])
        return home if homes[name] == f"{package}.{name}" else getattr(home, name)

    return get, lambda: sorted({*vars(sys.modules[package]), *homes})
