"""An item as it was asked: all that scoring and reports need, without the dataset."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from string import ascii_uppercase
from typing import Any, Self

from vqa_harness.core.target import Target

ORIGINS = ("published", "demo", "generated", "custom")
EVIDENCE_POINTS = 64


@dataclass(frozen=True)
class Item:
    """`answer_type` is `choice` (a letter of `options`), `point`, `action`, or ActiveVision's.

    `groups` places the item in each breakdown, as in {"domain": "web"}. `options` are as the
    model saw them, in the view `coordinates`, on an image of `sent_size`. `points` are each
    option's points in source pixels, like `target`, `width` and `height`. `picture` and `solution`
    are paths of small images in the run folder. With `fixed_order`, the question itself gives
    the letters their meaning, so the options are never rotated. An `illegible` item reached the
    model smaller than it can be solved at. `details` are JSON that only its benchmark reads.
    """

    id: str
    digest: str
    origin: str
    groups: Mapping[str, str]
    question: str
    prompt: str
    answer: str
    answer_type: str
    chance: float
    options: tuple[str, ...] = ()
    points: tuple[tuple[tuple[float, float], ...], ...] = ()
    target: Target | None = None
    width: int | None = None
    height: int | None = None
    coordinates: str | None = None
    sent_size: tuple[int, int] | None = None
    # Items of one cluster, such as a trajectory's steps, are one unit in every interval and test.
    cluster: str | None = None
    picture: str | None = None
    solution: str | None = None
    fixed_order: bool = False
    illegible: bool = False
    details: Mapping[str, Any] | None = None
    # Where the answer is to be seen: points in shares of the width and height. Only with tools.
    evidence: tuple[tuple[float, float], ...] = ()

    def rotated(self, steps: int) -> Self:
        """The item with its first `steps` options moved to the end."""
        if not steps:
            return self
        position = (ascii_uppercase.index(self.answer) - steps) % len(self.options)
        return replace(
            self,
            options=self.options[steps:] + self.options[:steps],
            points=self.points[steps:] + self.points[:steps],
            answer=ascii_uppercase[position],
        )

    def with_evidence(self, places: Any) -> Self:
        """With an even sample of these points, which are in source pixels."""
        width, height = self.width or 1, self.height or 1
        count = min(len(places), EVIDENCE_POINTS)
        sample = (places[n * len(places) // count] for n in range(count))
        shares = ((round(float(x) / width, 4), round(float(y) / height, 4)) for x, y in sample)
        return replace(self, evidence=tuple(shares))

    def to_json(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        for name in ("cluster", "details", "evidence"):
            if not values[name]:
                del values[name]
        return values | {"target": self.target and self.target.to_json()}

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> Self:
        typed: dict[str, Any] = {
            "options": tuple(values["options"]),
            "points": tuple(tuple((x, y) for x, y in option) for option in values["points"]),
            "evidence": tuple((x, y) for x, y in values.get("evidence", ())),
            "target": values["target"] and Target.from_json(values["target"]),
            "sent_size": values["sent_size"] and tuple(values["sent_size"]),
        }
        return cls(**{**values, **typed})


@dataclass(frozen=True)
class Verdict:
    """`reading` is None if the reply holds no answer, and `rule` says how it was read.

    `official` is the verdict of the authors' rule, where the benchmark has one of its own.
    """

    reading: str | None
    rule: str
    correct: bool
    official: bool | None = None
