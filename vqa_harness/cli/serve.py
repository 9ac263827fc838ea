"""The `serve` verb."""

import sys
from typing import Any

import click

from vqa_harness.cli import options
from vqa_harness.cli.app import BenchmarkCli
from vqa_harness.cli.group import INCOMPLETE, Verb
from vqa_harness.cli.run import show_summaries
from vqa_harness.runs.options import RunOptions

USUAL_PORT = 8640
MAX_NAME_CHARS = 80

port_option = click.option(
    "--port", type=click.IntRange(0, 65535), help="The port on 127.0.0.1. 0 takes any free one."
)


def name_option(text: str) -> options.Options:
    return click.option(
        "--name",
        type=_person_name,
        default=_login_name,
        show_default="your login name",
        help=text,
        metavar="NAME",
    )


def _person_name(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME_CHARS or not name.isprintable():
        raise ValueError(f"Give a name of 1 to {MAX_NAME_CHARS} printable characters.")
    return name


def _login_name() -> str:
    import getpass

    try:
        return getpass.getuser()
    except (OSError, KeyError):
        return "anonymous"


def command(cli: BenchmarkCli) -> click.Command:
    @click.command(cls=Verb, epilog=cli.config_help)
    @click.argument("config", default="all")
    @name_option("Who takes the exam. The run's model is human:NAME.")
    @options.flags("Options", RunOptions, only="out")
    @cli.options_for("serve")
    @options.flags("Items", RunOptions, only="limit sample_seed skip_invalid")
    @port_option
    @options.json_option
    def serve(config: str, port: int | None, as_json: bool, **arguments: Any) -> None:
        """Take the exam yourself, in a browser. The same command again resumes."""
        from vqa_harness.web.exam.exam_run import open_exam_run
        from vqa_harness.web.exam.site import Exam
        from vqa_harness.web.server import serve_until_stopped

        benchmark, selection = cli.load(), cli.take_selection(arguments)
        with (
            open_exam_run(benchmark, config, selection, **arguments) as run,
            Exam(run, cli.examiner()).site() as site,
        ):
            click.echo(f"The answers go into {run.folder.path}.", err=True)
            serve_until_stopped(site, port, USUAL_PORT)
        if left := len(run.waiting()):
            # A score so far would tell the person which answers were right.
            click.echo(f"Items left: {left}. The same command goes on with them.", err=True)
            sys.exit(INCOMPLETE)
        show_summaries(benchmark, [(run.folder.path, run.summary())], as_json)

    return serve
