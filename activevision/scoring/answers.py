"""Reading an exact answer out of a reply, without a look at the key."""

import re
from functools import partial
from typing import Any

from activevision.answer_spaces import AnswerType
from activevision.scoring.forms import parse
from activevision.scoring.official import official_match as official_match
from activevision.scoring.prose import read_prose
from activevision.task import Task
from activevision.tasks import get_task
from vqa_harness.core.errors import InputError
from vqa_harness.replies import Reading
from vqa_harness.replies.marks import innermost, last_tag, read_marked, sole_tag
from vqa_harness.replies.phrases import ANSWER_CUE, CORRECTION, RETRACTION
from vqa_harness.replies.thinking import spoken

# For each type, the form of a reference and an example of it.
_REFERENCES: dict[AnswerType, tuple[str, str]] = {
    "integer": (r"[0-9]++", "14"),
    "letter": (r"[A-Z]", "H"),
    "pair": (r"[A-Z] ?[-,] ?[A-Z]|[A-Z]{2} ?- ?[A-Z]{2}", "E-F"),
    "sequence": (r"[A-Z]|[A-Z]{1,2}(?:(?: ?, ?| )[A-Z]{1,2})++", "C, A, F"),
    "set": (r"NONE|[0-9]++(?:(?: ?, ?| )[0-9]++)*+", "2, 7"),
}
_ALTERNATIVE = re.compile(r"\b(?:or|maybe|perhaps|possibly|unless)\b", re.IGNORECASE)


def extract_answer(reply: str | None, task: str | Task[Any]) -> str | None:
    """The answer that a reply commits to, such as "14" or "C, A, F", or None.

    `task` is a task or its name. The answer has the form of that task's keys, so `==` compares
    them. A hedge, a refusal and a reply cut off while thinking give None.
    """
    answer_type = (task if isinstance(task, Task) else get_task(str(task))).answer_type
    return read_answer(reply, answer_type).value


def read_answer(reply: str | None, answer_type: AnswerType) -> Reading:
    """The answer that a reply commits to, in the form that `canonical` gives a reference."""
    text = spoken(reply)
    if isinstance(text, Reading):
        return text
    # The question asks for a tag, so nothing that follows the last one counts.
    if tag := last_tag(text):
        text = text[: tag.end]
    read_mark = partial(_read_mark, answer_type=answer_type)
    return read_marked(text, read_mark, partial(read_prose, answer_type=answer_type), answer_type)


def read_strictly(reply: str | None, answer_type: AnswerType) -> str | None:
    """The answer in a reply's only answer tag, or None. No prose is read, so this is fast.

    A tag that is followed by an alternative or a correction commits to nothing.
    Whatever this reads, `read_answer` reads alike.
    """
    text = spoken(reply)
    if isinstance(text, Reading) or not (tag := sole_tag(text)):
        return None
    if any(doubt.search(text, tag.end) for doubt in (_ALTERNATIVE, CORRECTION, RETRACTION)):
        return None
    content = innermost(tag)
    return None if ANSWER_CUE.search(content) else parse(content, answer_type)


def _read_mark(content: str, answer_type: AnswerType) -> Reading | None:
    if ANSWER_CUE.search(content):
        return read_prose(content, answer_type)
    value = parse(content, answer_type)
    return Reading(value, "nothing but the answer") if value else None


def reference_text(reference: str | float) -> str:
    """A reference as text. pandas writes the count 3 as 3.0 in a column with gaps."""
    return re.sub(r"\A(\d+)\.0\Z", r"\1", str(reference))


def canonical(answer: str, answer_type: AnswerType) -> str:
    """A reference answer in the one form that readings of its type have."""
    form, example = _REFERENCES[answer_type]
    text = answer.strip().upper()
    if re.fullmatch(form, text) and (value := parse(text, answer_type)):
        return value
    raise InputError(
        f"The reference {answer[:60]!r} is not of the type {answer_type}. "
        f"Write it like {example!r}."
    )


def infer_type(reference: str) -> AnswerType:
    """The type that a reference looks like. A set of one number looks like an integer."""
    text = reference.strip().upper()
    for answer_type, (form, _) in _REFERENCES.items():
        if re.fullmatch(form, text) and (answer_type != "pair" or "-" in text):
            return answer_type
    examples = ", ".join(repr(example) for _, example in _REFERENCES.values())
    raise InputError(
        f"The reference {reference[:60]!r} is no ActiveVision answer. "
        f"Write it like {examples} or 'none'."
    )
