"""The browser collector, on a page of traps whose layout is known by construction."""

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from scipy.ndimage import label

from agentvqa.cli import collect as commands_collect
from agentvqa.curation.construct.drafts import construct
from agentvqa.curation.episodes.episode import read_episodes
from agentvqa.curation.work import read_drafts
from tests.support.episodes import wrong_options
from tests.support.loopback import Handler, serving
from vqa_harness.core.errors import InputError
from vqa_harness.core.views import points_in

pytestmark = pytest.mark.slow

# Controls that do the same thing share a colour, so a screenshot says what a point does.
PAGE = """<!doctype html><meta charset="utf-8">
<style>
  body { margin: 20px; font: 14px sans-serif; }
  a, button, input { display: inline-block; margin: 3px; padding: 10px; border: 0; color: #0003; }
  [type=checkbox] { appearance: none; width: 24px; height: 24px; background: #888; }
  [type=checkbox]:checked { background: #808; }
</style>
<body onclick="document.body.remove()" oninput="document.body.remove()">
<a href="/plans" style="background: #f00">Pricing</a>
<a href="plans" style="background: #f00">See the plans</a>
<a href="#" style="background: #0f0">Help</a>
<a href="/faq" style="background: #0f0">help</a>
<a href="/ask" aria-label="Help" style="background: #0f0; width: 30px"></a>
<a href="#" style="background: #00f; border-radius: 20px">Docs</a>
<p>Contact</p><a href="/contact" style="background: #ccc">Contact</a>
<button disabled>Disabled</button><button style="opacity: 0">Clear</button>
<button style="width: 50px; overflow: hidden; white-space: nowrap">Far too long to fit</button>
<div style="position: relative"><button>Covered</button>
  <div style="position: absolute; inset: 0; background: #eee"></div></div>
<ul>
  <li><h3>Tent</h3><button style="background: #ff0">Buy</button></li>
  <li><h3>Stove</h3><button style="background: #0ff">Buy</button></li>
</ul>
<label>Town <input value="Graz"></label><label>Street <input></label><label>Note <input></label>
<p><input type="checkbox"><input type="checkbox"><input type="checkbox"><input type="checkbox">
"""
COLOURS = {
    "“Pricing”.": (255, 0, 0),
    "“See the plans”.": (255, 0, 0),
    "“Help”.": (0, 255, 0),
    "“help”.": (0, 255, 0),
    "“Docs”.": (0, 0, 255),
    "“Buy” for “Tent”.": (255, 255, 0),
    "“Buy” for “Stove”.": (0, 255, 255),
}


class Site(Handler):
    def do_GET(self):
        self.send(200 if self.path == "/" else 404, PAGE.encode(), {"Content-Type": "text/html"})


def collect(work, *arguments):
    arguments = ["browser", str(work), *arguments]
    return CliRunner().invoke(commands_collect.collect, arguments, catch_exceptions=False)


def painted(work, draft, rgb):
    pixels = np.asarray(Image.open(work / draft.images[0]).convert("RGB")).astype(int)
    return abs(pixels - rgb).max(axis=-1) < 70


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    work = tmp_path_factory.mktemp("browser")
    with serving(Site) as address:
        assert collect(work, address, "--count", "16").exit_code == 0
    assert construct(work).added == 16
    return work


def of_kind(work, *kinds):
    return [draft for draft in read_drafts(work) if draft.kind in kinds]


def test_only_the_right_point_does_what_the_goal_asks_and_no_trap_is_asked_for(work):
    drafts = of_kind(work, "click", "click_in_row")
    assert {(draft.width, draft.goal.split()[0]) for draft in drafts} == {
        (1280, "Click"),
        (780, "Tap"),
    }
    for draft in drafts:
        does_it = painted(work, draft, COLOURS[draft.goal.partition(" ")[2]])
        for option in draft.options:
            [(x, y)] = points_in(option)
            assert does_it[int(y), int(x)] == (option == draft.right_option)
        # Every control that does the same is in the target, and a rounded corner is not.
        left, top, right, bottom = draft.target.box
        on_target = does_it[top:bottom, left:right][draft.target.mask()]
        assert on_target.mean() > 0.9
        assert on_target.sum() > 0.95 * does_it.sum()


def test_the_count_is_of_the_boxes_that_the_picture_shows_ticked(work):
    drafts = of_kind(work, "count_ticked")
    assert sorted(draft.right_option for draft in drafts) == ["1", "2", "3", "4"]
    for draft in drafts:
        blobs, _ = label(painted(work, draft, (136, 0, 136)))
        assert (np.bincount(blobs.ravel())[1:] > 300).sum() == int(draft.right_option)


def test_the_empty_field_s_label_is_acceptable_and_its_name_is_not_in_the_history(work):
    drafts = of_kind(work, "next_field")
    assert len(drafts) == 4
    for draft in drafts:
        assert len(draft.acceptable) == 1
        assert len(wrong_options(draft)) == 3
        assert sum(name in draft.history for name in ("Town", "Street", "Note")) == 2


def test_the_sample_pages_give_every_kind_of_question(tmp_path):
    collect(tmp_path, "--count", "4", "--source", "Our Pages")
    episodes = read_episodes(tmp_path / "episodes/our_pages.jsonl")
    assert len({episode.kind for episode in episodes}) == 4


def test_a_page_without_controls_gives_nothing_and_says_so(tmp_path):
    (tmp_path / "plain.html").write_text("<p>Only words.")
    result = collect(tmp_path / "work", str(tmp_path / "plain.html"), "--device", "phone")
    assert result.exit_code == 1
    assert "20 episodes are missing" in result.stderr


def test_a_missing_page_is_named(tmp_path):
    with pytest.raises(InputError, match=r"no page at lost\.html"):
        collect(tmp_path, "lost.html")
    with serving(Site) as address, pytest.raises(InputError, match="status 404"):
        collect(tmp_path, f"{address}/lost")
