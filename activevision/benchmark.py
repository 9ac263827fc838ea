"""ActiveVision as the harness sees it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any, cast

import numpy as np

from activevision.analyses import ANALYSES
from activevision.answer_spaces import AnswerType
from activevision.data import records
from activevision.data.fresh import FRESH_ID, difficulty_option
from activevision.data.records import Record, TaskFacts
from activevision.data.selection import open_items, tasks_held
from activevision.scoring.answers import canonical, official_match, read_answer
from activevision.styles.scaffold import draw_over
from activevision.task import PUBLISHED_DIFFICULTY
from activevision.tasks import find_task, get_task
from vqa_harness.core.benchmark import ItemRequests, Prepared, PromptOptions, Variant
from vqa_harness.core.errors import InputError
from vqa_harness.core.item import Item, Verdict
from vqa_harness.core.itemset import ItemSet, RowError
from vqa_harness.core.request import Request
from vqa_harness.data import templates
from vqa_harness.media.pictures import encode_within
from vqa_harness.models.base import ModelSettings

_AGENTVQA_ONLY = ("frames", "history", "coordinates", "rotate_options", "answer_mode")


class ActiveVision:
    name = "activevision"
    title = "ActiveVision"
    breakdowns = ("category", "task", "difficulty")
    analyses = ANALYSES

    def open(self, config: str, **selection: Any) -> ItemSet[Record]:
        return open_items(config, **selection)

    def held(self, **selection: Any) -> Mapping[str, tuple[str, int]]:
        return tasks_held(**selection)

    def locate(self, ids: Sequence[str], **selection: Any) -> tuple[str, dict[str, Any]]:
        """The ids of fresh items hold their seed and difficulty, but not their style."""
        fresh = [
            match for match in map(FRESH_ID.fullmatch, ids) if match and find_task(match["task"])
        ]
        if not fresh or selection.keys() & {"data_dir", "repo", "revision"}:
            return ",".join(self.held(**selection)), selection
        implied = {
            "seed": int(fresh[0]["seed"]),
            "difficulty": difficulty_option(int(match["difficulty"]) for match in fresh),
            "per_task": max(int(match["index"]) for match in fresh) + 1,
        }
        return ",".join({match["task"] for match in fresh}), implied | selection

    def view(self, items: ItemSet[Record], coordinates: str | None) -> None:
        if coordinates is not None:
            raise InputError("ActiveVision's items have no points, so coordinates does not apply.")

    def resolve_options(
        self, asking: PromptOptions, model: ModelSettings, items: ItemSet[Record]
    ) -> PromptOptions:
        for name in _AGENTVQA_ONLY:
            if getattr(asking, name) != getattr(PromptOptions, name):
                raise InputError(f"{name} does not apply to ActiveVision.")
        if asking.prompt is not None:
            templates.check(asking.prompt, ["question"], ["question"])
        return asking

    def temperature(self, model: ModelSettings) -> None:
        """The protocol sets none."""

    def describe(self, record: Record, asking: PromptOptions) -> Item:
        groups = {"category": record.facts.category, "task": record.task}
        return Item(
            id=record.id,
            digest=record.digest,
            origin=record.origin,
            groups=groups | ({"difficulty": str(record.difficulty)} if record.recipe else {}),
            question=record.question,
            prompt=templates.fill(asking.prompt or "{question}", {"question": record.question}),
            answer=record.answer,
            answer_type=record.facts.answer_type,
            chance=record.facts.chance,
        )

    def prepare(self, record: Record, variants: Sequence[Variant]) -> Prepared:
        blind = not any(variant.asking.image for variant in variants)
        image = None if blind and isinstance(record.picture, RowError) else record.image()
        posed = {}
        for variant in variants:
            item = self.describe(record, variant.asking)
            shown = [image] if image and variant.asking.image else []
            pictures, notes = encode_within(shown, "png", variant.limits)
            if image:
                item = replace(item, width=image.width, height=image.height)
            posed[variant] = ItemRequests(item, (Request(item.prompt, pictures, notes=notes),))
        fresh = record.fresh_item()
        solution = draw_over(image, fresh.evidence.marks) if image and fresh else None
        return Prepared(posed, image, solution)

    def item_of(self, row: Mapping[str, Any]) -> Item:
        return Item(
            **{
                name: row[name]
                for name in ("id", "digest", "origin", "question", "prompt", "answer")
            },
            groups={name: str(row[name]) for name in self.breakdowns if name in row},
            answer_type=row["answer_type"],
            chance=TaskFacts.of_row(row["task"], row["id"], row).chance,
        )

    def judge(self, item: Item, reply: str | None) -> Verdict:
        answer_type = cast(AnswerType, item.answer_type)
        reading = read_answer(reply, answer_type)
        correct = reading.value == canonical(item.answer, answer_type)
        return Verdict(reading.value, reading.rule, correct, official_match(reply, item.answer))

    def guess(self, item: Item, rng: Random) -> str:
        difficulty = int(item.groups.get("difficulty", PUBLISHED_DIFFICULTY))
        space = get_task(item.groups["task"]).answers[difficulty]
        return space.text(space.draw(np.random.default_rng(rng.getrandbits(64))))

    def format_answer(self, answer: str) -> str:
        return f"<answer>{answer}</answer>"

    def faults(self, record: Record) -> list[str]:
        record.image()
        return []

    def features(self, items: ItemSet[Record], frames: bool = False) -> Any:
        return records.features(items.extra_columns)

    def row(self, record: Record, coordinates: str | None = None) -> dict[str, Any]:
        return records.to_row(record)

    def export_row(
        self, record: Record, out: Path, coordinates: str | None, frames: int | None
    ) -> tuple[dict[str, Any], list[str]]:
        return records.to_row(record), []


ACTIVEVISION = ActiveVision()
