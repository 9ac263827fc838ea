"""Scripted checkpoints whose scores fall with difficulty."""

import math
from dataclasses import replace

from tests.support.reports import exact_items, write_run
from vqa_harness.system.files import digest_of

LEVELS = (1, 3, 5, 7, 9)
COLLAPSED = ("region_counting", "tangled_loop_counting")
TASKS = (
    *COLLAPSED,
    *("bounded_face_counting", "singleton_shape_counting"),
    *("stroke_match_counting", "silhouette_match_counting"),
)


def leveled_items(level, per_task=4, tasks=TASKS):
    return [
        replace(
            item,
            id=f"d{level}-{item.id}",
            digest=digest_of([level, item.id]),
            groups={**item.groups, "difficulty": str(level)},
        )
        for item in exact_items(per_task, tasks)
    ]


def checkpoint(breaks_at, collapsed=(), per_task=4):
    """In each task, the share that a logistic curve gives is right, but none where it collapsed."""

    def reply(item, repeat):
        share = 1 / (1 + math.exp(int(item.groups["difficulty"]) - breaks_at))
        is_right = int(item.id.rpartition("-")[2]) < round(share * per_task)
        is_right &= item.groups["task"] not in collapsed
        return f"<answer>{item.answer if is_right else 99}</answer>"

    return reply


def write_grid(folder, reply, levels=LEVELS, model=None):
    for level in levels:
        path, data = folder / f"difficulty-{level}", {"difficulty": level}
        write_run(path, leveled_items(level), reply, model or f"openai:{folder.name}", data)
    return folder
