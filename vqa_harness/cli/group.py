"""Commands whose expected errors are a line or two, and never a traceback."""

import errno
import json
import sys
from typing import Any, NoReturn

import click

from vqa_harness.core.errors import InputError
from vqa_harness.system.console import escape_unencodable_output, messages, printable

INCOMPLETE = 1
BAD_INPUT = 2


class Verb(click.Command):
    """A command whose help lists its options under their headings."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Options": []}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                sections.setdefault(getattr(parameter, "heading", "Options"), []).append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records)


class Command(click.Command):
    def main(self, *args: Any, **kwargs: Any) -> Any:
        escape_unencodable_output()
        return super().main(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with messages():
                return super().invoke(ctx)
        except InputError as error:
            _fail(str(error), BAD_INPUT)
        except BrokenPipeError:
            raise
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            cause = f"{place}{error.strerror or error}."
            if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                _fail(f"{cause} Make room, and the same command goes on from here.", INCOMPLETE)
            _fail(cause, BAD_INPUT)
        except KeyboardInterrupt:
            _fail("Interrupted. The same command goes on where it stopped.", INCOMPLETE)


class Group(Command, click.Group):
    """Its verbs run inside its own `invoke`."""


def _fail(message: str, status: int) -> NoReturn:
    click.echo(f"Error: {printable(message)}", err=True)
    sys.exit(status)


def echo_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))
