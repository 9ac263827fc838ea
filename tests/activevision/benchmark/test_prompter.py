import io

import pytest
from PIL import Image, PngImagePlugin

import activevision
from tests.support.openai_api import openai_server
from vqa_harness.core.request import MediaLimits
from vqa_harness.media.pictures import passed_through

NOISE = Image.effect_noise((64, 48), 50)


def png(image, **options):
    buffer = io.BytesIO()
    image.save(buffer, "PNG", **options)
    return buffer.getvalue()


def test_a_ready_png_passes_through_without_its_metadata():
    notes, image = PngImagePlugin.PngInfo(), NOISE.convert("RGB")
    notes.add_text("answer", "14")
    assert passed_through(png(image, pnginfo=notes) + b"14", MediaLimits()).data == png(image)


def test_a_png_that_needs_work_does_not():
    turned = Image.Exif()
    turned[0x0112] = 6
    plain = png(NOISE.convert("RGB"))
    assert passed_through(png(NOISE.convert("RGBA")), MediaLimits()) is None
    assert passed_through(png(NOISE.convert("RGB"), exif=turned), MediaLimits()) is None
    assert passed_through(plain, MediaLimits(max_side_px=32)) is None
    assert passed_through(plain, MediaLimits(max_image_bytes=100)) is None


@pytest.mark.parametrize(("model", "warned"), [("gpt-4.1", True), ("gpt-5.6-sol", False)])
def test_a_picture_shrunk_below_its_legible_width_is_named(tmp_path, model, warned):
    fresh = {"seed": 0, "per_task": 1, "difficulty": 8, "style": "scaffold"}
    with openai_server("I cannot see.") as server:
        summary = activevision.run(
            "signal_difference_spotting",
            f"openai:{model}",
            tmp_path / "run",
            base_url=server.url,
            **fresh,
        )
    assert ("--tools" in " ".join(summary["warnings"])) == warned
