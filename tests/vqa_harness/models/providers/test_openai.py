import pytest

from tests.support.model_apis import Fault, Say, script
from tests.support.openai_api import openai_server
from tests.support.providers import OPENAI, PICTURE, REQUEST, RESPONSES, exchange, opened, started
from vqa_harness.core.errors import (
    BlockedError,
    FatalError,
    ModelError,
    RequestError,
    TransientError,
    VideoRefusedError,
)
from vqa_harness.core.request import Request
from vqa_harness.core.usage import Usage


def completion(message, finish="stop", **more):
    return Fault(200, body={"choices": [{"message": message, "finish_reason": finish}], **more})


def small_context(body):
    """vLLM with a context of 4,096 tokens."""
    if body.get("max_tokens", 0) <= 4000:
        return "A"
    message = (
        f"'max_tokens' or 'max_completion_tokens' is too large: {body['max_tokens']}. This model's "
        "maximum context length is 4096 tokens and your request has 96 input tokens."
    )
    return Fault(400, message)


def test_a_compatible_server_gets_the_images_then_the_text_and_every_setting():
    switch = {"chat_template_kwargs": {"enable_thinking": False}}
    _, server = exchange(OPENAI, "A", temperature=0.0, max_tokens=50, extra_body=switch)
    image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PICTURE.base64()}"}}
    turn = {"role": "user", "content": [image, {"type": "text", "text": REQUEST.text}]}
    assert server.requests == [
        {"model": "some-model", "messages": [turn], "max_tokens": 50, "temperature": 0, **switch}
    ]


def test_a_gpt_model_gets_the_newer_token_limit_and_no_temperature():
    _, server = exchange(OPENAI, "A", spec="openai:gpt-5.5", effort="high")
    settings = {name: value for name, value in server.requests[0].items() if name != "messages"}
    assert settings == {
        "model": "gpt-5.5",
        "max_completion_tokens": 100_000,
        "reasoning_effort": "high",
    }


def test_our_default_limit_gives_way_to_a_smaller_context_with_one_warning(caplog):
    with openai_server(small_context) as server, started(OPENAI.spec, base_url=server.url) as model:
        assert [model.ask(REQUEST).text for _ in range(2)] == ["A", "A"]
    assert [body.get("max_tokens") for body in server.requests] == [32_768, None, None]
    assert caplog.text.count("its own limit applies") == 1


@pytest.mark.parametrize(("limit", "error"), [(5000, FatalError), (4050, RequestError)])
def test_the_users_limit_is_never_dropped(limit, error):
    with pytest.raises(error, match="--max-tokens"):
        exchange(OPENAI, small_context, max_tokens=limit)


def test_reasoning_is_read_under_its_other_name_and_text_from_parts():
    parts = [{"type": "thinking", "thinking": []}, {"type": "text", "text": "B"}]
    reply, _ = exchange(OPENAI, completion({"content": parts, "reasoning": "Hmm."}))
    assert (reply.text, reply.reasoning) == ("B", "Hmm.")


@pytest.mark.parametrize("usage", [None, {}, {"prompt_tokens": 0, "completion_tokens": 0}])
def test_missing_counts_are_unknown_and_not_zero(usage):
    assert exchange(OPENAI, completion({"content": "B"}, usage=usage))[0].usage is None


def test_reasoning_that_only_the_total_counts_is_billed():
    usage = {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 112}
    assert exchange(OPENAI, completion({"content": "B"}, usage=usage))[0].usage == Usage(10, 102)


@pytest.mark.parametrize(
    "step",
    [
        completion({"content": None}, "content_filter"),
        Fault(400, "Your input image may contain unsafe content.", "content_policy_violation"),
    ],
)
def test_a_content_filter_is_not_the_models_answer(step):
    with pytest.raises(BlockedError):
        exchange(OPENAI, step)


@pytest.mark.parametrize(
    ("step", "error"),
    [
        (Fault(200, body={"error": {"code": 429, "message": "Slow down"}}), TransientError),
        (Fault(200, body={"error": {"code": 402, "message": "Pay up"}}), FatalError),
        (completion({"content": "The answer is A or"}, "error"), TransientError),
        (completion({"content": 7}), TransientError),
    ],
)
def test_an_error_under_status_200_is_no_reply(step, error):
    with pytest.raises(error):
        exchange(OPENAI, step)


@pytest.mark.parametrize(
    ("effort", "reasoning", "warns"),
    [("high", None, True), ("none", "Hmm.", True), ("high", "Hmm.", False), ("none", None, False)],
)
def test_a_server_that_seems_to_ignore_the_effort_is_reported(caplog, effort, reasoning, warns):
    exchange(OPENAI, Say(reasoning=reasoning), effort=effort)
    assert ("ignores that setting" in caplog.text) == warns


@pytest.mark.parametrize(
    ("options", "api"),
    [
        ({}, "responses"),
        ({"extra_body": {"top_p": 0.9}}, "responses"),
        ({"extra_body": {"seed": 1}}, "chat"),
        ({"max_tokens": 8}, "chat"),
        ({"api": "chat"}, "chat"),
        ({"base_url": "http://127.0.0.1/v1"}, "chat"),
        ({"base_url": "http://127.0.0.1/v1", "api": "responses"}, "responses"),
    ],
)
def test_openai_itself_is_asked_through_responses_unless_only_chat_will_do(options, api):
    assert opened("openai:gpt-5.6-sol", **options).settings.api == api


def test_a_response_is_asked_for_without_storing_or_caching():
    _, server = exchange(
        RESPONSES, "A", effort="max", extra_body={"reasoning": {"summary": "auto"}}
    )
    image = {"type": "input_image", "image_url": PICTURE.data_url(), "detail": "auto"}
    assert server.paths == ["/v1/responses"]
    assert server.requests[0] == {
        "model": "gpt-5.6-sol",
        "input": [
            {"role": "user", "content": [image, {"type": "input_text", "text": REQUEST.text}]}
        ],
        "max_output_tokens": 100_000,
        "reasoning": {"effort": "max", "summary": "auto"},
        "include": ["reasoning.encrypted_content"],
        "store": False,
        "prompt_cache_options": {"mode": "explicit"},
    }


def test_commentary_is_no_part_of_a_responses_answer():
    output = [
        {"type": "message", "phase": phase, "content": [{"type": "output_text", "text": text}]}
        for phase, text in [("commentary", "It may be A."), ("final_answer", "B")]
    ]
    reply, _ = exchange(RESPONSES, Fault(200, body={"status": "completed", "output": output}))
    assert reply.text == "B"


def test_a_call_without_an_id_gets_one_that_its_state_holds_too():
    call = {"function": {"name": "zoom", "arguments": "{}"}, "extra_content": {"signed": 1}}
    reply, _ = exchange(OPENAI, completion({"content": None, "tool_calls": [call]}, "tool_calls"))
    (sent_back,) = reply.state["tool_calls"]
    assert sent_back["id"] == reply.tool_calls[0].id != ""
    assert sent_back["extra_content"] == {"signed": 1}


@pytest.mark.parametrize(
    ("step", "text", "status"),
    [
        (completion({"content": [{"type": "output_text", "text": "B"}]}), "B", "ok"),
        (completion({"content": "B"}, None), "B", "ok"),
        (completion({"content": "B"}, ""), "B", "ok"),
        (completion({"content": "B"}, "STOP"), "B", "ok"),
        (completion({"content": "B"}, "eos_token"), "B", "ok"),
        (completion({"content": None, "reasoning": "Hm"}, "length"), "", "truncated"),
        (completion({"content": [{"type": "refusal", "refusal": "No."}]}), "No.", "refused"),
    ],
)
def test_other_servers_ways_to_end_a_turn_are_read(step, text, status):
    reply, _ = exchange(OPENAI, step)
    assert (reply.text, reply.status) == (text, status)


@pytest.mark.parametrize(
    "step",
    [
        completion({"content": None}),
        completion({"content": 7}),
        completion({"content": None}, "tool_calls"),
        completion({"content": "A"}, error={"code": "content_filter"}),
        Fault(200, body={"choices": []}),
    ],
)
def test_a_body_without_a_reply_is_billed_all_the_same(step):
    step.body["usage"] = {"prompt_tokens": 900, "completion_tokens": 0}
    with pytest.raises(ModelError) as caught:
        exchange(OPENAI, step)
    assert caught.value.usage == Usage(900, 0)


def test_a_reply_that_is_all_reasoning_stops_the_run_unless_others_have_come_through():
    swallowed = Say("", reasoning="The answer is B.")
    with (
        openai_server(script(swallowed, "A", swallowed)) as server,
        OPENAI.started(server) as model,
    ):
        with pytest.raises(FatalError, match="reasoning parser") as caught:
            model.ask(REQUEST)
        assert caught.value.usage == Usage(100, 10)
        model.ask(REQUEST)
        with pytest.raises(RequestError, match="reasoning parser"):
            model.ask(REQUEST)


def test_a_gateway_that_wants_the_other_api_gets_the_option_named():
    fault = Fault(400, "Function tools are not supported here. Please use /v1/responses instead.")
    with pytest.raises(FatalError, match="--api responses"):
        exchange(OPENAI, fault)


def test_a_gpt_model_has_openais_patch_limit_on_any_server():
    limits = opened("openai:openai/gpt-5.6-sol", base_url="http://127.0.0.1/v1").limits
    assert (limits.max_patches, limits.can_take_video) == ((32, 30_000), False)


@pytest.fixture
def clip(tmp_path):
    path = tmp_path / "answer-is-b.webm"
    path.write_bytes(b"video")
    return Request("What happens?", video=path)


@pytest.mark.parametrize(("tokens", "warns"), [(5000, False), (20, True)])
def test_a_video_goes_unnamed_inside_the_request(clip, caplog, tokens, warns):
    _, server = exchange(OPENAI, Say(input_tokens=tokens), request=clip)
    video = {"type": "video_url", "video_url": {"url": "data:video/webm;base64,dmlkZW8="}}
    assert server.requests[0]["messages"][0]["content"] == [
        video,
        {"type": "text", "text": clip.text},
    ]
    assert ("--video frames" in caplog.text) == warns
    limits = opened(OPENAI.spec, base_url=server.url).limits
    assert (limits.can_take_video, limits.takes_video) == (True, False)


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        (Fault(413, "Too large"), VideoRefusedError),
        (Fault(400, "Unsupported value: 'video_url'."), VideoRefusedError),
        (Fault(404, "No endpoints found that support input video"), VideoRefusedError),
        (Fault(400, "The video was filtered.", "content_filter"), BlockedError),
        (Fault(429, "Too many video requests."), TransientError),
        (Fault(401, "Incorrect API key provided."), FatalError),
    ],
)
def test_only_a_refusal_of_the_video_calls_for_frames(clip, fault, error):
    with pytest.raises(error):
        exchange(OPENAI, fault, request=clip)
