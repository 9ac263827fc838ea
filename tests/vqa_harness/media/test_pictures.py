import io
import math

import numpy as np
import pytest
from PIL import Image

import activevision
import agentvqa
from tests.support.commands import invoke
from tests.support.copies import agentvqa_row, image_cell, write_agentvqa
from vqa_harness.core.views import points_in
from vqa_harness.media import pictures

RAMP = np.linspace(0, 1, 256).reshape(1, -1)


def saved(image, kind, **options):
    image.save(data := io.BytesIO(), kind, **options)
    return data.getvalue()


def patches(picture):
    return math.ceil(picture.width / 32) * math.ceil(picture.height / 32)


def test_an_avif_picture_is_read_the_right_way_up():
    (exif := Image.Exif())[0x0112] = 6
    data = saved(Image.new("RGB", (40, 20), "red"), "AVIF", exif=exif)
    assert pictures.size_of(data) == pictures.decode(data).size == (20, 40)
    assert pictures.decode(data).getpixel((5, 5)) == pytest.approx((255, 0, 0), abs=4)


@pytest.mark.parametrize(
    ("kind", "low", "high"),
    [("f4", 0, 1), ("f4", 0.5, 4.5), ("f4", -1, 1), ("i4", 0, 2**31 - 1), ("i4", 0, 65535)],
)
def test_a_32_bit_tiff_runs_from_black_to_white(kind, low, high):
    data = saved(Image.fromarray((low + RAMP * (high - low)).astype(kind)), "TIFF")
    assert np.asarray(pictures.decode(data))[0, :, 0].tolist() == list(range(256))


@pytest.mark.parametrize(
    ("values", "kind", "greys"),
    [([0.2, 0.4, np.nan], "f4", [51, 102, 0]), ([10, 90], "i4", [10, 90]), ([9e5], "i4", [128])],
)
def test_fractions_and_bytes_keep_their_brightness(values, kind, greys):
    data = saved(Image.fromarray(np.array([values], kind)), "TIFF")
    assert np.asarray(pictures.decode(data))[0, :, 0].tolist() == greys


@pytest.mark.parametrize("size", [(7680, 4018), (40, 70_000)])
def test_a_picture_too_large_to_send_is_shrunk_and_its_points_follow(size):
    corner = f"[{size[0]}, {size[1]}]"
    row = {"id": "a", "source": "s", "domain": "web", "question": "Where?", "answer": "A"}
    row |= {"options": [corner, "[0, 0]"], "has_points": True, "images": [Image.new("RGB", size)]}
    row |= {"width": size[0], "height": size[1], "prompt": f"Is it {corner}?"}
    request = agentvqa.build_request(row)
    [picture] = request.pictures
    assert 0.85 < picture.height / size[1] < 1
    assert patches(picture) <= 30_000
    assert picture.decode().size == (picture.width, picture.height)
    assert request.text == f"Is it [{picture.width}, {picture.height}]?"
    text = agentvqa.build_request(row | {"prompt": None}).text
    assert points_in(text) == ((picture.width, picture.height), (0, 0))


def test_activevision_requests_keep_to_the_patch_limit_too():
    request = activevision.build_request({"image": Image.new("RGB", (7680, 4018)), "prompt": "?"})
    assert 29_000 < patches(request.pictures[0]) <= 30_000


@pytest.mark.slow
def test_a_very_long_screenshot_runs(tmp_path):
    row = agentvqa_row(Image=image_cell((40, 70_000)))
    copy = write_agentvqa(tmp_path / "copy", {"Atari": [row]})
    summary = agentvqa.run("atari", lambda _: "A", tmp_path / "run", data_dir=copy)
    assert (summary["n"], summary["complete"]) == (1, True)
    assert invoke("agentvqa", "validate", tmp_path / "run").exit_code == 0
