"""A report as one HTML file that needs nothing else."""

import base64
import hashlib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from pathlib import Path
from types import MappingProxyType

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup

from vqa_harness.report import content
from vqa_harness.report.build import Report
from vqa_harness.report.html import cards, chart_layout
from vqa_harness.report.html.fitting import script_json
from vqa_harness.report.sections.scores import group_column
from vqa_harness.runs.summary_text import ORIGIN_WORDS
from vqa_harness.system.files import replacing
from vqa_harness.version import VERSION

# As many as the style sheet has.
COLOURS = 8


def write_page(
    report: Report,
    path: Path,
    full: Mapping[cards.ItemKey, Mapping[str, str]] = MappingProxyType({}),
) -> None:
    """`full` holds the addresses of the full pictures, relative to the page."""
    runs, listed = report.runs, cards.listing(report.runs)
    style, script = _asset("page.css"), _asset("replay.js") + _asset("items.js")
    pictures = "data: 'self' file:" if full else "data:"
    policy = (
        f"default-src 'none'; img-src {pictures}; "
        f"style-src {_hashed(style)}; script-src {_hashed(script)}; "
        "base-uri 'none'; form-action 'none'"
    )
    pieces = (
        _templates()
        .get_template("page.html.jinja")
        .generate(
            report=report,
            policy=policy,
            style=Markup(style),
            script=Markup(script),
            colours={run.label: number % COLOURS for number, run in enumerate(runs)},
            groups=[group_column(key) for key in report.benchmark.breakdowns],
            listing=listed,
            cards=cards.cards(report.benchmark.analyses, runs, listed, full),
        )
    )
    with (
        replacing(path) as temporary,
        temporary.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file,
    ):
        file.writelines(pieces)


def _asset(name: str) -> str:
    return (files("vqa_harness.report.html") / "assets" / name).read_text(encoding="utf-8")


def _hashed(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=FunctionLoader(_asset),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {
        "content": content,
        "chart_layout": chart_layout,
        "origin_words": ORIGIN_WORDS,
        "version": VERSION,
    }
    templates.filters["script_json"] = lambda value: Markup(script_json(value))
    return templates
