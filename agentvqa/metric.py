"""The scoring behind `evaluate.load("agentvqa_letter")`."""

import re
from collections.abc import Mapping
from typing import Any, ClassVar

from agentvqa.data.sources import find_source
from agentvqa.scoring.letters import extract_letter
from agentvqa.scoring.options import Options
from vqa_harness.core.errors import InputError
from vqa_harness.hf.inputs import text_field
from vqa_harness.hf.metric import Marked, ReplyMetric


class LetterMetric(ReplyMetric):
    score_key = "accuracy"
    answered_key = "accuracy_answered"
    inputs: ClassVar = {"options": "options", "domains": "domain", "sources": "source"}
    row_only = ("trajectory",)

    def _mark(self, reply: object, record: Mapping[str, Any]) -> Marked:
        options = record.get("options")
        answer = _answer(record["answer"], Options(options).letters)
        letter = extract_letter(_text(reply, "prediction"), options)
        name, domain = text_field(record, "source"), text_field(record, "domain")
        if name and (source := find_source(name)):
            name, domain = source.name, domain or source.domain
        return Marked(
            marks={"default": None if letter is None else letter == answer},
            chance=1 / len(options) if options else None,
            groups={"domain": domain, "source": name},
            cluster=text_field(record, "trajectory"),
        )


def _text(value: object, role: str) -> str | None:
    if type(value) is int:
        raise InputError(
            f"The {role} {value} is an integer, which is ambiguous: it may count from 0 or from 1, "
            "or be an option's text. Give a letter."
        )
    if value is not None and not isinstance(value, str):
        raise InputError(f"A {role} must be text, not {type(value).__name__}.")
    return value


def _answer(reference: object, letters: str) -> str:
    answer = (_text(reference, "reference") or "").strip()
    if not re.fullmatch(f"[{letters}{letters.lower()}]", answer):
        raise InputError(
            f"The reference {reference!r:.60} is no option's letter. "
            f"Give one of A to {letters[-1]}, or the item's row."
        )
    return answer.upper()
