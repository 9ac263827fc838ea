import numpy as np
import pytest
import shapely

from activevision.scene import Label, Line, Role
from activevision.task import DIFFICULTIES
from tests.activevision.tasks.comparing import (
    ROUNDING_PX,
    assert_legible_when_shrunk,
    assert_shifted_apart,
    assert_visibly_different,
    every_level,
    items,
    numbered_cells,
    numbers_in,
    tagged_numbers,
)

GAPS_PX = [75, 32, 22, 15, 13, 11, 13, 11, 11, 11]


def segments(scene, signal):
    """A chart's pieces by the number over each, with x measured from the piece's left rule."""
    guides = [line.points for line in scene.select(Line, Role.GUIDE)]
    rules = np.sort([ends[0, 0] for ends in guides if ends[0, 0] == ends[1, 0]])
    heights = np.concatenate(guides)[:, 1]
    xs, ys = signal.points.T
    assert heights.min() + 5 < ys.min() and ys.max() < heights.max() - 5
    pieces = {}
    for label in scene.select(Label):
        if label.text.isdigit() and xs[0] < label.centre[0] < xs[-1]:
            left, right = rules[np.searchsorted(rules, label.centre[0]) + np.array([-1, 0])]
            assert left < label.box[0] and label.box[2] < right and label.box[3] < heights.min()
            pieces[int(label.text)] = signal.points[(xs >= left) & (xs <= right)] - (left, 0)
    return pieces


def segments_in_cells(scene):
    """Both panels' pieces by number, each from its own start, and the shifts between partners."""
    lines = scene.select(Line, Role.INK)
    inked = shapely.STRtree([shapely.LineString(line.points) for line in lines])
    guides = [shapely.LineString(line.points) for line in scene.select(Line, Role.GUIDE)]
    plates = [shapely.box(*label.box) for label in scene.select(Label)]
    assert not inked.query(guides + plates, "dwithin", lines[0].width / 2 + 3).size
    first, second, shifts = {}, {}, []
    for number, cells in numbered_cells(scene).items():
        one, other = (lines[inked.query(cell, "contains").item()].points for cell in cells)
        first[number], second[number] = one - one[0], other - other[0]
        shifts.append(other[0] - one[0] - (scene.width / 2, 0))
    return first, second, shifts


@every_level
def test_the_answer_lists_the_segments_that_differ_and_each_does_visibly(difficulty, seeds):
    for item in items("signal_difference_spotting", difficulty, seeds):
        signals, in_cells = item.scene.select(Line, Role.INK), difficulty not in DIFFICULTIES
        if in_cells:
            first, second, shifts = segments_in_cells(item.scene)
            assert_shifted_apart(item, shifts)
        else:
            first, second = (segments(item.scene, line) for line in signals)
        assert sorted(first) == sorted(second) == list(range(1, len(first) + 1))
        noun = "segments" if not in_cells else "cells" if difficulty else "numbered cells"
        assert f"{len(first)} {noun}" in item.question
        changed = []
        for number in sorted(first):
            rise = first[number][:, 1] - second[number][:, 1]
            rise[np.abs(rise) < in_cells * ROUNDING_PX] = 0
            if rise.any():
                changed.append(number)
                # From level 6, one turn moves up and another down.
                change = np.abs(rise).max() if difficulty < 6 else np.ptp(rise)
                assert change > 2.5 * GAPS_PX[difficulty]
                assert in_cells or not (rise[:4].any() or rise[-4:].any())
                lines = [shapely.LineString(chart[number]) for chart in (first, second)]
                assert lines[0].length == pytest.approx(lines[1].length, rel=0.04)
                curves = [shapely.get_coordinates(line.segmentize(4)) for line in lines]
                assert_visibly_different(*curves, GAPS_PX[difficulty])
        assert changed == numbers_in(item.answer) == tagged_numbers(item)
        assert_legible_when_shrunk(item, GAPS_PX[difficulty])
