"""One ActiveVision item, parsed and checked, and its row in a dataset."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from PIL import Image

from activevision.generation import FreshItem, generate
from activevision.scoring.answers import canonical
from activevision.task import LEVELS, PUBLISHED_DIFFICULTY
from activevision.tasks import FAMILY_OF, TASKS
from vqa_harness.core.errors import InputError
from vqa_harness.core.itemset import RowError, row_error
from vqa_harness.data.releases.reader import Release
from vqa_harness.media import pictures
from vqa_harness.system.files import digest_of

RECIPE_COLUMNS = ("seed", "index", "difficulty", "style", "generator_version")


@dataclass(frozen=True)
class Recipe:
    """With a task, this fixes a fresh item."""

    seed: int
    index: int
    difficulty: int
    style: str
    generator_version: int


@dataclass(frozen=True)
class Record:
    """`picture` is an encoded image, a fresh item that is yet to be painted, or why it is absent.

    `check` is JSON text: how a photograph compared with its scene.
    """

    id: str
    task: str
    question: str
    answer: str
    origin: str
    digest: str
    picture: bytes | FreshItem | RowError = field(repr=False)
    recipe: Recipe | None = None
    check: str | None = None

    @property
    def difficulty(self) -> int:
        return self.recipe.difficulty if self.recipe else PUBLISHED_DIFFICULTY

    def image(self) -> Image.Image:
        if isinstance(self.picture, RowError):
            raise self.picture
        if isinstance(self.picture, FreshItem):
            return self.picture.render(self.recipe.style if self.recipe else "scaffold")
        try:
            return pictures.decode(self.picture)
        except InputError as error:
            raise row_error(self.task, self.id, "image", error) from None

    def fresh_item(self) -> FreshItem | None:
        """The item with its scene and evidence, if this version's generator makes the same one."""
        if isinstance(self.picture, FreshItem):
            return self.picture
        version = TASKS[self.task].version_at(self.difficulty)
        if self.recipe and self.recipe.generator_version == version:
            return generate(self.task, self.recipe.seed, self.recipe.index, self.recipe.difficulty)
        return None


def content_digest(task: str, question: str, answer: str, picture: bytes | str) -> str:
    """`picture` is the encoded image, or text that fixes it."""
    data = picture if isinstance(picture, bytes) else picture.encode()
    return digest_of([task, question, answer, hashlib.sha256(data).hexdigest()])


def checked_texts(task: str, place: int | str, row: Mapping[str, Any]) -> tuple[str, str]:
    """A row's question and answer, as written."""
    question, answer = row.get("question"), row.get("answer")
    if not isinstance(question, str) or not question.strip():
        raise row_error(task, place, "question", f"expected text, found {question!r:.60}")
    if isinstance(answer, bool) or not isinstance(answer, str | int):
        raise row_error(task, place, "answer", f"expected text, found {answer!r:.60}")
    try:
        canonical(str(answer), TASKS[task].answer_type)
    except InputError as error:
        raise row_error(task, place, "answer", error) from None
    return question, str(answer)


def features(fresh: bool, checked: bool = False) -> Any:
    import datasets

    text, number = datasets.Value("string"), datasets.Value("int64")
    recipe = {name: text if name == "style" else number for name in RECIPE_COLUMNS}
    return datasets.Features(
        {
            **dict.fromkeys(("id", "task", "category", "question", "answer", "answer_type"), text),
            "image": datasets.Image(),
            **dict.fromkeys(("prompt", "origin", "digest"), text),
            **(recipe if fresh else {}),
            **({"check": text} if checked else {}),
        }
    )


def to_row(record: Record) -> dict[str, Any]:
    image = record.image()
    data = (
        record.picture if isinstance(record.picture, bytes) else pictures.encode(image, "png").data
    )
    return {
        "id": record.id,
        "task": record.task,
        "category": FAMILY_OF[record.task],
        "question": record.question,
        "answer": record.answer,
        "answer_type": TASKS[record.task].answer_type,
        "image": {"bytes": data, "path": None},
        "prompt": record.question,
        "origin": record.origin,
        "digest": record.digest,
        **(vars(record.recipe) if record.recipe else {}),
        **({"check": record.check} if record.check else {}),
    }


def from_stored_row(release: Release, task: str, index: int, row: Mapping[str, Any]) -> Record:
    if task not in TASKS:
        raise InputError(f"This version does not know the task {task}. Upgrade agentvqa.")
    question, answer = checked_texts(task, index, row)
    cell = row.get("image")
    data = cell.get("bytes") if isinstance(cell, Mapping) else None
    if not isinstance(data, bytes):
        raise row_error(task, index, "image", "the row has no embedded image")
    recipe = None
    if row.get("seed") is not None:
        for column in RECIPE_COLUMNS:
            value = row.get(column)
            wrong = not isinstance(value, str if column == "style" else int)
            if wrong or (column == "difficulty" and value not in LEVELS):
                raise row_error(task, index, column, f"{value!r} is not a {column}")
        recipe = Recipe(*(row[column] for column in RECIPE_COLUMNS))
    digest = (release.intact and row.get("digest")) or content_digest(task, question, answer, data)
    return Record(
        str(row["id"]),
        task,
        question,
        answer,
        release.origin,
        digest,
        data,
        recipe,
        row.get("check"),
    )
