"""Training rows as a stream. A row depends on its position alone, so any process can make it."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import datasets
import numpy as np

from activevision.data.fresh import Difficulty, levels_of
from activevision.data.selection import Config, select_tasks
from activevision.styles import DEFAULT_STYLE
from activevision.tasks import get_task
from activevision.training.curriculum import Curriculum
from activevision.training.rows import DEFAULT_LEVELS, DEFAULT_WIDTH_PX, RowOptions
from vqa_harness.core.errors import whole_number

# Ranks that do not divide the shards each paint every row, so this has many divisors.
DEFAULT_SHARDS = 960
MAX_SHARDS = 10_000
# At a thousand rows a second, one shard of an endless stream lasts thirty years.
ENDLESS_SHARD_ROWS = 10**12


def dataset(
    config: Config = "all",
    seed: int = 0,
    size: int | None = None,
    difficulty: Difficulty | Curriculum = DEFAULT_LEVELS,
    style: str = DEFAULT_STYLE,
    width: int | None = DEFAULT_WIDTH_PX,
    solutions: bool = False,
    coordinates: str = "source",
    *,
    shards: int | None = None,
) -> Any:
    """A `datasets.IterableDataset` of `size` training rows, or an endless one, with tasks mixed.

    No test seed makes any of its items. `difficulty` is a level, several, or a `Curriculum`.
    Pictures are painted `width` pixels wide, or at full size for None. `solutions` adds a
    `completion` whose points are in the view `coordinates`. DataLoader workers and ranks divide
    the `shards` among them.
    """
    options = RowOptions.parse(seed, style, width, solutions, coordinates)
    tasks = select_tasks(config)[1]
    if isinstance(difficulty, Curriculum):
        difficulty.check_covers(tasks)
        options.check(list(tasks.values()), difficulty.difficulties)
    else:
        difficulty = levels_of(difficulty)
        options.check(list(tasks.values()), difficulty)
    if shards is None:
        # GRPO spreads one prompt's samples over the ranks, so all must read the same stream.
        # Given several shards, Accelerate would hand each rank its own, and mix up the groups.
        grouped = not solutions and int(os.environ.get("WORLD_SIZE") or 1) > 1
        shards = 1 if grouped else DEFAULT_SHARDS
    spans = _spans(size, whole_number("shards", shards, 1, MAX_SHARDS))
    # Rows are made in a map, which is given its features: `datasets` then takes the pictures as
    # they are, without encoding them, and resumes from a state without painting what it skips.
    positions = datasets.IterableDataset.from_generator(_positions, gen_kwargs={"spans": spans})
    mixture = _Mixture(tuple(tasks), difficulty, options)
    return positions.map(mixture.row, remove_columns="position", features=options.features())


def _spans(size: int | None, shards: int) -> list[range]:
    """Consecutive positions for each shard, so that a stream of a size begins an endless one."""
    total = shards * ENDLESS_SHARD_ROWS if size is None else whole_number("size", size, 1)
    rows, extra = divmod(total, shards)
    starts = (shard * rows + min(shard, extra) for shard in range(min(shards, total) + 1))
    return [range(start, stop) for start, stop in pairwise(starts)]


def _positions(spans: list[range]) -> Iterator[dict[str, int]]:
    for span in spans:
        yield from ({"position": position} for position in span)


@dataclass(frozen=True)
class _Mixture:
    """Positions run in rounds. Each round has one item of every task, in an order of its own."""

    tasks: tuple[str, ...]
    levels: tuple[int, ...] | Curriculum
    options: RowOptions

    def row(self, example: Mapping[str, int]) -> dict[str, Any]:
        index, turn = divmod(int(example["position"]), len(self.tasks))
        order = np.random.default_rng([self.options.seed, index]).permutation(len(self.tasks))
        name = self.tasks[order[turn]]
        if isinstance(self.levels, Curriculum):
            level = self.levels.levels[name]
        else:
            # Levels take turns. Tasks begin at different ones, so that a round has them all.
            level = self.levels[(order[turn] + index) % len(self.levels)]
        return self.options.row(get_task(name), index, level)
