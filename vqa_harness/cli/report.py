"""The `report` verb."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from vqa_harness.cli import options
from vqa_harness.cli.app import BenchmarkCli
from vqa_harness.cli.group import echo_json
from vqa_harness.core.errors import InputError

if TYPE_CHECKING:
    from vqa_harness.core.benchmark import Benchmark
    from vqa_harness.runs.store.folder import RunFolder


def command(cli: BenchmarkCli) -> click.Command:
    @click.command()
    @click.argument("paths", metavar="RUN...", nargs=-1, type=options.PATH)
    @click.option(
        "--out", type=options.PATH, help="The page.  [default: report.html, in RUN if there is one]"
    )
    @click.option(
        "--ranks",
        type=options.PATH,
        metavar="FILE",
        help="Models' scores on other benchmarks, to measure rank agreement with.",
    )
    @click.option("--full-pictures", is_flag=True, help="Put full pictures beside the page.")
    @click.option("--csv", type=options.PATH, metavar="DIR", help="Also write each table as CSV.")
    @click.option("--markdown", is_flag=True, help="Print the tables as Markdown.")
    @click.option("--latex", is_flag=True, help="Print models by task or source as LaTeX.")
    @options.json_option
    def report(
        paths: Sequence[Path],
        out: Path | None,
        ranks: Path | None,
        full_pictures: bool,
        csv: Path | None,
        markdown: bool,
        latex: bool,
        as_json: bool,
    ) -> None:
        """Write one page for a run, or for a comparison of several.

        Each RUN is a run folder, or a folder of them. One model's runs on separate items are
        pooled. With --ranks and no RUN, the other benchmarks are set against the published figures.
        """
        from vqa_harness.report import exports
        from vqa_harness.report.build import build
        from vqa_harness.report.html.full_pictures import write_full_pictures
        from vqa_harness.report.html.page import write_page
        from vqa_harness.report.latex import latex_tables
        from vqa_harness.report.runs import folders_at, open_run
        from vqa_harness.report.sections.ranks import read_scores
        from vqa_harness.runs.store.folder import REPORT

        if not (paths or ranks):
            raise InputError("Name at least one run folder, as in: report runs/a runs/b.")
        if markdown + latex + as_json > 1:
            raise InputError("--markdown, --latex and --json each print the tables. Choose one.")
        page = out or (paths[0] / REPORT if len(paths) == 1 else Path(REPORT))
        if page.suffix.lower() not in (".html", ".htm") or page.is_dir():
            raise InputError(
                f"--out is the page, so it must be a file that ends in .html, not {page}.\n"
                "For other formats, use --csv DIR, --markdown, --latex or --json."
            )
        benchmark, folders = cli.load(), folders_at(paths, cli.name)
        other = read_scores(ranks) if ranks else None
        with naming_damage(benchmark, folders):
            built = build(benchmark, [open_run(benchmark, folder) for folder in folders], other)
            write_page(built, page, write_full_pictures(built, page) if full_pictures else {})
            if csv:
                exports.write_csv(built, csv)
        if as_json:
            echo_json(exports.to_json(built))
        elif latex:
            click.echo(latex_tables(built))
        else:
            click.echo(exports.markdown(built) if markdown else exports.terminal_text(built))
        click.echo(f"Report: {page}", err=as_json or markdown or latex)

    return report


@contextmanager
def naming_damage(benchmark: "Benchmark[Any]", folders: Sequence["RunFolder"]) -> Iterator[None]:
    """Checking every line of a run is slow, so it is done only once something has gone wrong."""
    from vqa_harness.runs.store.validation import run_faults

    try:
        yield
    except InputError:
        raise
    except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError):
        for folder in folders:
            if faults := run_faults(benchmark, folder):
                raise InputError(
                    f"{faults[0]}\n`validate {folder.path}` lists every fault."
                ) from None
        raise
