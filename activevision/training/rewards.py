"""Rewards, in the forms that TRL and verl call. A reply is read without a look at its key."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from activevision.answer_spaces import AnswerType
from activevision.scoring.answers import canonical, infer_type, read_strictly
from activevision.task import Task
from activevision.tasks import find_task, get_task
from activevision.training.partial_credit import partial_credit
from vqa_harness.core.errors import InputError
from vqa_harness.replies.thinking import spoken

# Text, or the messages that followed the prompt.
Completion: TypeAlias = str | Sequence[Mapping[str, Any]] | None

_TOOL_MARKUP = re.compile(r"</?tool_(?:call|response)>")


def reward(
    completions: Sequence[Completion],
    answer: Sequence[str],
    task: Sequence[str | Task[Any]] | None = None,
    *,
    difficulty: Sequence[int] | None = None,
    partial: bool = False,
    thinking: bool = False,
    **rest: Any,
) -> list[float]:
    """For TRL: 1 for each completion that has one answer tag, outside its thinking, and is right.

    Any other gets 0, or with `partial` less than 0.5 for a walk or a set that is partly right.
    Set `thinking` if the chat template opens the thinking, so that a reply has to close it.
    """
    absent = [None] * len(completions)
    tasks = absent if task is None else task
    levels = absent if difficulty is None else difficulty
    for title, column in (("completions", completions), ("answer", answer), ("task", tasks)):
        if isinstance(column, str) or not len(column) == len(levels) == len(completions):
            raise InputError(f"{title} must be a list, and all columns must have the same length.")
    return [
        _score(_last_turn(completion, thinking), key, name, level, partial)
        for completion, key, name, level in zip(completions, answer, tasks, levels, strict=True)
    ]


def compute_score(
    data_source: str,
    solution_str: str,
    ground_truth: str,
    extra_info: Mapping[str, Any] | None = None,
    *,
    partial: bool = False,
    thinking: bool = False,
    **rest: Any,
) -> float:
    """For verl: the `reward` of one reply. `data_source` ends in the name of its task."""
    info = extra_info or {}
    task = info.get("task") or find_task(str(data_source).rpartition("/")[2])
    turn = _last_turn(solution_str, thinking)
    return _score(turn, ground_truth, task, info.get("difficulty"), partial)


def _score(
    turn: str, answer: str, task: str | Task[Any] | None, level: int | None, partial: bool
) -> float:
    task = get_task(task) if isinstance(task, str) else task
    answer_type = task.answer_type if task else infer_type(str(answer))
    key, guess = canonical(str(answer), answer_type), _committed(turn, answer_type)
    if not partial:
        return float(guess == key)
    if task is None or level is None:
        raise InputError("Partial credit needs each row's task and difficulty.")
    space = task.answers[task.check_difficulty(level)]
    return float(guess == key) or (partial_credit(guess, key, space) if guess else 0.0)


def _last_turn(completion: Completion, thinking: bool) -> str:
    """What the model wrote last, or nothing if that turn calls a tool and so is not its end."""
    if completion is None or isinstance(completion, str):
        completion = [{"role": "assistant", "content": completion}]
    turn = next((each for each in reversed(completion) if each.get("role") == "assistant"), {})
    if turn.get("tool_calls"):
        return ""
    text = turn.get("content") or ""
    if not isinstance(text, str):
        text = "".join(part.get("text") or "" for part in text if part.get("type") == "text")
    # A trainer that parses replies has already moved closed thinking to a field of its own.
    parsed = "reasoning_content" in turn or "thinking" in turn
    return f"<think>{text}" if thinking and not parsed else text


def _committed(turn: str, answer_type: AnswerType) -> str | None:
    text = spoken(turn)
    if not isinstance(text, str):
        return None
    # verl joins all turns in one text, where the last begins after the last tool's response.
    if markup := list(_TOOL_MARKUP.finditer(text)):
        text = text[markup[-1].end() :] if markup[-1][0] == "</tool_response>" else ""
    return read_strictly(text, answer_type)
