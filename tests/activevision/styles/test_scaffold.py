import numpy as np
import pytest
from PIL import Image

from activevision.scene import BLACK, RED, WHITE, Disc, Ground, Label, Role
from activevision.styles import render, scaffold
from tests.activevision.styles.geometry import HEIGHT, WIDTH, depth, one_of_each, scene_of
from vqa_harness.core.errors import InputError


def test_shapes_are_flat_on_white_where_the_scene_has_them():
    shapes = one_of_each(Role.ROPE)
    pixels = np.asarray(scaffold.paint(scene_of(Ground.SLATE, *shapes))).astype(int)
    inside = depth(shapes)
    assert np.abs(pixels[inside > 1] - BLACK).max() < 40
    assert (pixels[inside < -1] == WHITE).all()


def test_a_label_hides_what_is_under_it_and_stays_in_its_box():
    label, red = Label("Start", (160, 100)), Disc(Role.MARKER, (160, 100), 400, RED)
    pixels = np.asarray(scaffold.paint(scene_of(Ground.SAND, label, red)))
    rows, columns = np.nonzero((pixels != RED).any(axis=2))
    drawn = (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)
    assert drawn == pytest.approx(label.box, abs=1)
    assert not (pixels[90:110, 130:190] == RED).all(axis=2).any()


def test_drawing_over_a_picture_leaves_it_as_it_was():
    picture = Image.new("RGB", (WIDTH, HEIGHT), WHITE)
    marked = scaffold.draw_over(picture, [Disc(Role.MARKER, (50, 50), 9, RED)])
    assert (marked.getpixel((50, 50)), picture.getpixel((50, 50))) == (RED, WHITE)


@pytest.mark.parametrize(("style", "hint"), [("materials", "material"), ("photo", "generate")])
def test_a_style_that_cannot_be_painted_names_the_remedy(style, hint):
    with pytest.raises(InputError, match=hint):
        render(scene_of(Ground.SAND), style)
