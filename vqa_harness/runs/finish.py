"""The end of every run: reading its replies, and writing its summary and its page."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from vqa_harness.core.benchmark import Benchmark
from vqa_harness.report.build import build
from vqa_harness.report.html.page import write_page
from vqa_harness.report.runs import open_run
from vqa_harness.runs.store.folder import REPLIES, REPORT, SUMMARY, RunFolder
from vqa_harness.runs.store.summary import summarise
from vqa_harness.system.files import json_line, replacing, write_json


def finish(benchmark: Benchmark[Any], folder: RunFolder) -> dict[str, Any]:
    """The caller holds the folder's lock."""
    summary = summarise(benchmark, folder)
    write_json(folder.path / SUMMARY, summary)
    write_page(build(benchmark, [open_run(benchmark, folder, summary)]), folder.path / REPORT)
    return summary


def finish_sweep(
    benchmark: Benchmark[Any], runs: Sequence[tuple[RunFolder, dict[str, Any]]]
) -> Path:
    """Write the page that compares the arms, beside their folders."""
    page = runs[0][0].path.parent / REPORT
    write_page(build(benchmark, [open_run(benchmark, *run) for run in runs]), page)
    return page


def read_anew(benchmark: Benchmark[Any], folder: RunFolder) -> int:
    """Judge the raw replies with this version's readers. Returns how many verdicts changed."""
    items = {item.id: item for item in folder.items()}
    changed = 0
    with replacing(folder.path / REPLIES) as temporary, temporary.open("wb") as file:
        for old in folder.log():
            new = old.judged(benchmark, items[old.id]) if old.id in items else old
            changed += new.correct != old.correct
            file.write(json_line(vars(new)))
    return changed
