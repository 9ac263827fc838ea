"""What the harness needs of a benchmark. `R` is the benchmark's own record of one item."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from PIL import Image

from vqa_harness.core.item import Item, Verdict
from vqa_harness.core.itemset import ItemSet
from vqa_harness.core.request import MediaLimits, Request
from vqa_harness.models.base import ModelSettings

if TYPE_CHECKING:
    from vqa_harness.report.analyses import Analyses

R = TypeVar("R")


@dataclass(frozen=True)
class PromptOptions:
    """How items are put to a model. `prompt` is the text of the user's own template."""

    image: bool = True
    repeats: int = 1
    prompt: str | None = None
    prompt_version: int | None = None
    frames: int | None = None
    history: bool = True
    coordinates: str | None = None
    rotate_options: bool = False
    answer_mode: str = "choice"


@dataclass(frozen=True)
class Variant:
    """One way to ask, within one model's limits. A sweep has several."""

    asking: PromptOptions
    limits: MediaLimits


@dataclass(frozen=True)
class ItemRequests:
    """An item as one variant asks it, with a request for each rotation of its options."""

    item: Item
    requests: tuple[Request, ...]


@dataclass(frozen=True)
class Prepared:
    """`picture` and `solution` are for people to look at, at full size."""

    posed: Mapping[Variant, ItemRequests]
    picture: Image.Image | None
    solution: Image.Image | None = None


class Benchmark(Protocol[R]):
    @property
    def name(self) -> str:
        """The name of the command and of the dataset."""

    @property
    def title(self) -> str: ...

    @property
    def breakdowns(self) -> tuple[str, ...]:
        """The keys of `Item.groups`: first the domain or family, then the source or task."""

    @property
    def analyses(self) -> "Analyses":
        """What the benchmark adds to a report."""

    def open(self, config: str, **selection: Any) -> ItemSet[R]:
        """The items that `load_dataset` gives for the same arguments."""

    def held(self, **selection: Any) -> Mapping[str, tuple[str, int]]:
        """The sources or tasks that a selection holds, each with its group and size."""

    def locate(self, ids: Sequence[str], **selection: Any) -> tuple[str, dict[str, Any]]:
        """A config that holds these ids, and the selection with what the ids themselves tell."""

    def view(self, items: ItemSet[R], coordinates: str | None) -> str | None:
        """The usual name of the view asked for, or of the items' own. Raises `InputError`."""

    def resolve_options(
        self, asking: PromptOptions, model: ModelSettings, items: ItemSet[R]
    ) -> PromptOptions:
        """Fill in the protocol's defaults for this model, and refuse what does not apply."""

    def temperature(self, model: ModelSettings) -> float | None:
        """The protocol's temperature for this model. None leaves it unset."""

    def describe(self, record: R, asking: PromptOptions) -> Item | None:
        """The item, without touching its media. None if it cannot be asked this way."""

    def prepare(self, record: R, variants: Sequence[Variant]) -> Prepared:
        """Decode the media once, and build each variant's requests. Raises `RowError`."""

    def item_of(self, row: Mapping[str, Any]) -> Item:
        """As much of an item as judging needs, from a dataset row that may lack its media."""

    def judge(self, item: Item, reply: str | None) -> Verdict: ...

    def guess(self, item: Item, rng: Random) -> str:
        """A blind answer, right as often as `item.chance` says."""

    def format_answer(self, answer: str) -> str:
        """An answer, written as the prompt asks for it."""

    def faults(self, record: R) -> list[str]:
        """What only opening a record's media shows to be wrong with it. May raise it too."""

    def features(self, items: ItemSet[R], frames: bool = False) -> Any:
        """The columns, as `datasets.Features`. With `frames`, videos are stored as frames."""

    def row(self, record: R, coordinates: str | None = None) -> dict[str, Any]:
        """The record as a dataset row, with its images still encoded. Raises `RowError`."""

    def export_row(
        self, record: R, out: Path, coordinates: str | None, frames: int | None
    ) -> tuple[dict[str, Any], list[str]]:
        """The record as a row of a release in `out`, and the media files put there for it."""
