"""Pictures of other sizes than the usual one."""

from dataclasses import replace

import numpy as np
import pytest

from activevision import TASKS, generate
from activevision.data.selection import open_items
from activevision.scene import Disc, Ground, Label, Role, Scene
from activevision.styles import render
from activevision.styles.material import grounds
from tests.activevision.styles.geometry import one_of_each, scene_of
from vqa_harness.core.errors import InputError

BLUE = (20, 40, 230)


@pytest.fixture(scope="module")
def item():
    return generate("arrow_chain_following", 1, 0, 1)


@pytest.fixture(autouse=True)
def small_swatches(monkeypatch):
    """Smaller than some of the scenes here, as the real ones are than the large canvases."""
    monkeypatch.setattr(grounds, "SWATCH_PX", (240, 360))
    yield
    grounds._swatch.cache_clear()


@pytest.mark.parametrize("style", ["scaffold", "material"])
@pytest.mark.parametrize("ground", Ground)
@pytest.mark.parametrize("size", [(320, 200), (800, 600)])
def test_a_smaller_picture_has_its_shapes_to_scale(style, ground, size):
    scene = Scene(ground, (Disc(Role.STONE, (200, 120), 40, BLUE),), *size)
    picture = render(scene, style, size[0] // 2)
    assert picture.size == (size[0] // 2, size[1] // 2)
    red, _, blue = np.moveaxis(np.asarray(picture, float), 2, 0)
    y, x = np.nonzero(blue > 2.2 * red)
    assert (x.mean() + 0.5, y.mean() + 0.5) == pytest.approx((100, 60), abs=0.5)
    assert np.sqrt(len(x) / np.pi) == pytest.approx(20, abs=0.7)


def test_scaling_keeps_all_but_the_lengths():
    scene = Scene(Ground.SAND, (Label("A", (40, 20), 26, BLUE),), 300, 200)
    assert scene.at_width(150) == Scene(Ground.SAND, (Label("A", (20, 10), 13, BLUE),), 150, 100)


def test_smaller_pictures_are_reproducible_and_lie_on_different_ground():
    one, other = (Scene(Ground.SAND, (Disc(Role.STONE, (x, 9), 4),), 320, 200) for x in (9, 10))
    first = render(one, "material", 160).tobytes()
    assert render(other, "material", 160).tobytes()[-999:] != first[-999:]
    assert render(one, "material", 160).tobytes() == first


@pytest.mark.parametrize("ground", Ground)
def test_painting_in_strips_changes_no_pixel(ground, monkeypatch):
    scene = scene_of(ground, *one_of_each(Role.FIELD), *one_of_each(Role.ROPE))
    pictures = set()
    for pixels in (2000, 10**9):
        monkeypatch.setattr("activevision.styles.material.surface.STRIP_PIXELS", pixels)
        pictures.add(render(scene, "material").tobytes())
    assert len(pictures) == 1


def test_the_solution_shrinks_with_its_picture(item):
    def marked(width):
        plain, solved = item.render("scaffold", width), item.solution("scaffold", width)
        y, x = np.nonzero((np.asarray(plain) != np.asarray(solved)).any(axis=2))
        return np.array([x.min(), y.min(), x.max(), y.max()])

    assert marked(768) == pytest.approx(marked(None) / 2, abs=2)
    assert item.render("scaffold", 1536) == item.render("scaffold")


@pytest.mark.parametrize(
    ("width", "message"),
    [
        (767, "illegible at a width of 767. Use at least 768"),
        (1537, "width must be a whole number from 1 to 1536"),
        (768.0, "width must be a whole number"),
    ],
)
def test_a_width_that_cannot_be_painted_is_refused(item, width, message):
    with pytest.raises(InputError, match=message):
        item.render(width=width)


def test_a_task_declares_where_it_is_legible():
    task = replace(TASKS["arrow_chain_following"], legible_widths={1: 400})
    assert generate(task, 1, 0, 1).render("scaffold", 400).size == (400, 267)
    assert generate(task, 1, 0, 2).legible_width == 768
    assert next(open_items("arrow_chain_following", seed=1).records()).legible_width == 1024
