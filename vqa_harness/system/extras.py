"""Optional dependencies."""

import importlib.util

from vqa_harness.core.errors import MissingExtraError


def require(extra: str, *modules: str) -> None:
    """Raise one line with the install command unless every module is installed."""
    for module in modules:
        try:
            found = importlib.util.find_spec(module) is not None
        except (ModuleNotFoundError, ValueError):
            found = False
        if not found:
            raise MissingExtraError(
                f'{module} is not installed. In a clone of agentvqa, run: pip install ".[{extra}]"'
            )
