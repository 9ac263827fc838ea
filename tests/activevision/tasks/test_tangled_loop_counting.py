import numpy as np
import pytest

from activevision.scene import Label, Line
from activevision.tasks import TASKS
from tests.activevision.tasks.comparing import items
from tests.activevision.tasks.networks import HARD_SWEEPS, SWEEPS, blob_sizes, ink
from tests.activevision.tasks.strands import legible_drawing, ropes

TASK = "tangled_loop_counting"


def loops_in(drawing):
    unseen, loops = set(range(len(drawing.stretches))), []
    while unseen:
        loops.append(drawing.walk((min(unseen), 0)))
        unseen -= {stretch for stretch, _ in loops[-1]}
    return loops


@pytest.mark.parametrize(("difficulty", "seeds"), [*SWEEPS, *HARD_SWEEPS])
def test_going_straight_on_at_every_crossing_finds_that_many_legible_loops(difficulty, seeds):
    for item in items(TASK, difficulty, seeds):
        drawing = legible_drawing(item.scene)
        loops = loops_in(drawing)
        assert not drawing.tips
        assert len(loops) == int(item.answer)

        passed = [[drawing.node(exit) for exit in loop] for loop in loops]
        assert any(len(set(nodes)) < len(nodes) for nodes in passed), "no loop crosses itself"
        assert all(any(nodes.count(node) == 1 for node in nodes) for nodes in passed)
        tags = [mark.text for mark in item.evidence.marks if isinstance(mark, Label)]
        assert tags == [str(number + 1) for number in range(len(loops))]


def test_the_loops_of_level_0_lie_apart():
    for item in items(TASK, 0, range(6)):
        assert len(blob_sizes(ink(item))) == int(item.answer)
        assert len(blob_sizes(~ink(item))) == int(item.answer) + 1


def test_twice_the_loops_take_no_more_rope():
    rng = np.random.default_rng(0)

    def rope_px(count):
        while (puzzle := TASKS[TASK].build(rng, 3, count)) is None:
            pass
        assert len(puzzle.scene.select(Line)) == count
        return sum(rope.length for rope in ropes(puzzle.scene))

    few, many = (np.mean([rope_px(count) for _ in range(4)]) for count in (10, 20))
    assert many == pytest.approx(few, rel=0.05)
