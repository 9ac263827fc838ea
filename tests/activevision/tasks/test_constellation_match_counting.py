import numpy as np
import shapely
from scipy.linalg import orthogonal_procrustes
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

from activevision.scene import Disc, Label
from tests.activevision.tasks.comparing import (
    PINNED,
    assert_legible_when_shrunk,
    centred,
    divider_x,
    every_level,
    items,
    tagged_numbers,
)

MISSES_PX = [40, 18, 13, 10, 9, 9, 9, 9, 9, 9]


def resemblances(template, field, reach):
    """Lay the template on every dot at many angles, and fit it to the dots that it comes near.

    Yields each group of dots with its tilt in degrees and each dot's distance from its place.
    """
    angles = np.radians(np.arange(-36, 37, 4))
    turns = np.array([[np.cos(angles), np.sin(angles)], [-np.sin(angles), np.cos(angles)]])
    laid = field[:, None, None] + (template - template[0]) @ turns.transpose(2, 0, 1)
    _, nearest = KDTree(field).query(laid.reshape(-1, len(template), 2), distance_upper_bound=reach)
    for group in np.unique(nearest[(nearest < len(field)).all(1)], axis=0):
        turn, _ = orthogonal_procrustes(centred(template), centred(field[group]))
        if len(set(group)) == len(group) and np.linalg.det(turn) > 0:
            misses = np.hypot(*(centred(template) @ turn - centred(field[group])).T)
            yield group, abs(np.degrees(np.arctan2(turn[0, 1], turn[0, 0]))), misses


@every_level
def test_the_answer_counts_clear_copies_and_nothing_else_comes_close(difficulty, seeds):
    for item in items("constellation_match_counting", difficulty, seeds):
        scene = item.scene
        (radius,) = {disc.radius for disc in scene.select(Disc)}
        dots = np.array([disc.centre for disc in scene.select(Disc)])
        template, field = dots[dots[:, 0] < divider_x(scene)], dots[dots[:, 0] > divider_x(scene)]
        assert f"{len(template)} dots" in item.question
        assert difficulty == 0 or f"pattern of {len(template)} dots" in item.question

        copies = []
        for group, tilt, misses in resemblances(template, field, 3 * radius + 1):
            if tilt <= 20 and misses.max() <= radius / 2:
                copies.append(group)
            else:
                assert tilt > 35 or np.sqrt(np.mean(misses**2)) > MISSES_PX[difficulty] - 0.05
        assert len(copies) == int(item.answer)
        assert len(np.unique(copies)) == len(copies) * len(template)
        assert tagged_numbers(item) == list(range(1, len(copies) + 1))

        assert pdist(dots).min() > 2 * radius + 13
        assert np.abs(dots[:, 0] - divider_x(scene)).min() > radius + 20
        assert dots[:, 1].min() > max(label.box[3] for label in scene.select(Label)) + radius + 20
        assert (dots.max(0) < np.array([scene.width, scene.height]) - radius - 20).all()
        assert_legible_when_shrunk(item, MISSES_PX[difficulty])


def test_dense_groups_interleave_and_many_are_mirrored():
    (item,) = items("constellation_match_counting", 7, PINNED)
    dots = np.array([disc.centre for disc in item.scene.select(Disc)])
    template, field = (dots[side * (dots[:, 0] - divider_x(item.scene)) > 0] for side in (-1, 1))

    def copies(pattern):
        return [group for group, _, misses in resemblances(pattern, field, 28) if misses.max() < 4]

    assert len(copies(template * (-1, 1)) + copies(template * (1, -1))) >= 4
    hulls = [shapely.MultiPoint(field[group]).convex_hull for group in copies(template)]
    assert any(shapely.contains_xy(hull.buffer(1), *field.T).sum() > 6 for hull in hulls)


def test_the_number_of_dots_is_the_same_for_every_answer():
    scenes = {
        item.answer: item.scene for item in items("constellation_match_counting", 3, range(8))
    }
    assert len(scenes) > 2
    assert len({len(scene.select(Disc)) for scene in scenes.values()}) == 1
