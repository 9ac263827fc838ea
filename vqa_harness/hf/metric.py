"""What the two `evaluate` modules share: optional inputs, whole rows as references, intervals.

`evaluate` knows no optional inputs and stores only declared columns. So each reply is read as it
is added, and the two columns hold JSON: the marks of the reply, and the place of the item.
"""

import json
import logging
import statistics
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import datasets
import evaluate

from vqa_harness.core.errors import InputError, some, unknown_name
from vqa_harness.core.limits import MAX_REPLY_BYTES, is_oversized
from vqa_harness.hf.inputs import column, records, text_field, value_of
from vqa_harness.stats.intervals import estimate

logger = logging.getLogger(__name__)

FEATURES = datasets.Features(
    {"predictions": datasets.Value("string"), "references": datasets.Value("string")}
)


@dataclass(frozen=True)
class Marked:
    """One item. `marks` says under each protocol whether it is right, or None if unanswered.

    `groups` places it in each breakdown, as in {"domain": "web"}. The items of one `cluster` are
    one unit of the interval.
    """

    marks: Mapping[str, bool | None]
    chance: float | None
    groups: Mapping[str, str | None]
    cluster: str | None = None


class ReplyMetric(evaluate.Metric, ABC):  # type: ignore[misc]
    """`inputs` maps each optional keyword to the dataset column that it stands for."""

    score_key: ClassVar[str]
    inputs: ClassVar[Mapping[str, str]]
    row_only: ClassVar[tuple[str, ...]] = ()
    protocols: ClassVar[tuple[str, ...]] = ("default",)
    answered_key: ClassVar[str | None] = None

    @abstractmethod
    def _info(self) -> evaluate.MetricInfo: ...

    @abstractmethod
    def _mark(self, reply: object, record: Mapping[str, Any]) -> Marked:
        """Judge one reply. `record` holds the answer, and those columns that were given."""

    def add(self, *, prediction: Any = None, reference: Any = None, **inputs: Any) -> None:
        """Add one reply with its reference. Optional inputs hold this item's value."""
        # evaluate.combine uses the plural keywords for one item too.
        prediction = inputs.pop("predictions", prediction)
        reference = inputs.pop("references", reference)
        plural = {name: keyword for keyword, name in self.inputs.items()}
        given = {plural.get(name, name): [value] for name, value in inputs.items()}
        self.add_batch(predictions=[prediction], references=[reference], **given)

    def add_batch(self, *, predictions: Any = None, references: Any = None, **inputs: Any) -> None:
        """Add replies with their references. If one item is refused, none is added."""
        replies = [value_of(reply) for reply in column("predictions", predictions)]
        marks, places = [], []
        for index, (reply, record) in enumerate(
            zip(replies, self._records(len(replies), references, inputs), strict=True)
        ):
            try:
                marked = self._mark(reply, record)
                origin = text_field(record, "origin")
            except InputError as error:
                raise InputError(f"Item {index}: {error}") from None
            if isinstance(reply, str) and is_oversized(reply):
                megabytes = MAX_REPLY_BYTES // 1_000_000
                logger.warning("Reply %d is over %d MB and counts as unanswered.", index, megabytes)
            marks.append(json.dumps(marked.marks))
            places.append(json.dumps([marked.chance, marked.groups, marked.cluster, origin]))
        super().add_batch(predictions=marks, references=places)

    def compute(
        self,
        *,
        predictions: Any = None,
        references: Any = None,
        protocol: str = "default",
        **inputs: Any,
    ) -> dict[str, Any] | None:
        """Score all that was added, with these replies if any are given."""
        if protocol not in self.protocols:
            raise unknown_name("protocol", protocol, self.protocols)
        if predictions is not None or references is not None:
            self.add_batch(predictions=predictions, references=references, **inputs)
        elif late := [f"{keyword}=" for keyword, values in inputs.items() if values is not None]:
            raise InputError(f"Give {some(late)} in the call that gives the references.")
        result: dict[str, Any] | None = super().compute(protocol=protocol)
        return result

    def _records(self, n: int, references: Any, inputs: Mapping[str, Any]) -> list[dict[str, Any]]:
        fields = {"answer", "origin", *self.inputs.values(), *self.row_only}
        items = records(references, fields)
        _check_length("references", len(items), n)
        for keyword, values in inputs.items():
            if keyword not in self.inputs:
                raise unknown_name("input", keyword, self.inputs)
            if values is None:
                continue
            cells = [value_of(cell) for cell in column(keyword, values)]
            _check_length(keyword, len(cells), n)
            for item, cell in zip(items, cells, strict=True):
                if cell is not None:
                    item[self.inputs[keyword]] = cell
        return items

    def _compute(
        self, *, predictions: Sequence[str], references: Sequence[str], protocol: str
    ) -> dict[str, Any]:
        items, origins = [], set()
        for marks, place in zip(predictions, references, strict=True):
            chance, groups, cluster, origin = json.loads(place)
            items.append(Marked(json.loads(marks), chance, groups, cluster))
            origins.add(origin)
        result = self._score(items, protocol)
        for other in self.protocols:
            score = self._score(items, other)[self.score_key]
            if score != result[self.score_key]:
                result[f"{self.score_key}_{other}"] = score
        if known := sorted(origins - {None}):
            result["origin"] = ", ".join(known)
            if len(known) > 1:
                logger.warning("This score mixes %s items. Score them apart.", " and ".join(known))
        return result | self._breakdowns(items, protocol)

    def _score(self, items: Sequence[Marked], protocol: str) -> dict[str, Any]:
        marks = [item.marks[protocol] for item in items]
        answered = [mark for mark in marks if mark is not None]
        overall = estimate((bool(item.marks[protocol]), 1, item.cluster) for item in items)
        result: dict[str, Any] = {self.score_key: overall.score}
        if self.answered_key:
            result[self.answered_key] = statistics.fmean(answered) if answered else None
        result |= {"ci_low": overall.ci_low, "ci_high": overall.ci_high, "n": overall.n}
        result["unanswered"] = len(marks) - len(answered)
        chances = [item.chance for item in items if item.chance is not None]
        if items and len(chances) == len(items):
            result["chance"] = statistics.fmean(chances)
        return result

    def _breakdowns(self, items: Sequence[Marked], protocol: str) -> dict[str, Any]:
        members: dict[str, dict[str, list[Marked]]] = {}
        for item in items:
            for breakdown, group in item.groups.items():
                if group is not None:
                    members.setdefault(breakdown, {}).setdefault(group, []).append(item)
        return {
            f"by_{breakdown}": {
                name: self._score(groups[name], protocol) for name in sorted(groups)
            }
            for breakdown, groups in members.items()
        }


def _check_length(name: str, length: int, replies: int) -> None:
    if length != replies:
        raise InputError(
            f"There are {replies} predictions but {length} {name}. Give one of each for every item."
        )
