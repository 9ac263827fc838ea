import json

import pytest
from PIL import ExifTags, Image

from agentvqa.curation.release import write_release
from agentvqa.data.selection import open_items
from tests.support.commands import invoke, lines_of
from tests.support.curation import POINTING, add_draft, decide, work_of
from tests.support.videos import make_video
from vqa_harness.core.errors import InputError
from vqa_harness.data.parquet import read_column


def released(out):
    return {record.question: record for record in open_items(data_dir=out).records()}


def card_rows(out):
    lines = (out / "README.md").read_text("utf-8").splitlines()
    cells = [line.strip("| ").split(" | ") for line in lines if line.startswith("| ")]
    return {row[0]: tuple(row[1:]) for row in cells}


@pytest.fixture
def reviewed(tmp_path):
    work = work_of(tmp_path, "open", "kept", "verified", "disputed", "rejected", "repaired")
    for name in ("kept", "verified", "disputed", "repaired"):
        decide(work, name, "keep")
    decide(work, "verified", "answer", by="second", letter="B")
    decide(work, "disputed", "answer", by="second", letter="A")
    decide(work, "rejected", "reject", reason="ambiguous", note="a private remark")
    decide(work, "repaired", "answer", by="second", letter="B")
    decide(work, "repaired", "repair", question="What is mended?", answer="C")
    return work


def test_an_unreviewed_release_validates_and_claims_no_review(tmp_path):
    work, out = work_of(tmp_path, "one"), tmp_path / "out"
    add_draft(work, "two", **POINTING)
    make_video(work / "episodes/media/clip.mp4")
    clip = {"video": "episodes/media/clip.mp4", "width": 64, "height": 48}
    add_draft(work, "three", source="walks", domain="egocentric", **clip)
    assert invoke("agentvqa", "build", "release", work, "--out", out).exit_code == 0
    assert invoke("agentvqa", "validate", out).exit_code == 0

    records = released(out)
    assert sorted(record.id for record in records.values()) == ["shop-0", "shop-1", "walks-0"]
    assert records["What is two?"].target.box == (100, 200, 141, 243)
    rows = card_rows(out)
    assert [rows[stage][0] for stage in ("3. Screen", "4. Curate", "5. Verify")] == ["skipped"] * 3
    assert "a person kept 0, and a person verified 0" in (out / "README.md").read_text("utf-8")
    (noted,) = lines_of(work / "releases.jsonl")
    assert noted["episodes"][records["What is two?"].id] == "episode-two"


def test_the_card_gives_the_funnel_of_a_partial_review(reviewed, tmp_path):
    write_release(reviewed, tmp_path / "out")
    records, rows = released(tmp_path / "out"), card_rows(tmp_path / "out")
    assert set(records) == {f"What is {n}?" for n in ("open", "kept", "verified", "mended")}
    assert records["What is mended?"].answer == "C"
    assert rows["4. Curate"] == (
        "ran in part",
        "2 kept, 1 rejected (ambiguous: 1), 2 undecided. 1 repaired.",
    )
    assert rows["5. Verify"] == ("ran in part", "1 verified, 1 disputed, 1 waiting.")
    assert rows["Release"][1] == "4 released. Left out: 1 disputed, 1 rejected."
    for file in ("README.md", "release.json"):
        assert "private remark" not in (tmp_path / "out" / file).read_text("utf-8")


@pytest.mark.parametrize(
    ("only", "names"), [("kept", ["kept", "verified"]), ("verified", ["verified"])]
)
def test_a_release_can_ask_for_more_review(reviewed, tmp_path, only, names):
    write_release(reviewed, tmp_path / "out", only=only)
    assert sorted(released(tmp_path / "out")) == [f"What is {name}?" for name in names]


def test_the_card_tells_when_curators_verified_their_own_items(tmp_path):
    work = work_of(tmp_path, "one")
    decide(work, "one", "keep", by="First")
    decide(work, "one", "answer", by="first", letter="B")
    write_release(work, tmp_path / "out")
    outcome = "1 verified (1 by their own curator), 0 disputed, 0 waiting."
    assert card_rows(tmp_path / "out")["5. Verify"] == ("ran", outcome)


def test_of_exact_twins_the_reviewed_one_is_released(tmp_path):
    work = work_of(tmp_path, "one")
    twin = {"question": "what is  ONE?", "images": ("episodes/media/file0.png",)}
    add_draft(work, "twin", options=("right", "other"), answer="A", **twin)
    decide(work, "twin", "keep")
    assert write_release(work, tmp_path / "out").made_by["left_out"] == {"duplicate": 1}
    assert list(released(tmp_path / "out")) == ["what is  ONE?"]


def test_ids_follow_neither_the_order_of_the_drafts_nor_their_answers(tmp_path):
    def ids_with(answer):
        for number in range(8):
            add_draft(tmp_path / answer, str(number), answer=answer)
        write_release(tmp_path / answer, tmp_path / f"out{answer}")
        return [record.id for _, record in sorted(released(tmp_path / f"out{answer}").items())]

    ids = ids_with("A")
    assert ids == ids_with("C")
    assert ids != sorted(ids) == [f"shop-{number}" for number in range(8)]


def test_a_release_replaces_only_its_own_earlier_one(tmp_path):
    work, out = work_of(tmp_path, "one", "two"), tmp_path / "out"
    write_release(work, out)
    decide(work, "two", "reject", reason="easy")
    assert write_release(work, out).rows == 1

    with pytest.raises(InputError, match="something other than this build"):
        write_release(work_of(tmp_path / "other", "one", "two"), out)
    with pytest.raises(InputError, match="something other than this build"):
        write_release(work, work)
    for name in ("data/notes.txt", "README.md"):
        (out / name).write_text("mine")
        with pytest.raises(InputError, match=f"has changed .*{name}"):
            write_release(work, out)
        assert (out / name).read_text() == "mine"


def test_a_release_that_fails_leaves_the_earlier_one(tmp_path):
    work, out = work_of(tmp_path, "one"), tmp_path / "out"
    write_release(work, out)
    add_draft(work, "lost", images=("episodes/media/lost.png",))
    with pytest.raises(InputError, match=r"lost\.png is missing"):
        write_release(work, out)
    assert list(released(out)) == ["What is one?"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "work"]


def test_a_demo_release_is_labelled_and_holds_no_decisions(reviewed, tmp_path):
    for folder in ("first", "second"):
        write_release(work_of(tmp_path / folder, folder), tmp_path / "out", origin="demo")
    assert released(tmp_path / "out")["What is second?"].origin == "demo"
    card = (tmp_path / "out" / "README.md").read_text("utf-8")
    assert "simulated, unreviewed by people, and not the paper's items" in card
    with pytest.raises(InputError, match="holds decisions"):
        write_release(reviewed, tmp_path / "out", origin="demo")


def test_status_counts_every_stage(reviewed):
    funnel = json.loads(invoke("agentvqa", "build", "status", reviewed, "--json").stdout)
    counts = [funnel[name] for name in ("episodes", "constructed", "screened", "kept", "verified")]
    assert counts == [6, 6, 0, 2, 1]


def test_a_folder_without_drafts_names_the_remedy(tmp_path):
    assert "No episodes." in invoke("agentvqa", "build", "status", tmp_path).stdout
    done = invoke("agentvqa", "build", "release", tmp_path, "--out", tmp_path / "out")
    assert (done.exit_code, "build construct" in done.stderr) == (2, True)


def test_a_photo_that_a_work_folder_holds_with_its_metadata_is_released_without(tmp_path):
    work = work_of(tmp_path, "a")
    (exif := Image.Exif())[ExifTags.Base.Artist] = "The Photographer"
    [photo] = work.rglob("*.png")
    Image.open(photo).convert("RGB").save(photo, "JPEG", exif=exif)
    write_release(work, tmp_path / "out")
    [shard] = (tmp_path / "out").rglob("*.parquet")
    [[stored]] = read_column(shard, "images")
    assert b"Photographer" in photo.read_bytes()
    assert b"Photographer" not in stored["bytes"]
