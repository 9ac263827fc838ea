import numpy as np
import pytest
import shapely

from activevision.scene import Label, Line, Role
from tests.activevision.tasks.comparing import (
    assert_visibly_different,
    every_level,
    items,
    numbers_in,
    tagged_numbers,
)

GAPS_PX = {1: 32, 2: 22, 3: 15, 4: 13, 5: 11}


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


@every_level
def test_the_answer_lists_the_segments_that_differ_and_each_does_visibly(difficulty, seeds):
    for item in items("signal_difference_spotting", difficulty, seeds):
        first, second = (segments(item.scene, line) for line in item.scene.select(Line, Role.INK))
        assert sorted(first) == sorted(second) == list(range(1, len(first) + 1))
        assert f"{len(first)} segments" in item.question
        changed = []
        for number in sorted(first):
            rise = np.abs(first[number][:, 1] - second[number][:, 1])
            if rise.any():
                changed.append(number)
                assert rise.max() > 2.5 * GAPS_PX[difficulty]
                assert not rise[:4].any() and not rise[-4:].any()
                lines = [shapely.LineString(chart[number]) for chart in (first, second)]
                assert lines[0].length == pytest.approx(lines[1].length, rel=0.04)
                curves = [shapely.get_coordinates(line.segmentize(4)) for line in lines]
                assert_visibly_different(*curves, GAPS_PX[difficulty])
        assert changed == numbers_in(item.answer) == tagged_numbers(item)
