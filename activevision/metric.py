"""The scoring behind `evaluate.load("activevision_exact")`."""

from collections.abc import Mapping
from typing import Any, ClassVar, get_args

from activevision.answer_spaces import AnswerType
from activevision.scoring.answers import (
    canonical,
    infer_type,
    official_match,
    official_reading,
    read_answer,
)
from activevision.task import LEVELS, PUBLISHED_DIFFICULTY
from activevision.tasks import FAMILY_OF, TASKS
from vqa_harness.core.errors import InputError, unknown_name
from vqa_harness.hf.inputs import text_field
from vqa_harness.hf.metric import Marked, ReplyMetric


class ExactMetric(ReplyMetric):
    score_key = "exact_match"
    inputs: ClassVar = {"tasks": "task", "difficulties": "difficulty"}
    row_only = ("category", "answer_type")
    protocols = ("default", "official")

    def _mark(self, reply: object, record: Mapping[str, Any]) -> Marked:
        text = _text(reply, "prediction")
        reference = _text(record["answer"], "reference")
        if reference is None:
            raise InputError("The reference is missing. Write 'none' for an empty set.")
        task = text_field(record, "task")
        answer_type = _answer_type(task, record, reference)
        answer = canonical(reference, answer_type)
        read = read_answer(text, answer_type).value
        # The authors' rule finds no integer in "none", but the reply has answered.
        is_answered = read is not None or official_reading(text, reference) is not None
        return Marked(
            marks={
                "default": None if read is None else read == answer,
                "official": official_match(text, reference) if is_answered else None,
            },
            chance=TASKS[task].chance(_difficulty(record)) if task and task in TASKS else None,
            groups={
                "task": task,
                "category": FAMILY_OF.get(task or "", text_field(record, "category")),
            },
        )


def _text(value: object, role: str) -> str | None:
    if type(value) is int:
        return str(value)
    if value is not None and not isinstance(value, str):
        raise InputError(f"A {role} must be text or an integer, not {type(value).__name__}.")
    return value


def _answer_type(task: str | None, record: Mapping[str, Any], reference: str) -> AnswerType:
    """The task's type or, for a row of somebody's own task, the row's."""
    if task and task in TASKS:
        return TASKS[task].answer_type
    if record.get("answer_type") in get_args(AnswerType):
        answer_type: AnswerType = record["answer_type"]
        return answer_type
    if task is not None:
        raise unknown_name("task", task, TASKS)
    return infer_type(reference)


def _difficulty(record: Mapping[str, Any]) -> int:
    difficulty = record.get("difficulty")
    if difficulty is None:
        return PUBLISHED_DIFFICULTY
    if type(difficulty) is not int or difficulty not in LEVELS:
        raise InputError(
            f"The difficulty {difficulty!r:.60} is unknown. Use {LEVELS[0]} to {LEVELS[-1]}."
        )
    return difficulty
