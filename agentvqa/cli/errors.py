"""The `errors` command."""

import sys
from pathlib import Path
from typing import Any

import click

from vqa_harness.cli import options
from vqa_harness.cli.group import INCOMPLETE
from vqa_harness.cli.report import naming_damage
from vqa_harness.core.errors import InputError, whole_number


@click.command()
@click.argument("run", type=options.PATH)
@click.option("--model", metavar="SPEC", help="The model that sorts the wrong answers.")
@click.option("--effort", help="Its reasoning effort.")
@click.option(
    "--small-pictures", is_flag=True, help="Show it the run's own pictures, not the items' media."
)
@options.model_options
@click.option(
    "--sample", type=int, metavar="N", help="Write a CSV of so many, for a person to label."
)
@click.option("--out", type=options.PATH, help="That CSV.  [default: RUN/error_sample.csv]")
@click.option(
    "--labels", type=options.PATH, metavar="FILE", help="Store the kinds that a person filled in."
)
def errors(
    run: Path,
    small_pictures: bool,
    sample: int | None,
    out: Path | None,
    labels: Path | None,
    **arguments: Any,
) -> None:
    """Sort a run's wrong answers into kinds, with a reason for each.

    The labels go into the run folder and its report. The same command again resumes. To check
    them, write a --sample, fill in its kind column, and give it back with --labels.
    """
    from agentvqa.analyses.errors import sample as sampling
    from agentvqa.analyses.errors.classify import sort_errors
    from agentvqa.analyses.errors.labels import KINDS
    from agentvqa.analyses.errors.shares import error_kinds
    from agentvqa.benchmark import AGENTVQA
    from vqa_harness.api import finish
    from vqa_harness.report.runs import open_run
    from vqa_harness.runs.options import ModelOptions
    from vqa_harness.runs.store.folder import REPORT, RunFolder
    from vqa_harness.system.console import dollars, printable

    if [arguments["model"], sample, labels].count(None) != 2:
        raise InputError("Give one of --model SPEC, --sample N and --labels FILE.")
    if out and sample is None:
        raise InputError("--out is for --sample. Labels are stored in the run folder.")
    folder, complete = RunFolder(run), True
    folder.info(AGENTVQA.name)
    with naming_damage(AGENTVQA, [folder]):
        if sample is not None:
            path = out or run / sampling.SAMPLE
            size = sampling.write_sample(folder, whole_number("sample", sample, 1), path)
            click.echo(f"Wrote {size} wrong answers to {path}. Fill in its kind column with:")
            click.echo("\n".join(f"  {kind}: {meaning}" for kind, meaning in KINDS.items()))
            click.echo("Then give it to this command with --labels.")
            return
        with folder.locked():
            if labels:
                click.echo(f"A person's labels, stored: {sampling.read_sample(folder, labels)}.")
            else:
                done = sort_errors(AGENTVQA, folder, ModelOptions.parse(arguments), small_pictures)
                complete = done.labelled == done.wrong
                click.echo(
                    f"Labelled {done.labelled} of {done.wrong} wrong answers. "
                    f"Cost: {dollars(done.cost)}."
                )
                if not complete:
                    click.echo(
                        printable(
                            f"INCOMPLETE. {done.stopped or 'The same command asks for the rest.'}"
                        )
                    )
            summary = finish(AGENTVQA, folder)
        for finding in error_kinds([open_run(AGENTVQA, folder, summary)]).findings:
            click.echo(printable(finding))
    click.echo(f"Report: {run / REPORT}")
    if not complete:
        sys.exit(INCOMPLETE)
