"""The scoring behind `evaluate.load("activevision_exact")`."""

from collections.abc import Mapping
from typing import Any, ClassVar, get_args

from activevision.answer_spaces import AnswerType
from activevision.scoring.answers import canonical, infer_type, read_answer, reference_text
from activevision.scoring.official import official_match, official_reading
from activevision.task import LEVELS, PUBLISHED_DIFFICULTY, Task
from activevision.tasks import find_task, get_task
from vqa_harness.core.errors import InputError
from vqa_harness.hf.inputs import text_field
from vqa_harness.hf.metric import Marked, ReplyMetric


class ExactMetric(ReplyMetric):
    score_key = "exact_match"
    inputs: ClassVar = {"tasks": "task", "difficulties": "difficulty"}
    row_only = ("category", "answer_type", "chance")
    protocols = ("default", "official")

    def _mark(self, reply: object, record: Mapping[str, Any]) -> Marked:
        text = _text(reply, "prediction")
        reference = _text(record["answer"], "reference")
        if reference is None:
            raise InputError("The reference is missing. Write 'none' for an empty set.")
        reference = reference_text(reference)
        name, task = _task(record)
        answer_type: Any = task.answer_type if task else record.get("answer_type")
        if answer_type not in get_args(AnswerType):
            answer_type = infer_type(reference) if name is None else get_task(name).answer_type
        answer = canonical(reference, answer_type)
        read = read_answer(text, answer_type).value
        # The authors' rule finds no integer in "none", but the reply has answered.
        is_answered = read is not None or official_reading(text, reference) is not None
        return Marked(
            marks={
                "default": None if read is None else read == answer,
                "official": official_match(text, reference) if is_answered else None,
            },
            chance=task.chance(_difficulty(record)) if task else _stored_chance(record),
            groups={
                "task": name,
                "category": task.category if task else text_field(record, "category"),
            },
        )


def _text(value: object, role: str) -> str | None:
    if type(value) is int or (isinstance(value, float) and value.is_integer()):
        return str(int(value))
    if value is not None and not isinstance(value, str):
        raise InputError(f"A {role} must be text or an integer, not {type(value).__name__}.")
    return value


def _task(record: Mapping[str, Any]) -> tuple[str | None, Task[Any] | None]:
    """The task's name, and the task if this process has it. Without it, the row must do."""
    if isinstance(task := record.get("task"), Task):
        return task.name, task
    name = text_field(record, "task")
    return name, find_task(name) if name else None


def _stored_chance(record: Mapping[str, Any]) -> float | None:
    chance = record.get("chance")
    return chance if isinstance(chance, int | float) and 0 <= chance <= 1 else None


def _difficulty(record: Mapping[str, Any]) -> int:
    difficulty = record.get("difficulty")
    if difficulty is None:
        return PUBLISHED_DIFFICULTY
    if type(difficulty) is not int or difficulty not in LEVELS:
        raise InputError(
            f"The difficulty {difficulty!r:.60} is unknown. Use {LEVELS[0]} to {LEVELS[-1]}."
        )
    return difficulty
