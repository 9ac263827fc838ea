"""Two signals are cut into the same numbered segments. List the segments that differ."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.random import Generator
from scipy.interpolate import CubicHermiteSpline

from activevision.answer_spaces import Count, Subset
from activevision.evidence import Evidence, tag, traced
from activevision.geometry.likeness import differ_by
from activevision.geometry.splines import resample
from activevision.scene import Colour, Ground, Label, Line, Points, Role, Scene, Shape
from activevision.task import Puzzle, Task
from activevision.tasks.visual_attribute_transfer._panels import (
    GUIDE,
    LEFT_BOX,
    TO_RIGHT_PANEL,
    frame,
    title,
)

QUESTION = (
    "Charts A and B each show one wavy line, at the same scale. Vertical rules cut both charts "
    "into the same {segments} segments, which are numbered along the top. Within a segment the "
    "two lines are either exactly alike, or plainly differ: some peak or dip is higher in one "
    "chart than in the other. Go by the course of the lines alone, and ignore texture and "
    "shading. In which segments do A and B differ? There may be none."
)

LEFT_PX, RIGHT_PX = LEFT_BOX[0], LEFT_BOX[2]
NUMBER_Y_PX, TOP_PX, BOTTOM_PX = 106, 134, 990
LINE_WIDTH_PX = 3.5
INK: Colour = (20, 40, 110)
RULE: Colour = (185, 185, 190)
RULES = 8  # horizontal bands, which help to carry a height from one chart to the other
STEP_PX = 1.0  # about; a segment holds a whole number of steps
DRIFT_PX = 190  # how far the slow wave under the peaks and dips strays from the middle
SWING_PX = (16, 110)  # how far a peak or a dip lies from the slow wave, before any change
CHANGE_GAPS = (2.6, 3.4)  # how much a peak or a dip grows, in gaps
TRIES = 40


@dataclass(frozen=True)
class Level:
    changed: Subset
    turns: Count  # peaks and dips in a segment: the first and the last never change
    gap_px: float  # the least Hausdorff distance between two versions of a segment


LEVELS = {
    1: Level(Subset(4, 1, 2), turns=Count(4, 4), gap_px=32),
    2: Level(Subset(7, 1, 4), turns=Count(4, 5), gap_px=22),
    3: Level(Subset(10, 1, 6), turns=Count(4, 5), gap_px=15),
    4: Level(Subset(12, 2, 8), turns=Count(4, 4), gap_px=13),
    5: Level(Subset(14, 3, 10), turns=Count(4, 4), gap_px=11),
}


def build(
    rng: Generator, difficulty: int, answer: tuple[int, ...]
) -> Puzzle[tuple[int, ...]] | None:
    level = LEVELS[difficulty]
    segments = level.changed.cells
    steps = round((RIGHT_PX - LEFT_PX) / segments / STEP_PX)
    xs = np.linspace(LEFT_PX, RIGHT_PX, segments * steps + 1)
    borders = xs[::steps]
    drift = np.column_stack([xs, _drift(rng, xs)])

    # Every segment gets two versions, whether or not it shows both, so that one chart alone says
    # nothing about the answer.
    side = int(rng.choice([-1, 1]))
    lead_in = drift[:1] - (12, side * SWING_PX[0])
    turns_a, turns_b = [lead_in], [lead_in]
    for number, (left, right) in enumerate(pairwise(borders), 1):
        versions = _two_versions(rng, level, drift, left, right, side)
        if versions is None:
            return None
        turns_a.append(versions[0])
        turns_b.append(versions[number in answer])
        side *= (-1) ** len(versions[0])
    lead_out = drift[-1:] + np.array([12, side * SWING_PX[0]])
    first, second = (_through(np.vstack([*turns, lead_out]), xs) for turns in (turns_a, turns_b))

    shapes = _chart("A", xs, first, borders, 0) + _chart(
        "B", xs, second, borders, TO_RIGHT_PANEL[0]
    )
    question = QUESTION.format(segments=segments)
    evidence = _evidence(xs, first, second, steps, answer)
    return Puzzle(question, answer, Scene(Ground.PAPER, tuple(shapes)), evidence)


def _drift(rng: Generator, xs: Points) -> Points:
    waves = np.cos(2 * np.pi * (xs[:, None] / rng.uniform(450, 1200, 3) + rng.random(3))).mean(1)
    return np.asarray((TOP_PX + BOTTOM_PX) / 2 + DRIFT_PX * waves)


def _two_versions(
    rng: Generator, level: Level, drift: Points, left: float, right: float, side: int
) -> tuple[Points, Points] | None:
    """A segment's peaks and dips in two ways that plainly differ, starting on the given side.

    One of them reaches further in the first version, and another by as much in the second. So
    both climb and fall equally far, and ink does not tell them apart.
    """
    for _ in range(TRIES):
        count = level.turns.draw(rng)
        slots = np.arange(count) + rng.uniform(0.35, 0.65, count)
        xs = left + (right - left) * slots / count
        swings = np.tile(rng.uniform(*SWING_PX, count), (2, 1))
        grown = rng.choice(np.arange(1, count - 1), 2, replace=False)
        swings[[0, 1], grown] += level.gap_px * rng.uniform(*CHANGE_GAPS)
        heights = np.interp(xs, *drift.T) + side * (-1) ** np.arange(count) * swings
        one, other = (np.column_stack([xs, ys]) for ys in heights)
        dense = np.linspace(xs[0], xs[-1], 100)
        curves = (resample(np.column_stack([dense, _through(t, dense)]), 3) for t in (one, other))
        if differ_by(next(curves), next(curves), level.gap_px):
            return one, other
    return None


def _through(turns: Points, xs: Points) -> Points:
    """A wave that is level at each turn, so that moving one changes nothing beyond the next."""
    wave = CubicHermiteSpline(turns[:, 0], turns[:, 1], np.zeros(len(turns)))
    return np.asarray(wave(xs), dtype=np.float64)


def _chart(name: str, xs: Points, ys: Points, borders: Points, shift_px: float) -> list[Shape]:
    borders = borders + shift_px
    left, right = borders[0], borders[-1]
    shapes: list[Shape] = [
        title(name, (left + right) / 2),
        Line(Role.INK, np.column_stack([xs + shift_px, ys]), LINE_WIDTH_PX, INK),
    ]
    for y in np.linspace(TOP_PX, BOTTOM_PX, RULES + 1):
        shapes.append(Line(Role.GUIDE, np.array([[left, y], [right, y]]), 1, RULE))
    for x in borders:
        shapes.append(Line(Role.GUIDE, np.array([[x, TOP_PX], [x, BOTTOM_PX]]), 1.5, GUIDE))
    for number, x in enumerate((borders[:-1] + borders[1:]) / 2, 1):
        shapes.append(Label(str(number), (x, NUMBER_Y_PX), 24))
    return shapes


def _evidence(
    xs: Points, first: Points, second: Points, steps: int, answer: tuple[int, ...]
) -> Evidence:
    """A frame around each change, in both charts."""
    marks: list[Shape] = []
    for number in answer:
        part = slice((number - 1) * steps, number * steps + 1)
        heights = np.concatenate([first[part], second[part]])
        left, right = xs[part][[0, -1]]
        top, bottom = heights.min() - 16, heights.max() + 16
        for shift in (0, TO_RIGHT_PANEL[0]):
            marks.append(traced(frame((left + shift, top, right + shift, bottom)), closed=True))
            marks.append(tag(str(number), ((left + right) / 2 + shift, top - 8)))
    return Evidence(tuple(marks))


TASK = Task(
    name="signal_difference_spotting",
    category="visual_attribute_transfer",
    rule="Two signals are cut into numbered segments. List the segments that differ.",
    answers={difficulty: level.changed for difficulty, level in LEVELS.items()},
    build=build,
    photo=(
        "Turn the picture into a photograph, from straight above, of a chart recorder's sheet "
        "with two pen traces in blue ink on slightly aged paper. Each trace keeps every peak and "
        "dip at its exact height. The traces differ in places: never copy one onto the other."
    ),
)
