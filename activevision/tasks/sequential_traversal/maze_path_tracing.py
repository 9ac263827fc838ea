"""Find the two openings of a maze that a passage joins.

The letters run round the wall in order from a random place, so the drawn answer already fixes how
far apart the two lie, and rejected layouts cannot favour neighbours. The route is laid first. The
other openings' passages then push towards other openings until a wall stops them, and all grow
to sizes drawn alike.
"""

from dataclasses import dataclass
from itertools import pairwise
from string import ascii_uppercase

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist

from activevision.answer_spaces import Pair
from activevision.evidence import Evidence, ringed, traced
from activevision.geometry.cells import Cells, fill_with_cells, rounded, walls_between
from activevision.geometry.outlines import circle
from activevision.scene import HEIGHT_PX, WIDTH_PX, Ground, Label, Line, Points, Role, Scene, Shape
from activevision.task import Puzzle, Task

QUESTION = (
    "The picture shows a maze from above. The thick lines are its walls, and each opening in its "
    "outer wall has a letter beside it. You may walk anywhere inside the maze, but never over a "
    "wall and never round the outside. Only two of the openings can be reached from each other; "
    "from every other opening, all ways are dead ends. Ignore texture and shadows. Which two "
    "openings are joined?"
)


@dataclass(frozen=True)
class Level:
    """The route, and the deepest dead end behind each other opening, are measured in cells."""

    openings: int
    cell_px: float
    wall_px: float
    route: tuple[int, int]
    detours: int
    min_dead_end: int


LEVELS = {
    1: Level(openings=4, cell_px=140, wall_px=16, route=(8, 14), detours=1, min_dead_end=4),
    2: Level(openings=6, cell_px=80, wall_px=14, route=(20, 30), detours=2, min_dead_end=9),
    3: Level(openings=8, cell_px=52, wall_px=11, route=(38, 54), detours=2, min_dead_end=16),
    4: Level(openings=10, cell_px=42, wall_px=10, route=(52, 72), detours=3, min_dead_end=19),
    5: Level(openings=12, cell_px=34, wall_px=8, route=(70, 96), detours=3, min_dead_end=22),
}

LABEL_SIZE_PX = 30
# From the outer wall to the centre of a letter, and from there to the edge of the picture.
LABEL_OFFSET_PX = 46
LABEL_MARGIN_PX = 42
ROUTE_TRIES = 60
WINDING = 1.25
ROOM = 0.9
SHYNESS = 5
ROUTE_RESTRAINT = 1
BRANCH_SHARE = 0.08
# How strongly a passage heads for another opening, against a random pull of up to 1.
HOMING = 0.3
SIZE_SPREAD = 0.3


@dataclass(frozen=True)
class Opening:
    cell: int
    outside: int


@dataclass
class Passages:
    """All that can be reached from an opening, as it grows."""

    stack: list[int]
    pace: float
    costs: Points
    grown: float = 0


def build(
    rng: Generator, difficulty: int, answer: tuple[str, str]
) -> Puzzle[tuple[str, str]] | None:
    level = LEVELS[difficulty]
    cells = fill_with_cells(rng, _outline(rng, level.cell_px), level.cell_px)
    openings = _openings(rng, cells, level.openings)
    if len({opening.cell for opening in openings}) < level.openings:
        return None
    joined = [openings[ascii_uppercase.index(letter)] for letter in answer]
    others = [opening for opening in openings if opening not in joined]
    route = _route(rng, cells, joined, others, level)
    if route is None or (doors := _dig(rng, cells, route, others, level)) is None:
        return None

    doors += [(opening.cell, opening.outside) for opening in openings]
    shapes: list[Shape] = [
        Line(Role.HEDGE, wall, level.wall_px) for wall in walls_between(cells, doors)
    ]
    shapes += [
        Label(letter, _label_centre(cells, opening), LABEL_SIZE_PX)
        for letter, opening in zip(ascii_uppercase, openings, strict=False)
    ]
    first, last = (_label_centre(cells, opening) for opening in joined)
    way = rounded(np.vstack([first, cells.centres[route], last]))
    evidence = Evidence((traced(way), ringed(first, LABEL_SIZE_PX), ringed(last, LABEL_SIZE_PX)))
    return Puzzle(QUESTION, answer, Scene(Ground.GRAVEL, tuple(shapes)), evidence)


def _outline(rng: Generator, cell_px: float) -> Points:
    """A slightly wavy oblong with round corners, half a cell outside the outer wall."""
    unit = circle((0, 0), 1, 240)
    angles = np.arctan2(unit[:, 1], unit[:, 0])
    waves = np.cos(np.outer(angles, [3, 5, 7]) + rng.uniform(0, 2 * np.pi, 3)).mean(axis=1)
    shape = unit * ((1 + 0.03 * waves) / np.linalg.norm(unit, ord=5, axis=1))[:, None]
    low, high = shape.min(axis=0), shape.max(axis=0)
    margin = LABEL_MARGIN_PX + LABEL_OFFSET_PX - 0.35 * cell_px
    size = np.array([WIDTH_PX, HEIGHT_PX]) - 2 * margin
    return np.asarray(margin + size * (shape - low) / (high - low))


def _openings(rng: Generator, cells: Cells, count: int) -> list[Opening]:
    """Spread unevenly round the wall, in order, from a random place."""
    ring = len(cells.centres) - cells.count
    turns = rng.random() + (np.arange(count) + rng.uniform(-0.2, 0.2, count)) / count
    openings = []
    for outside in cells.count + (turns * ring).astype(int) % ring:
        distances = np.hypot(*(cells.centres[: cells.count] - cells.centres[outside]).T)
        touching = cells.neighbours[cells.neighbours[:, 1] == outside, 0]
        if len(touching):
            openings.append(Opening(int(touching[distances[touching].argmin()]), int(outside)))
    return openings


def _label_centre(cells: Cells, opening: Opening) -> Points:
    ring = cells.centres[cells.count :]
    place = opening.outside - cells.count
    dx, dy = ring[(place + 1) % len(ring)] - ring[place - 1]
    mouth = cells.centres[[opening.cell, opening.outside]].mean(axis=0)
    return np.asarray(mouth + LABEL_OFFSET_PX * np.array([dy, -dx]) / np.hypot(dx, dy))


def _route(
    rng: Generator, cells: Cells, joined: list[Opening], others: list[Opening], level: Level
) -> list[int] | None:
    """A winding way of the level's length, by way of random cells away from the other openings."""
    pairs = cells.neighbours[cells.neighbours[:, 1] < cells.count]
    crowding = _crowding(cells, others, level).max(axis=0)
    costs = (0.1 + rng.random(len(pairs)) ** 2) + crowding[pairs].sum(axis=1)
    roomy = np.flatnonzero(crowding <= np.quantile(crowding, 0.3))
    first, last = (opening.cell for opening in joined)
    for _ in range(ROUTE_TRIES):
        stops = np.array([first, *rng.choice(roomy, level.detours, replace=False), last])
        legs_px = np.hypot(*np.diff(cells.centres[stops], axis=0).T)
        if not level.route[0] <= WINDING * legs_px.sum() / level.cell_px <= level.route[1]:
            continue
        barred = np.zeros(cells.count, dtype=bool)
        barred[[opening.cell for opening in others]] = True
        route = [first]
        for stop in stops[1:].tolist():
            barred[last] = stop != last
            usable = ~barred[pairs].any(axis=1)
            graph = csr_array((costs[usable], pairs[usable].T), (cells.count, cells.count))
            onward = dijkstra(graph, directed=False, indices=stop, return_predecessors=True)[1]
            while onward[route[-1]] >= 0:
                barred[route[-1]] = True
                route.append(int(onward[route[-1]]))
        if route[-1] == last and level.route[0] <= len(route) <= level.route[1]:
            return route
    return None


def _crowding(cells: Cells, openings: list[Opening], level: Level) -> Points:
    """For each opening and cell: 1 at the opening, falling to 0 beyond the room that it needs."""
    places = cells.centres[: cells.count]
    room_px = ROOM * level.cell_px * np.sqrt(cells.count / level.openings)
    distances = cdist(places[[opening.cell for opening in openings]], places)
    return np.asarray(np.clip(1 - distances / room_px, 0, 1))


def _dig(
    rng: Generator, cells: Cells, route: list[int], others: list[Opening], level: Level
) -> list[tuple[int, int]] | None:
    """Share out all cells, and list the doors between them. None if a dead end is too short."""
    beside: list[list[int]] = [[] for _ in range(cells.count)]
    for a, b in cells.neighbours[cells.neighbours[:, 1] < cells.count].tolist():
        beside[a].append(b)
        beside[b].append(a)

    growing = _seedlings(rng, cells, route, others, level)
    origin = {cell: passages.stack[0] for passages in growing for cell in passages.stack}
    depth = dict.fromkeys(origin, 0)
    doors = list(pairwise(route))
    while growing:
        passages = min(growing, key=lambda passages: passages.grown)
        stack = passages.stack
        if rng.random() < BRANCH_SHARE:
            stack.append(stack[rng.integers(len(stack))])
        while stack and all(cell in depth for cell in beside[stack[-1]]):
            stack.pop()
        if not stack:
            growing.remove(passages)
            continue
        here = stack[-1]
        costs = {c: passages.costs[c] + rng.random() for c in beside[here] if c not in depth}
        cell = min(costs, key=costs.__getitem__)
        depth[cell], origin[cell] = depth[here] + 1, origin[here]
        doors.append((here, cell))
        stack.append(cell)
        passages.grown += passages.pace
    deep = {origin[cell] for cell, steps in depth.items() if steps >= level.min_dead_end}
    return doors if all(opening.cell in deep for opening in others) else None


def _seedlings(
    rng: Generator, cells: Cells, route: list[int], others: list[Opening], level: Level
) -> list[Passages]:
    """The route, ready to branch, and the other openings, each heading for a far part of it."""
    places = cells.centres[: cells.count]
    crowding = _crowding(cells, others, level)
    sizes = cells.count / (len(others) + 1) * rng.lognormal(0, SIZE_SPREAD, len(others) + 1)
    pace = ROUTE_RESTRAINT / max(sizes[-1] - len(route), 1)
    seedlings = [Passages(rng.permutation(route).tolist(), pace, SHYNESS * crowding.max(axis=0))]
    for index, opening in enumerate(others):
        goal = places[rng.choice([o.cell for o in others if o != opening] + route)]
        costs = HOMING * np.hypot(*(places - goal).T) / level.cell_px
        costs += SHYNESS * np.delete(crowding, index, axis=0).max(axis=0)
        seedlings.append(Passages([opening.cell], 1 / sizes[index], costs))
    return seedlings


TASK = Task(
    name="maze_path_tracing",
    category="sequential_traversal",
    rule="Name the only two lettered openings of a maze that a passage joins.",
    answers={difficulty: Pair(level.openings) for difficulty, level in LEVELS.items()},
    build=build,
    photo=(
        "Turn the walls into narrow clipped hedges and the passages into pale gravel paths: a "
        "garden maze seen from straight above at noon, with short shadows. Every hedge stays "
        "unbroken and as thin as its line, and every passage and opening stays clear. Keep the "
        "letters beside their openings."
    ),
)
