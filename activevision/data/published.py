"""Items in the authors' layout: `data/metadata.jsonl`, with the pictures beside it."""

import posixpath
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from activevision.data.records import Record, TaskFacts, checked_texts, content_digest
from activevision.tasks import FAMILY_OF, TASKS
from vqa_harness.core.errors import InputError, UnreachableError, unknown_name
from vqa_harness.core.itemset import RowError, row_error
from vqa_harness.data.origins import Published
from vqa_harness.data.releases.manifest import MANIFEST
from vqa_harness.data.repos import Repo
from vqa_harness.data.tables import Row, read_table
from vqa_harness.system.files import check_relative

PUBLISHED = Published(
    "activevisionai/ActiveVision",
    "22aeed3",
    ("activevisionai/activevision",),
    "Offline, use fresh items (seed=, --seed) or a local copy (data_dir=, --data-dir).",
)
ITEMS_PER_TASK = 5
_METADATA = ("data/metadata.jsonl", "metadata.jsonl")


@dataclass(frozen=True)
class Metadata:
    """The rows of each task. `strays` are the faults of rows that belong to no task, by place."""

    path: str
    rows: Mapping[str, Sequence[Row]]
    strays: Mapping[str, str]

    @classmethod
    def read(cls, repo: Repo) -> "Metadata":
        path = next((path for path in _METADATA if path in repo.files), None)
        if path is None:
            raise InputError(f"{repo} has neither a {MANIFEST} nor {_METADATA[0]}.")
        rows: dict[str, list[Row]] = {}
        strays = {}
        for row in read_table(repo.fetch(path), []):
            task, item_id = str(row.values.get("task")), row.values.get("id")
            if task not in FAMILY_OF:
                strays[row.place] = (
                    f"{row.place}, field task: {unknown_name('task', task, FAMILY_OF)}"
                )
            elif not isinstance(item_id, str) or not item_id:
                strays[row.place] = f"{row.place}, field id: expected text, found {item_id!r}."
            else:
                rows.setdefault(task, []).append(row)
        return cls(path, rows, strays)

    def picture_of(self, row: Row) -> str:
        name = row.values.get("file_name")
        if not isinstance(name, str):
            raise InputError(f"expected a path, found {name!r}")
        folder, name = posixpath.dirname(self.path), check_relative(name)
        # The name is relative to the metadata file, or in some copies to the repo.
        return posixpath.join(folder, name.removeprefix("data/"))


@dataclass(frozen=True)
class PublishedPart:
    repo: Repo
    metadata: Metadata
    origin: str
    task: str

    @property
    def ids(self) -> Sequence[str]:
        return [str(row.values["id"]) for row in self.metadata.rows[self.task]]

    def read(self, indices: Sequence[int]) -> Iterator[Callable[[], Record]]:
        return (partial(self._record, self.metadata.rows[self.task][i]) for i in indices)

    def _record(self, row: Row) -> Record:
        item_id = str(row.values["id"])
        place = f"{item_id} ({row.place})"
        facts = TaskFacts.of(TASKS[self.task])
        question, answer = checked_texts(self.task, facts.answer_type, place, row.values)
        category = row.values.get("category")
        if category != facts.category:
            raise row_error(self.task, place, "category", f"{category!r} is not this task's family")
        picture: bytes | RowError
        try:
            picture = self.repo.fetch(self.metadata.picture_of(row)).read_bytes()
        except UnreachableError:
            raise
        except InputError as error:
            # Replies can be scored without their pictures, so the error waits until one is needed.
            picture = row_error(self.task, place, "file_name", error)
        content = picture if isinstance(picture, bytes) else item_id
        digest = content_digest(self.task, question, answer, content)
        return Record(item_id, self.task, question, answer, self.origin, digest, picture, facts)
