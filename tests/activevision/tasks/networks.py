"""What the tests of dot-and-line pictures share."""

import numpy as np
import pytest
import shapely
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist, pdist

from activevision.scene import Disc, Line
from tests.activevision.items import SLOW_LEVELS
from tests.activevision.tasks.comparing import PINNED

SWEEPS = [
    pytest.param(difficulty, seeds, id=f"{difficulty}-{len(seeds)}", marks=marks)
    for seeds, marks in ((range(3), ()), (range(3, 63), pytest.mark.slow))
    for difficulty in range(1, 6)
]
HARD_SWEEPS = [
    pytest.param(7, PINNED, id="7"),
    *(pytest.param(level, PINNED, id=f"{level}", marks=pytest.mark.slow) for level in SLOW_LEVELS),
]
MIN_GAP_PX = 11
# Above this the spectrum takes too long, and a search through the graph stands in.
MAX_SPECTRUM_DOTS = 500


def ink(item):
    """The dark pixels of the scaffold."""
    return np.asarray(item.render("scaffold").convert("L")) < 128


def blob_sizes(mask):
    """The number of pixels in each connected part, in reading order."""
    return np.bincount(ndimage.label(mask)[0].ravel())[1:]


def links(scene):
    """The two dots that each line ends on, by their place in the scene."""
    centres = [dot.centre for dot in scene.select(Disc)]
    ends = np.array([line.points[[0, -1]] for line in scene.select(Line)]).reshape(-1, 2)
    distances = cdist(ends, centres)
    assert distances.min(axis=1).max() < 0.02
    return distances.argmin(axis=1).reshape(-1, 2)


def pieces(scene):
    """How many connected pieces there are, from the null space of the graph's Laplacian."""
    pairs, count = links(scene), len(scene.select(Disc))
    if count > MAX_SPECTRUM_DOTS:
        return connected_components(coo_array((np.ones(len(pairs)), pairs.T), (count, count)))[0]
    dots = np.eye(count)
    incidence = dots[pairs[:, 0]] - dots[pairs[:, 1]]
    return int((np.linalg.eigvalsh(incidence.T @ incidence) < 1e-9).sum())


def narrow_gaps(scene, most_px):
    """How many pairs of dots that no line links are within `most_px` of touching."""
    dots = scene.select(Disc)
    centres = [dot.centre for dot in dots]
    near = cdist(centres, centres) - 2 * dots[0].radius < most_px
    a, b = links(scene).T
    near[a, b] = near[b, a] = False
    return int(np.triu(near, 1).sum())


def assert_nothing_nearly_touches(scene):
    dots, lines, pairs = scene.select(Disc), scene.select(Line), links(scene)
    radius, width = max(dot.radius for dot in dots), max(line.width for line in lines)
    centres = np.array([dot.centre for dot in dots])
    curves = np.array([shapely.LineString(line.points) for line in lines])
    assert pdist(centres).min() - 2 * radius >= MIN_GAP_PX

    near = shapely.STRtree(curves).query
    dot, line = near(shapely.points(centres), "dwithin", radius + width / 2 + MIN_GAP_PX)
    assert (pairs[line] == dot[:, None]).any(axis=1).all()

    one, other = near(curves, "dwithin", width + MIN_GAP_PX)
    assert (pairs[one][:, :, None] == pairs[other][:, None, :]).any(axis=(1, 2)).all()
    assert shapely.multilinestrings(curves).is_simple


def assert_totals_ignore_the_answer(items):
    """Of 150 unrelated pairs of numbers, a correlation this large comes 1 time in 500."""
    answers = [int(item.answer) for item in items]
    for total in (lambda item: len(item.scene.select(Disc)), lambda item: ink(item).sum()):
        assert abs(np.corrcoef([total(item) for item in items], answers)[0, 1]) < 0.25
