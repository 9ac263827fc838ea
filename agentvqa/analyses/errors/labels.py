"""The kinds of error, and the labels that a run folder stores."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from string import ascii_uppercase

from vqa_harness.core.item import Item
from vqa_harness.runs.store.folder import ERRORS, RunFolder
from vqa_harness.runs.store.records import Attempt
from vqa_harness.system.files import append_line, digest_of, read_log
from vqa_harness.system.schemas import check_stored

FORMAT_VERSION = 1
PERSON = "person"

# The paper's kinds, in our words, and one for what fits none.
KINDS = {
    "grounding": "The right thing or action was meant, but the point chosen is not on it.",
    "misread_state": "What the picture shows was misread: a text, a count, a control, a board.",
    "spatial_confusion": "Where things are was confused: side, depth, distance, size or direction.",
    "viewpoint": "The scene was judged from the wrong point of view, or not turned in the mind.",
    "motion": "What moves or happens over time was misread, or the order of events.",
    "perception": "An object, or its colour or material, was overlooked or taken for another.",
    "misunderstood_task": "The picture was read well, but another question was answered.",
    "against_own_reasoning": "The reasoning reaches the right answer, but another one is given.",
    "other": "None of these fits, the reply gives nothing to go by, or the key looks wrong.",
}


@dataclass(frozen=True)
class Mistake:
    """An item's first reply that was read and is wrong. `digest` fixes the item and the reply."""

    id: str
    repeat: int
    rotation: int
    digest: str
    domain: str
    cluster: str | None


@dataclass(frozen=True)
class Label:
    """One line of `errors.jsonl`. Without a `kind`, `error` says why there is none.

    `labeller` is a model's spec or `PERSON`, and `settings` is a digest of how it was asked.
    """

    id: str
    digest: str
    labeller: str
    settings: str | None = None
    kind: str | None = None
    reason: str | None = None
    reply: str | None = None
    error: str | None = None
    cost: float | None = None


def wrong_replies(folder: RunFolder) -> Iterator[tuple[Mistake, Attempt]]:
    """One for each item that has any, so that every item weighs the same."""
    left = {i.id: (i.digest, i.groups.get("domain", ""), i.cluster) for i in folder.items()}
    for attempt in folder.attempts():
        if attempt.correct is False and attempt.reading is not None and attempt.id in left:
            item_digest, domain, cluster = left.pop(attempt.id)
            digest = digest_of([item_digest, attempt.key, attempt.reply])
            yield Mistake(*attempt.key, digest, domain, cluster), attempt


def mistakes(folder: RunFolder) -> dict[str, Mistake]:
    return {mistake.id: mistake for mistake, _ in wrong_replies(folder)}


def stored_labels(folder: RunFolder) -> Iterator[Label]:
    for number, values in read_log(folder.path / ERRORS):
        check_stored(
            "error_label", values, f"{folder.path / ERRORS}, line {number}", FORMAT_VERSION
        )
        yield Label(**{name: value for name, value in values.items() if name != "format_version"})


def add_label(folder: RunFolder, label: Label) -> None:
    append_line(folder.path / ERRORS, {"format_version": FORMAT_VERSION, **vars(label)})


def current_labels(folder: RunFolder, wrong: Mapping[str, Mistake]) -> dict[str, dict[str, Label]]:
    """Each labeller's last kind for each id, without the labels of replies that are gone."""
    found: dict[tuple[str, str | None], dict[str, Label]] = defaultdict(dict)
    for label in stored_labels(folder):
        if label.kind and label.id in wrong and wrong[label.id].digest == label.digest:
            found[label.labeller, label.settings][label.id] = replace(label, reply=None)
    names = [labeller for labeller, _ in found]
    return {
        labeller if names.count(labeller) == 1 else f"{labeller} ({settings})": labels
        for (labeller, settings), labels in found.items()
    }


def answers_as_shown(item: Item, attempt: Attempt) -> tuple[str, str]:
    """The right answer and the one given, each as the model saw it."""
    shown = item.rotated(attempt.rotation)
    options = dict(zip(ascii_uppercase, shown.options, strict=False))
    right, given = (
        f"{answer}. {options[answer]}" if answer in options else str(answer)
        for answer in (shown.answer, attempt.reading or "")
    )
    return right, given
