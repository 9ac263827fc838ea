"""Count closed loops that cross each other and themselves.

A level has about one length of rope, however many loops it is cut into, and long loops get more
bends. So neither the ink nor its look tells the count: each loop has to be followed round.

From level 6 the loops are plaited: each is long, and runs close beside others between crossings.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from activevision.answer_spaces import Count
from activevision.evidence import PALETTE, Evidence, counted, tag, traced
from activevision.geometry.complex_plane import Complex, as_complex, as_points
from activevision.geometry.outlines import fourier_outline
from activevision.geometry.packing import pack
from activevision.geometry.plaits import plait
from activevision.geometry.scatter import inner_box
from activevision.geometry.splines import resample
from activevision.geometry.strand_board import CROSSING_BERTH_PX, StrandBoard
from activevision.geometry.tangles import STEP_PX, Tangle
from activevision.scene import HEIGHT_PX, WIDTH_PX, Colour, Ground, Line, Points, Role, Scene, Shape
from activevision.task import Puzzle, Task, canvas

QUESTION = (
    "The picture shows a tangle of lines. Every line is a closed loop with no ends, and a loop may "
    "cross other loops and itself. At a crossing both lines carry straight on: they never join, "
    "branch or turn there, and it does not matter which lies on top. A loop that crosses itself "
    "is still one loop. Ignore the background, texture and shadows. How many loops are there?"
)


@dataclass(frozen=True)
class Level:
    """Loops laid one by one across each other, of this much rope in all."""

    loops: Count
    rope_px: int


@dataclass(frozen=True)
class Plait:
    """Loops plaited along the walls of cells of this size."""

    loops: Count
    cell_px: float


@dataclass(frozen=True)
class Hoops:
    """Plain, thick loops that lie apart."""

    loops: Count
    radius_px: float
    width_px: float


LEVELS: dict[int, Level | Plait | Hoops] = {
    0: Hoops(Count(1, 4), radius_px=170, width_px=30),
    1: Level(Count(2, 5), 6_000),
    2: Level(Count(5, 11), 12_500),
    3: Level(Count(10, 20), 19_000),
    4: Level(Count(16, 26), 23_500),
    5: Level(Count(22, 32), 27_000),
    6: Plait(Count(3, 15), cell_px=136),
    7: Plait(Count(5, 17), cell_px=114),
    8: Plait(Count(7, 21), cell_px=140),
    9: Plait(Count(12, 28), cell_px=140),
}

ROPE_WIDTH_PX = (9.0, 11.0)
ROPE_SPREAD = 0.04
MARGIN_PX = 28
GAP_PX = 27
MIN_BEND_RADIUS_PX = 30
MIN_LOOP_PX = 380
# The shortest wave in a loop's heading.
MIN_WAVE_PX = 260
OUTLINES_TRIED = 24
POSES_TRIED = 4
MAX_PX_PER_CROSSING = 450
# A loop that finds no place is tried again this much shorter, and later loops make up for it.
SHRINK = 0.9
MAX_SHRINKS = 8
TAG_CLEARANCE_PX = 30


def build(rng: Generator, difficulty: int, answer: int) -> Puzzle[int] | None:
    level, size = LEVELS[difficulty], canvas(difficulty)
    spread = rng.uniform(1 - ROPE_SPREAD, 1 + ROPE_SPREAD)
    match level:
        case Hoops():
            loops = _hoops(rng, answer, level.radius_px * spread)
        case Level():
            loops = _lay_loops(rng, answer, level.rope_px * spread)
        case Plait():
            loops = plait(rng, size, MARGIN_PX, level.cell_px * spread, answer)
    if loops is None:
        return None
    tangle = Tangle(loops, closed=True)
    if not tangle.is_legible():
        return None
    if isinstance(level, Hoops):
        width = level.width_px
    elif _is_one_knotted_heap(tangle, answer):
        width = rng.uniform(*ROPE_WIDTH_PX)
    else:
        return None
    ropes = tuple(Line(Role.ROPE, loop, width, closed=True) for loop in loops)
    return Puzzle(QUESTION, answer, Scene(Ground.WOOD, ropes, *size), _evidence(loops, tangle))


def _hoops(rng: Generator, count: int, radius_px: float) -> list[Points] | None:
    """Round loops, about half their radius from each other and from the edge."""
    outlines = [
        resample(fourier_outline(rng, radius_px, 0.08, 2), STEP_PX, closed=True)
        for _ in range(count)
    ]
    shifts = pack(rng, outlines, inner_box((WIDTH_PX, HEIGHT_PX), radius_px / 3), radius_px / 2)
    if shifts is None:
        return None
    return [outline + shift for outline, shift in zip(outlines, shifts, strict=True)]


def _lay_loops(rng: Generator, count: int, rope_px: float) -> list[Points] | None:
    """Cut the rope into loops, and lay the longest first, while there is room."""
    board = StrandBoard(GAP_PX, MARGIN_PX)
    shares = np.linspace(1, 0.22, count) * rng.uniform(0.85, 1.15, count)
    loops: list[Points] = []
    for index in range(count):
        spare_px = rope_px - MIN_LOOP_PX * (count - index)
        extra_px = spare_px * shares[index] / shares[index:].sum()
        for shrinks in range(MAX_SHRINKS):
            loop = _place(rng, board, MIN_LOOP_PX + extra_px * SHRINK**shrinks, not loops)
            if loop is not None:
                break
        else:
            return None
        loops.append(loop)
        rope_px -= len(loop) * STEP_PX
    heap = np.concatenate(loops)
    centring = (np.array([WIDTH_PX, HEIGHT_PX]) - heap.min(axis=0) - heap.max(axis=0)) / 2
    return [loop + centring for loop in loops]


def _place(rng: Generator, board: StrandBoard, length_px: float, first: bool) -> Points | None:
    """Find a loop that fits across those already laid, and add it to the board."""
    for outline, knots in _outlines(rng, length_px):
        for _ in range(POSES_TRIED):
            turn = np.exp(2j * np.pi * rng.random())
            places = outline * turn
            angles = np.angle(np.roll(places, -1) - np.roll(places, 1))
            shifts = board.fitting_shifts(rng, places, angles)
            shifts = shifts[board.is_empty(knots * turn + shifts[:, None]).all(axis=1)]
            if not len(shifts):
                continue
            candidates = places + shifts[:, None]
            crossed = board.crosses(candidates, angles)
            crossings = np.count_nonzero(crossed & ~np.roll(crossed, 1, axis=1), axis=1)
            good = np.flatnonzero(first | (crossings >= max(2, length_px / MAX_PX_PER_CROSSING)))
            if len(good):
                crowding = board.crowding(candidates[good, :: len(places) // 8]).mean(axis=1)
                best = good[np.argmin(crowding)]
                board.lay(candidates[best], angles)
                board.keep_off(knots * turn + shifts[best], CROSSING_BERTH_PX)
                return as_points(candidates[best])
    return None


def _outlines(rng: Generator, length_px: float) -> Iterator[tuple[Complex, Complex]]:
    """Legible closed curves of one length, each with the places where it crosses itself.

    A curve's heading makes a whole number of turns, plus random harmonics.
    """
    phases = np.linspace(0, 2 * np.pi, round(length_px / (2 * STEP_PX)), endpoint=False)
    orders = np.arange(1, max(round(length_px / MIN_WAVE_PX), 3) + 1)
    waves_px = length_px / orders
    swings_rad = 1.15 * np.sqrt(500 / length_px) * np.minimum(waves_px / 700, 1) ** 1.2
    weights = rng.normal(size=(OUTLINES_TRIED, len(orders), 2)) @ np.array([1, 1j]) * swings_rad
    turns = rng.choice([0, 1, 1, 1, 2], (OUTLINES_TRIED, 1))
    moves = np.exp(1j * (turns * phases + (weights @ np.exp(1j * np.outer(orders, phases))).real))
    moves -= moves.mean(axis=1, keepdims=True)
    moves *= length_px / abs(moves).sum(axis=1, keepdims=True)
    bends = abs(np.angle(np.roll(moves, 1, axis=1) * moves.conj())) / abs(moves)
    for smooth in moves[bends.max(axis=1) < 1 / MIN_BEND_RADIUS_PX][:4]:
        dense = np.fft.ifft(_padded(np.fft.fft(np.cumsum(smooth))))
        outline = resample(as_points(dense), STEP_PX, closed=True)
        tangle = Tangle([outline], closed=True)
        if tangle.is_legible():
            yield as_complex(outline), as_complex(tangle.crossings.points)


def _padded(spectrum: Complex) -> Complex:
    """The spectrum of the same closed curve with eight times the points."""
    return 8 * np.insert(spectrum, (len(spectrum) + 1) // 2, np.zeros(7 * len(spectrum)))


def _is_one_knotted_heap(tangle: Tangle, count: int) -> bool:
    """No loop lies apart from the rest, and at least one crosses itself."""
    first, second = tangle.crossings.strands.T
    links = coo_array((np.ones(len(first)), (first, second)), shape=(count, count))
    return bool((first == second).any() and connected_components(links, directed=False)[0] == 1)


def _evidence(loops: list[Points], tangle: Tangle) -> Evidence:
    """Each loop numbered, and traced in a colour that no loop across it has."""
    colours: list[Colour] = []
    marks: list[Shape] = []
    spots = []
    for index, (loop, free) in enumerate(
        zip(loops, tangle.free_steps(TAG_CLEARANCE_PX), strict=True)
    ):
        taken = [colours[other] for other in tangle.crossings.along(index)[1] if other < index]
        colour = min(PALETTE, key=lambda colour: (colour in taken, colours.count(colour)))
        colours.append(colour)
        spots.append(spot := loop[free[len(free) // 2] if len(free) else 0])
        marks += [traced(loop, colour, closed=True), tag(str(index + 1), spot, colour)]
    return Evidence(tuple(marks), counted("A loop through {}", spots))


TASK = Task(
    name="tangled_loop_counting",
    category="distributed_scanning",
    rule="Count the closed loops in a tangle where they cross each other and themselves.",
    answers={difficulty: level.loops for difficulty, level in LEVELS.items()},
    build=build,
    photo=(
        "Turn each black line into a closed loop of the same twisted hemp rope, lying on weathered "
        "boards and seen from straight above. At every crossing one rope passes over the other and "
        "both carry straight on. Add no rope, knot, splice or loose end, and let no ropes touch "
        "where the lines do not."
    ),
)
