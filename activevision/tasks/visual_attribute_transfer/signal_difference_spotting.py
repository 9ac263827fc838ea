"""Two signals are cut into the same numbered segments. List the segments that differ."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.random import Generator
from scipy.interpolate import CubicHermiteSpline

from activevision.answer_spaces import Count, Subset
from activevision.evidence import Evidence, Step, tag, traced
from activevision.geometry.likeness import differ_by
from activevision.geometry.scatter import Box
from activevision.geometry.splines import resample
from activevision.scene import Colour, Ground, Label, Line, Point, Points, Role, Scene, Shape
from activevision.task import Puzzle, Task
from activevision.tasks.visual_attribute_transfer._panels import (
    GUIDE,
    Panels,
    frame,
    left_and_right,
    nudge,
    numbered_grids,
    title,
)

QUESTION = (
    "Charts A and B each show one wavy line, at the same scale. Vertical rules cut both charts "
    "into the same {segments} segments, which are numbered along the top. Within a segment the "
    "two lines are either exactly alike, or plainly differ: some peak or dip is higher in one "
    "chart than in the other. Go by the course of the lines alone, and ignore texture and "
    "shading. In which segments do A and B differ? There may be none."
)
SHIFTED_QUESTION = (
    "Panels A and B have the same grid of {segments} cells, each with its number in its top left "
    "corner. Every cell holds one segment of a wavy line, at the same scale in both panels. Each "
    "segment is shifted a little within its cell, up or down and sideways, by an amount of its "
    "own, and a shift is not a difference. Two segments of the same number are either exactly "
    "alike in shape, or plainly differ: some peak or dip reaches further in one, compared with "
    "the rest of that segment. Go by the course of the lines alone, and ignore texture and "
    "shading. Which segments differ between A and B? There may be none."
)
FOOTHOLD_QUESTION = (
    "Panels A and B each have {segments} numbered cells with a wavy line in them. In which cell "
    "does the line have a different shape in B than in A? There may be none."
)

NUMBER_Y_PX, TOP_PX, BOTTOM_PX = 106, 134, 990
INK: Colour = (20, 40, 110)
RULE: Colour = (185, 185, 190)
RULES = 8  # horizontal bands, which help to carry a height from one chart to the other
STEP_PX = 1.0  # about; a segment holds a whole number of steps
DRIFT_PX = 190  # how far the slow wave under the peaks and dips strays from the middle
SIDE_PX = 7  # left free on either side of a segment in a cell of its own, before any shift
CHANGE_GAPS = (2.6, 3.4)  # how much a peak or a dip grows, in gaps
TRIES = 40


@dataclass(frozen=True)
class Level:
    changed: Subset
    turns: Count  # peaks and dips in a segment: the first and the last never change
    gap_px: float  # the least Hausdorff distance between two versions of a segment
    swing_px: tuple[float, float] = (16, 110)  # how far a peak or a dip lies from the slow wave
    width_px: float = 3.5  # of the line
    columns: int = 0  # of a grid that has a cell for each segment, in place of one long chart
    number_px: float = 24
    shift_px: Point = (0, 0)  # the most that two partners in a grid are out of line
    subtle: bool = False  # whether two peaks, or two dips, share the change: one up and one down


_dense = partial(
    Level, turns=Count(7, 7), swing_px=(10, 58), number_px=20, shift_px=(6, 24), subtle=True
)

LEVELS = {
    0: Level(Subset(3, 1, 1), Count(4, 4), 75, (30, 320), width_px=14, columns=3, number_px=80),
    1: Level(Subset(4, 1, 2), turns=Count(4, 4), gap_px=32),
    2: Level(Subset(7, 1, 4), turns=Count(4, 5), gap_px=22),
    3: Level(Subset(10, 1, 6), turns=Count(4, 5), gap_px=15),
    4: Level(Subset(12, 2, 8), turns=Count(4, 4), gap_px=13),
    5: Level(Subset(14, 3, 10), turns=Count(4, 4), gap_px=11),
    6: _dense(Subset(24, 3, 12), gap_px=13, columns=6),
    7: _dense(Subset(35, 6, 16), gap_px=11, columns=7),
    8: _dense(Subset(140, 8, 20), gap_px=11, columns=14),
    9: _dense(Subset(315, 16, 40), gap_px=11, columns=21),
}


def build(
    rng: Generator, difficulty: int, answer: tuple[int, ...]
) -> Puzzle[tuple[int, ...]] | None:
    level = LEVELS[difficulty]
    lay_out = _in_cells if level.columns else _in_charts
    return lay_out(rng, level, answer, left_and_right(difficulty))


def _in_charts(
    rng: Generator, level: Level, answer: tuple[int, ...], panels: Panels
) -> Puzzle[tuple[int, ...]] | None:
    """One unbroken line in each panel."""
    segments = level.changed.cells
    start, _, stop, _ = panels.left_box
    steps = round((stop - start) / segments / STEP_PX)
    xs = np.linspace(start, stop, segments * steps + 1)
    borders = xs[::steps]
    drift = np.column_stack([xs, _drift(rng, xs)])

    # Every segment gets two versions, whether or not it shows both, so that one chart alone says
    # nothing about the answer.
    side = int(rng.choice([-1, 1]))
    lead_in = drift[:1] - (12, side * level.swing_px[0])
    turns_a, turns_b = [lead_in], [lead_in]
    for number, (left, right) in enumerate(pairwise(borders), 1):
        versions = _two_versions(rng, level, drift, left, right, side)
        if versions is None:
            return None
        turns_a.append(versions[0])
        turns_b.append(versions[number in answer])
        side *= (-1) ** len(versions[0])
    lead_out = drift[-1:] + np.array([12, side * level.swing_px[0]])
    first, second = (_through(np.vstack([*turns, lead_out]), xs) for turns in (turns_a, turns_b))

    across = panels.to_right[0]
    shapes = _chart(level, "A", xs, first, borders, 0)
    shapes += _chart(level, "B", xs, second, borders, across)
    marks: list[Shape] = []
    changes = []
    for number in answer:
        part = slice((number - 1) * steps, number * steps + 1)
        heights = np.concatenate([first[part], second[part]])
        box = (xs[part][0], heights.min() - 16, xs[part][-1], heights.max() + 16)
        marks += _marks(number, box, across)
        lines = [np.column_stack([xs[part], ys[part]]) for ys in (first, second)]
        changes.append(_step(number, lines, [np.zeros(2), panels.to_right]))
    question = QUESTION.format(segments=segments)
    evidence = Evidence(tuple(marks), tuple(changes))
    return Puzzle(question, answer, Scene(Ground.PAPER, tuple(shapes)), evidence)


def _in_cells(
    rng: Generator, level: Level, answer: tuple[int, ...], panels: Panels
) -> Puzzle[tuple[int, ...]] | None:
    """Each segment in a cell of its own, where it can be shifted without bending the next."""
    segments = level.changed.cells
    size, corners, shapes = numbered_grids(panels, level.columns, segments, level.number_px)
    below_number = 1.5 * level.number_px
    middle = np.array([[0, (below_number + size[1]) / 2]])
    marks: list[Shape] = []
    changes = []
    for number, corner in enumerate(corners, 1):
        side = int(rng.choice([-1, 1]))
        versions = _two_versions(rng, level, middle, SIDE_PX, size[0] - SIDE_PX, side)
        if versions is None:
            return None
        shift = nudge(rng, level.shift_px) / 2
        places = (corner - shift, corner + shift + panels.to_right)
        lines = []
        for turns, place in zip((versions[0], versions[number in answer]), places, strict=True):
            xs = np.arange(turns[0, 0], turns[-1, 0], STEP_PX)
            lines.append(np.column_stack([xs, _through(turns, xs)]))
            shapes.append(Line(Role.INK, lines[-1] + place, level.width_px, INK))
        if number in answer:
            (left, top), (right, bottom) = corner, corner + size
            marks += _marks(number, (left, top + below_number, right, bottom), panels.to_right[0])
            changes.append(_step(number, lines, places))
    question = SHIFTED_QUESTION if any(level.shift_px) else FOOTHOLD_QUESTION
    scene = panels.scene(Ground.PAPER, shapes)
    evidence = Evidence(tuple(marks), tuple(changes))
    return Puzzle(question.format(segments=segments), answer, scene, evidence)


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
        swings = np.tile(rng.uniform(*level.swing_px, count), (2, 1))
        inner = np.arange(1, count - 1)
        if level.subtle:
            inner = inner[rng.integers(2) :: 2]
        grown = rng.choice(inner, 2, replace=False)
        change = level.gap_px * rng.uniform(*CHANGE_GAPS) / (2 if level.subtle else 1)
        if level.columns:
            # It stays within the usual swing, so it fits its cell and need not be the tallest.
            swings[:, grown] -= change * np.interp(swings[:, grown], level.swing_px, (0, 1))
        swings[[0, 1], grown] += change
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


def _chart(
    level: Level, name: str, xs: Points, ys: Points, borders: Points, shift_px: float
) -> list[Shape]:
    borders = borders + shift_px
    left, right = borders[0], borders[-1]
    shapes: list[Shape] = [
        title(name, (left + right) / 2),
        Line(Role.INK, np.column_stack([xs + shift_px, ys]), level.width_px, INK),
    ]
    for y in np.linspace(TOP_PX, BOTTOM_PX, RULES + 1):
        shapes.append(Line(Role.GUIDE, np.array([[left, y], [right, y]]), 1, RULE))
    for x in borders:
        shapes.append(Line(Role.GUIDE, np.array([[x, TOP_PX], [x, BOTTOM_PX]]), 1.5, GUIDE))
    for number, x in enumerate((borders[:-1] + borders[1:]) / 2, 1):
        shapes.append(Label(str(number), (x, NUMBER_Y_PX), level.number_px))
    return shapes


def _marks(number: int, box: Box, across_px: float) -> list[Shape]:
    """A frame around a change, in both panels."""
    left, top, right, bottom = box
    marks: list[Shape] = []
    for shift in (0, across_px):
        marks.append(traced(frame((left + shift, top, right + shift, bottom)), closed=True))
        marks.append(tag(str(number), ((left + right) / 2 + shift, top - 8)))
    return marks


def _step(number: int, lines: Sequence[Points], places: Sequence[Points]) -> Step:
    """Points at both lines where they are farthest apart. Each is drawn moved to its place."""
    first, second = lines
    widest = np.abs(first[:, 1] - second[:, 1]).argmax()
    text = f"Segment {number} differs: A runs through {{}}, but B through {{}}"
    return Step.at(text, first[widest] + places[0], second[widest] + places[1])


TASK = Task(
    name="signal_difference_spotting",
    category="visual_attribute_transfer",
    rule="Two signals are cut into numbered segments. List the segments that differ.",
    answers={difficulty: level.changed for difficulty, level in LEVELS.items()},
    legible_widths={0: 512},
    build=build,
    photo=(
        "Turn the picture into a photograph, from straight above, of a chart recorder's sheet "
        "with two pen traces in blue ink on slightly aged paper. Each trace keeps every peak and "
        "dip at its exact height. The traces differ in places: never copy one onto the other."
    ),
)
