"""Find the two openings of a maze that a passage joins.

The letters run round the wall in order from a random place, so the drawn answer already fixes how
far apart the two lie, and rejected layouts cannot favour neighbours. The route is laid first. From
each other opening a false route, made in the same way, runs up to another and stops one wall
short. Then all of them branch out, to sizes that do not tell the true one from the rest.

From level 6 no route is laid first. Passages from all openings race across the maze and interlock,
so that only a long wall cuts any of them off. Then one door, far from both, joins two that touch.
Until then the true pair is like any other. These letters are dealt at random.
"""

from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np
from numpy.random import Generator
from scipy.spatial.distance import cdist

from activevision.answer_spaces import Pair
from activevision.evidence import Evidence, Step, ringed, traced
from activevision.geometry.cells import Cells, fill_with_cells, rounded, walls_between
from activevision.geometry.outlines import circle
from activevision.geometry.passages import Digging, Tree
from activevision.scene import (
    Ground,
    Label,
    Line,
    Point,
    Points,
    Role,
    Scene,
    Shape,
)
from activevision.task import Puzzle, Task
from activevision.tasks.sequential_traversal._foothold import layout_size, with_foothold

QUESTION = (
    "The picture shows a maze from above. The thick lines are its walls, and each opening in its "
    "outer wall has a letter beside it. You may walk anywhere inside the maze, but never over a "
    "wall and never round the outside. Only two of the openings can be reached from each other; "
    "from every other opening, all ways are dead ends. Ignore texture and shadows. Which two "
    "openings are joined?"
)


@dataclass(frozen=True)
class Level:
    """In cells: the length of the `route`, and the least depth of each opening's `dead_end`.

    Passages race where each must `reach_px` from its opening, as the crow flies.
    """

    openings: int
    cell_px: float
    wall_px: float
    route: tuple[int, int]
    dead_end: int
    detours: int = 0
    reach_px: int = 0


LEVELS = {
    0: Level(4, cell_px=66, wall_px=13, route=(4, 9), dead_end=3),
    1: Level(4, cell_px=112, wall_px=16, route=(10, 17), detours=1, dead_end=6),
    2: Level(6, cell_px=66, wall_px=14, route=(21, 29), detours=2, dead_end=11),
    3: Level(8, cell_px=44, wall_px=10, route=(34, 46), detours=2, dead_end=17),
    4: Level(10, cell_px=37, wall_px=9, route=(42, 56), detours=2, dead_end=19),
    5: Level(12, cell_px=32, wall_px=8, route=(48, 64), detours=2, dead_end=20),
    6: Level(9, cell_px=32, wall_px=8, route=(64, 104), dead_end=24, reach_px=330),
    7: Level(9, cell_px=30, wall_px=8, route=(100, 150), dead_end=36, reach_px=350),
    8: Level(10, cell_px=30, wall_px=8, route=(170, 250), dead_end=60, reach_px=800),
    9: Level(12, cell_px=30, wall_px=8, route=(300, 420), dead_end=90, reach_px=1150),
}

MIN_DOOR_PX = 14
LABEL_SIZE_PX = 30
# From the outer wall to the centre of a letter, and from there to the edge of the picture.
LABEL_OFFSET_PX = 46
LABEL_MARGIN_PX = 46
ROUTE_TRIES = 60
# Cells on a route, for each cell's width of the straight lines between its stops.
WINDING = 1.5
# How strongly passages keep away from the ground behind other openings. Chance adds up to 1.
SHYNESS = 5
# The deviation of the logarithm of the size that each opening's passages grow towards.
SIZE_SPREAD = 0.22
# The route touches the most free ground, and would be the largest too often. So it aims at this
# share of its size, and only this share is kept of the mazes where it is still the largest.
ROUTE_RESTRAINT = 0.85
KEEP_LARGEST = 0.7
# Racing passages try to keep apart by this many times the width that each has on average.
LANE_SHARE = 1.35
# The diagonal of the box round a raced route, in reaches: about half the picture's.
MIN_ROUTE_SPAN = 2.3


@dataclass(frozen=True)
class Opening:
    cell: int
    outside: int


@dataclass(frozen=True)
class Maze:
    """The `openings` are in the order of their letters."""

    openings: list[Opening]
    doors: list[tuple[int, int]]
    route: list[int]


def build(
    rng: Generator, difficulty: int, answer: tuple[str, str]
) -> Puzzle[tuple[str, str]] | None:
    level, size = LEVELS[difficulty], layout_size(difficulty)
    cells = fill_with_cells(rng, _outline(rng, level.cell_px, size), level.cell_px)
    openings = _openings(rng, cells, level.openings)
    if len({opening.cell for opening in openings}) < level.openings:
        return None
    pair = [ascii_uppercase.index(letter) for letter in answer]
    maze = (_raced if level.reach_px else _routed)(rng, cells, openings, pair, level)
    if maze is None:
        return None

    doors = maze.doors + [(opening.cell, opening.outside) for opening in openings]
    shapes: list[Shape] = [
        Line(Role.HEDGE, wall, level.wall_px) for wall in walls_between(cells, doors)
    ]
    shapes += [
        Label(letter, _label_centre(cells, opening), LABEL_SIZE_PX)
        for letter, opening in zip(ascii_uppercase, maze.openings, strict=False)
    ]
    scene = Scene(Ground.GRAVEL, tuple(shapes), *size)
    joined = [maze.openings[end] for end in pair]
    return Puzzle(QUESTION, answer, scene, _evidence(cells, joined, maze.route, answer))


def _outline(rng: Generator, cell_px: float, size: tuple[int, int]) -> Points:
    """A slightly wavy oblong with round corners, half a cell outside the outer wall."""
    unit = circle((0, 0), 1, 240)
    angles = np.arctan2(unit[:, 1], unit[:, 0])
    waves = np.cos(np.outer(angles, [3, 5, 7]) + rng.uniform(0, 2 * np.pi, 3)).mean(axis=1)
    shape = unit * ((1 + 0.03 * waves) / np.linalg.norm(unit, ord=5, axis=1))[:, None]
    low, high = shape.min(axis=0), shape.max(axis=0)
    margin = LABEL_MARGIN_PX + LABEL_OFFSET_PX - 0.35 * cell_px
    extent = np.array(size) - 2 * margin
    return np.asarray(margin + extent * (shape - low) / (high - low))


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


def _label_centre(cells: Cells, opening: Opening) -> Point:
    ring = cells.centres[cells.count :]
    place = opening.outside - cells.count
    dx, dy = ring[(place + 1) % len(ring)] - ring[place - 1]
    mouth = cells.centres[[opening.cell, opening.outside]].mean(axis=0)
    x, y = mouth + LABEL_OFFSET_PX * np.array([dy, -dx]) / np.hypot(dx, dy)
    return x, y


def _routed(
    rng: Generator, cells: Cells, openings: list[Opening], pair: list[int], level: Level
) -> Maze | None:
    """The route between the pair first, and the dead ends round it."""
    first, last = (openings[index].cell for index in pair)
    others = [openings[i].cell for i in rng.permutation(len(openings)) if i not in pair]
    digging = Digging(rng, cells, others, level.wall_px + MIN_DOOR_PX)
    crowding = _crowding(cells, others, level)
    route = _route(rng, digging, first, last, crowding.max(axis=0), level)
    if route is None:
        return None
    true, *false = _grow(rng, digging, route, others, crowding, level)
    if min(tree.depth for tree in false) < level.dead_end:
        return None
    if all(len(true.doors) > len(tree.doors) for tree in false) and rng.random() > KEEP_LARGEST:
        return None
    return Maze(openings, [door for tree in (true, *false) for door in tree.doors], route)


def _crowding(cells: Cells, mouths: list[int], level: Level) -> Points:
    """For each mouth and cell: 1 at the mouth, falling to 0 beyond the room that it needs."""
    room_px = 0.9 * level.cell_px * np.sqrt(cells.count / level.openings)
    distances = cdist(cells.centres[mouths], cells.centres[: cells.count])
    return np.asarray(np.clip(1 - distances / room_px, 0, 1))


def _route(
    rng: Generator, digging: Digging, first: int, last: int, crowding: Points, level: Level
) -> list[int] | None:
    """Dig a way of the level's length, through random cells away from the other openings."""
    roomy = np.flatnonzero(crowding <= np.quantile(crowding, 0.35))
    shortest, longest = level.route
    for _ in range(ROUTE_TRIES):
        stops = [first, *rng.choice(roomy, level.detours, replace=False).tolist(), last]
        legs_px = np.hypot(*np.diff(digging.cells.centres[stops], axis=0).T)
        if not shortest <= WINDING * legs_px.sum() / level.cell_px <= longest:
            continue
        route = [first]
        for stop in stops[1:]:
            barred = route[:-1] if stop == last else [*route[:-1], last]
            route += digging.ways_from(route[-1], SHYNESS * crowding, barred).to(stop)[1:]
        route = digging.roughened(route)
        if route[-1] == last and shortest <= len(route) <= longest:
            digging.dig(route)
            return route
    return None


def _grow(
    rng: Generator,
    digging: Digging,
    route: list[int],
    others: list[int],
    crowding: Points,
    level: Level,
) -> list[Tree]:
    """Fill the maze with the passages that hang from the route, and from each other opening."""
    trunks, costs = [route], [SHYNESS * crowding.max(axis=0)]
    for index, start in enumerate(others):
        costs.append(SHYNESS * np.delete(crowding, index, axis=0).max(axis=0))
        trunks.append(_false_route(rng, digging, start, costs[-1], level))
    sizes = digging.cells.count / len(trunks) * rng.lognormal(0, SIZE_SPREAD, len(trunks))
    sizes[0] *= ROUTE_RESTRAINT
    return digging.branch_out(trunks, costs, sizes)


def _false_route(
    rng: Generator, digging: Digging, start: int, costs: Points, level: Level
) -> list[int]:
    """Dig a way that ends beside an earlier one, as near to half a route long as may be."""
    ways = digging.ways_from(start, costs)
    ends = [cell for cell in digging.beside_passages() if costs[cell] < SHYNESS / 4]
    options = [ways.to(cell) for cell in rng.permutation(ends).tolist()]
    way = min(options, key=lambda way: abs(len(way) - level.route[0] / 2), default=[start])
    way = digging.roughened(way)
    digging.dig(way)
    return way


def _raced(
    rng: Generator, cells: Cells, openings: list[Opening], pair: list[int], level: Level
) -> Maze | None:
    """Dead ends from every opening first, and then a door between two, which become the pair."""
    mouths = [opening.cell for opening in openings]
    digging = Digging(rng, cells, mouths, level.wall_px + MIN_DOOR_PX)
    length, share = level.route[1] // 2, cells.count / len(mouths)
    trunks = digging.race(mouths, length, LANE_SHARE * level.cell_px * share / length)
    reaches = [cdist(cells.centres[trunk[:1]], cells.centres[trunk]).max() for trunk in trunks]
    if min(reaches) < level.reach_px:
        return None
    costs, sizes = [np.zeros(cells.count)] * len(trunks), np.full(len(trunks), share)
    trees = digging.branch_out(trunks, costs, sizes)
    if min(tree.depth for tree in trees) < level.dead_end:
        return None
    for door, there, back in digging.joins(trees, *level.route):
        route = there + back[::-1]
        deep = min(len(there), len(back)) >= level.dead_end
        wide = np.hypot(*np.ptp(cells.centres[route], axis=0)) >= MIN_ROUTE_SPAN * level.reach_px
        if deep and wide:
            ends = [mouths.index(there[0]), mouths.index(back[0])]
            order = [index for index in rng.permutation(len(mouths)) if index not in ends]
            for letter, end in zip(pair, rng.permutation(ends), strict=True):
                order.insert(letter, end)
            doors = [door, *(other for tree in trees for other in tree.doors)]
            return Maze([openings[index] for index in order], doors, route)
    return None


def _evidence(
    cells: Cells, joined: list[Opening], route: list[int], letters: tuple[str, str]
) -> Evidence:
    """The route, from the opening whose letter comes first."""
    route = route if route[0] == joined[0].cell else route[::-1]
    stops = cells.centres[[joined[0].outside, *route, joined[1].outside]]
    # In a coarse maze the cell outside an opening lies beyond its letter.
    stops[[0, -1]] = (2 * stops[[0, -1]] + stops[[1, -2]]) / 3
    ends = [_label_centre(cells, opening) for opening in joined]
    steps = (
        Step.at(f"Enter by the opening at {{}}, which has letter {letters[0]}", ends[0]),
        *(Step.at("Go to {}", stop) for stop in stops[1:-1]),
        Step.at(f"Leave by the opening at {{}}, which has letter {letters[1]}", ends[1]),
    )
    return Evidence((traced(rounded(stops)), *(ringed(end, LABEL_SIZE_PX) for end in ends)), steps)


TASK = Task(
    name="maze_path_tracing",
    category="sequential_traversal",
    rule="Name the only two lettered openings of a maze that a passage joins.",
    answers={difficulty: Pair(level.openings) for difficulty, level in LEVELS.items()},
    build=with_foothold(build),
    photo=(
        "Turn the walls into narrow clipped hedges and the passages into pale gravel paths: a "
        "garden maze seen from straight above at noon, with short shadows. Every hedge stays "
        "unbroken and as thin as its line, and every passage and opening stays clear. Keep the "
        "letters beside their openings."
    ),
)
