"""One ActiveVision item, parsed and checked, and its row in a dataset."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, get_args

from PIL import Image

from activevision.answer_spaces import AnswerType
from activevision.generation import FreshItem, generate
from activevision.scoring.answers import canonical, reference_text
from activevision.task import LEVELS, PUBLISHED_DIFFICULTY, Task
from activevision.tasks import FAMILY_OF, TASKS, find_task
from vqa_harness.core.errors import InputError
from vqa_harness.core.itemset import RowError, row_error
from vqa_harness.data.releases.reader import Release
from vqa_harness.media import pictures
from vqa_harness.system.files import digest_of

RECIPE_COLUMNS = ("seed", "index", "difficulty", "style", "generator_version")
# Where verl puts a prompt's picture.
IMAGE_PLACEHOLDER = "<image>"


@dataclass(frozen=True)
class Recipe:
    """With a task, this fixes a fresh item."""

    seed: int
    index: int
    difficulty: int
    style: str
    generator_version: int

    @classmethod
    def of(cls, item: FreshItem, style: str) -> "Recipe":
        return cls(item.seed, item.index, item.difficulty, style, item.generator_version)


@dataclass(frozen=True)
class TaskFacts:
    """What scoring and reports need of a task, so that stored items stand without its code."""

    category: str
    answer_type: AnswerType
    chance: float

    @classmethod
    def of(cls, task: Task[Any], difficulty: int = PUBLISHED_DIFFICULTY) -> "TaskFacts":
        return cls(task.category, task.answer_type, task.chance(difficulty))

    @classmethod
    def of_row(cls, task: str, place: int | str, row: Mapping[str, Any]) -> "TaskFacts":
        """A published task's own facts, or else those that the row carries."""
        if task in FAMILY_OF:
            difficulty = row.get("difficulty")
            return cls.of(TASKS[task], PUBLISHED_DIFFICULTY if difficulty is None else difficulty)
        for column, sound in (
            ("category", isinstance(row.get("category"), str)),
            ("answer_type", row.get("answer_type") in get_args(AnswerType)),
            ("chance", isinstance(row.get("chance"), float) and 0 <= row["chance"] <= 1),
        ):
            if not sound:
                fault = f"an added task's row needs its {column}, not {row.get(column)!r:.60}"
                raise row_error(task, place, column, fault)
        return cls(row["category"], row["answer_type"], row["chance"])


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
    facts: TaskFacts
    recipe: Recipe | None = None
    check: str | None = None

    @property
    def difficulty(self) -> int:
        return self.recipe.difficulty if self.recipe else PUBLISHED_DIFFICULTY

    @property
    def legible_width(self) -> int | None:
        """The least width at which the picture can be solved. None if no generator declares it."""
        if isinstance(self.picture, FreshItem):
            return self.picture.legible_width
        task = find_task(self.task) if self.recipe else None
        return task.legible_width(self.difficulty) if task else None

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
        recipe, task = self.recipe, find_task(self.task)
        if not (recipe and task and recipe.generator_version == task.version_at(recipe.difficulty)):
            return None
        if recipe.seed < 0:  # A training item's picture need not be of its scene's size.
            return None
        item = generate(task, recipe.seed, recipe.index, recipe.difficulty)
        return item if (item.question, item.answer) == (self.question, self.answer) else None


def content_digest(task: str, question: str, answer: str, picture: bytes | str) -> str:
    """`picture` is the encoded image, or text that fixes it."""
    data = picture if isinstance(picture, bytes) else picture.encode()
    return digest_of([task, question, answer, hashlib.sha256(data).hexdigest()])


def checked_texts(
    task: str, answer_type: AnswerType, place: int | str, row: Mapping[str, Any]
) -> tuple[str, str]:
    """A row's question and answer, as written."""
    question, answer = row.get("question"), row.get("answer")
    if not isinstance(question, str) or not question.strip():
        raise row_error(task, place, "question", f"expected text, found {question!r:.60}")
    if isinstance(answer, bool) or not isinstance(answer, str | int | float):
        raise row_error(task, place, "answer", f"expected text, found {answer!r:.60}")
    answer = reference_text(answer)
    try:
        canonical(answer, answer_type)
    except InputError as error:
        raise row_error(task, place, "answer", error) from None
    return question, answer


def features(extra_columns: Collection[str]) -> Any:
    import datasets

    text, number = datasets.Value("string"), datasets.Value("int64")
    optional = {name: text if name == "style" else number for name in RECIPE_COLUMNS}
    optional |= {"chance": datasets.Value("float64"), "check": text}
    return datasets.Features(
        {
            **dict.fromkeys(("id", "task", "category", "question", "answer", "answer_type"), text),
            "image": datasets.Image(),
            **dict.fromkeys(("prompt", "origin", "digest"), text),
            **{name: kind for name, kind in optional.items() if name in extra_columns},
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
        "category": record.facts.category,
        "question": record.question,
        "answer": record.answer,
        "answer_type": record.facts.answer_type,
        "image": {"bytes": data, "path": None},
        "prompt": record.question,
        "origin": record.origin,
        "digest": record.digest,
        **(vars(record.recipe) if record.recipe else {}),
        **({} if record.task in FAMILY_OF else {"chance": record.facts.chance}),
        **({"check": record.check} if record.check else {}),
    }


def _from_chat(task: str, index: int, row: Mapping[str, Any]) -> Mapping[str, Any]:
    """A training row, with the question and the image of an item."""
    try:
        question = row["prompt"][-1]["content"].removeprefix(IMAGE_PLACEHOLDER)
        return {**row, "question": question, "image": row["images"][0]}
    except (LookupError, TypeError, AttributeError):
        raise row_error(task, index, "prompt", "expected chat messages and images") from None


def from_stored_row(release: Release, task: str, index: int, row: Mapping[str, Any]) -> Record:
    if release.manifest.split == "train":
        row = _from_chat(task, index, row)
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
    facts = TaskFacts.of_row(task, index, row)
    question, answer = checked_texts(task, facts.answer_type, index, row)
    digest = (release.intact and row.get("digest")) or content_digest(task, question, answer, data)
    return Record(
        str(row["id"]),
        task,
        question,
        answer,
        release.origin,
        digest,
        data,
        facts,
        recipe,
        row.get("check"),
    )
