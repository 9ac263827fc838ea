import json

import pytest

import agentvqa
from tests.support.commands import lines_of
from tests.support.copies import agentvqa_row, video_cell, write_agentvqa
from tests.support.gemini_api import gemini_server, turns_of
from tests.support.openai_api import Say, images_of, openai_server, text_of
from tests.support.providers import GEMINI


@pytest.fixture
def run(tmp_path):
    videos = [video_cell(tmp_path / "c", "MarioQA", frames=n) for n in (40, 41)]
    rows = [agentvqa_row(n, Video=video) for n, video in enumerate(videos)]
    copy = write_agentvqa(tmp_path / "c", {"MarioQA": rows})

    def run(spec, server, **options):
        options |= {"data_dir": copy, "base_url": server.url, "concurrency": 1}
        assert agentvqa.run("marioqa", spec, tmp_path / "run", **options)["complete"]
        settings = json.loads((tmp_path / "run/run.json").read_text())["settings"]
        return settings["video"], " ".join(lines_of(tmp_path / "run/replies.jsonl")[-1]["notes"])

    return run


def test_gemini_gets_the_frames_that_are_asked_for(run):
    with gemini_server() as server:
        assert run(GEMINI.spec, server, frames=8) == ("frames", "")
    assert (server.uploads, len(turns_of(server.requests[0])[0].images)) == ([], 8)


def test_a_refused_video_goes_as_frames_with_a_note(run):
    with gemini_server(final_state="FAILED", polls_needed=0) as server:
        assert "sent as frames" in run(GEMINI.spec, server)[1]
    assert len(turns_of(server.requests[0])[0].images) == 32


def test_an_upload_is_deleted_after_its_last_request(run):
    held = []

    def reply(body):
        held.append(sum(not upload.deleted for upload in server.uploads))
        return "A"

    with gemini_server(reply, polls_needed=0) as server:
        assert run(GEMINI.spec, server, repeats=2)[0] == "whole"
    assert (held, len(server.uploads)) == ([1] * 4, 2)


def test_a_compatible_server_gets_a_whole_video_on_request(run):
    with openai_server(Say(input_tokens=5000)) as server:
        assert run("openai:m", server, video="whole")[0] == "whole"
    assert "data:video/mp4;base64," in json.dumps(server.requests[0])


def test_a_server_that_takes_one_image_gets_every_frame_in_it(run):
    with openai_server() as server:
        assert "packed 6 by 6" in run("openai:m", server, max_images=1)[1]
    assert len(images_of(server.requests[0])) == 1
    assert "32 frames" in text_of(server.requests[0]) and "rows of 6" in text_of(server.requests[0])
