"""A selection of items, read lazily, one source or task at a time."""

import logging
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar, overload

from vqa_harness.core.errors import InputError, unknown_name

R = TypeVar("R")
R_co = TypeVar("R_co", covariant=True)
T = TypeVar("T")

logger = logging.getLogger(__name__)


class RowError(InputError):
    """One row is malformed. `skip_invalid` goes on without it."""


def row_error(part: str, row: int | str, column: str, fault: object) -> RowError:
    return RowError(f"{part}, row {row}, field {column}: {str(fault).rstrip('.')}.")


@dataclass(frozen=True)
class BadRows:
    """What becomes of a malformed row: it stops the work, or with `skip` it joins `skipped`."""

    skip: bool
    skipped: dict[str, str] = field(default_factory=dict)

    def read(self, item_id: str, work: Callable[[], T | None]) -> T | None:
        """The result of some work on a row, or None if the row is skipped."""
        try:
            return work()
        except RowError as error:
            self.add(item_id, str(error))
            return None

    def add(self, item_id: str, fault: str) -> None:
        if not self.skip:
            advice = "To go on without such rows, use skip_invalid (--skip-invalid)."
            raise RowError(f"{fault}\n{advice}") from None
        logger.warning("Skipped %s: %s", item_id, fault)
        self.skipped[item_id] = fault


class Part(Protocol[R_co]):
    """The items of one source or task."""

    @property
    def ids(self) -> Sequence[str]: ...

    def read(self, indices: Sequence[int]) -> Iterator[Callable[[], R_co]]:
        """For each of the rising indices, a call that makes its record or raises `RowError`.

        The calls hold the slow work, and may run on any thread.
        """


def loaders(
    part: Part[R], indices: Sequence[int] | None = None
) -> Iterator[tuple[str, Callable[[], R]]]:
    """The ids at some rising indices, or all, each with the call that makes its record."""
    indices = range(len(part.ids)) if indices is None else indices
    return zip((part.ids[index] for index in indices), part.read(indices), strict=True)


@dataclass(frozen=True)
class ComputedIds(Sequence[str]):
    """Ids that follow from their numbers, however many, in no memory."""

    id_of: Callable[[int], str]
    numbers: range

    def __len__(self) -> int:
        return len(self.numbers)

    @overload
    def __getitem__(self, index: int) -> str: ...

    @overload
    def __getitem__(self, index: slice) -> Sequence[str]: ...

    def __getitem__(self, index: int | slice) -> str | Sequence[str]:
        if isinstance(index, slice):
            return ComputedIds(self.id_of, self.numbers[index])
        return self.id_of(self.numbers[index])


@dataclass(frozen=True)
class ItemSet(Generic[R]):
    """`groups` maps each source or task to its domain or family, and `sizes` to its usual size.

    `identity` is what fixes the items: a repo's commit, a seed, or a copy's checksum. `view` is
    the coordinate view of a release whose points are already converted, and `extra_columns` are
    the optional columns that its rows have. `malformed` maps rows that no part can list to their
    faults, and `skipped` those that a release was made without. `stamp` tells whether local
    files that `identity` does not cover have changed.
    """

    config: str
    origin: str
    identity: Mapping[str, Any]
    groups: Mapping[str, str]
    sizes: Mapping[str, int]
    part: Callable[[str], Part[R]]
    view: str | None = None
    extra_columns: tuple[str, ...] = ()
    malformed: Mapping[str, str] = field(default_factory=dict)
    skipped: Mapping[str, str] = field(default_factory=dict)
    stamp: Callable[[], str] | None = None

    def bad_rows(self, skip: bool) -> BadRows:
        """Begins with the rows that are known to be lost before any is read."""
        bad = BadRows(skip, dict(self.skipped))
        for item_id, fault in self.malformed.items():
            bad.add(item_id, fault)
        return bad

    def records(self) -> Iterator[R]:
        return (load() for name in self.groups for _, load in loaders(self.part(name)))


def configs_of(groups: Mapping[str, str]) -> dict[str, list[str]]:
    """Every config with its parts: all, each group, each part."""
    configs = {"all": list(groups)}
    for name, group in groups.items():
        configs.setdefault(group, []).append(name)
    return configs | {name: [name] for name in groups}


def snake_case(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name.lower()).strip("_")


def select(
    config: str | Sequence[str], groups: Mapping[str, str], aliases: Mapping[str, str] = {}
) -> tuple[str, dict[str, str]]:
    """The usual spelling of a config, and its parts. Several configs may be joined by commas."""
    configs = configs_of(groups)
    spellings = {name.replace("_", ""): name for name in configs}
    for alias, name in aliases.items():
        if name in configs:
            spellings.setdefault(snake_case(alias).replace("_", ""), name)
    names = []
    for wanted in config.split(",") if isinstance(config, str) else config:
        found = wanted if wanted in configs else spellings.get(snake_case(wanted).replace("_", ""))
        if found is None:
            raise unknown_name("config", wanted, configs)
        names.append(found)
    chosen = {part for name in names for part in configs[name]}
    return config_name(chosen, groups) if len(names) > 1 else names[0], {
        name: group for name, group in groups.items() if name in chosen
    }


def config_name(parts: set[str], groups: Mapping[str, str]) -> str:
    """The one config that is made of these parts, or else their list."""
    for name, members in reversed(configs_of(groups).items()):
        if set(members) == parts:
            return name
    return ",".join(name for name in groups if name in parts)
