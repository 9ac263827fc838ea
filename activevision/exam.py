"""ActiveVision as an exam for people."""

import re
from contextlib import suppress
from typing import cast

from activevision.answer_spaces import AnswerType
from activevision.data.fresh import FreshPart
from activevision.data.records import Record
from activevision.generation import MAX_SEED
from activevision.scoring.answers import canonical
from activevision.styles import DEFAULT_STYLE, STYLES
from activevision.styles.scaffold import draw_over
from activevision.tasks import find_task
from vqa_harness.core.errors import InputError
from vqa_harness.core.item import Item
from vqa_harness.system.files import digest_of
from vqa_harness.web.item_view import ItemView, stills_of

_HINTS: dict[AnswerType, str] = {
    "integer": "Type a whole number.",
    "letter": "Type one letter.",
    "pair": "Type two different letters, in either order.",
    "sequence": "Type the letters in order. Commas and spaces are optional.",
    "set": "Type the numbers with spaces or commas between them, or the word none.",
}
# The closing sentence that tells a model how to mark its answer.
_ABOUT_TAGS = re.compile(r"(?<=[.?!)\n])\s*[^.?!\n]*<answer>.*\Z", re.DOTALL)


class ActiveVisionExaminer:
    def show(self, record: Record, solved: bool = False) -> ItemView:
        image = record.image()
        if solved and (fresh := record.fresh_item()):
            image = draw_over(image, fresh.evidence.marks)
        question = _ABOUT_TAGS.sub("", record.question).strip()
        return ItemView(question, stills=stills_of([image]), size=image.size)

    def hint(self, item: Item) -> str:
        return _HINTS[cast(AnswerType, item.answer_type)]

    def parse_answer(self, item: Item, typed: str) -> str:
        answer_type = cast(AnswerType, item.answer_type)
        if answer_type == "integer":
            parts = [typed.strip(" ,;.")]
        elif answer_type == "set":
            parts = re.split(r"[\s,;./-]+", typed.strip(" ,;."))
        else:
            parts = list(re.sub(r"[\s,;./>→-]", "", typed))
        with suppress(InputError):
            return canonical(", ".join(parts), answer_type)
        raise InputError(self.hint(item))

    def practice(self, record: Record) -> Record | None:
        """From a seed that follows from the item's own, and so is in no one's exam."""
        recipe, task = record.recipe, find_task(record.task)
        if task is None:
            return None
        seed = int(digest_of(["practice", recipe and recipe.seed]), 16) % MAX_SEED
        style = recipe.style if recipe and recipe.style in STYLES else DEFAULT_STYLE
        return FreshPart(seed, 1, (record.difficulty,), style, task).record(0)


EXAMINER = ActiveVisionExaminer()
