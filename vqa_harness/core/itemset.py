"""A selection of items, read lazily, one source or task at a time."""

import hashlib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar, overload

from vqa_harness.core.errors import InputError, unknown_name

R = TypeVar("R")
R_co = TypeVar("R_co", covariant=True)


class RowError(InputError):
    """One row is malformed. `skip_invalid` goes on without it."""


def row_error(part: str, row: int | str, column: str, fault: object) -> RowError:
    return RowError(f"{part}, row {row}, field {column}: {str(fault).rstrip('.')}.")


def not_skipped(error: RowError) -> RowError:
    return RowError(f"{error}\nTo go on without such rows, use skip_invalid (--skip-invalid).")


class Part(Protocol[R_co]):
    """The items of one source or task."""

    @property
    def ids(self) -> Sequence[str]: ...

    def read(self, indices: Sequence[int]) -> Iterator[Callable[[], R_co]]:
        """For each of the rising indices, a call that makes its record or raises `RowError`.

        The calls hold the slow work, and may run on any thread.
        """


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

    def lacking(self, skip_invalid: bool) -> dict[str, str]:
        """The rows that are known to be lost before any is read, with their faults."""
        if self.malformed and not skip_invalid:
            raise not_skipped(RowError(next(iter(self.malformed.values()))))
        return {**self.malformed, **self.skipped}

    def records(self) -> Iterator[R]:
        for name in self.groups:
            part = self.part(name)
            for load in part.read(range(len(part.ids))):
                yield load()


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


# Each part that was opened, with the rising indices of the items chosen from it.
Chosen = dict[str, tuple[Part[R], Sequence[int]]]


def sample(items: ItemSet[R], limit: int | None, seed: int) -> Chosen[R]:
    """Open the parts, and choose up to `limit` items in proportion to their sizes.

    Every part gets one item before any gets two, a part that gets none is not opened, and a
    larger limit keeps the items of a smaller one.
    """
    if limit is None:
        parts = {name: items.part(name) for name in items.groups}
        return {name: (part, range(len(part.ids))) for name, part in parts.items()}

    def lot(text: str) -> bytes:
        return hashlib.sha256(f"{seed} {text}".encode()).digest()

    turns: dict[str, tuple[int, bytes]] = {}
    for group in set(items.groups.values()):
        members = sorted((name for name, g in items.groups.items() if g == group), key=lot)
        turns |= {name: (turn, lot(group)) for turn, name in enumerate(members)}
    parts = {name: items.part(name) for name in sorted(turns, key=turns.__getitem__)[:limit]}
    queue = []
    for name, part in parts.items():
        drawn = sorted((lot(item_id), index) for index, item_id in enumerate(part.ids))
        queue += [(k / len(drawn), turns[name], name, i) for k, (_, i) in enumerate(drawn[:limit])]
    chosen: dict[str, list[int]] = {name: [] for name in items.groups}
    for *_, name, index in sorted(queue)[:limit]:
        chosen[name].append(index)
    return {name: (parts[name], sorted(indices)) for name, indices in chosen.items() if indices}
