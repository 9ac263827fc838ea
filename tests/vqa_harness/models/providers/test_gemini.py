import base64
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.gemini_api import gemini_server, over_quota
from tests.support.model_apis import Fault, script
from tests.support.providers import GEMINI, PICTURE, REQUEST, exchange, started
from vqa_harness.core.errors import BlockedError, TransientError, VideoRefusedError
from vqa_harness.core.request import Request


@pytest.fixture
def clip(tmp_path):
    path = tmp_path / "answer-is-b.mp4"
    path.write_bytes(b"the bytes of a video")
    return Request("What happens?", video=path)


def camel(value):
    """The API reads either spelling of a key, and the SDK sends a mixture."""
    if isinstance(value, list):
        return [camel(each) for each in value]
    if not isinstance(value, dict):
        return value
    words = {key: key.split("_") for key in value}
    return {w[0] + "".join(map(str.title, w[1:])): camel(value[key]) for key, w in words.items()}


def test_the_request_has_the_images_then_the_text_and_every_setting():
    extra = {"generationConfig": {"mediaResolution": "MEDIA_RESOLUTION_HIGH"}}
    _, server = exchange(GEMINI, "A", temperature=0.8, effort="low", extra_body=extra)
    body = camel(server.requests[0])
    (turn,) = body["contents"]
    image, text = turn["parts"]
    assert server.paths == ["/v1beta/models/gemini-3.1-pro-preview:generateContent"]
    assert base64.urlsafe_b64decode(image["inlineData"]["data"]) == PICTURE.data
    assert (image["inlineData"]["mimeType"], text) == ("image/png", {"text": REQUEST.text})
    assert body["generationConfig"] == {
        "temperature": 0.8,
        "maxOutputTokens": 65_536,
        "thinkingConfig": {"includeThoughts": True, "thinkingLevel": "LOW"},
        "mediaResolution": "MEDIA_RESOLUTION_HIGH",
    }


def test_gemini_2_5_stops_thinking_by_a_budget_of_zero():
    _, server = exchange(GEMINI, "A", spec="gemini:gemini-2.5-flash", effort="none")
    assert camel(server.requests[0])["generationConfig"]["thinkingConfig"] == {"thinkingBudget": 0}


def test_a_blocked_prompt_is_not_the_models_answer():
    blocked = Fault(200, body={"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}})
    with pytest.raises(BlockedError):
        exchange(GEMINI, blocked)


def test_the_wait_is_read_from_the_retry_info():
    with pytest.raises(TransientError) as caught:
        exchange(GEMINI, over_quota("Minute", "34.5s"))
    assert caught.value.retry_after_s == 34.5


def test_a_video_is_uploaded_once_unnamed_waited_for_and_deleted(clip):
    with gemini_server("A") as server:
        with started(GEMINI.spec, base_url=server.url) as model, ThreadPoolExecutor(4) as pool:
            assert [reply.text for reply in pool.map(model.ask, [clip] * 4)] == ["A"] * 4
            (upload,) = server.uploads
            assert not upload.deleted
        assert upload.deleted
    assert (upload.data, upload.mime) == (b"the bytes of a video", "video/mp4")
    assert "answer-is-b" not in f"{upload.opening}{server.requests}{server.headers}"
    video, text = camel(server.requests[0])["contents"][0]["parts"]
    assert video["fileData"]["fileUri"].endswith("/files/0")
    assert text == {"text": "What happens?"}


def test_a_retry_does_not_upload_again_unless_the_copy_has_expired(clip):
    with (
        gemini_server(script(Fault(503), "A"), polls_needed=0) as server,
        started(GEMINI.spec, base_url=server.url) as model,
    ):
        with pytest.raises(TransientError):
            model.ask(clip)
        assert (model.ask(clip).text, len(server.uploads)) == ("A", 1)
        server.uploads[0].deleted = True
        with pytest.raises(TransientError, match="expired"):
            model.ask(clip)
        assert (model.ask(clip).text, len(server.uploads)) == ("A", 2)


@pytest.mark.parametrize(
    ("store", "error"),
    [({"final_state": "FAILED"}, VideoRefusedError), ({"polls_needed": 10**6}, TransientError)],
)
def test_a_video_that_never_gets_ready_is_not_asked_about_and_is_deleted(clip, store, error):
    with (
        gemini_server("A", **store) as server,
        started(GEMINI.spec, base_url=server.url, timeout=1.5) as model,
        pytest.raises(error),
    ):
        model.ask(clip)
    assert server.requests == []
    assert server.uploads[0].deleted


def test_a_forgotten_video_is_deleted_at_once_and_can_be_sent_again(clip):
    with gemini_server("A", polls_needed=0) as server, GEMINI.started(server) as model:
        model.forget(clip.video)
        model.ask(clip)
        assert not server.uploads[0].deleted
        model.forget(clip.video)
        assert server.uploads[0].deleted
        assert model.ask(clip).text == "A"
        assert [upload.deleted for upload in server.uploads] == [True, False]


def test_a_video_forgotten_during_another_request_stays_until_that_ends(clip):
    def reply(body):
        model.forget(clip.video)
        return "gone" if server.uploads[0].deleted else "there"

    with gemini_server(reply, polls_needed=0) as server, GEMINI.started(server) as model:
        assert model.ask(clip).text == "there"
        assert server.uploads[0].deleted


def test_a_video_above_the_context_may_still_go_as_frames(clip):
    fault = Fault(400, "The input token count exceeds the maximum number of tokens allowed.")
    with pytest.raises(VideoRefusedError, match="input token count"):
        exchange(GEMINI, fault, request=clip)
