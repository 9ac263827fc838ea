"""Judging a reply to an ActiveVision item."""

from collections.abc import Iterable, Mapping
from random import Random
from typing import Any, cast

import numpy as np

from activevision.answer_spaces import AnswerType
from activevision.data.records import TaskFacts
from activevision.scoring.answers import canonical, official_match, read_answer
from activevision.task import PUBLISHED_DIFFICULTY
from activevision.tasks import get_task
from vqa_harness.core.item import Item, Verdict

BREAKDOWNS = ("category", "task", "difficulty")


class ActiveVisionScorer:
    def item_of(self, row: Mapping[str, Any]) -> Item:
        return Item(
            **{
                name: row[name]
                for name in ("id", "digest", "origin", "question", "prompt", "answer")
            },
            groups={name: str(row[name]) for name in BREAKDOWNS if name in row},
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

    def warnings(self, readings: Iterable[tuple[Item, str | None]]) -> list[str]:
        illegible = [item.illegible for item, _ in readings]
        warning = (
            f"The provider's limits shrank {sum(illegible)} of {len(illegible)} pictures "
            "below their legible width. --tools zoom lets the model see them at full size."
        )
        return [warning] if any(illegible) else []
