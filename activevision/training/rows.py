"""From a task, an index and a level to a row that a trainer reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import datasets
from PIL import Image

from activevision.data.fresh import item_digest
from activevision.generation import MAX_SEED, training_item
from activevision.styles import check_style
from activevision.task import Task, canvas
from activevision.training.solutions import worked_solution
from vqa_harness.core.errors import InputError, whole_number
from vqa_harness.core.views import PATCH_PX, View, find_view

DEFAULT_LEVELS = (0, 1, 2)
DEFAULT_WIDTH_PX = 768


@dataclass(frozen=True)
class RowOptions:
    """`width` is None for pictures of full size."""

    seed: int
    style: str
    width: int | None
    solutions: bool
    view: View

    @classmethod
    def parse(
        cls, seed: int, style: str, width: int | None, solutions: bool, coordinates: str
    ) -> Self:
        return cls(
            whole_number("seed", seed, 0, MAX_SEED),
            check_style(style),
            None if width is None else whole_number("width", width, 1),
            bool(solutions),
            find_view(coordinates),
        )

    def check(self, tasks: Sequence[Task[Any]], levels: Sequence[int]) -> None:
        """Refuse now what would otherwise stop a training halfway."""
        for level in levels:
            least = max(task.legible_width(task.check_difficulty(level)) for task in tasks)
            full_width, full_height = canvas(level)
            width = whole_number("width", self.width or full_width, 1, full_width)
            if width < least:
                raise InputError(
                    f"Difficulty {level} is illegible at a width of {width}. "
                    f"Use at least {least} pixels, or a lower difficulty."
                )
            sent = self.view.image_size((width, round(width * full_height / full_width)))[0]
            if sent + PATCH_PX < least:
                raise InputError(
                    f"The {self.view.name} view shrinks pictures to {sent} pixels, at which "
                    f'difficulty {level} is illegible. For pixels, use coordinates="source".'
                )

    def features(self) -> Any:
        text = datasets.Value("string")
        messages = [{"role": text, "content": text}]
        return datasets.Features(
            {
                "prompt": messages,
                "images": [datasets.Image()],
                **({"completion": messages} if self.solutions else {}),
                "answer": text,
                "task": text,
                "difficulty": datasets.Value("int64"),
                "id": text,
                "digest": text,
            }
        )

    def row(self, task: Task[Any], index: int, level: int) -> dict[str, Any]:
        item = training_item(task, self.seed, index, level)
        picture = item.render(self.style, self.width)
        # A view that fixes the picture's size gets that size, so that points and picture agree.
        if (sent := self.view.image_size(picture.size)) != picture.size:
            picture = picture.resize(sent, Image.Resampling.BICUBIC)
        row: dict[str, Any] = {
            "prompt": [{"role": "user", "content": item.question}],
            "images": [picture],
        }
        if self.solutions:
            solution = worked_solution(item, self.view, sent)
            row["completion"] = [{"role": "assistant", "content": solution}]
        return row | {
            "answer": item.answer,
            "task": item.task,
            "difficulty": level,
            "id": f"train-{item.task}-s{self.seed}-d{level}-{index}",
            "digest": item_digest(item, self.style),
        }
