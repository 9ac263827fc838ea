"""The pictures of a page's items at full size, in a folder beside it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from vqa_harness.media import pictures
from vqa_harness.report.build import Report
from vqa_harness.report.html.cards import ItemKey, listing
from vqa_harness.report.runs import Run
from vqa_harness.runs.plan import blind
from vqa_harness.runs.reopen import prompt_options_of, reopened
from vqa_harness.system.console import progress
from vqa_harness.system.files import digest_of, write_bytes
from vqa_harness.system.prefetch import prefetch

QUALITY = 90


def write_full_pictures(report: Report, page: Path) -> dict[ItemKey, dict[str, str]]:
    """Returns their addresses, relative to the page."""
    folder = page.with_name(f"{page.stem}_pictures")

    def write(run: Run, digest: str, load: Callable[[], Any]) -> tuple[ItemKey, dict[str, str]]:
        variant = blind(prompt_options_of(report.benchmark, run.info))
        prepared = report.benchmark.prompter.prepare(load(), [variant])
        key, addresses = (run.origin, digest), {}
        for kind, image in (("picture", prepared.picture), ("solution", prepared.solution)):
            if image:
                name = f"{digest_of(key)[:20]}-{kind}.jpg"
                write_bytes(folder / name, pictures.encode(image, "jpeg", QUALITY).data)
                addresses[kind] = f"{quote(folder.name)}/{name}"
        return key, addresses

    wanted = set(listing(report.runs).keys)
    written: dict[ItemKey, dict[str, str]] = {}
    with progress(len(wanted), "item") as bar:
        for run in (part for pool in report.runs for part in pool.parts):
            lacking = wanted - written.keys()
            digests = {
                i.id: i.digest for i in run.folder.items() if (run.origin, i.digest) in lacking
            }
            loads = reopened(report.benchmark, run.info, digests) if digests else ()
            for key, addresses in prefetch(partial(write, run, digests[i], f) for i, f in loads):
                bar.update(key not in written)
                written[key] = addresses
    return written
