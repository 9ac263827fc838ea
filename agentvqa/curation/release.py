"""The end of a build: the work folder's items as a release, with a card that tells their way."""

import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import Literal

from agentvqa.benchmark import AGENTVQA
from agentvqa.curation.decisions import ReviewState, read_states
from agentvqa.curation.draft import Draft, faults
from agentvqa.curation.draft_records import item_set
from agentvqa.curation.funnel import Funnel, count_funnel, funnel_rows
from agentvqa.curation.screen.duplicates import exact_key
from agentvqa.curation.screen.flags import BLOCKING, FLAGS, Findings, read_findings
from agentvqa.curation.work import all_drafts, episode_rows
from vqa_harness.core.errors import InputError, some
from vqa_harness.data.releases.export import ABOUT_ORIGIN, write_items
from vqa_harness.data.releases.manifest import MANIFEST, Manifest
from vqa_harness.data.repos import LocalRepo, checksum
from vqa_harness.system.files import append_line, digest_of, read_log

RELEASES = "releases.jsonl"
_COMMAND = "build"
_LITTER = re.compile(r"\.DS_Store|\._.*|Thumbs\.db|desktop\.ini")


def write_release(
    work: Path,
    out: Path,
    *,
    origin: Literal["custom", "demo"] = "custom",
    only: Literal["kept", "verified"] | None = None,
    drop_flagged: bool = False,
) -> Manifest:
    """Release every draft that is not rejected, disputed, an exact duplicate or in doubt.

    `only` asks for more review than that. `drop_flagged` leaves out the flagged drafts that no
    person kept. An earlier release of this work folder in `out` is replaced, and nothing else is.
    """
    states = read_states(work)
    if origin == "demo" and any(state.decisions for state in states.values()):
        raise InputError(f"The demo set is labelled unreviewed, but {work} holds decisions.")
    _check_replaceable(work, out, origin)

    findings = read_findings(work, states)
    chosen, left_out = _choose(states, findings, only, drop_flagged)
    if stale := {d.id for d in all_drafts(work)} & episode_rows(work).keys() - states.keys():
        left_out["corrected and not constructed anew"] = len(stale)
    if not chosen:
        raise InputError(f"No item is left to release ({_listed(left_out)}). Review more of them.")
    funnel = count_funnel(work, states, findings)
    made_by = {"command": _COMMAND, "funnel": asdict(funnel), "left_out": left_out}
    named = _named([state.draft for state in chosen])

    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".release-", dir=out.resolve().parent) as temporary:
        staged = Path(temporary)
        about = f"{ABOUT_ORIGIN[origin]}\n\n{_story(funnel, findings, chosen, left_out)}"
        manifest = write_items(
            AGENTVQA, item_set(work, named, origin, public=True), staged, made_by, about=about
        )
        episodes = {item_id: draft.id for item_id, draft in named.items()}
        noted = {"out": str(out), "manifest": checksum(staged / MANIFEST), "episodes": episodes}
        append_line(work / RELEASES, noted)
        _move_in(staged, out)
    return manifest


def _choose(
    states: Mapping[str, ReviewState], findings: Findings, only: str | None, drop_flagged: bool
) -> tuple[list[ReviewState], dict[str, int]]:
    """The items to release, and how many are left out for each cause."""
    chosen: dict[tuple[object, ...], ReviewState] = {}
    left_out = Counter[str]()
    # Of exact twins, the better reviewed one stays.
    for state in sorted(states.values(), key=lambda s: (s.status != "verified", not s.is_kept)):
        draft, status = state.draft, state.status
        doubts = [flag.kind for flag in findings.flags[draft.id] if flag.kind in BLOCKING]
        if status in ("rejected", "disputed"):
            left_out[status] += 1
        elif doubts:
            left_out[FLAGS[doubts[0]]] += 1
        elif (only and not state.is_kept) or (only == "verified" and status != only):
            left_out[f"not {only}"] += 1
        elif exact_key(draft) in chosen:
            left_out["duplicate"] += 1
        elif drop_flagged and not state.is_kept and findings.flags[draft.id]:
            left_out["flagged"] += 1
        elif found := faults(draft):
            raise InputError(f"{draft.id}: {found[0]} Repair or reject it with: build curate")
        else:
            chosen[exact_key(draft)] = state
    return list(chosen.values()), dict(left_out)


def _named(drafts: Sequence[Draft]) -> dict[str, Draft]:
    """By id in the release. An episode's own id, or its place in the order, may tell its answer."""
    named: dict[str, Draft] = {}
    shuffled = sorted(drafts, key=lambda draft: (draft.source, digest_of(draft.id)))
    for source, group in groupby(shuffled, key=lambda draft: draft.source):
        members = {f"{source}-{number}": draft for number, draft in enumerate(group)}
        if len(domains := sorted({draft.domain for draft in members.values()})) > 1:
            raise InputError(
                f"The source {source} is in {some(domains)}. Give each its own source."
            )
        named |= members
    return named


def _story(
    funnel: Funnel, findings: Findings, chosen: Sequence[ReviewState], left_out: Mapping[str, int]
) -> str:
    released = f"{len(chosen)} released." + f" Left out: {_listed(left_out)}." * bool(left_out)
    table = [*funnel_rows(funnel), ("Release", "ran", released)]
    screened = sum(bool(findings.screened_by(s.draft.id)) for s in chosen)
    kept, verified = sum(s.is_kept for s in chosen), sum(s.status == "verified" for s in chosen)
    unheeded = sum(not s.is_kept and bool(findings.flags[s.draft.id]) for s in chosen)
    return (
        "## How the items were made\n\nThey were built with `agentvqa build`.\n\n"
        "| stage | state | outcome |\n|---|---|---|\n"
        + "".join(f"| {' | '.join(map(_as_text, row))} |\n" for row in table)
        + f"\nOf the {len(chosen)} released items, models screened {screened}, a person kept "
        f"{kept}, and a person verified {verified}."
        + f" {unheeded} are flagged, and no person has kept them." * bool(unheeded)
        + _about_steps([state.draft for state in chosen])
    )


def _about_steps(drafts: Sequence[Draft]) -> str:
    steps = [(d.source, d.step) for d in drafts if d.step and d.step.trajectory]
    trajectories = len({(source, step.trajectory) for source, step in steps})
    failed = sum(step.succeeded is False for _, step in steps)
    radii = Counter(draft.radius for draft in drafts if draft.radius)
    sentences = [
        *[f"{len(steps)} are steps of logged trajectories, {trajectories} in all."] * bool(steps),
        *[f"{failed} are from trajectories that failed, so their keys may be wrong."]
        * bool(failed),
        *(
            f"For {count} the log has no box, and the target is a radius of {radius} pixels "
            "around the logged point."
            for radius, count in sorted(radii.items())
        ),
    ]
    return "".join(f" {sentence}" for sentence in sentences)


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count} {cause}" for cause, count in counts.items())


def _as_text(cell: str) -> str:
    """A model's name is the user's text, and must not become Markdown."""
    return re.sub(r"([\\`*_\[\]<>|&])", r"\\\1", " ".join(cell.split()))


def _check_replaceable(work: Path, out: Path, origin: str) -> None:
    if not out.exists() or (out.is_dir() and not _files_in(out)):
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
    files = _files_in(out)
    del files[MANIFEST]
    if theirs := [
        name for name, path in files.items() if checksum(path) != manifest.files.get(name)
    ]:
        raise InputError(
            f"{out} has changed since its release ({some(sorted(theirs), 3)}). "
            "Choose an empty folder."
        )


def _files_in(out: Path) -> dict[str, Path]:
    """Without what file managers leave behind, and hidden entries at the top, such as `.git`."""
    paths = (path for top in out.glob("[!.]*") for path in (top, *top.rglob("*")))
    return {
        path.relative_to(out).as_posix(): path
        for path in paths
        if not path.is_dir() and not _LITTER.fullmatch(path.name)
    }


def _move_in(staged: Path, out: Path) -> None:
    """The folder itself stays, as it may be a link or where the user stands."""
    out.mkdir(exist_ok=True)
    for old in list(out.glob("[!.]*")):
        if old.is_dir():
            shutil.rmtree(old)
    for new in sorted(staged.iterdir(), key=lambda path: path.name != MANIFEST):
        shutil.move(new, out / new.name)
