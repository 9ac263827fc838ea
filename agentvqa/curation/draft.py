"""A multiple-choice item under construction, and the faults that it must not have."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any, Self

from agentvqa.scoring.actions.steps import Step
from vqa_harness.core.limits import MAX_OPTIONS
from vqa_harness.core.target import Target
from vqa_harness.core.views import POINT, Point, points_in

BY_RULE = "rules"
BY_EPISODE = "episodes"
_NEWER_FIELDS = ("step", "radius", "history_has_points")


@dataclass(frozen=True)
class Answer:
    """An answer in words, a region of the picture, or both. A drag also has a region to end in."""

    text: str = ""
    target: Target | None = None
    end_target: Target | None = None

    @classmethod
    def from_json(cls, value: Mapping[str, Any]) -> Self:
        regions = value["target"], value.get("end_target")
        return cls(value["text"], *(region and Target.from_json(region) for region in regions))

    def to_json(self) -> dict[str, Any]:
        end = {"end_target": self.end_target.to_json()} if self.end_target else {}
        return {"text": self.text, "target": self.target and self.target.to_json(), **end}


@dataclass(frozen=True, kw_only=True)
class Draft:
    """An item. Points are `[x, y]` in source pixels, inside the options' text.

    `answer` is a letter. `images` and `video` are relative to the work folder, and a draft has one
    or the other. `acceptable` holds the other right actions, which no option may be, and
    `target` takes in their regions. `distractors_by` lists a model's spec, `BY_EPISODE` and
    `BY_RULE`, with " + " between them. `episode_digest` is of the episode that it was made from.
    `radius` is set where it stood in for a missing box.
    """

    id: str
    source: str
    domain: str
    kind: str = ""
    question: str
    options: tuple[str, ...]
    answer: str
    goal: str = ""
    history: str = ""
    images: tuple[str, ...] = ()
    video: str | None = None
    width: int
    height: int
    has_points: bool = False
    target: Target | None = None
    acceptable: tuple[Answer, ...] = ()
    distractors_by: str = BY_RULE
    episode_digest: str = ""
    step: Step | None = None
    radius: int | None = None
    history_has_points: bool = False

    @property
    def letters(self) -> tuple[str, ...]:
        return tuple(ascii_uppercase[: len(self.options)])

    @property
    def right_option(self) -> str:
        return self.options[self.letters.index(self.answer)]

    @classmethod
    def from_json(cls, value: Mapping[str, Any]) -> Self:
        typed = {
            "options": tuple(value["options"]),
            "images": tuple(value["images"]),
            "target": value["target"] and Target.from_json(value["target"]),
            "acceptable": tuple(Answer.from_json(action) for action in value["acceptable"]),
            "step": Step.from_json(value.get("step") or {}),
        }
        return cls(**{**value, **typed})

    def to_json(self) -> dict[str, Any]:
        target, acceptable = self.target, [action.to_json() for action in self.acceptable]
        values = vars(self) | {"target": target and target.to_json(), "acceptable": acceptable}
        values["step"] = self.step and self.step.to_json()
        # Decisions are tied to this value, so a draft that needs no newer field must not gain one.
        return {name: v for name, v in values.items() if v or name not in _NEWER_FIELDS}


def normalize(text: str) -> str:
    """What is left of an option when letter case, spacing and a full stop do not count."""
    text = unicodedata.normalize("NFKC", text).casefold()
    text = POINT.sub(lambda pair: f"[{float(pair[1])}, {float(pair[2])}]", text)
    return " ".join(text.split()).removesuffix(".")


def faults(draft: Draft) -> list[str]:
    """Why a draft cannot be an item, a sentence each. A sound draft has none."""
    if not 2 <= len(draft.options) <= MAX_OPTIONS:
        return [f"An item has 2 to {MAX_OPTIONS} options, not {len(draft.options)}."]
    if draft.answer not in draft.letters:
        return [f"The answer {draft.answer!r} is not the letter of an option."]
    found = [] if draft.question.strip() else ["The question is blank."]
    first_letter: dict[str, str] = {}
    for letter, option in zip(draft.letters, draft.options, strict=True):
        twin = first_letter.setdefault(normalize(option), letter)
        if twin != letter:
            found.append(f"Options {twin} and {letter} are the same.")
        reasons = option_faults(draft, option, is_right=letter == draft.answer)
        found += [f"Option {letter} {reason}." for reason in reasons]
    return found


def option_faults(draft: Draft, option: str, *, is_right: bool) -> Iterator[str]:
    """What is wrong with one option, taken alone, in words that follow its name."""
    if not option.strip():
        yield "is blank"
        return
    points = points_in(option) if draft.has_points else ()
    if not all(0 <= x < draft.width and 0 <= y < draft.height for x, y in points):
        yield f"points outside the {draft.width}×{draft.height} picture"
    if draft.step and draft.step.actions:
        if draft.step.accepts(option) != is_right:
            yield (
                "is the right one, but not the logged action"
                if is_right
                else "is a distractor, but it is a right action"
            )
    elif is_right:
        if draft.target and len(points) != 1:
            yield "is the right one, so it needs one point [x, y] on the target"
        elif draft.target and not _hits(points, draft.target):
            yield "is the right one, but its point is off the target"
    elif any(
        normalize(option) == normalize(action.text) or _hits(points, action.target)
        for action in draft.acceptable
    ):
        yield "is a distractor, but it is another acceptable action"
    elif _hits(points, draft.target):
        yield "is a distractor, but it hits the target"


def _hits(points: Sequence[Point], target: Target | None) -> bool:
    return target is not None and any(target.contains(x, y) for x, y in points)
