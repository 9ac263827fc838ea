"""The steps of a conversation or an episode, as the page's script takes them."""

from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

from vqa_harness.report.html import thumbnails
from vqa_harness.report.html.fitting import allowance, clipped, page_bytes
from vqa_harness.runs.store.folder import RunFolder
from vqa_harness.runs.store.records import Step

MAX_LINE_BYTES = 200
# The key of what a model said, and the sign that it was cut.
SAID_BYTES = 20
DIGITS = 3
NO_ROOM = -1


def replay(
    steps: Sequence[Step], folder: RunFolder, views: list[Path], most_bytes: int, most_views: int
) -> dict[str, Any]:
    """The first steps that fit. Their pictures are added to `views`, the first error's first."""
    bare = [_bare(step) for step in steps]
    totals = accumulate(page_bytes(each) + SAID_BYTES for each in bare)
    sizes = [total for total in totals if total <= most_bytes]
    kept, bare = steps[: len(sizes)], bare[: len(sizes)]

    first_error = [step for step in steps if step.fault][:1]
    places: dict[str | None, int] = {}
    for path in list(dict.fromkeys(s.picture for s in (*first_error, *kept) if s.picture))[
        :most_views
    ]:
        if file := thumbnails.stored(folder, path):
            places[path] = len(views)
            views.append(file)

    most = allowance((page_bytes(s.said) for s in kept), most_bytes - max(sizes, default=0))
    for step, shown in zip(kept, bare, strict=True):
        if step.picture:
            shown["view"] = places.get(step.picture, NO_ROOM)
        if step.said:
            shown["said"] = clipped(step.said, most)
    goal = steps[0].goal and clipped(steps[0].goal, 2 * MAX_LINE_BYTES)
    return {"steps": bare, "more_steps": len(steps) - len(kept) or None, "goal": goal}


def _bare(step: Step) -> dict[str, Any]:
    boxes, points = (
        [[round(share, DIGITS) for share in place] for place in places]
        for places in (step.boxes, step.points)
    )
    action, fault = (clipped(text or "", MAX_LINE_BYTES) for text in (step.action, step.fault))
    values = {"action": action, "boxes": boxes, "points": points, "fault": fault}
    return {name: value for name, value in values.items() if value}
