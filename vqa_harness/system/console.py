"""Messages and progress bars, on standard error."""

import io
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from tqdm import tqdm

_LOGGERS = ("vqa_harness", "agentvqa", "activevision")
# A log file gets a line for each refresh of a bar, so it gets few.
LOG_REFRESH_S = 10.0


class _AboveBars(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tqdm.write(printable(self.format(record)), file=sys.stderr)


@contextmanager
def messages() -> Iterator[None]:
    """Show this package's messages, except from a logger that the caller has set up."""
    loggers = [logging.getLogger(name) for name in _LOGGERS]
    loggers = [logger for logger in loggers if not logger.handlers and not logger.level]
    handler = _AboveBars()
    for logger in loggers:
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
        logger.propagate = False
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeHandler(handler)
            logger.setLevel(logging.NOTSET)
            logger.propagate = True


def escape_unencodable_output() -> None:
    """Redirected output on Windows is in cp1252, which lacks "ρ", "→" and most names."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def progress(total: int | None, unit: str, done: int = 0) -> "tqdm[NoReturn]":
    refresh_s = 0.1 if sys.stderr.isatty() or "ipykernel" in sys.modules else LOG_REFRESH_S
    return tqdm(total=total, initial=done, unit=unit, mininterval=refresh_s, dynamic_ncols=True)


def printable(text: str) -> str:
    """Text from items and servers must not steer the terminal."""
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)


def dollars(cost: float | None) -> str:
    if cost is None:
        return "unknown"
    return f"${cost:.4f}" if 0 < cost < 1 else f"${cost:.2f}"
