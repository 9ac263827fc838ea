"""The end of a build: the work folder's items as a release, with a card that tells their way."""

import re
import shutil
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

from agentvqa.benchmark import AGENTVQA
from agentvqa.curation.draft import Draft, faults
from agentvqa.curation.draft_records import record_of
from agentvqa.curation.duplicates import exact_key
from agentvqa.curation.funnel import Findings, Funnel, count_funnel, funnel_rows, read_findings
from agentvqa.curation.review.decisions import Standing, read_standings
from agentvqa.data import rows
from vqa_harness.core.errors import InputError, some
from vqa_harness.core.views import SOURCE
from vqa_harness.data.releases.export import ABOUT_ORIGIN, ROWS_PER_SHARD
from vqa_harness.data.releases.manifest import MANIFEST, Manifest
from vqa_harness.data.releases.writer import Shard, seal, write_shard
from vqa_harness.data.repos import LocalRepo, checksum
from vqa_harness.system.console import progress
from vqa_harness.system.files import append_line, digest_of, read_log

RELEASES = "releases.jsonl"
_COMMAND = "build"


def write_release(
    work: Path,
    out: Path,
    *,
    origin: Literal["custom", "demo"] = "custom",
    only: Literal["kept", "verified"] | None = None,
    drop_flagged: bool = False,
) -> Manifest:
    """Release every draft that is not rejected, disputed or an exact duplicate.

    `only` asks for more review than that. `drop_flagged` leaves out the flagged drafts that no
    person kept. An earlier release of this work folder in `out` is replaced, and nothing else is.
    """
    standings = read_standings(work)
    if origin == "demo" and any(standing.decisions for standing in standings.values()):
        raise InputError(f"The demo set is labelled unreviewed, but {work} holds decisions.")
    _check_replaceable(work, out, origin)

    findings = read_findings(work, standings)
    chosen, left_out = _choose(standings, findings, only, drop_flagged)
    if not chosen:
        raise InputError(f"No item is left to release ({_listed(left_out)}). Review more of them.")
    funnel = count_funnel(work, standings, findings)
    made_by = {"command": _COMMAND, "funnel": asdict(funnel), "left_out": left_out}
    named = _named([standing.draft for standing in chosen])

    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".release-", dir=out.resolve().parent) as temporary:
        staged = Path(temporary)
        shards, media = _write_shards(work, staged, named, origin)
        manifest = seal(
            AGENTVQA,
            staged,
            shards,
            origin=origin,
            made_by=made_by,
            about=f"{ABOUT_ORIGIN[origin]}\n\n{_story(funnel, findings, chosen, left_out)}",
            other_files=media,
        )
        episodes = {item_id: draft.id for item_id, draft in named.items()}
        noted = {"out": str(out), "manifest": checksum(staged / MANIFEST), "episodes": episodes}
        append_line(work / RELEASES, noted)
        _move_in(staged, out)
    return manifest


def _choose(
    standings: Mapping[str, Standing], findings: Findings, only: str | None, drop_flagged: bool
) -> tuple[list[Standing], dict[str, int]]:
    """The items to release, and how many are left out for each cause."""
    chosen: dict[tuple[object, ...], Standing] = {}
    left_out = Counter[str]()
    # Of exact twins, the better reviewed one stays.
    for standing in sorted(
        standings.values(), key=lambda s: (s.status != "verified", not s.is_kept)
    ):
        draft, status = standing.draft, standing.status
        if status in ("rejected", "disputed"):
            left_out[status] += 1
        elif (only and not standing.is_kept) or (only == "verified" and status != only):
            left_out[f"not {only}"] += 1
        elif exact_key(draft) in chosen:
            left_out["duplicate"] += 1
        elif drop_flagged and not standing.is_kept and findings.flags[draft.id]:
            left_out["flagged"] += 1
        elif found := faults(draft):
            raise InputError(f"{draft.id}: {found[0]} Repair or reject it with: build curate")
        else:
            chosen[exact_key(draft)] = standing
    return list(chosen.values()), dict(left_out)


def _named(drafts: Sequence[Draft]) -> dict[str, Draft]:
    """By id in the release. An episode's own id, or its place in the order, may tell its answer."""
    by_source = defaultdict(list)
    for draft in sorted(drafts, key=lambda draft: (draft.source, digest_of(draft.id))):
        by_source[draft.source].append(draft)
    for source, members in by_source.items():
        if len(domains := sorted({draft.domain for draft in members})) > 1:
            raise InputError(
                f"The source {source} is in {some(domains)}. Give each its own source."
            )
    return {
        f"{source}-{number}": draft
        for source, members in by_source.items()
        for number, draft in enumerate(members)
    }


def _write_shards(
    work: Path, out: Path, named: Mapping[str, Draft], origin: str
) -> tuple[list[Shard], set[str]]:
    ids_of: dict[Shard, list[str]] = defaultdict(list)
    for item_id, draft in named.items():
        number = int(item_id.rpartition("-")[2]) // ROWS_PER_SHARD
        ids_of[Shard(draft.source, draft.domain, number)].append(item_id)
    media: set[str] = set()

    def stored(ids: Sequence[str]) -> Iterator[dict[str, Any]]:
        for item_id in ids:
            record = record_of(work, named[item_id], item_id, origin)
            row, files = rows.to_stored_row(record, SOURCE, out)
            media.update(files)
            bar.update()
            yield row

    with progress(len(named), "item") as bar:
        for shard, ids in ids_of.items():
            write_shard(
                out / shard.path, stored(ids), rows.features(frame_times=False).arrow_schema
            )
    return list(ids_of), media


def _story(
    funnel: Funnel, findings: Findings, chosen: Sequence[Standing], left_out: Mapping[str, int]
) -> str:
    released = f"{len(chosen)} released." + f" Left out: {_listed(left_out)}." * bool(left_out)
    table = [*funnel_rows(funnel), ("Release", "ran", released)]
    screened = sum(s.draft.id in findings.opinions for s in chosen)
    kept, verified = sum(s.is_kept for s in chosen), sum(s.status == "verified" for s in chosen)
    unheeded = sum(not s.is_kept and bool(findings.flags[s.draft.id]) for s in chosen)
    return (
        "## How the items were made\n\nThey were built with `agentvqa build`.\n\n"
        "| stage | state | outcome |\n|---|---|---|\n"
        + "".join(f"| {' | '.join(map(_as_text, row))} |\n" for row in table)
        + f"\nOf the {len(chosen)} released items, models screened {screened}, a person kept "
        f"{kept}, and a person verified {verified}."
        + f" {unheeded} are flagged, and no person has kept them."
        * bool(unheeded)
    )


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count} {cause}" for cause, count in counts.items())


def _as_text(cell: str) -> str:
    """A model's name is the user's text, and must not become Markdown."""
    return re.sub(r"([\\`*_\[\]<>|&])", r"\\\1", " ".join(cell.split()))


def _check_replaceable(work: Path, out: Path, origin: str) -> None:
    if not out.exists() or (out.is_dir() and not any(out.iterdir())):
        return
    foreign = InputError(f"{out} holds something other than this build. Choose an empty folder.")
    if not (out / MANIFEST).is_file():
        raise foreign
    manifest = Manifest.read(LocalRepo.at(out), "agentvqa")
    written = {line["manifest"] for _, line in read_log(work / RELEASES)}
    # The demo set comes from a new work folder each time.
    is_demo = origin == manifest.origin == "demo" and manifest.made_by.get("command") == _COMMAND
    if not is_demo and checksum(out / MANIFEST) not in written:
        raise foreign
    files = {path.relative_to(out).as_posix(): path for path in out.rglob("*") if not path.is_dir()}
    del files[MANIFEST]
    if theirs := [
        name for name, path in files.items() if checksum(path) != manifest.files.get(name)
    ]:
        raise InputError(
            f"{out} has changed since its release ({some(sorted(theirs), 3)}). "
            "Choose an empty folder."
        )


def _move_in(staged: Path, out: Path) -> None:
    """The folder itself stays, as it may be a link or where the user stands."""
    out.mkdir(exist_ok=True)
    for old in list(out.iterdir()):
        if old.is_dir():
            shutil.rmtree(old)
    for new in sorted(staged.iterdir(), key=lambda path: path.name != MANIFEST):
        shutil.move(new, out / new.name)
