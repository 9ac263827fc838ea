"""Run folders of scripted contestants, written without asking anything, and their reports."""

import json
from dataclasses import dataclass, replace
from random import Random

from activevision.benchmark import ACTIVEVISION
from activevision.tasks import FAMILY_OF, TASKS
from agentvqa.benchmark import AGENTVQA
from agentvqa.data.records import Record
from agentvqa.data.rows import features
from agentvqa.data.sources import SOURCES
from tests.support.commands import invoke
from tests.support.copies import png
from vqa_harness.core.item import Item
from vqa_harness.core.target import Target
from vqa_harness.data.releases.writer import Shard, seal, write_shard
from vqa_harness.runs.store.folder import RunFolder
from vqa_harness.runs.store.records import Attempt, RunInfo
from vqa_harness.system.files import digest_of, json_line


def choice_items(count, sources=("aitw", "atari"), origin="custom", start=0, **fields):
    """The answer to item k is option k mod 4, and its question ends in k."""
    return [
        Item(
            id=f"item-{k}",
            digest=digest_of(k),
            origin=origin,
            groups={"domain": SOURCES[source].domain, "source": source},
            question=f"Which is number {k}",
            prompt=f"Which is number {k}",
            answer="ABCD"[k % 4],
            answer_type="choice",
            chance=0.25,
            **{"options": ("w", "x", "y", "z"), **fields},
        )
        for k in range(start, start + count)
        for source in [sources[k % len(sources)]]
    ]


def exact_items(per_task, tasks=TASKS, origin="generated"):
    """Answers are drawn from each task's own answers, but no scene is made."""
    items = []
    for task in tasks:
        for k in range(per_task):
            groups = {"category": FAMILY_OF[task], "task": task}
            blank = Item(f"{task}-{k}", digest_of([task, k]), origin, groups, "Q", "Q", "", "", 0)
            answer = ACTIVEVISION.scorer.guess(blank, Random(blank.id))
            typed = {"answer_type": TASKS[task].answer_type, "chance": TASKS[task].chance()}
            items.append(replace(blank, answer=answer, **typed))
    return items


def number_of(item):
    return int(item.question.rpartition(" ")[2])


def right_on(is_right):
    """A contestant that gets item k right if `is_right(k)`, and else picks the next letter."""

    def reply(item, repeat):
        return item.answer if is_right(number_of(item)) else chr(65 + (ord(item.answer) - 64) % 4)

    return reply


def write_run(path, items, reply, model="openai:a", data=None, each=None, left_out=(), **settings):
    """`reply(item, repeat)` gives a text, or an attempt's fields. `each` holds more for all."""
    benchmark = ACTIVEVISION if items and "task" in items[0].groups else AGENTVQA
    data = {"config": "all", "origin": items[0].origin if items else "custom", **(data or {})}
    planned = len(items) + len(left_out)
    info = RunInfo(benchmark.name, model, data, settings, planned, left_out=list(left_out))
    RunFolder(path).write_info(info)
    (path / "items.jsonl").write_bytes(b"".join(json_line(item.to_json()) for item in items))
    with (path / "replies.jsonl").open("wb") as log:
        for item in items:
            for repeat, steps in info.attempts_for(item):
                said = reply(item.rotated(steps), repeat)
                fields = {"prompt": item.prompt, **(each or {})}
                fields |= said if isinstance(said, dict) else {"reply": said}
                attempt = Attempt(item.id, repeat, steps, **fields).judged(benchmark.scorer, item)
                log.write(json_line(attempt.to_json()))
    return path


@dataclass(frozen=True)
class Reported:
    verdict: str
    findings: dict
    tables: dict
    runs: list
    page: str

    def row(self, table, **cells):
        (found,) = [row for row in self.tables[table] if cells.items() <= row.items()]
        return found


def report(first, *arguments):
    """What `report --json` prints for these runs and options, with the page that it wrote."""
    command = json.loads(next(first.glob("**/run.json")).read_text())["benchmark"]
    page = first.parent / "page.html"
    result = invoke(command, "report", first, *arguments, "--json", "--out", page)
    assert result.exit_code == 0, result.stderr
    printed = json.loads(result.stdout)
    del printed["benchmark"]
    return Reported(**printed, page=page.read_text(encoding="utf-8"))


def write_pointing_release(folder, count=8):
    """Items of 400×200 pixels. Even ones have a target around the right point, at [100, 50]."""
    spots = ["Tap [100, 50]", "Tap [300, 50]", "Tap [100, 150]", "Tap [300, 150]"]
    records = [
        Record(
            f"screens-{k}",
            "screens",
            "web",
            f"Which is number {k}",
            tuple(spots[-(k % 4) :] + spots[: -(k % 4)]),
            "ABCD"[k % 4],
            "custom",
            images=(png((400, 200)),),
            size=(400, 200),
            has_points=True,
            target=None if k % 2 else Target((80, 30, 120, 70)),
        ).with_digest()
        for k in range(count)
    ]
    shard = Shard("screens", "web")
    stored = (AGENTVQA.dataset.export_row(record, folder, None, None)[0] for record in records)
    write_shard(folder / shard.path, stored, features(()).arrow_schema)
    seal(AGENTVQA, folder, [shard], origin="custom", made_by={"command": "test"}, about="Tests.")
    return folder
