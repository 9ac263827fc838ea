"""What the harness needs of a benchmark: its items, how to ask them, and how to judge replies.

`R` is the benchmark's own record of one item, and `P` its own prompt options.
"""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any, Generic, Protocol, TypeVar

from PIL import Image

from vqa_harness.core.errors import InputError, unknown_name
from vqa_harness.core.item import Item, Verdict
from vqa_harness.core.itemset import ItemSet
from vqa_harness.core.limits import MAX_REPEATS, MAX_TOOL_CALLS
from vqa_harness.core.options import option, text, whole
from vqa_harness.core.request import MediaLimits, Request
from vqa_harness.core.views import VIEWS_HELP, Size, View

TOOLS = ("zoom", "mark", "line", "compare", "frame")
DEFAULT_TOOL_CALLS = 16


def tool_names(tools: str) -> list[str]:
    """From "none", "all", or names joined by "+"."""
    names = {"none": (), "all": TOOLS}.get(tools, tools.split("+"))
    for name in set(names) - set(TOOLS):
        raise unknown_name("tool", name, ("none", "all", *TOOLS))
    return [name for name in TOOLS if name in names]


def _tools(name: str, value: object) -> str:
    names = tool_names(text(name, value).lower())
    return "all" if len(names) == len(TOOLS) else "+".join(names) or "none"


def _system_prompt(name: str, value: object) -> str:
    if not (prompt := text(name, value)).strip():
        raise InputError("system is empty. Give the system prompt's text, or leave it out.")
    return prompt


@dataclass(frozen=True)
class PromptOptions:
    """How items are put to a model. A benchmark adds its own options in a subclass.

    `prompt` is given as a file, and holds the text of that template once a run has read it.
    """

    system: str | None = option(None, "A system prompt.", "TEXT", _system_prompt)
    prompt: str | None = option(
        None, "Your own prompt template.", "FILE", lambda _, v: os.fspath(v)
    )
    image: bool = option(True, "Send the text alone.")
    repeats: int = option(1, "Ask each item this many times.", "N", whole(1, MAX_REPEATS))
    coordinates: str | None = option(None, f"{VIEWS_HELP}  [default: by the model's name]", "VIEW")
    tools: str = option(
        "none",
        "Let the model look again: zoom, all, or some, as zoom+mark. A list sweeps.",
        "TOOLS",
        _tools,
        sweeps=True,
    )
    max_tool_calls: int | None = option(
        None,
        f"Tool calls for each item. A list sweeps.  [default: {DEFAULT_TOOL_CALLS}]",
        "N",
        whole(1, MAX_TOOL_CALLS),
        sweeps=True,
        needs="tools",
    )
    prompt_version: int | None = None

    @property
    def has_tools(self) -> bool:
        return self.tools != "none"


R = TypeVar("R")
P = TypeVar("P", bound=PromptOptions)


@dataclass(frozen=True)
class Variant(Generic[P]):
    """One way to ask, within one model's limits. A sweep has several."""

    options: P
    limits: MediaLimits = field(default_factory=MediaLimits)


@dataclass(frozen=True)
class Originals:
    """An item's media at full size, for the tools. The model got the images at `sent_sizes`."""

    images: Sequence[Callable[[], Image.Image]]
    sent_sizes: Sequence[Size]
    video: Path | None = None


@dataclass(frozen=True)
class ItemRequests:
    """An item as one variant asks it, with a request for each rotation of its options.

    Where those hold a whole video, `as_frames` makes the same requests with frames instead.
    `originals` are given where the variant has tools.
    """

    item: Item
    requests: tuple[Request, ...]
    as_frames: "Callable[[], ItemRequests] | None" = None
    originals: Originals | None = None


@dataclass(frozen=True)
class Prepared:
    """`picture` and `solution` are for people to look at, at full size."""

    by_variant: Mapping[Variant[Any], ItemRequests]
    picture: Image.Image | None
    solution: Image.Image | None = None


class Dataset(Protocol[R]):
    """Finding a benchmark's items, and writing them as rows."""

    def open(self, config: str, **selection: Any) -> ItemSet[R]:
        """The items that `load_dataset` gives for the same arguments."""

    def parts(self, **selection: Any) -> Mapping[str, tuple[str, int]]:
        """The sources or tasks that a selection holds, each with its group and size."""

    def locate(self, ids: Sequence[str], **selection: Any) -> tuple[str, dict[str, Any]]:
        """A config that holds these ids, and the selection with what the ids themselves tell."""

    def view(self, items: ItemSet[R], coordinates: str | None) -> str | None:
        """The usual name of the view asked for, or of the items' own. Raises `InputError`."""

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


class Prompter(Protocol[R, P]):
    """Turning records into requests."""

    def resolve(self, variant: Variant[P], items: ItemSet[R], view: View) -> P:
        """The options with the protocol's defaults, for a model that is used to `view`."""

    def describe(self, record: R, options: P) -> Item | None:
        """The item, without touching its media. None if it cannot be asked this way."""

    def prepare(self, record: R, variants: Sequence[Variant[P]]) -> Prepared:
        """Decode the media once, and build each variant's requests. Raises `RowError`."""


class Scorer(Protocol):
    """Judging replies. It needs only the `Item`, so a run folder scores without its dataset."""

    def item_of(self, row: Mapping[str, Any]) -> Item:
        """As much of an item as judging needs, from a dataset row that may lack its media."""

    def judge(self, item: Item, reply: str | None) -> Verdict: ...

    def guess(self, item: Item, rng: Random) -> str:
        """A blind answer, right as often as `item.chance` says."""

    def format_answer(self, answer: str) -> str:
        """An answer, written as the prompt asks for it."""

    def warnings(self, readings: Iterable[tuple[Item, str | None]]) -> list[str]:
        """What is amiss with a whole run, from each scored item and one reading of it."""


@dataclass(frozen=True, kw_only=True)
class Benchmark(Generic[R]):
    """`name` is that of the command and the dataset.

    `breakdowns` are the keys of `Item.groups`: first the domain or family, then the source or
    task. `temperatures` are the protocol's, for a model that does not reason and one that does.
    `level` names the argument of a selection that a run may sweep. Tables show groups in the
    `group_order`, and any others after those.
    """

    name: str
    title: str
    breakdowns: tuple[str, ...]
    options: type[PromptOptions]
    dataset: Dataset[R]
    prompter: Prompter[R, Any]
    scorer: Scorer
    temperatures: tuple[float, float] | None = None
    level: str | None = None
    group_order: Sequence[str] = ()
    baselines: Sequence[str] = ("random", "constant")

    def in_order(self, groups: Iterable[str]) -> list[str]:
        places = {name: place for place, name in enumerate(self.group_order)}
        return sorted(groups, key=lambda name: (places.get(name, len(places)), name))
