"""Stages 4 and 5, through the requests that their pages make."""

import io
import json
from pathlib import Path

import pytest
from PIL import ExifTags, Image

from agentvqa.curation.decisions import REASONS, read_states
from agentvqa.curation.review.curate import curate_site
from agentvqa.curation.review.verify import verify_site
from tests.support.commands import invoke, lines_of
from tests.support.curation import POINTING, add_draft, decide, scene, statuses, work_of
from tests.support.pages import client_of
from vqa_harness.core.target import Target
from vqa_harness.system.package_data import data_folder
from vqa_harness.system.schemas import schema_faults


def send(page, view, action, status=200, **more):
    seen = {name: view[name] for name in ("id", "content", "turn")}
    if action == "repair":
        parts = {name: view["item"][name] for name in ("question", "goal", "history", "options")}
        more = parts | {"answer": view["answer"]} | more
    return page.call("decide", status, action=action, **seen, **more)


def test_decisions_are_only_ever_added_and_outlive_the_server(tmp_path):
    work = work_of(tmp_path, "one", "two", "three")
    with client_of(curate_site(work, "first")) as page:
        view = send(page, page.call("item"), "keep")
        send(page, view, "reject", reason="easy", note="Plain to see")
    before = (work / "decisions.jsonl").read_bytes()
    with client_of(curate_site(work, "second")) as page:
        assert page.call("item")["id"] == "episode-three"
        assert page.call("item", queue="rejected")["decisions"][0]["note"] == "Plain to see"
        send(page, page.call("item", id="episode-two"), "keep")
    assert statuses(work) == {"one": "kept", "two": "kept", "three": "open"}
    assert (work / "decisions.jsonl").read_bytes().startswith(before)
    lines = lines_of(work / "decisions.jsonl")
    assert [line["by"] for line in lines] == ["first", "first", "second"]
    assert [fault for line in lines for fault in schema_faults("decision", line)] == []


def test_the_schema_knows_every_reason():
    schema = json.loads((data_folder("schemas") / "decision.schema.json").read_bytes())
    assert schema["properties"]["reason"]["enum"] == [*REASONS, None]


def test_a_stale_tab_cannot_overwrite_a_repair_from_another_server(tmp_path):
    work = work_of(tmp_path, "one")
    with (
        client_of(curate_site(work, "first")) as old,
        client_of(curate_site(work, "second")) as new,
    ):
        stale = old.call("item")
        repaired = send(new, new.call("item"), "repair", question="Newer?")
        send(old, stale, "repair", 409, question="Older?")
        send(old, stale, "keep", 409)
        assert old.call("item")["item"]["question"] == "Newer?"
        # Even when the content is once more what the tab saw.
        send(new, repaired, "repair", question="What is one?")
        send(old, stale, "reject", 409, reason="easy")
    assert len(lines_of(work / "decisions.jsonl")) == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"options": ["Tap [101, 201]", "Tap [120, 220]"]}, "A is a distractor, but it hits"),
        ({"options": ["Tap [1, 1]", "Tap [141, 220]"]}, "its point is off the target"),
        ({"options": ["Tap [400, 1]", "Tap [120, 220]"]}, "outside the 400×300 picture"),
        ({"options": ["Yes", "No"]}, "an option needs one"),
        ({"options": [1, 2]}, "must be text"),
        ({"answer": ""}, "not the letter of an option"),
        ({"question": " "}, "blank"),
        ({"question": 7}, "not of the type"),
        ({}, "Nothing has changed"),
    ],
)
def test_an_unsound_repair_is_refused_with_its_fault(tmp_path, change, message):
    add_draft(tmp_path, "one", **POINTING)
    with client_of(curate_site(tmp_path, "first")) as page:
        assert message in send(page, page.call("item"), "repair", 400, **change)["error"]
    assert not (tmp_path / "decisions.jsonl").exists()


def test_a_rejection_needs_a_reason(tmp_path):
    with client_of(curate_site(work_of(tmp_path, "one"), "first")) as page:
        view = page.call("item")
        assert list(view["reasons"])[:2] == ["easy", "blind"]
        assert "lacks its reason" in send(page, view, "reject", 400)["error"]
        assert "Unknown reason" in send(page, view, "reject", 400, reason="whim")["error"]


def test_an_item_without_its_media_can_still_be_rejected(tmp_path):
    (tmp_path / "outside.png").write_bytes(b"")
    add_draft(tmp_path / "work", "lost", images=("episodes/media/lost.png",))
    add_draft(tmp_path / "work", "astray", images=("../outside.png",))
    with client_of(curate_site(tmp_path / "work", "first")) as page:
        view = page.call("item")
        assert "lost.png is missing" in view["trouble"]
        view = send(page, view, "reject", reason="unclear")
        assert ("leaves its folder" in view["trouble"], view["item"]["stills"]) == (True, [])


def test_a_duplicate_loses_its_flag_when_its_twin_is_rejected(tmp_path):
    work = work_of(tmp_path, "one")
    add_draft(work, "twin", scene(0), question="What is one?")
    with client_of(curate_site(work, "first")) as page:
        assert page.call("item", queue="flagged")["flags"][0]["twin"] == "episode-one"
        assert send(page, page.call("item"), "reject", reason="duplicate")["flags"] == []
        assert send(page, page.call("item", id="episode-one"), "keep")["flags"] != []


def test_the_verifier_gets_the_same_bytes_whatever_the_key(tmp_path):
    def seen(answer, box):
        work = tmp_path / answer
        add_draft(work, "one", **POINTING | {"answer": answer, "target": Target(box)})
        decide(work, "one", "keep")
        with client_of(verify_site(work, "second")) as page:
            view = page.call("next")
            picture = page.get(view["item"]["stills"][0].pop("url")).data
            after = page.call("answer", ticket=view["ticket"], letter="B")
            page.call("item", 404)
        assert not any(word in b"".join(page.received) for word in (b"episode-", b"file0"))
        assert Image.open(io.BytesIO(picture)).tobytes() == scene(0).tobytes()
        return view, picture, after

    assert seen("B", POINTING["target"].box) == seen("A", (290, 40, 310, 60))
    assert [statuses(tmp_path / answer)["one"] for answer in "BA"] == ["verified", "disputed"]


def test_a_picture_arrives_upright_and_without_its_metadata(tmp_path):
    add_draft(tmp_path, "one", images=("episodes/media/turned.jpg",), width=300, height=400)
    tags = Image.Exif()
    tags.update({ExifTags.Base.Orientation: 6, ExifTags.Base.ImageDescription: "key is B"})
    scene(0).save(tmp_path / "episodes/media/turned.jpg", exif=tags, comment="key is B")
    decide(tmp_path, "one", "keep")
    with client_of(verify_site(tmp_path, "second")) as page:
        data = page.get(page.call("next")["item"]["stills"][0]["url"]).data
    assert (Image.open(io.BytesIO(data)).size, b"key is B" in data) == ((300, 400), False)


def test_a_disagreement_or_a_repair_sends_an_item_round_again(tmp_path):
    work = work_of(tmp_path, "one")
    with (
        client_of(curate_site(work, "first")) as curating,
        client_of(verify_site(work, "second")) as exam,
    ):
        assert exam.call("next")["left"] == 0
        send(curating, curating.call("item"), "keep")
        first = exam.call("next")["ticket"]
        exam.call("answer", 400, ticket=first, letter="D")
        exam.call("answer", ticket=first, note="Two are right")
        view = curating.call("item")
        assert (view["status"], view["decisions"][-1]["note"]) == ("disputed", "Two are right")

        send(curating, view, "keep")
        exam.call("answer", 409, ticket=first, letter="B")
        exam.call("answer", ticket=exam.call("next")["ticket"], letter="B")
        assert statuses(work) == {"one": "verified"}

        view = send(curating, curating.call("item", queue="all"), "repair", answer="C")
        assert (view["status"], exam.call("next")["left"]) == ("open", 0)
        send(curating, view, "keep")
        assert exam.call("next")["left"] == 1


def test_a_decision_holds_only_for_the_content_that_it_judged(tmp_path):
    work = work_of(tmp_path, "one")
    decide(work, "one", "keep")
    drafts = (work / "drafts.jsonl").read_text()
    (work / "drafts.jsonl").write_text(drafts.replace("third", "other"))
    assert statuses(work) == {"one": "open"}
    (work / "drafts.jsonl").write_text(drafts)
    assert statuses(work) == {"one": "kept"}


def test_a_cut_off_last_line_is_mended_and_a_later_format_is_refused(tmp_path):
    work, log = work_of(tmp_path, "one", "two"), tmp_path / "work" / "decisions.jsonl"
    decide(work, "one", "keep")
    log.write_text(log.read_text() + '{"format_version": 1, "id": "epi')
    decide(work, "two", "keep")
    assert [len(state.decisions) for state in read_states(work).values()] == [1, 1]
    log.write_text(log.read_text().replace('"format_version": 1', '"format_version": 2'))
    assert "line 1 has format version 2" in invoke("agentvqa", "build", "status", work).stderr


@pytest.mark.parametrize("queue", ["flagged", "all"])
def test_a_queue_is_counted_and_ends(tmp_path, queue):
    work = work_of(tmp_path, "one")
    add_draft(work, "twin", scene(0), question="What is one?")
    with client_of(curate_site(work, "first")) as page:
        view = page.call("item", id="episode-twin", queue=queue)
        assert view["place"] == view["queued"] == {"flagged": 1, "all": 2}[queue]
        assert "item" not in send(page, view, "reject", reason="duplicate", queue=queue)


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"no picture")])
def test_an_item_whose_media_do_not_open_is_neither_kept_nor_verified(tmp_path, damage):
    work = work_of(tmp_path, "one")
    decide(work, "one", "keep")
    with client_of(verify_site(work, "second")) as page:
        ticket = page.call("next")["ticket"]
        damage(work / "episodes/media/file0.png")
        page.call("answer", 409, ticket=ticket, letter="B")
        assert page.call("next") == {"left": 0, "done": 0, "without_media": 1}
    with client_of(curate_site(work, "first")) as page:
        send(page, page.call("item", id="episode-one"), "keep", 400)
    assert len(lines_of(work / "decisions.jsonl")) == 1
