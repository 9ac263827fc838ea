"""The nodes of a network shared out into groups that wind round each other."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from activevision.geometry.tangles import Indices
from activevision.scene import Points

# Some groups grow this many times as fast as others, so that no size is typical.
MAX_VIGOUR = 5
# The share of all nodes that the spines take up, where nothing is in their way.
SPINE_SHARE = 0.7
SPINES_TRIED = 4
# The deviation of the logarithm of a link's cost. The higher, the more a spine meanders.
MEANDER = 1.5

Ends = Sequence[tuple[int, int]]


@dataclass(frozen=True)
class Territories:
    """Each node's group, and the links that hold the groups together without closing a ring.

    A node that no group can reach is left out.
    """

    group_of: dict[int, int]
    forest: list[int]


def compact_territories(rng: Generator, ends: Ends, count: int) -> Territories | None:
    """Groups that each grow from one link. None if they do not fit."""
    trails: list[list[int]] = []
    forest = []
    for link, (a, b) in enumerate(ends):
        if len(trails) < count and not any(a in trail or b in trail for trail in trails):
            trails.append([a, b])
            forest.append(link)
    return _grown(rng, ends, trails, forest) if len(trails) == count else None


def long_territories(rng: Generator, places: Points, ends: Ends, count: int) -> Territories | None:
    """Groups that each grow from a spine laid far across the network. None if they do not fit."""
    link_of = {(min(pair), max(pair)): link for link, pair in enumerate(ends) if len(set(pair)) > 1}
    pairs = np.array(list(link_of), dtype=np.int32).reshape(-1, 2)
    costs = rng.lognormal(0, MEANDER, len(pairs))
    free = np.ones(len(places), dtype=bool)
    spines = []
    for _ in range(count):
        usable = free[pairs].all(axis=1)
        if not usable.any():
            return None
        network = csr_array((costs[usable], pairs[usable].T), shape=(len(places),) * 2)
        nodes = max(round(SPINE_SHARE * len(places) / count * rng.uniform(0.7, 1.3)), 2)
        starts = rng.choice(pairs[usable, 0], SPINES_TRIED).tolist()
        routes = [_route_away(network, places, start)[:nodes] for start in starts]
        spines.append(max(routes, key=lambda route: np.hypot(*np.ptp(places[route], axis=0))))
        free[spines[-1]] = False
    forest = [link_of[min(pair), max(pair)] for spine in spines for pair in pairwise(spine)]
    # Shuffled, so that a group branches out all along its spine and not only from one end.
    return _grown(rng, ends, [rng.permutation(spine).tolist() for spine in spines], forest)


def joining_links(rng: Generator, sides: Indices, joins: int) -> list[int]:
    """Up to so many links, each of which joins the smallest group to its smallest neighbour.

    `sides` holds the two groups at each link. A group is as large as it is frequent there.
    """
    sides = np.unique(sides, return_inverse=True)[1].reshape(-1, 2)
    links: list[int] = []
    while len(links) < joins and (between := sides[:, 0] != sides[:, 1]).any():
        sizes = np.sort(np.bincount(sides.ravel())[sides], axis=1)
        order = np.lexsort([rng.random(len(sides)), sizes[:, 1], sizes[:, 0], ~between])
        links.append(int(order[0]))
        sides[sides == sides[order[0], 0]] = sides[order[0], 1]
    return links


def _route_away(network: csr_array, places: Points, start: int) -> list[int]:
    """The cheapest route from a node to the farthest one that it can reach."""
    [costs], [before] = dijkstra(network, directed=False, indices=[start], return_predecessors=True)
    route = [int(np.argmax(np.hypot(*(places - places[start]).T) * np.isfinite(costs)))]
    while route[-1] != start:
        route.append(int(before[route[-1]]))
    return route[::-1]


def _grown(rng: Generator, ends: Ends, trails: list[list[int]], forest: list[int]) -> Territories:
    """Let each trail creep on like a snake, and back up where it is stuck, until none can."""
    exits = defaultdict(list)
    for link, (a, b) in enumerate(ends):
        exits[a].append((link, b))
        exits[b].append((link, a))
    group_of = {node: group for group, trail in enumerate(trails) for node in trail}
    vigour = rng.uniform(1, MAX_VIGOUR, len(trails))
    while vigour.any():
        group = int(np.argmax(vigour / rng.exponential(size=len(trails))))
        trail = trails[group]
        while trail and all(node in group_of for _, node in exits[trail[-1]]):
            trail.pop()
        if not trail:
            vigour[group] = 0
            continue
        link, node = next((link, node) for link, node in exits[trail[-1]] if node not in group_of)
        group_of[node] = group
        trail.append(node)
        forest.append(link)
    return Territories(group_of, forest)
