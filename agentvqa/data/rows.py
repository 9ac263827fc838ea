"""Reading rows in our layout: those that a dataset gives, and those that a release stores."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from agentvqa.data import cells
from agentvqa.data.published import OFFLINE_ADVICE
from agentvqa.data.records import Record, reading_field
from agentvqa.data.sources import DOMAINS
from agentvqa.data.videos import Video, locate_video
from agentvqa.scoring.actions.steps import Step
from vqa_harness.core.errors import InputError, unknown_name
from vqa_harness.core.target import Target
from vqa_harness.core.views import find_view, points_in
from vqa_harness.data.releases.reader import Release
from vqa_harness.data.repos import Repo


def features(extra_columns: Collection[str]) -> Any:
    import datasets

    text, number = datasets.Value("string"), datasets.Value("int32")
    flag = datasets.Value("bool")
    # A plain list means a list column in every supported version of datasets.
    region = {"box": [number], "runs": [number]}
    optional = {
        "frame_times": [datasets.Value("float64")],
        "trajectory": text,
        "step": number,
        "steps": number,
        "succeeded": flag,
        "actions": [{"action": text, "target": region, "end_target": region}],
        "history_has_points": flag,
    }
    return datasets.Features(
        {
            **dict.fromkeys(("id", "source", "domain", "question"), text),
            "options": [text],
            **dict.fromkeys(("answer", "episode_goal", "action_history"), text),
            "images": [datasets.Image()],
            "video": text,
            "width": number,
            "height": number,
            "has_points": flag,
            "coordinates": text,
            "target": region,
            **dict.fromkeys(("prompt", "origin", "digest"), text),
            **{name: kind for name, kind in optional.items() if name in extra_columns},
        }
    )


def from_stored_row(release: Release, source: str, index: int, row: Mapping[str, Any]) -> Record:
    record = replace(from_row(row, release.repo, source, index), origin=release.origin)
    with record.reading("coordinates"):
        if record.view.name != (stated := release.manifest.coordinates or "source"):
            raise InputError(f"{record.view.name}, but the manifest says {stated}")
    return record if release.intact and record.digest else record.with_digest()


def from_row(
    row: Mapping[str, Any],
    repo: Repo | None = None,
    source: str | None = None,
    index: int | None = None,
) -> Record:
    """Parse a dataset row or, with the `repo` that holds its media, a release's row."""
    source = source or str(row.get("source"))
    reading = partial(reading_field, source, str(row.get("id")) if index is None else index)
    texts: dict[str, Any] = {}
    for column in ("id", "domain", "question", "answer"):
        with reading(column):
            texts[column] = cells.required_text(row.get(column))
    for column in ("episode_goal", "action_history", "origin", "digest"):
        with reading(column):
            texts[column] = cells.optional_text(row.get(column))
    with reading("domain"):
        if texts["domain"] not in DOMAINS:
            raise unknown_name("domain", texts["domain"], DOMAINS)
    with reading("options"):
        listed = row.get("options")
        options = tuple(
            map(cells.required_text, listed if isinstance(listed, list | tuple) else ())
        )
        cells.check_option_count(len(options))
    with reading("answer"):
        if texts["answer"] not in list(ascii_uppercase[: len(options)]):
            raise InputError(f"{texts['answer']!r} is not among the {len(options)} options")
    with reading("coordinates"):
        view = find_view(row.get("coordinates") or "source")
    with reading("video"):
        video = None
        if cell := row.get("video"):
            video = locate_video(cell, repo, OFFLINE_ADVICE) if repo else Video.of_file(Path(cell))
    with reading("images"):
        images = tuple(cells.still(cell, repo) for cell in row.get("images") or ())
        if bool(images) == bool(video):
            raise InputError("a row needs either images or a video")
    with reading("frame_times"):
        frame_times = tuple(row.get("frame_times") or ())
        if frame_times and len(frame_times) != len(images):
            raise InputError(f"{len(frame_times)} times for {len(images)} frames")
    with reading("target"):
        target = Target.from_json(row["target"]) if (row.get("target") or {}).get("box") else None
    with reading("width"):
        size = (row.get("width") or 0, row.get("height") or 0)
        if not all(isinstance(side, int) and side > 0 for side in size):
            raise InputError(f"{size[0]!r} by {size[1]!r} is not a size")
    with reading("actions"):
        step = Step.from_json(row)
    with reading("has_points"):
        if step and step.actions:
            if not row.get("has_points"):
                raise InputError("it must be true for a whole action")
        elif row.get("has_points") and not any(map(points_in, options)):
            raise InputError("it is true, but no option holds a point")
    return Record(
        **texts,
        source=source,
        options=options,
        images=images,
        video=video,
        frame_times=frame_times,
        size=size,
        has_points=bool(row.get("has_points")),
        view=view,
        target=target,
        step=step,
        history_has_points=bool(row.get("history_has_points")),
        row=index,
    )
