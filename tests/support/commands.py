"""Calling the two commands, in this process or in another."""

import importlib
import json
import subprocess
import sys

from click.testing import CliRunner


def invoke(*arguments):
    """`invoke("agentvqa", "list")` gives a result with `exit_code`, `stdout` and `stderr`."""
    main = importlib.import_module(f"{arguments[0]}.cli").main
    return CliRunner().invoke(main, [str(a) for a in arguments[1:]], catch_exceptions=False)


def python(code, cwd, **options):
    """What a program prints in a new interpreter."""
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=cwd, capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout.strip()


def lines_of(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]
