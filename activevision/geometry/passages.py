"""Digging passages through cells: ways from one cell to another, and dead ends off them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist

from activevision.geometry.cells import Cells
from activevision.scene import Points

# How often a step of a way swerves through a third cell, and a dead end gives way to a new one.
SWERVE_SHARE = 0.3
BRANCH_SHARE = 0.2
# A trunk gets a side passage this many cells long, every so many cells.
SPUR_CELLS = 3
SPUR_SPACING = 7
# Racing trunks take so many turns. Each pays up to this much for a cell near a trunk, and up to
# this much for high ground, which makes it meander.
RACE_TURNS = 14
BERTH_COST = 8
HILL_COST = 3


@dataclass(frozen=True)
class Ways:
    """The cheapest ways from one cell. `previous` is negative there, and where no way leads."""

    start: int
    previous: list[int]

    def to(self, cell: int) -> list[int]:
        """The cells from the start to this one, or the start alone if there is no way."""
        way = []
        while self.previous[cell] >= 0:
            way.append(cell)
            cell = self.previous[cell]
        return [self.start, *reversed(way)]


@dataclass(frozen=True)
class Tree:
    """Joined passages. `depth` counts the steps from the start of the trunk to the farthest end."""

    doors: list[tuple[int, int]]
    depth: int


class Digging:
    """A maze in the making. No passage enters a cell that is dug, or reserved for another."""

    def __init__(
        self, rng: Generator, cells: Cells, reserved: Iterable[int], min_door_px: float
    ) -> None:
        self.cells = cells
        self._rng = rng
        inside = cells.neighbours[:, 1] < cells.count
        self._pairs = cells.neighbours[inside & (cells.door_px >= min_door_px)]
        self._hardness = 0.1 + rng.random(len(self._pairs)) ** 2
        self._beside: list[list[int]] = [[] for _ in range(cells.count)]
        for a, b in self._pairs.tolist():
            self._beside[a].append(b)
            self._beside[b].append(a)
        self._dug: list[int] = []
        self._taken = set(reserved)

    def ways_from(self, start: int, costs: Points, barred: Iterable[int] = ()) -> Ways:
        """Cheapest ways, where a step costs a random amount and the mean of its cells' `costs`."""
        closed = np.zeros(self.cells.count, dtype=bool)
        closed[[*self._taken, *barred]] = True
        closed[start] = False
        usable = ~closed[self._pairs].any(axis=1)
        # Older SciPy releases search only graphs with 32-bit indices.
        pairs = self._pairs[usable].astype(np.int32)
        steps = self._hardness[usable] + costs[pairs].mean(axis=1)
        graph = csr_array(
            (steps, (pairs[:, 0], pairs[:, 1])), shape=(self.cells.count, self.cells.count)
        )
        _, previous = dijkstra(graph, directed=False, indices=[start], return_predecessors=True)
        return Ways(start, previous[0].tolist())

    def roughened(self, way: list[int]) -> list[int]:
        """The way with swerves. A cheapest way is straighter than a dead end, and would show."""
        taken = self._taken.union(way)
        rough = way[:1]
        for here, there in pairwise(way):
            sides = [c for c in self._beside[here] if c in self._beside[there] and c not in taken]
            if sides and self._rng.random() < SWERVE_SHARE:
                rough.append(sides[self._rng.integers(len(sides))])
                taken.add(rough[-1])
            rough.append(there)
        return rough

    def dig(self, way: list[int]) -> None:
        self._dug += way
        self._taken.update(way)

    def race(self, starts: list[int], length: int, lane_px: float) -> list[list[int]]:
        """Dig trunks of up to `length` cells in turns, about `lane_px` apart.

        Each heads for the farthest ground that it can still reach, so they slide past and round
        each other, and none is shut in for being late.
        """
        centres = self.cells.centres[: self.cells.count]
        waves = self._rng.normal(0, 1.5 / lane_px, (2, 8))
        hills = np.tanh(np.sin(centres @ waves + self._rng.uniform(0, 2 * np.pi, 8)).sum(axis=1))
        trunks = [[start] for start in starts]
        self.dig(starts)
        room_px = cdist(centres[starts], centres).min(axis=0)
        for _ in range(RACE_TURNS):
            for index in self._rng.permutation(len(trunks)):
                trunk = trunks[index]
                nearness = np.maximum(1 - room_px / lane_px, 0)
                ways = self.ways_from(
                    trunk[-1], BERTH_COST * nearness + HILL_COST * (1 + hills) / 2
                )
                far = np.hypot(*(centres - centres[trunk[0]]).T) * (1 - nearness)
                goal = int(np.argmax(far * (np.array(ways.previous) >= 0)))
                leg = self.roughened(ways.to(goal))[1 : 1 + length // RACE_TURNS]
                self.dig(leg)
                trunk += leg
                room_px = np.minimum(room_px, cdist(centres[trunk[-1:] + leg], centres).min(axis=0))
        return trunks

    def joins(
        self, trees: Sequence[Tree], shortest: int, longest: int
    ) -> Iterator[tuple[tuple[int, int], list[int], list[int]]]:
        """Each door that would join two trees, with the ways to it from the starts of both.

        Together the ways are from `shortest` to `longest` cells long. The order is random, and two
        trees come no sooner for sharing a long wall.
        """
        previous, lengths, owners = [-1] * self.cells.count, [1] * self.cells.count, {}
        for index, tree in enumerate(trees):
            for before, cell in tree.doors:
                previous[cell], lengths[cell], owners[cell] = before, lengths[before] + 1, index
        ways = [Ways(tree.doors[0][0], previous) for tree in trees]
        walls = defaultdict(list)
        for a, b in self._rng.permutation(self._pairs).tolist():
            if a in owners and b in owners and owners[a] != owners[b]:
                walls[frozenset((owners[a], owners[b]))].append((a, b))
        shared = list(walls.values())
        for wall in self._rng.permutation(len(shared)):
            for a, b in shared[wall]:
                if shortest <= lengths[a] + lengths[b] <= longest:
                    yield (a, b), ways[owners[a]].to(a), ways[owners[b]].to(b)

    def beside_passages(self) -> list[int]:
        """The free cells that touch a dug one."""
        return sorted({cell for dug in self._dug for cell in self._beside[dug]} - self._taken)

    def branch_out(
        self, trunks: Sequence[list[int]], costs: Sequence[Points], sizes: Points
    ) -> list[Tree]:
        """Grow the dug ways into trees that fill the maze, each towards its size in cells.

        A tree prefers the cells that its `costs` make cheap. However large the others grow, each
        trunk first gets side passages all along it.
        """
        doors = [list(pairwise(trunk)) for trunk in trunks]
        depth = {cell: steps for trunk in trunks for steps, cell in enumerate(trunk)}
        stacks = [self._rng.permutation(trunk).tolist() for trunk in trunks]

        def extend(tree: int) -> bool:
            here = stacks[tree][-1]
            free = [cell for cell in self._beside[here] if cell not in depth]
            if free:
                _, cell = min((costs[tree][cell] + self._rng.random(), cell) for cell in free)
                doors[tree].append((here, cell))
                stacks[tree].append(cell)
                depth[cell] = depth[here] + 1
            return bool(free)

        for tree, trunk in enumerate(trunks):
            for fork in trunk[self._rng.integers(SPUR_SPACING) :: SPUR_SPACING]:
                stacks[tree].append(fork)
                for _ in range(SPUR_CELLS):
                    extend(tree)
        paces = (1 / np.maximum(sizes - [len(own) for own in doors], 1)).tolist()
        progress = dict(enumerate(paces))
        while progress:
            tree = min(progress, key=progress.__getitem__)
            stack = stacks[tree]
            if self._rng.random() < BRANCH_SHARE:
                stack.append(stack.pop(self._rng.integers(len(stack))))
            if extend(tree):
                progress[tree] += paces[tree]
            elif len(stack) > 1:
                stack.pop()
            else:
                del progress[tree]
        return [Tree(own, max((depth[cell] for _, cell in own), default=0)) for own in doors]
