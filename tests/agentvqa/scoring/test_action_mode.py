import numpy as np
import pytest

import agentvqa
from agentvqa.curation.release import write_release
from tests.support.commands import invoke, lines_of
from tests.support.curation import POINTING, add_draft
from vqa_harness.core.errors import InputError
from vqa_harness.core.target import Target

# The picture is 400×300, and the box is [100, 200, 141, 243]. Each view has the pixel (120, 220),
# then (145, 220), which is just to the right of the box. For pixel-xy the picture is 392×308.
HIT_AND_MISS = {
    "source": ("[120, 220]", "[145, 220]"),
    "1000-yx": ("[733, 300]", "[733, 363]"),
    "pixel-xy": ("[118, 226]", "[140, 226]"),
    "1000-xy": ("[300, 733]", "[363, 733]"),
    "999-xy": ("[300, 733]", "[362, 733]"),
    "999-yx": ("[733, 300]", "[733, 362]"),
    "unit-xy": ("[0.300, 0.733]", "[0.363, 0.733]"),
}


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    work, ring = tmp_path_factory.mktemp("work"), np.zeros((300, 400), dtype=bool)
    ring[200:240, 100:140], ring[210:230, 110:130] = True, False
    add_draft(work, "box", source="boxes", **POINTING)
    on_ring = {"options": ("Tap [120, 220]", "Tap [105, 205]"), "target": Target.from_mask(ring)}
    add_draft(work, "ring", source="rings", **POINTING | on_ring)
    add_draft(work, "words", source="others")
    add_draft(work, "untargeted", source="others", **POINTING | {"target": None})
    write_release(work, work / "release")
    return work / "release"


@pytest.fixture
def act(release, tmp_path_factory):
    def run(config, reply, **options):
        options = {"data_dir": release, "out": tmp_path_factory.mktemp("run")} | options
        model = reply if callable(reply) else lambda request: reply
        return agentvqa.run(config, model=model, answer_mode="action", **options)

    return run


@pytest.mark.parametrize("view", HIT_AND_MISS)
def test_a_point_is_read_in_the_models_own_view(act, view):
    scores = [act("boxes", f"Tap {at}", coordinates=view)["score"] for at in HIT_AND_MISS[view]]
    assert scores == [1, 0]


@pytest.mark.parametrize("view", ["1000-yx", "pixel-xy"])
def test_a_release_that_is_already_in_a_view_scores_alike(act, release, tmp_path, view):
    invoke("agentvqa", "export", "--data-dir", release, "--coordinates", view, "--out", tmp_path)
    assert [act("boxes", at, data_dir=tmp_path)["score"] for at in HIT_AND_MISS[view]] == [1, 0]


def test_only_the_mask_counts_and_gives_the_chance(act):
    hole, rim = (act("rings", at, coordinates="source") for at in ("[120, 220]", "[135, 235]"))
    assert (hole["score"], rim["score"]) == (0, 1)
    assert rim["chance"] == pytest.approx((40 * 40 - 20 * 20) / (400 * 300))


def test_the_options_are_hidden_and_items_without_a_target_are_counted(act, tmp_path):
    asked = []
    summary = act("all", lambda request: asked.append(request.text) or "B", out=tmp_path)
    counts = [summary[name] for name in ("n", "left_out", "unanswered", "score", "complete")]
    assert counts == [2, 2, 2, 0, True]
    assert [text for text in asked if "Tap" in text or "0.733" in text] == []
    assert len(asked) == len(lines_of(tmp_path / "items.jsonl")) == 2
    assert invoke("agentvqa", "validate", tmp_path).exit_code == 0


def test_a_selection_without_any_target_gives_no_score(act):
    summary = act("others", "[1, 1]")
    assert (summary["score"], summary["left_out"], summary["complete"]) == (None, 2, False)


def test_hidden_options_cannot_be_rotated(act):
    with pytest.raises(InputError, match="cannot be rotated"):
        act("boxes", "[1, 1]", rotate_options=True)
