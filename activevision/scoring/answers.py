"""Reading an exact answer out of a reply, without a look at the key."""

import re

from activevision.answer_spaces import AnswerType
from activevision.scoring.forms import MAX_ANSWER_CHARS, parse
from vqa_harness.core.errors import InputError
from vqa_harness.core.limits import is_oversized
from vqa_harness.replies import Reading
from vqa_harness.replies.cues import CORRECTION, RETRACTION, TAKEN_BACK, cue_ends
from vqa_harness.replies.marks import Mark, last_mark, last_tag
from vqa_harness.replies.markup import plain
from vqa_harness.replies.numbers import with_digits
from vqa_harness.replies.thinking import spoken

MAX_CUES = 20

# For each type, the form of a reference and an example of it.
_REFERENCES: dict[AnswerType, tuple[str, str]] = {
    "integer": (r"[0-9]++", "14"),
    "letter": (r"[A-Z]", "H"),
    "pair": (r"[A-Z] ?[-,] ?[A-Z]", "E-F"),
    "sequence": (r"[A-Z](?:(?: ?, ?| )[A-Z])*+", "C, A, F"),
    "set": (r"NONE|[0-9]++(?:(?: ?, ?| )[0-9]++)*+", "2, 7"),
}
_END_OF_ANSWER = re.compile(
    r"[.!](?:\s|\Z)|(?<![,>])\n|,? (?:because|since|as|which|with|based|given)\b| - (?=[a-z]{2})"
)
_NEXT_LINE_OF_A_LIST = re.compile(r"\n(?=(?:[A-Za-z]|\d+),?(?:\n|\Z))")
_NUMBERING = re.compile(r"^\d+[.)] (?=[A-Za-z],?$)", re.MULTILINE)
_FILLER = re.compile(
    r"\b(?:the|and|then|to|through|start|count|total|exactly|therefore|probably|likely)\b",
    re.IGNORECASE,
)
_LABEL = re.compile(
    r"\b(?:cell|segment|region|zone|point|marker|terminus|letter|label|opening|pair|curve)s?\b",
    re.IGNORECASE,
)
_UNIT = re.compile(r"(?<=\d)(?: (?!(?:is|are|was|so|far|on|at)\b)[a-z]{2,}){1,3}\b", re.IGNORECASE)
_PROSE = re.compile(r"\b(?![A-Z]+\b|[Nn]one\b)[^\W\d_]{2}")


def read_answer(reply: str | None, answer_type: AnswerType) -> Reading:
    """The answer that a reply commits to, in the form that `canonical` gives a reference."""
    text = spoken(reply)
    if isinstance(text, Reading):
        return text
    mark = last_mark(text)
    if mark and last_tag(text):
        return _marked(mark, answer_type)
    if stated := _stated(plain(text[mark.end :] if mark else text), answer_type):
        return stated
    if mark:
        return _marked(mark, answer_type)
    if value := _bare(plain(text), answer_type):
        return Reading(value, "nothing but the answer")
    return Reading(None, "no answer tag and no final answer")


def _marked(mark: Mark, answer_type: AnswerType) -> Reading:
    inner = last_mark(mark.content)
    content = plain(inner.content if inner else mark.content)
    stated = _stated(content, answer_type)
    value = stated.value if stated else parse(content, answer_type)
    return Reading(value, mark.name if value else f"no single {answer_type} in the {mark.name}")


def _stated(text: str, answer_type: AnswerType) -> Reading | None:
    """The last explicit final answer. A cue that prose follows announces nothing."""
    for start in cue_ends(text, MAX_CUES):
        following = _NUMBERING.sub("", text[start : start + 2 * MAX_ANSWER_CHARS].lstrip(": \n"))
        clause = _first_clause(_NEXT_LINE_OF_A_LIST.sub(", ", following))
        if value := _bare(clause, answer_type):
            if RETRACTION.search(text, start) or _is_corrected(following, value, answer_type):
                return TAKEN_BACK
            return Reading(value, "stated answer")
        if re.search(r"\d|\b[A-Z]\b(?! [a-z]{3})", clause):
            return Reading(None, f"no single {answer_type} in the stated answer")
    return None


def _first_clause(text: str) -> str:
    return _END_OF_ANSWER.split(text, maxsplit=1)[0]


def _is_corrected(text: str, value: str, answer_type: AnswerType) -> bool:
    """Whether another answer follows a correction, as in "Sorry, it is 14"."""
    corrected = (_first_clause(text[found.end() :]) for found in CORRECTION.finditer(text))
    return any(parse(clause, answer_type) not in (None, value) for clause in corrected)


def _bare(text: str, answer_type: AnswerType) -> str | None:
    """The answer, if the text is no more than that with a label, a unit or a closing aside."""
    if len(text) > MAX_ANSWER_CHARS or text.endswith((",", "?", "->")):
        return None
    core = _UNIT.sub("", _FILLER.sub("", with_digits(text.partition(" (")[0])))
    if answer_type != "integer":  # "Region 14" is a place, not a count.
        core = _LABEL.sub("", core)
    return None if _PROSE.search(core) else parse(text, answer_type)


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


def official_reading(reply: str | None, reference: str) -> str | None:
    """What the authors' rule compares with the reference, which decides how it reads."""
    if not reply or is_oversized(reply):
        return None
    tag = last_tag(reply)
    text = (tag.content if tag else reply).strip()
    if re.fullmatch(r"[0-9]+", reference.strip()):
        integers = re.findall(r"-?[0-9]+", text)
        return (integers[-1].lstrip("0") or "0") if integers else None
    stated = re.split(r"(?i)answer:", text)
    return _squeezed(stated[-1] if len(stated) > 1 else text.rpartition("\n")[2]) or None


def official_match(reply: str | None, reference: str) -> bool:
    """Whether the authors' rule counts the reply as right."""
    return official_reading(reply, reference) == _squeezed(reference)


def _squeezed(text: str) -> str:
    return re.sub(r"[^A-Z0-9]+", "", text.upper())
