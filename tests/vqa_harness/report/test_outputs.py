import base64
import csv
import io
import json
import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import agentvqa
from tests.support.commands import invoke, python
from tests.support.copies import agentvqa_row, image_cell, png, write_agentvqa
from tests.support.reports import choice_items, report, right_on, write_run
from vqa_harness.core.target import Target
from vqa_harness.report.html import cards, fitting, thumbnails
from vqa_harness.runs.store.folder import small_picture

ITEMS = choice_items(8)
NASTY = "</script><script>alert(1)</script><!-- <img src=x> | [a](b)"


def listed_items(page):
    return [json.loads(text) for text in re.findall('class="item">(.*?)</script>', page)]


def decoded(address):
    return Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2])))


@pytest.fixture
def real_run(tmp_path):
    rows = [agentvqa_row(k, Image=image_cell((1280, 400))) for k in range(4)]
    copy = write_agentvqa(tmp_path / "copy", {"Atari": rows[:3], "ERQA": rows[3:]})
    agentvqa.run("atari,erqa", lambda request: "A", tmp_path / "run", data_dir=copy)
    return tmp_path / "run"


def test_the_page_the_terminal_and_the_summary_agree(real_run):
    page = (real_run / "report.html").read_text()
    stored = json.loads((real_run / "summary.json").read_text())
    found = report(real_run)
    assert found.page == page
    assert stored.items() <= found.runs[0].items()
    assert (
        found.row("by_source", source="atari")["score_high"]
        == stored["by_source"]["atari"]["ci_high"]
    )
    for text in (page, invoke("agentvqa", "report", real_run).stdout):
        assert all(words in text for words in ("25.0%", "4.6% to 69.9%", "unknown", "custom items"))
    assert "which cannot be told from guessing" in found.verdict


@pytest.mark.parametrize("items", [[], ITEMS])
def test_a_run_with_no_scored_item_gets_a_page(tmp_path, items):
    run = write_run(
        tmp_path / "a", items, lambda *_: {"status": "failed", "error": "no key"}, repeats=2
    )
    found = report(run)
    assert "no item was scored" in found.verdict
    assert ("Incomplete" in found.page, len(listed_items(found.page))) == (True, len(items))
    other = write_run(tmp_path / "b", ITEMS, right_on(bool), "openai:b")
    assert report(run, other).verdict.startswith("Only openai:b has a score")


def test_text_stays_text_in_the_page_the_csv_and_the_markdown(tmp_path):
    items = [
        replace(item, question=NASTY, groups={"domain": f"=2+{k % 2}<u>"})
        for k, item in enumerate(ITEMS)
    ]
    replies = iter([NASTY, "=1+1", "\ud800\x1b[2J", *"ABCDA"])
    run = write_run(tmp_path / "a", items, lambda *_: next(replies), "@<i>\x1b")
    found = report(run, "--csv", tmp_path / "csv")
    assert not re.search("<script>alert|<img|<u>|<i>|<!--", found.page)
    assert [item["replies"][0]["reply"] for item in listed_items(found.page)][:3] == [
        NASTY,
        "=1+1",
        "\ud800\x1b[2J",
    ]
    with (tmp_path / "csv/replies.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["reply"] for row in rows[:2]] == [NASTY, "'=1+1"]
    assert (tmp_path / "csv/by_domain.csv").read_text().splitlines()[1].startswith("'=2+0<u>,'@<i>")
    markdown = invoke("agentvqa", "report", run, "--markdown").stdout
    assert r"| =2+0\<u\> | \@\<i\>\\x1b | 0.0% (0.0% to 49.0%) | 4 | 25.0% |" in markdown
    assert "\x1b" not in invoke("agentvqa", "report", run).stdout


def test_every_table_has_a_csv_file_with_the_figures_of_the_json(tmp_path):
    runs = [write_run(tmp_path / n, ITEMS, right_on(bool), f"openai:{n}") for n in "ab"]
    found = report(*runs, "--csv", tmp_path / "csv")
    assert {path.stem for path in (tmp_path / "csv").iterdir()} == {*found.tables, "replies"}
    (row,) = csv.DictReader((tmp_path / "csv/comparisons.csv").read_text().splitlines())
    assert float(row["difference_low"]) == found.row("comparisons")["difference_low"] < 0


def test_a_reading_of_rotated_options_points_at_the_original_option(tmp_path):
    run = write_run(tmp_path / "a", ITEMS[:1], lambda *_: "B", rotate_options=True)
    (item,) = listed_items(report(run).page)
    assert [(reply["option"], reply["outcome"]) for reply in item["replies"]] == [
        (1, "wrong"),
        (2, "wrong"),
        (3, "wrong"),
        (0, "right"),
    ]


def test_a_picture_outside_the_run_or_broken_is_never_embedded(tmp_path):
    jpeg = small_picture(Image.new("RGB", (8, 8)))
    (tmp_path / "private.jpg").write_bytes(jpeg)
    paths = [
        "../private.jpg",
        str(tmp_path / "private.jpg"),
        "link.jpg",
        "run.json",
        "no.jpg",
        "ok.jpg",
    ]
    items = [replace(item, picture=path) for item, path in zip(ITEMS, paths, strict=False)]
    run = write_run(tmp_path / "a", items, right_on(bool))
    (run / "link.jpg").symlink_to(tmp_path / "private.jpg")
    (run / "ok.jpg").write_bytes(jpeg)
    assert [bool(item["picture"]) for item in listed_items(report(run).page)] == [False] * 5 + [
        True
    ]


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("replies.jsonl", '"cost": null', '"cost": "free"'),
        ("replies.jsonl", '"cost": null', '"cost": NaN'),
        ("replies.jsonl", '"reading": "B"', '"reading": "?"'),
        ("items.jsonl", '"groups": {', '"groups": 3, "more": {'),
        ("items.jsonl", '"answer": "A"', '"answer": 1'),
    ],
)
def test_a_damaged_run_is_named_without_a_traceback(tmp_path, file, old, new):
    run = write_run(tmp_path / "a", ITEMS, right_on(bool))
    (run / file).write_text((run / file).read_text().replace(old, new))
    result = invoke("agentvqa", "report", run)
    assert (result.exit_code, str(run) in result.stderr) == (2, True)
    assert not (run / "report.html").exists()


def test_a_wrong_call_says_why_and_overwrites_nothing(tmp_path):
    run = write_run(tmp_path / "a", ITEMS, right_on(bool))
    for call, message in (
        (("agentvqa", "report"), "at least one run"),
        (("agentvqa", "report", tmp_path / "absent"), "neither a run folder"),
        (("activevision", "report", run), "is a run of agentvqa"),
        (("agentvqa", "report", run, "--out", run / "replies.jsonl"), "ends in .html"),
        (("agentvqa", "report", run, "--json", "--markdown"), "Choose one"),
    ):
        result = invoke(*call)
        assert (result.exit_code, message in result.stderr) == (2, True)
    assert len(report(run, run, tmp_path).runs) == 1


def test_full_pictures_go_beside_the_page_if_the_items_are_unchanged(real_run, tmp_path):
    found = report(real_run, "--full-pictures")
    item = listed_items(found.page)[0]
    assert (decoded(item["picture"]).size, Image.open(tmp_path / item["full"]["picture"]).size) == (
        (640, 200),
        (1280, 400),
    )
    write_agentvqa(tmp_path / "copy", {"Atari": [agentvqa_row(9)] * 3, "ERQA": [agentvqa_row()]})
    result = invoke("agentvqa", "report", real_run, "--full-pictures")
    assert (result.exit_code, "atari-0 has changed since the run" in result.stderr) == (2, True)


def test_above_the_limit_the_page_lists_an_even_share_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(cards, "MAX_ITEMS", 4)
    found = report(write_run(tmp_path / "a", choice_items(20), right_on(bool)))
    assert [item["id"] for item in listed_items(found.page)] == [
        "item-0",
        "item-5",
        "item-10",
        "item-15",
    ]
    assert "lists 4 of the 20 items" in found.page
    assert found.row("scores")["n"] == 20


def test_pictures_shrink_to_their_budget_and_small_ones_stay_as_they_are(tmp_path, monkeypatch):
    monkeypatch.setattr(thumbnails, "PICTURES_BYTES", 30_000)
    items = [replace(item, picture=f"{min(k, 1)}.jpg") for k, item in enumerate(ITEMS)]
    run = write_run(tmp_path / "a", items, right_on(bool))
    noise = np.random.default_rng(0).integers(0, 255, (25, 40, 3), dtype=np.uint8)
    (run / "0.jpg").write_bytes(small_picture(Image.open(io.BytesIO(png((90, 60))))))
    (run / "1.jpg").write_bytes(small_picture(Image.fromarray(noise).resize((640, 400))))
    shown = [item["picture"] for item in listed_items(report(run).page)]
    assert 15_000 < sum(len(base64.b64decode(each.partition(",")[2])) for each in shown) <= 30_000
    assert decoded(shown[0]).size == (90, 60)


def test_a_targets_mask_is_drawn_as_it_is():
    mask = np.zeros((9, 9), dtype=bool)
    mask[2:7, 3] = mask[6, 3:8] = True
    drawn = decoded(thumbnails.mask_picture(Target.from_mask(mask))).convert("RGBA")
    assert (np.array(drawn)[..., 3] > 0).tolist() == mask[2:7, 3:8].tolist()


@given(st.text("a<é\n😀", max_size=300), st.integers(20, 200))
def test_a_long_text_keeps_its_start_and_its_end_within_its_bytes(text, most):
    start, cut, end = fitting.clipped(text, most).partition(fitting.CUT)
    assert text.startswith(start) and text.endswith(end)
    assert cut or start == text
    assert len(fitting.script_json(start + end).encode()) <= most + 12


@pytest.mark.slow
def test_a_run_of_agentvqa_writes_its_page_without_scipy(real_run, tmp_path):
    program = (
        "import sys, agentvqa\n"
        "agentvqa.run('atari', 'baseline:random', 'again', data_dir='copy')\n"
        "print('scipy.stats' in sys.modules, 'scipy.special' in sys.modules)"
    )
    assert python(program, tmp_path) == "False False"
    assert (tmp_path / "again/report.html").exists()
