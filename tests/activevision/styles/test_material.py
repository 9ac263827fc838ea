import hashlib
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from numpy.random import default_rng
from scipy import ndimage

from activevision import TASKS, generate
from activevision.scene import BLACK, GREEN, Area, Disc, Ground, Label, Line, Role, Scene
from activevision.styles import render, scaffold
from activevision.styles.material import paint
from activevision.styles.material.fields import lay_fields
from activevision.styles.material.grounds import GROUNDS
from tests.activevision.styles.geometry import HEIGHT, PAINTED, WIDTH, depth, one_of_each, scene_of

MAGENTA = (200, 20, 200)
THINGS = [role for role in PAINTED if role is not Role.FIELD]


def pixels(scene, texture_seed=0):
    return np.asarray(paint(scene, texture_seed)).astype(np.float32)


def magenta(picture):
    """No ground has less green than both red and blue, in any light."""
    red, green, blue = np.moveaxis(picture, 2, 0)
    return np.minimum(red, blue) > 1.25 * green


@cache
def depths():
    return [depth([shape]) for shape in one_of_each(Role.ROPE)]


def block(left, right, colour, top=-5, bottom=HEIGHT + 5):
    corners = [[left, top], [right, top], [right, bottom], [left, bottom]]
    return Area(Role.FIELD, np.array(corners), colour)


def busy_scene():
    return scene_of(Ground.WOOD, *(shape for role in PAINTED for shape in one_of_each(role)))


def fingerprint():
    return hashlib.sha256(paint(busy_scene()).tobytes()).hexdigest()


@pytest.mark.parametrize("role", PAINTED)
@pytest.mark.parametrize("ground", Ground)
def test_a_coloured_shape_keeps_its_hue_and_its_outline(ground, role):
    found = magenta(pixels(scene_of(ground, *one_of_each(role, MAGENTA))))
    inside = np.max(depths(), axis=0)
    assert found[inside > 0.75].mean() > 0.99
    assert not found[inside < -0.75].any()


@pytest.mark.parametrize("role", THINGS)
@pytest.mark.parametrize("ground", Ground)
def test_a_black_shape_stands_out_from_the_ground_beside_it(ground, role):
    for texture_seed in range(2):
        picture = pixels(scene_of(ground, *one_of_each(role)), texture_seed)
        picture = np.log(ndimage.uniform_filter(picture, (3, 3, 1)) + 8)
        for inside in depths():
            thing, beside = picture[inside > 1], picture[(inside < -6) & (inside > -12)]
            # A quarter more or less of red, green or blue.
            assert np.abs(thing - beside.mean(axis=0)).max(axis=1).mean() > np.log(1.25)


@pytest.mark.parametrize("role", THINGS)
def test_shadows_do_not_close_a_gap(role):
    ends = ([[20, 100], [148, 100]], [[172, 100], [300, 100]])
    scene = scene_of(Ground.SAND, *(Line(role, np.array(points), 12) for points in ends))
    grey = np.mean([pixels(scene, texture_seed).mean(axis=2) for texture_seed in range(4)], axis=0)
    gap, ground = grey[97:103, 154:166].mean(axis=0), grey[[85, 115], 154:166].mean()
    assert np.count_nonzero(gap > 0.8 * ground) >= 4


@pytest.mark.parametrize("ground", Ground)
def test_no_ground_has_a_spot_or_a_streak_half_as_strong_as_a_small_print(ground):
    scene = Scene(ground, (Disc(Role.PRINT, (30, 30), 4),), 768, 512)
    grey = np.log(pixels(scene).mean(axis=2))
    spots = np.abs(ndimage.gaussian_filter(grey, 2.5) - ndimage.gaussian_filter(grey, 6))
    assert spots[60:].max() < spots[30, 30] / 2


def test_wood_has_seams_only_under_rope_alone():
    def seams(*roles):
        shapes = tuple(Line(role, np.array([[9, 9], [9, 40]]), 8) for role in roles)
        rows = np.median(pixels(Scene(Ground.WOOD, shapes, 600, 400)).mean(axis=2), axis=1)
        return (rows < 0.7 * ndimage.median_filter(rows, 21)).any()

    assert seams(Role.ROPE)
    assert not any(seams(Role.ROPE, role) for role in (Role.INK, Role.TWIG, Role.GUIDE))


@pytest.mark.parametrize("role", THINGS)
def test_colour_does_not_tell_one_line_from_its_neighbour(role):
    lines = [Line(role, np.array([[0, y], [1400, y]]), 10) for y in range(20, 120, 14)]
    picture = pixels(Scene(Ground.SAND, tuple(lines), 1400, 140))
    means = np.array([picture[y - 3 : y + 3].mean(axis=(0, 1)) for y in range(20, 120, 14)])
    hues = means / means.sum(axis=1, keepdims=True)
    assert np.abs(np.diff(hues, axis=0)).max() < 0.015


@pytest.mark.parametrize("role", THINGS)
def test_twins_differ_pixel_for_pixel(role):
    picture = pixels(scene_of(Ground.SAND, Disc(role, (80, 100), 30), Disc(role, (240, 100), 30)))
    left, right = picture[85:115, 65:95].mean(axis=2), picture[85:115, 225:255].mean(axis=2)
    assert np.abs(left / left.mean() - right / right.mean()).mean() > 0.02


@pytest.mark.parametrize("ground", Ground)
def test_fields_of_one_colour_show_no_border(ground):
    colour = (60, 110, 190)
    halves = [block(-5, 160.5, colour), block(160.5, WIDTH + 5, colour)]
    whole, divided = (GROUNDS[ground](default_rng(0), (HEIGHT, WIDTH)) for _ in range(2))
    lay_fields(default_rng(0), whole, ground, [block(-5, WIDTH + 5, colour)])
    lay_fields(default_rng(0), divided, ground, halves)
    assert np.abs(divided.albedo - whole.albedo).max() < 4
    assert np.abs(divided.relief - whole.relief).max() < 0.01


@pytest.mark.parametrize("ground", Ground)
def test_fields_of_one_colour_look_alike_all_over_a_picture_with_panels(ground):
    frame = Line(Role.GUIDE, np.array([[0, 0], [0, 600]]), 1)
    picture = pixels(Scene(ground, (block(-5, 1005, (90, 150, 170), bottom=605), frame), 1000, 600))
    cells = picture.reshape(6, 100, 10, 100, 3).mean(axis=(1, 3))
    totals = cells.sum(axis=2, keepdims=True)
    assert totals.max() < 1.4 * totals.min()
    assert np.ptp(cells / totals, axis=(0, 1)).max() < 0.025


@pytest.mark.parametrize(("role", "colour"), [(Role.GUIDE, BLACK), (Role.MARKER, GREEN)])
@pytest.mark.parametrize("ground", [Ground.SLATE, Ground.PAPER])
def test_annotations_keep_the_pixels_of_the_scaffold(ground, role, colour):
    scene = scene_of(ground, *one_of_each(role, colour), Label("Q", (150, 175)))
    flat = np.max(depths(), axis=0) > 2
    flat[165:185, 140:160] = True
    assert (np.abs(pixels(scene) - np.asarray(scaffold.paint(scene)))[flat] < 3).mean() > 0.995


def test_a_black_guide_shows_on_a_dark_ground():
    divider = Line(Role.GUIDE, np.array([[160, 0], [160, HEIGHT]]), 2, BLACK)
    assert pixels(scene_of(Ground.SLATE, divider))[:, 156:164].max(axis=1).min() > 240


def test_a_pale_rule_shows_on_paper_and_stays_thin():
    rule = Line(Role.GUIDE, np.array([[160, 0], [160, HEIGHT]]), 2, (190, 190, 190))
    grey = pixels(scene_of(Ground.PAPER, rule)).mean(axis=2)
    assert (grey[:, 159:161] < 0.7 * grey[:, [158, 161]]).all()
    assert np.abs(grey[:, 158] - grey[:, 155]).mean() < 8


@pytest.mark.parametrize("role", PAINTED)
@pytest.mark.parametrize("size", [(1, 1), (33, 7), (2100, 40)])
def test_odd_shapes_and_sizes_paint_without_a_warning(role, size, recwarn):
    shapes = (
        Line(role, np.array([[5.0, 5.0]]), 6),
        Line(role, np.array([[0, 0], [9, 9], [9, 9], [0, 0]]), 0.4, closed=True),
        Line(role, np.array([[-90, -90], [-50, -60]]), 8),
        Disc(role, (-40, 3), 5),
        Disc(role, (3, 3), 0.1),
        Area(role, np.array([[1, 1], [20, 1], [10, 1]])),
    )
    for chosen in (shapes, shapes[2:4]):
        assert paint(Scene(Ground.WOOD, chosen, *size)).size == size
    assert not recwarn.list


def test_a_picture_is_the_same_in_any_thread_or_process():
    code = f"from {__name__} import fingerprint; print(fingerprint())"
    root = Path(__file__).parents[3]
    elsewhere = subprocess.check_output([sys.executable, "-c", code], cwd=root, text=True)
    with ThreadPoolExecutor(4) as pool:
        here = {job.result() for job in [pool.submit(fingerprint) for _ in range(4)]}
    assert here == {elsewhere.strip()}


def test_the_texture_follows_the_scene_and_the_texture_seed():
    one, other = (scene_of(Ground.SAND, Disc(Role.STONE, (x, 20), 5)) for x in (20, 21))
    assert np.array_equal(render(one, "material"), paint(one))
    assert (pixels(one) != pixels(one, texture_seed=1)).mean() > 0.9
    assert (pixels(one) != pixels(other)).mean() > 0.9


@pytest.mark.slow
@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("difficulty", [1, 3, 5])
def test_every_task_is_painted_where_its_scaffold_is(task, difficulty):
    scene = generate(task, 0, difficulty=difficulty).scene
    things = tuple(replace(s, colour=MAGENTA) for s in scene.shapes if s.role in PAINTED)
    dyed = replace(scene, shapes=things)
    drawn, found = np.asarray(scaffold.paint(dyed))[..., 1] < 200, magenta(pixels(dyed))
    assert found[ndimage.binary_erosion(drawn)].mean() > 0.99
    assert not found[~ndimage.binary_dilation(drawn, iterations=2)].any()
