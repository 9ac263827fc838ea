import pytest

import agentvqa
from agentvqa.benchmark import AGENTVQA
from agentvqa.prompting.options import AgentVQAOptions
from tests.support.copies import agentvqa_row, image_cell, video_cell, write_agentvqa
from vqa_harness.core.benchmark import Variant
from vqa_harness.core.request import MediaLimits

RED, BLUE, WHITE = (255, 0, 0), (0, 0, 255), (255, 255, 255)
TAPS = ["Tap: [50, 150]", "Tap: [100, 100]"]


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("copy")
    context = {"Episode Goal": "Buy {milk}", "Action History": "Step 0: opened the shop"}
    several = [image_cell((60, 40), RED), image_cell((30, 80), BLUE)]
    return write_agentvqa(
        folder,
        {
            "MONDAY": [agentvqa_row(Options=TAPS, **context)],
            "ERQA": [agentvqa_row(Images=several), agentvqa_row(Images=several * 3)],
            "MarioQA": [agentvqa_row(Video=video_cell(folder, "MarioQA", frames=40))],
        },
    )


def row_of(copy, source, number=0, **options):
    return agentvqa.load_dataset(source, data_dir=copy, split="test", **options)[number]


def requests_of(copy, source, limits=None, **options):
    variant = Variant(AgentVQAOptions(**options), limits or MediaLimits())
    record = next(AGENTVQA.dataset.open(source, data_dir=copy).records())
    return AGENTVQA.prompter.prepare(record, [variant]).by_variant[variant]


def test_the_text_follows_the_protocols_order(copy):
    row = row_of(copy, "monday", coordinates="gemini")
    request = agentvqa.build_request(row)
    parts = ["Web Agents", "Buy {milk}", "opened the shop", "number 0?", "[y, x]", "1000"]
    places = [
        request.text.index(part) for part in [*parts, "top left", "A. Tap: [375, 250]", "A or B"]
    ]
    assert places == sorted(places)
    assert request.text == row["prompt"]
    assert [(p.mime, p.width, p.height) for p in request.pictures] == [("image/jpeg", 200, 400)]


@pytest.mark.parametrize("source", ["monday", "erqa", "marioqa"])
@pytest.mark.parametrize("view", ["pixel-xy", "unit-xy"])
def test_a_rows_request_is_the_one_that_a_run_sends(copy, source, view):
    request = agentvqa.build_request(row_of(copy, source, coordinates=view))
    assert (request,) == requests_of(copy, source, coordinates=view).requests


def test_several_images_are_packed_unscaled_on_white(copy):
    (pair,) = agentvqa.build_request(row_of(copy, "erqa")).images
    assert pair.size == (120, 80)
    for spot, colour in (((30, 20), RED), ((30, 65), WHITE), ((72, 60), BLUE), ((110, 20), WHITE)):
        assert pair.getpixel(spot) == pytest.approx(colour, abs=12)
    six = agentvqa.build_request(row_of(copy, "erqa", 1))
    assert [image.size for image in six.images] == [(120, 160), (120, 80)]


def test_frames_are_packed_only_above_the_cap(copy):
    row = row_of(copy, "marioqa")
    loose, packed = (agentvqa.build_request(row, max_images=cap) for cap in (32, 31))
    assert [image.size for image in loose.images] == [(64, 48)] * 32
    assert [image.size for image in packed.images] == [(128, 96)] * 8
    assert ("tiled" in loose.text, "tiled" in packed.text) == (False, True)
    assert "0.00, 1.30, 2.60, 3.90" in agentvqa.build_request(row, frames=4).text
    assert len(agentvqa.build_request(row, max_images=7).images) == 4


def test_a_rewritten_prompt_is_sent_with_the_note_on_the_media(copy):
    text = agentvqa.build_request(row_of(copy, "marioqa") | {"prompt": "Mine."}, frames=2).text
    assert text.endswith("seconds: 0.00, 3.90.\n\nMine.")


def test_a_model_that_takes_video_gets_it_whole(copy):
    (request,) = requests_of(copy, "marioqa", MediaLimits(takes_video=True), video="whole").requests
    assert (request.video.suffix, request.pictures) == (".mp4", ())


@pytest.mark.parametrize(("view", "point"), [("source", "[25, 75]"), ("1000-xy", "[250, 375]")])
def test_points_follow_an_image_that_had_to_shrink(copy, view, point):
    (request,) = requests_of(
        copy, "monday", MediaLimits(max_side_px=200), coordinates=view
    ).requests
    assert request.images[0].size == (100, 200)
    assert f"A. Tap: {point}" in request.text
    assert "200×400 to 100×200" in request.notes[0]


def test_ablations_take_away_only_their_part(copy):
    (request,) = requests_of(copy, "monday", history=False, image=False).requests
    assert ("shop" in request.text, "milk" in request.text, request.pictures) == (False, True, ())


def test_a_template_is_filled_once_and_keeps_its_other_braces(copy):
    template = '{episode_goal}|{options}|{"answer": "A"} \\boxed{x} {{question}}'
    (request,) = requests_of(copy, "monday", prompt=template).requests
    options = "A. Tap: [50, 150]\nB. Tap: [100, 100]"
    assert request.text == f'Buy {{milk}}|{options}|{{"answer": "A"}} \\boxed{{x}} {{question}}'
