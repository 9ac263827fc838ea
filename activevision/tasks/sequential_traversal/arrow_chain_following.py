"""Follow arrows from disc to disc until a lettered one is reached.

The start and the goal are placed independently, so that nearness tells nothing. Every other arrow
is part of an equally clean chain to some letter, so a slip leads to a wrong one unnoticed.

From level 6 an arrow points as far off its target's centre as is safe, short and long hops are
about as common, and the walk goes to and fro between far parts of the picture.
"""

from dataclasses import dataclass
from itertools import pairwise
from string import ascii_uppercase
from typing import TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from activevision.answer_spaces import Letter
from activevision.evidence import Evidence, Step, ringed, tag, traced
from activevision.geometry.complex_plane import as_complex
from activevision.geometry.outlines import circle
from activevision.geometry.scatter import scatter
from activevision.geometry.transforms import turned
from activevision.geometry.weaving import spans
from activevision.scene import (
    GREEN,
    Area,
    Disc,
    Ground,
    Label,
    Line,
    Points,
    Role,
    Scene,
    Shape,
)
from activevision.task import Puzzle, Task
from activevision.tasks.sequential_traversal._foothold import layout_size, with_foothold

QUESTION = (
    "The picture shows small discs that each carry an arrow, and larger discs that each carry a "
    "letter. Begin at the disc inside the green ring. From its centre, go in a perfectly straight "
    "line the way its arrow points, until you run into another disc. Passing close to a disc is "
    "not running into it. If the disc you reach has an arrow, go on from its centre in the same "
    "way. Stop at the first lettered disc that you run into. Ignore texture and shadows. Which "
    "letter is on it?"
)
OFF_CENTRE = "An arrow need not point at the centre of a disc, nor at a disc that is near. "


@dataclass(frozen=True)
class Level:
    letters: int
    arrows: int
    steps: tuple[int, int]
    radius_px: float
    # The share of the picture that squares as wide as the discs' least spacing would fill.
    fill: float = 0.48
    devious: bool = False
    near_miss_weight: float = 6


LEVELS = {
    0: Level(letters=3, arrows=5, steps=(2, 2), radius_px=36, near_miss_weight=0),
    1: Level(letters=4, arrows=14, steps=(3, 3), radius_px=44),
    2: Level(letters=7, arrows=38, steps=(5, 6), radius_px=32),
    3: Level(letters=10, arrows=72, steps=(8, 10), radius_px=26),
    4: Level(letters=12, arrows=100, steps=(13, 16), radius_px=23),
    5: Level(letters=14, arrows=135, steps=(20, 24), radius_px=21),
    6: Level(letters=16, arrows=160, steps=(28, 32), radius_px=21, fill=0.56, devious=True),
    7: Level(letters=18, arrows=182, steps=(48, 54), radius_px=20, fill=0.58, devious=True),
    8: Level(letters=22, arrows=850, steps=(54, 62), radius_px=20, fill=0.58, devious=True),
    9: Level(letters=26, arrows=2000, steps=(96, 110), radius_px=20, fill=0.58, devious=True),
}

# A ray that is read this far off still runs into the same disc, and clears all others by a margin.
AIM_TOLERANCE_DEG = 4
RAY_CLEARANCE_PX = 4
# Steps that pass a disc by less than this, beyond the tolerance, are near misses.
NEAR_MISS_PX = 20
HOP_BIN_PX = 30
# The logarithm of how much likelier a step is towards the walk's next stop than sideways.
STOP_PULL = 2.0
STOP_REACHED_PX = 260
WALKS_TRIED = 30
GOAL_SCALE = 1.3
RING_GAP_PX = 7
RING_WIDTH_PX = 6
EDGE_PX = 22
MIN_LETTER_PX = 28

PAD_COLOUR = (226, 208, 170)
ARROW_COLOUR = (30, 50, 120)
# In disc radii, pointing right.
_HALF_ARROW = np.array([(-0.86, 0.11), (0.22, 0.11), (0.16, 0.38)])
ARROW = np.vstack([_HALF_ARROW, (0.94, 0), _HALF_ARROW[::-1] * (1, -1)])

# weights[a, b] is above zero if an arrow on disc a can point at disc b beyond doubt.
Weights: TypeAlias = NDArray[np.float64]


def build(rng: Generator, difficulty: int, answer: str) -> Puzzle[str] | None:
    level, (width, height) = LEVELS[difficulty], layout_size(difficulty)
    count = level.letters + level.arrows
    margin = EDGE_PX + GOAL_SCALE * level.radius_px + RING_WIDTH_PX
    box = (margin, margin, width - margin, height - margin)
    spacing_px = np.sqrt(level.fill * (box[2] - margin) * (box[3] - margin) / count)
    centres = scatter(rng, count, box, spacing_px)
    if centres is None:
        return None
    # The lettered discs come first, in the order of the alphabet, and then the start.
    goal, start = ascii_uppercase.index(answer), level.letters
    radii = level.radius_px * np.where(np.arange(count) < level.letters, GOAL_SCALE, 1)
    ring_px = level.radius_px + RING_GAP_PX

    bulk = np.where(np.arange(count) == start, ring_px + RING_WIDTH_PX / 2, radii)
    headings = _headings(rng, centres, level)
    weights = _sight_lines(centres, headings, radii, bulk, level.near_miss_weight)
    weights[: level.letters] = 0
    steps = int(rng.integers(level.steps[0], level.steps[1] + 1))
    if level.devious:
        weights = _evened(weights, centres)
        walk = _tour(rng, centres, weights, start, goal, steps, (width, height))
    else:
        walk = _walk(rng, centres, weights, start, goal, steps)
    if walk is None or (target_of := _aim_the_rest(rng, weights, walk, level.letters)) is None:
        return None
    # Among thousands, a few discs have no clear line to any other. They are left out.
    kept = [*range(level.letters), *sorted(target_of)]
    if len(kept) < count and not level.devious:
        return None

    shapes: list[Shape] = [Disc(Role.CUTOUT, centres[i], radii[i], PAD_COLOUR) for i in kept]
    for disc, target in target_of.items():
        arrow = centres[disc] + turned(level.radius_px * ARROW, headings[disc, target])
        shapes.append(Area(Role.STONE, arrow, ARROW_COLOUR))
    size_px = max(level.radius_px, MIN_LETTER_PX)
    shapes += [Label(ascii_uppercase[i], centres[i], size_px) for i in range(level.letters)]
    shapes.append(Line(Role.MARKER, circle(centres[start], ring_px), RING_WIDTH_PX, GREEN, True))
    scene = Scene(Ground.SLATE, tuple(shapes), width, height)
    question = QUESTION.replace("Passing", OFF_CENTRE + "Passing") if level.devious else QUESTION
    evidence = _evidence(centres[walk], radii[walk], headings[walk[:-1], walk[1:]], answer)
    return Puzzle(question, answer, scene, evidence)


def _headings(rng: Generator, centres: Points, level: Level) -> Points:
    """The angle at which an arrow on each disc would point at each disc in its reach."""
    places, headings = as_complex(centres), np.zeros((len(centres), len(centres)))
    distances = cdist(centres, centres)
    sources, targets = np.nonzero((distances > 0) & (distances < _reach_px(level.radius_px) + 1))
    offsets = places[targets] - places[sources]
    headings[sources, targets] = np.angle(offsets)
    if level.devious:
        within = np.arcsin((level.radius_px - RAY_CLEARANCE_PX) / abs(offsets))
        slack = np.maximum(within - np.radians(AIM_TOLERANCE_DEG), 0)
        headings[sources, targets] += slack * rng.choice([-1, 1], len(slack))
    return headings


def _reach_px(radius_px: float) -> float:
    """The smallest radius sets the longest hop, or long rays would all point at letters."""
    return float((radius_px - 1) / np.sin(np.radians(AIM_TOLERANCE_DEG)))


def _sight_lines(
    centres: Points, headings: Points, radii: Points, bulk: Points, near_miss_weight: float
) -> Weights:
    """Which discs can point at which. A disc's `bulk` is its radius, or that of its ring."""
    tolerance, reach_px = np.radians(AIM_TOLERANCE_DEG), _reach_px(radii.min())
    places = as_complex(centres)
    weights = np.zeros(headings.shape)
    for source, place in enumerate(places):
        distances = abs(places - place)
        near = np.flatnonzero((distances > 0) & (distances < reach_px + 4 * bulk.max()))
        targets = near[distances[near] < reach_px, None]

        seen = (places[near] - place) * np.exp(-1j * headings[source, targets])
        along, aside = seen.real, np.abs(seen.imag)
        room = aside * np.cos(tolerance) - along * np.sin(tolerance) - bulk[near]
        between = (along > 0) & (along < distances[targets] + radii.min()) & (near != targets)
        least = np.min(room, axis=1, where=between, initial=np.inf, keepdims=True)
        near_miss = np.where(least < NEAR_MISS_PX, near_miss_weight, 1)
        weights[source, targets] = near_miss * (least >= RAY_CLEARANCE_PX)
    return weights


def _evened(weights: Weights, centres: Points) -> Weights:
    """The weights, with the same total for hops of every length."""
    hops = np.nonzero(weights)
    bins = (np.hypot(*(centres[hops[0]] - centres[hops[1]]).T) // HOP_BIN_PX).astype(int)
    evened = np.zeros_like(weights)
    evened[hops] = weights[hops] / np.bincount(bins, weights[hops])[bins]
    return evened


def _pick(rng: Generator, weights: Weights) -> int:
    return int(rng.choice(len(weights), p=weights / weights.sum()))


def _walk(
    rng: Generator, centres: Points, weights: Weights, start: int, goal: int, steps: int
) -> list[int] | None:
    """A random walk of exactly `steps` that visits no disc twice. None if it traps itself."""
    walk = [start]
    for in_reach in _in_reach(weights, goal, steps):
        # Nothing for a visited disc, and little for one near it: the walk should travel.
        onward = weights[walk[-1]] * in_reach * cdist(centres[walk], centres).min(axis=0) ** 2
        if not onward.any():
            return None
        walk.append(_pick(rng, onward))
    return walk


def _tour(
    rng: Generator,
    centres: Points,
    weights: Weights,
    start: int,
    goal: int,
    steps: int,
    size: tuple[int, int],
) -> list[int] | None:
    """Such a walk that heads for one far stop after another, and spans most of the picture."""
    places, schedule = as_complex(centres), _in_reach(weights, goal, steps)
    for _ in range(WALKS_TRIED):
        walk, stop = [start], start
        for in_reach in schedule:
            offsets = places - places[walk[-1]]
            if abs(offsets[stop]) < STOP_REACHED_PX:
                unvisited = cdist(centres[walk], centres).min(axis=0)
                stop = _pick(rng, (abs(offsets) * unvisited) ** 3)
            pull = np.exp(STOP_PULL * np.cos(np.angle(offsets) - np.angle(offsets[stop])))
            onward = weights[walk[-1]] * in_reach * pull
            onward[walk] = 0
            if not onward.any():
                break
            walk.append(_pick(rng, onward))
        if len(walk) > steps and spans(centres[walk], size):
            return walk
    return None


def _in_reach(weights: Weights, goal: int, steps: int) -> list[NDArray[np.bool_]]:
    """For each step, the discs from which the goal can be reached in just the steps that remain."""
    sight = csr_array(weights)
    arrives = [np.arange(len(weights)) == goal]
    for _ in range(steps - 1):
        arrives.append(sight @ arrives[-1] > 0)
    return arrives[::-1]


def _aim_the_rest(
    rng: Generator, weights: Weights, walk: list[int], letters: int
) -> dict[int, int] | None:
    """The target of each arrow that can have one. Chains grow from letters, shortest first."""
    target_of = dict(pairwise(walk))
    chains = [walk[::-1] if letter == walk[-1] else [letter] for letter in range(letters)]
    free = np.arange(len(weights)) >= letters
    free[walk] = False
    sources = [np.flatnonzero(column) for column in weights.T > 0]
    growing = [chains[letter] for letter in rng.permutation(letters)]
    while growing and free.any():
        chain = min(growing, key=len)
        target = next((disc for disc in reversed(chain) if free[sources[disc]].any()), None)
        if target is None:
            growing.remove(chain)
            continue
        options = sources[target]
        disc = int(options[_pick(rng, weights[options, target] * free[options])])
        target_of[disc], free[disc] = target, False
        chain.append(disc)
    # A letter that no arrow points at could be ruled out at a glance.
    return None if min(map(len, chains)) == 1 else target_of


def _evidence(centres: Points, radii: Points, headings: Points, letter: str) -> Evidence:
    """Each step from rim to rim, with its number, and a ring round the letter."""
    marks: list[Shape] = [ringed(centres[-1], radii[-1] + RING_GAP_PX)]
    for step, (here, there) in enumerate(pairwise(centres)):
        along, aside = turned(there - here, -headings[step])
        entry_px = along - np.sqrt(radii[step + 1] ** 2 - aside**2)
        ray = here + turned(np.array([(radii[step], 0), (entry_px, 0)]), headings[step])
        marks += [traced(ray), tag(str(step + 1), np.average(ray, axis=0, weights=(3, 2)))]
    steps = (
        Step.at("Start at the ringed disc at {}", centres[0]),
        *(Step.at("Its arrow points to the disc at {}", centre) for centre in centres[1:-1]),
        Step.at(f"Its arrow points to the disc at {{}}, which has letter {letter}", centres[-1]),
    )
    return Evidence(tuple(marks), steps)


TASK = Task(
    name="arrow_chain_following",
    category="sequential_traversal",
    rule="From the ringed disc, follow arrows from disc to disc, and name the letter reached.",
    answers={difficulty: Letter(level.letters) for difficulty, level in LEVELS.items()},
    build=with_foothold(build),
    photo=(
        "Turn every disc into a flat, round, pale stone on dark slate, seen from straight above, "
        "and every arrow into a dark blue arrow painted on its stone. Each arrow must point in "
        "exactly the same direction as before, and each stone must keep its size. Keep the green "
        "ring and the letters."
    ),
)
