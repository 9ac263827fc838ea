"""MuJoCo's answers, checked against the colours in the stored pictures and clips."""

import math
import random
import re
from contextlib import suppress
from itertools import pairwise

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from scipy.ndimage import binary_erosion, label

from agentvqa.cli import collect as commands_collect
from agentvqa.curation.collect.collector import Sampler, UnclearSceneError
from agentvqa.curation.episodes.episode import read_episodes
from vqa_harness.media.frames import sample_frames

pytestmark = pytest.mark.slow

HUES = {"red": 0, "yellow": 50, "green": 135, "blue": 220, "purple": 280}
COLOUR = "|".join(HUES)


def coloured(image, colour):
    hue, saturation, value = np.asarray(image.convert("HSV")).astype(int).transpose(2, 0, 1)
    apart = abs((hue * 360 / 255 - HUES[colour] + 180) % 360 - 180)
    return (apart < 14) & (saturation > 140) & (value > 45)


def middles(mask):
    """Of the patches in a mask, as (x, y)."""
    patches, count = label(binary_erosion(mask))
    pixels = [np.argwhere(patches == number) for number in range(1, count + 1)]
    return [patch.mean(axis=0)[::-1] for patch in pixels if len(patch) > 100]


def turning(frames):
    """How far the view slides from each frame to the next, in pixels. A left turn is positive."""
    rows = [np.asarray(frame.convert("L"), dtype=float)[60:220] for frame in frames]
    shifts = range(-150, 151, 2)
    return [
        min(shifts, key=lambda s: abs(before[:, 170:340] - after[:, 170 + s : 340 + s]).mean())
        for before, after in pairwise(rows)
    ]


@pytest.fixture(scope="module")
def episodes(tmp_path_factory):
    work = tmp_path_factory.mktemp("mujoco")
    for domain, count in (("robotics", 12), ("spatial", 12), ("egocentric", 4)):
        arguments = ["mujoco", str(work), "--domain", domain, "--count", str(count)]
        CliRunner().invoke(commands_collect.collect, arguments, catch_exceptions=False)
    every = [e for path in (work / "episodes").glob("*.jsonl") for e in read_episodes(path)]

    def of_kind(domain, kind):
        chosen = [e for e in every if (e.domain, e.kind) == (domain, kind)]
        assert chosen
        return chosen

    return of_kind


def picture(episode, number=0):
    return Image.open(episode.images[number]).convert("RGB")


def clip(episode):
    return [frame.image for frame in sample_frames(episode.clip, 100)]


def test_the_mask_to_grasp_has_the_colour_in_the_goal(episodes):
    for episode in episodes("robotics", "grasp"):
        left, top, right, bottom = episode.target.box
        pixels = coloured(picture(episode), re.search(COLOUR, episode.goal)[0])
        assert pixels[top:bottom, left:right][episode.target.mask()].mean() > 0.7


def test_the_object_that_moved_is_the_one_whose_colour_moved(episodes):
    for episode in episodes("robotics", "what_moved"):
        moved = [
            colour
            for colour in HUES
            if middles(coloured(picture(episode), colour) & ~coloured(picture(episode, 1), colour))
        ]
        assert moved == re.findall(COLOUR, episode.answer)


def test_each_next_step_is_right_once_in_four(episodes):
    steps = {episode.answer.split()[0] for episode in episodes("robotics", "next_step")}
    assert steps == {"Pick", "Carry", "Put", "Stop:"}


@pytest.mark.parametrize("point", [(0.3, -0.12, 0.17), (-0.38, 0.2, 0.26)])
def test_the_arm_s_fingers_close_around_the_point_that_it_reaches_for(point):
    from agentvqa.curation.collect.scene.arm import ARM, reaching

    import mujoco  # isort: skip

    model = mujoco.MjModel.from_xml_string(
        f"<mujoco><worldbody>{re.sub(r' material=.[a-z]+.', '', ARM)}</worldbody></mujoco>"
    )
    data = mujoco.MjData(model)
    for name, position in reaching(point, holding=True).items():
        data.joint(name).qpos = position
    mujoco.mj_forward(model, data)
    left, right = (data.body(model.joint(name).bodyid[0]).xpos for name in ("left", "right"))
    assert (left + right)[:2] / 2 == pytest.approx(point[:2], abs=1e-4)
    assert right - left == pytest.approx((0.07, 0, 0), abs=1e-4)


def test_a_hidden_or_cut_off_object_makes_a_scene_unclear():
    from agentvqa.curation.collect.collector import UnclearSceneError
    from agentvqa.curation.collect.scene.props import Prop
    from agentvqa.curation.collect.scene.shapes import geom
    from agentvqa.curation.collect.scene.stage import Camera, staged
    from agentvqa.curation.collect.scene.tabletop import LENS, MIN_VISIBLE_SHARE

    def is_clear(*places, setting=""):
        with staged(setting, [Prop("red", "ball", at) for at in places], LENS) as stage:
            try:
                return bool(stage.clear_masks(Camera((0, -1, 0.035), 90, 0), MIN_VISIBLE_SHARE))
            except UnclearSceneError:
                return False

    assert is_clear((0, 0, 0), (0.2, 0, 0))
    assert not is_clear((0, 0, 0), (0.05, 0.2, 0))
    assert not is_clear((0.51, 0, 0))
    assert not is_clear((0, 0, 0), setting=geom("box", (0.02, 0.01, 0.1), (0.03, -0.2, 0), "dark"))


def test_a_relation_holds_between_patches_of_the_two_colours(episodes):
    for episode in episodes("spatial", "relation"):
        things, landmarks = (
            middles(coloured(picture(episode), colour))
            for colour in re.findall(COLOUR, episode.question)
        )
        wanted = [-1 if "left" in episode.answer else 1, 1 if "nearer" in episode.answer else -1]
        assert wanted in [list(np.sign(a - b)) for a in things for b in landmarks]


def test_the_nearest_object_is_near_in_the_picture_too(episodes):
    for episode in episodes("spatial", "nearest"):
        landmarks, nearest = (
            middles(coloured(picture(episode), re.search(COLOUR, words)[0]))
            for words in (episode.question, episode.answer)
        )
        assert any(0 < math.dist(a, b) < 200 for a in landmarks for b in nearest)


def test_left_and_right_are_those_of_someone_on_the_chair():
    from agentvqa.curation.collect.scene.spatial import SEATS, viewpoint

    # Opposite the camera, left is the picture's right. On its left, left is up the picture.
    leftward = dict(zip(sorted(SEATS), [(0, -1), (1, 0), (0, 1)], strict=True))
    for count in range(6):
        sampler = Sampler("seats", count, random.Random(count))
        shot = None
        while not shot:
            with suppress(UnclearSceneError):
                shot = viewpoint(sampler)
        seat, side = sampler.balanced_choice([(seat, side) for seat in SEATS for side in (1, -1)])
        reach = {
            colour: side * np.dot(middle, leftward[seat])
            for colour in HUES
            for middle in sorted(
                middles(coloured(shot.frames[0], colour)),
                key=lambda middle: side * np.dot(middle, leftward[seat]),
            )
        }
        assert ("left" if side == 1 else "right") in shot.question
        assert max(reach, key=reach.get) in shot.answer


def test_colours_pass_the_middle_of_the_clip_in_the_order_of_the_answer(episodes):
    [episode] = episodes("egocentric", "order")
    seen, last = [], None
    for frame in clip(episode):
        now = next((c for c in HUES if coloured(frame, c)[:, 176:336].sum() > 300), None)
        seen += [now] if now and now != last else []
        last = now
    assert seen == re.findall(COLOUR, episode.answer)


def test_the_turns_of_a_walk_are_the_ways_in_which_the_view_slides(episodes):
    [episode] = episodes("egocentric", "route")
    slides = turning(clip(episode))
    halves = slides[: len(slides) // 2], slides[len(slides) // 2 :]
    first, second = ("left" if sum(half) > 0 else "right" for half in halves)
    assert episode.answer == f"First {first}, then {second}"


def test_an_object_lies_as_many_quarter_turns_back_as_it_was_seen_before_the_end(episodes):
    [episode] = episodes("egocentric", "where_now")
    frames = clip(episode)
    back = ["In front of me", "To my right", "Behind me", "To my left"].index(episode.answer)
    quarters = back if sum(turning(frames)) > 0 else -back % 4
    facing_it = frames[round((len(frames) - 3) * (3 - quarters) / 3) + 1]
    assert coloured(facing_it, re.search(COLOUR, episode.question)[0])[:, 216:296].sum() > 300
