from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest
import shapely
from PIL import Image, ImageDraw
from scipy import ndimage
from scipy.spatial.distance import cdist

from activevision import generate
from activevision.scene import Label, Line
from tests.activevision.tasks.networks import ink
from tests.activevision.tasks.traversal import EVERY_LEVEL, items_of

TASK = "maze_path_tracing"
MIN_PASSAGE_PX = 10


def mouths(scene):
    """For each letter, the nearest piece of wall on each side of it."""
    points = np.vstack([wall.points for wall in scene.select(Line)])
    outline = shapely.multipoints(points).convex_hull.exterior
    found = {}
    for label in scene.select(Label):
        at = outline.project(shapely.Point(label.centre))
        before, after = (
            outline.interpolate((at + d) % outline.length).coords[0] for d in (-60, 60)
        )
        left = (points - label.centre) @ np.subtract(after, before) > 0
        found[label.text] = [
            side[cdist([label.centre], side).argmin()] for side in (points[left], points[~left])
        ]
    return found


def passages(item, thicken_px=0):
    """Flood the picture from just inside each opening. Returns the areas and each letter's."""
    scene = item.scene
    walls = tuple(replace(wall, width=wall.width + thicken_px) for wall in scene.select(Line))
    blocked = Image.fromarray(ink(replace(item, scene=replace(scene, shapes=walls))))
    pen = ImageDraw.Draw(blocked)
    # A fence from each side of an opening to its letter keeps the flood from going round outside.
    probes, sides = {}, mouths(scene)
    for label in scene.select(Label):
        one, other = sides[label.text]
        pen.line([tuple(one), label.centre, tuple(other)], fill=1, width=3, joint="curve")
        probes[label.text] = np.mean([one, other, one, other, label.centre], axis=0)
    areas = ndimage.label(~np.asarray(blocked))[0]
    return areas, {letter: areas[round(y), round(x)] for letter, (x, y) in probes.items()}


def joined(area_of):
    sharing = defaultdict(list)
    for letter in sorted(area_of):
        sharing[area_of[letter]].append(letter)
    return ["-".join(letters) for letters in sharing.values() if len(letters) > 1]


@pytest.mark.parametrize(("difficulty", "seeds"), EVERY_LEVEL)
def test_flooding_the_pixels_joins_only_the_answer_even_with_thicker_walls(difficulty, seeds):
    for item in items_of(TASK, difficulty, seeds):
        for thicken_px in (-4, MIN_PASSAGE_PX):
            areas, area_of = passages(item, thicken_px)
            assert joined(area_of) == [item.answer]
            assert not {0, areas[0, 0]} & set(area_of.values())
            # No passage is pinched off: the only other area of any size is the outside.
            sizes = np.bincount(areas.ravel())
            assert (sizes[1:] > 150).sum() == len(area_of)
            # No opening can be ruled out at a glance.
            behind = sizes[list(area_of.values())]
            assert behind.min() > 0.15 * behind.mean()

        if difficulty >= 6:
            # A wall that cuts an opening off has to go round all the ground behind it.
            for label in item.scene.select(Label):
                ys, xs = np.nonzero(areas[::4, ::4] == area_of[label.text])
                reach_px = cdist([label.centre], 4 * np.column_stack([xs, ys])).max()
                assert reach_px > 0.22 * item.scene.width

        walls = shapely.multilinestrings(
            [shapely.LineString(w.points) for w in item.scene.select(Line)]
        )
        half_width = item.scene.select(Line)[0].width / 2
        for label in item.scene.select(Label):
            assert walls.distance(shapely.box(*label.box)) > half_width
        assert walls.distance(shapely.LineString(item.evidence.marks[0].points)) > half_width


@pytest.mark.slow
def test_neither_size_nor_nearness_picks_out_the_pair():
    largest = smallest = nearest = 0
    for index in range(140):
        item = generate(TASK, 0, index)
        areas, area_of = passages(item)
        sizes = np.bincount(areas.ravel())
        by_size = sorted(area_of, key=lambda letter: sizes[area_of[letter]])
        smallest += by_size[0] in item.answer
        largest += by_size[-1] in item.answer
        labels = item.scene.select(Label)
        centres = [label.centre for label in labels]
        distances = cdist(centres, centres) + np.diag([np.inf] * len(labels))
        pair = np.unravel_index(distances.argmin(), distances.shape)
        nearest += "-".join(sorted(labels[i].text for i in pair)) == item.answer
    # By chance: 1 area in 7, and 1 pair in 28. The bounds lie three deviations above that.
    assert max(largest, smallest) <= 32
    assert nearest <= 11
