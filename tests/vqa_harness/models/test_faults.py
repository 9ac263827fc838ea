import pytest

from vqa_harness.core.errors import FatalError, RequestError, TransientError
from vqa_harness.models.base import Connection, ModelSettings
from vqa_harness.models.endpoint import endpoint_of
from vqa_harness.models.faults import Failure, error_for, retry_after_s

SENT = {"max_tokens": 100, "temperature": 0.2, "thinking_config": {"thinking_level": "LOW"}}


def classify(status, message):
    endpoint = endpoint_of(ModelSettings("openai:m", "http://127.0.0.1/v1"), Connection())
    return error_for(Failure(status, {"error": {"message": message}}, {}), endpoint, SENT)


@pytest.mark.parametrize(
    ("status", "message", "kind"),
    [
        (429, "Rate limit reached on tokens per min (TPM): Limit 30000.", TransientError),
        (429, "Quota exceeded for metric: requests, limit: 0", FatalError),
        (429, "Quota exceeded for metric: requests, limit: 10", TransientError),
        (429, "Quota exceeded for metric: file_storage_bytes", FatalError),
        (429, "Request too large for gpt-4o on tokens per min (TPM).", RequestError),
        (400, "You have reached your specified API usage limits.", FatalError),
        (402, "Payment required", FatalError),
        (503, "The model is overloaded. Try another model, or a temperature of 0.", TransientError),
        (400, "invalid temperature: only 1 is allowed for this model", FatalError),
        (400, "Thinking level LOW is not supported for this model.", FatalError),
        (422, "Unexpected fields in the request: {'top_k'}", FatalError),
        (400, "qwen-99 is not a valid model ID", FatalError),
        (400, "Qwen/Qwen3-8B is not a multimodal model", FatalError),
        (400, "At most 4 image(s) may be provided in one prompt.", RequestError),
        (400, "prompt is too long: 210000 tokens > 200000 maximum", RequestError),
        (400, "You uploaded an unsupported image.", RequestError),
        (405, "Method Not Allowed", FatalError),
    ],
)
def test_an_error_is_sorted_by_what_would_help(status, message, kind):
    assert type(classify(status, message)) is kind


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({}, None),
        ({"Retry-After": "0"}, 0),
        ({"retry-after": "1.5"}, 1.5),
        ({"retry-after": "1", "retry-after-ms": "250"}, 0.25),
        ({"Retry-After": "Wed, 21 Oct 2015 07:28:30 GMT", "Date": "21 Oct 2015 07:28 GMT"}, 30),
        ({"Retry-After": "Wed, 21 Oct 2015 07:28:30 GMT"}, 0),
        *(({"Retry-After": bad}, None) for bad in ("soon", "-3", "nan", "inf")),
    ],
)
def test_a_wait_is_read_in_each_of_its_forms(headers, seconds):
    assert retry_after_s(Failure(429, "", headers)) == seconds


def test_a_servers_message_is_cut_to_one_harmless_line():
    message = str(classify(500, "\x1b[2Jkey sk-proj-****************abcd\n" + "x" * 10_000))
    assert message.isprintable()
    assert len(message) < 500
    assert "abcd" not in message
