"""Follow arrows from disc to disc until a lettered one is reached.

The start and the goal are placed independently, so that nearness tells nothing. Every other arrow
is part of an equally clean chain to some letter, so a slip leads to a wrong one unnoticed.
"""

from dataclasses import dataclass
from itertools import pairwise
from string import ascii_uppercase
from typing import TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from activevision.answer_spaces import Letter
from activevision.evidence import Evidence, ringed, tag, traced
from activevision.geometry.outlines import circle
from activevision.geometry.scatter import scatter
from activevision.geometry.transforms import turned
from activevision.scene import (
    GREEN,
    HEIGHT_PX,
    WIDTH_PX,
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

QUESTION = (
    "The picture shows small discs that each carry an arrow, and larger discs that each carry a "
    "letter. Begin at the disc inside the green ring. From its centre, go in a perfectly straight "
    "line the way its arrow points, until you run into another disc. Passing close to a disc is "
    "not running into it. If the disc you reach has an arrow, go on from its centre in the same "
    "way. Stop at the first lettered disc that you run into. Ignore texture and shadows. Which "
    "letter is on it?"
)


@dataclass(frozen=True)
class Level:
    letters: int
    arrows: int
    steps: tuple[int, int]
    radius_px: float


LEVELS = {
    1: Level(letters=4, arrows=14, steps=(3, 3), radius_px=44),
    2: Level(letters=7, arrows=38, steps=(5, 6), radius_px=32),
    3: Level(letters=10, arrows=72, steps=(8, 10), radius_px=26),
    4: Level(letters=12, arrows=100, steps=(13, 16), radius_px=23),
    5: Level(letters=14, arrows=135, steps=(20, 24), radius_px=21),
}

# A ray that is read this far off still runs into the same disc, and clears all others by a margin.
AIM_TOLERANCE_DEG = 4
RAY_CLEARANCE_PX = 4
# Steps that pass a disc by less than this, beyond the tolerance, are the likelier to be chosen.
NEAR_MISS_PX = 20
NEAR_MISS_WEIGHT = 6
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
    level = LEVELS[difficulty]
    count = level.letters + level.arrows
    margin = EDGE_PX + GOAL_SCALE * level.radius_px + RING_WIDTH_PX
    box = (margin, margin, WIDTH_PX - margin, HEIGHT_PX - margin)
    spacing_px = np.sqrt(0.48 * (box[2] - margin) * (box[3] - margin) / count)
    centres = scatter(rng, count, box, spacing_px)
    if centres is None:
        return None
    # The lettered discs come first, in the order of the alphabet, and then the start.
    goal, start = ascii_uppercase.index(answer), level.letters
    radii = level.radius_px * np.where(np.arange(count) < level.letters, GOAL_SCALE, 1)
    ring_px = level.radius_px + RING_GAP_PX

    weights = _sight_lines(centres, radii, start, ring_px + RING_WIDTH_PX / 2)
    weights[: level.letters] = 0
    steps = int(rng.integers(level.steps[0], level.steps[1] + 1))
    walk = _walk(rng, centres, weights, start, goal, steps)
    if walk is None or (target_of := _aim_the_rest(rng, weights, walk, level.letters)) is None:
        return None

    shapes: list[Shape] = [
        Disc(Role.CUTOUT, centre, radius, PAD_COLOUR)
        for centre, radius in zip(centres, radii, strict=True)
    ]
    for disc, target in target_of.items():
        dx, dy = centres[target] - centres[disc]
        arrow = centres[disc] + turned(level.radius_px * ARROW, np.arctan2(dy, dx))
        shapes.append(Area(Role.STONE, arrow, ARROW_COLOUR))
    size_px = max(level.radius_px, MIN_LETTER_PX)
    shapes += [Label(ascii_uppercase[i], centres[i], size_px) for i in range(level.letters)]
    shapes.append(Line(Role.MARKER, circle(centres[start], ring_px), RING_WIDTH_PX, GREEN, True))
    scene = Scene(Ground.SLATE, tuple(shapes))
    return Puzzle(QUESTION, answer, scene, _evidence(centres[walk], radii[walk]))


def _sight_lines(centres: Points, radii: Points, ringed_disc: int, ring_px: float) -> Weights:
    """Which discs can point at which, with the near misses weighted up."""
    tolerance = np.radians(AIM_TOLERANCE_DEG)
    places = centres @ np.array([1, 1j])
    offsets = places - places[:, None]
    distances = np.abs(offsets)
    # The smallest radius sets the reach, or long rays would all point at letters.
    source, target = np.nonzero((distances > 0) & (distances * np.sin(tolerance) < radii.min() - 1))

    seen = offsets[source] * (distances[source, target] / offsets[source, target])[:, None]
    along, aside = seen.real, np.abs(seen.imag)
    bulk = np.where(np.arange(len(radii)) == ringed_disc, ring_px, radii)
    room = aside * np.cos(tolerance) - along * np.sin(tolerance) - bulk
    between = (along > 0) & (along < distances[source, target, None] + radii.min())
    between[np.arange(len(target)), target] = False
    least = np.where(between, room, np.inf).min(axis=1)

    weights = np.zeros(distances.shape)
    weights[source, target] = np.select(
        [least < RAY_CLEARANCE_PX, least < NEAR_MISS_PX], [0, NEAR_MISS_WEIGHT], 1
    )
    return weights


def _pick(rng: Generator, weights: Weights) -> int:
    return int(rng.choice(len(weights), p=weights / weights.sum()))


def _walk(
    rng: Generator, centres: Points, weights: Weights, start: int, goal: int, steps: int
) -> list[int] | None:
    """A random walk of exactly `steps` that visits no disc twice. None if it traps itself."""
    arrives = [np.arange(len(weights)) == goal]
    for _ in range(steps - 1):
        arrives.append(weights[:, arrives[-1]].any(axis=1))
    walk = [start]
    for in_reach in reversed(arrives):
        # Nothing for a visited disc, and little for one near it: the walk should travel.
        onward = weights[walk[-1]] * in_reach * cdist(centres[walk], centres).min(axis=0) ** 2
        if not onward.any():
            return None
        walk.append(_pick(rng, onward))
    return walk


def _aim_the_rest(
    rng: Generator, weights: Weights, walk: list[int], letters: int
) -> dict[int, int] | None:
    """Every arrow's target. Chains grow backwards from the letters, the shortest first."""
    target_of = dict(pairwise(walk))
    chains = [walk[::-1] if letter == walk[-1] else [letter] for letter in range(letters)]
    free = np.arange(len(weights)) >= letters
    free[walk] = False
    growing = [chains[letter] for letter in rng.permutation(letters)]
    while growing and free.any():
        chain = min(growing, key=len)
        target = next((disc for disc in reversed(chain) if weights[free, disc].any()), None)
        if target is None:
            growing.remove(chain)
            continue
        disc = _pick(rng, weights[:, target] * free)
        target_of[disc], free[disc] = target, False
        chain.append(disc)
    # A letter that no arrow points at could be ruled out at a glance.
    return None if free.any() or min(map(len, chains)) == 1 else target_of


def _evidence(centres: Points, radii: Points) -> Evidence:
    """Each step from rim to rim, with its number, and a ring round the letter."""
    marks: list[Shape] = [ringed(centres[-1], radii[-1] + RING_GAP_PX)]
    for step, (here, there) in enumerate(pairwise(centres)):
        heading = (there - here) / np.hypot(*(there - here))
        ray = np.array([here + radii[step] * heading, there - radii[step + 1] * heading])
        marks += [traced(ray), tag(str(step + 1), np.average(ray, axis=0, weights=(3, 2)))]
    return Evidence(tuple(marks))


TASK = Task(
    name="arrow_chain_following",
    category="sequential_traversal",
    rule="From the ringed disc, follow arrows from disc to disc, and name the letter reached.",
    answers={difficulty: Letter(level.letters) for difficulty, level in LEVELS.items()},
    build=build,
    photo=(
        "Turn every disc into a flat, round, pale stone on dark slate, seen from straight above, "
        "and every arrow into a dark blue arrow painted on its stone. Each arrow must point in "
        "exactly the same direction as before, and each stone must keep its size. Keep the green "
        "ring and the letters."
    ),
)
