import pytest

from tests.support.model_apis import Fault, Say
from tests.support.openai_api import openai_server
from tests.support.providers import OPENAI, PICTURE, REQUEST, RESPONSES, exchange, opened, started
from vqa_harness.core.errors import FatalError, RequestError, TransientError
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
def test_a_content_filter_is_a_refusal(step):
    assert exchange(OPENAI, step)[0].status == "refused"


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
