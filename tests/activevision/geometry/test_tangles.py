import numpy as np
import pytest

from activevision.geometry.complex_plane import as_complex
from activevision.geometry.outlines import circle
from activevision.geometry.splines import resample
from activevision.geometry.strand_board import StrandBoard
from activevision.geometry.tangles import STEP_PX, Tangle


def straight(angle_deg, centre=(501, 500), before_px=200, after_px=200):
    heading = np.array([np.cos(np.radians(angle_deg)), np.sin(np.radians(angle_deg))])
    return resample(centre + np.outer([-before_px, after_px], heading), STEP_PX)


def ring(centre, radius):
    return resample(circle(centre, radius, 360), STEP_PX, closed=True)


def test_two_circles_cross_where_and_as_steeply_as_geometry_says():
    crossings = Tangle([ring((300, 300), 100), ring((420, 300), 100)], closed=True).crossings
    found = sorted(crossings.points.tolist(), key=lambda point: point[1])
    assert np.allclose(found, [(360, 220), (360, 380)], atol=0.2)
    assert np.allclose(crossings.angles_deg, np.degrees(2 * np.arcsin(0.6)), atol=4)


def test_a_figure_of_eight_passes_its_one_crossing_twice():
    phases = np.linspace(0.5, 0.5 + 2 * np.pi, 400, endpoint=False)
    eight = 500 + np.column_stack([200 * np.sin(phases), 100 * np.sin(2 * phases)])
    rows, met, _ = Tangle([resample(eight, STEP_PX, True)], closed=True).crossings.along(0)
    assert (rows.tolist(), met.tolist()) == ([0, 0], [0, 0])


@pytest.mark.parametrize(
    ("others", "legible"),
    [
        pytest.param([straight(70)], True, id="steep"),
        pytest.param([straight(0, (500, 540))], True, id="side by side"),
        pytest.param([straight(30)], False, id="shallow"),
        pytest.param([straight(60), straight(120, (512, 500))], False, id="triple"),
        pytest.param([ring((500, 615), 100)[:-12]], False, id="grazing"),
        pytest.param([straight(90, after_px=12)], False, id="end just across"),
        pytest.param([straight(90, after_px=-15)], False, id="end just short"),
    ],
)
def test_only_clear_meetings_are_legible(others, legible):
    assert Tangle([straight(0), *others]).is_legible() is legible


@pytest.mark.parametrize(("overlap_px", "legible"), [(9, False), (30, True)])
def test_two_crossings_must_enclose_more_than_a_sliver(overlap_px, legible):
    tangle = Tangle([ring((300, 300), 40), ring((380 - overlap_px, 300), 40)], closed=True)
    assert tangle.crossings.angles_deg.min() > 45
    assert tangle.is_legible() is legible


def test_scenery_may_touch_itself_but_a_strand_may_not_pass_the_junction():
    fork = [straight(angle, before_px=0) for angle in (0, 120, 240)]
    assert Tangle([straight(90, (600, 500))], scenery=fork).is_legible()
    assert not Tangle([straight(90, (520, 500))], scenery=fork).is_legible()


def test_a_board_allows_only_steep_crossings_and_forgets_what_is_rewound():
    board = StrandBoard(gap_px=28, margin_px=40)

    def lay(angle_deg):
        line = as_complex(straight(angle_deg))
        board.lay(line, np.full(len(line), np.radians(angle_deg)))

    def allowed(place):
        angles = np.array([0, 35, 60, 90, 120, 145])
        return angles[board.allows(np.full(len(angles), place), np.radians(angles))].tolist()

    lay(0)
    bookmark = board.bookmark()
    lay(60)
    assert allowed(500 + 510j) == []
    board.rewind(bookmark)
    assert allowed(500 + 510j) == [60, 90, 120]
    assert len(allowed(500 + 545j)) == 6
    assert allowed(30 + 500j) == []
