import math

import pytest
from PIL import Image

from tests.support.anthropic_api import events_of, streamed
from tests.support.model_apis import Say
from tests.support.providers import ANTHROPIC, PICTURE, REQUEST, exchange, opened
from vqa_harness.core.errors import FatalError, TransientError
from vqa_harness.media.pictures import encode_within

ADAPTIVE = {"type": "adaptive", "display": "summarized"}


def test_the_request_is_streamed_with_the_images_then_the_text():
    _, server = exchange(ANTHROPIC, "A", spec="anthropic:claude-haiku-4-5", temperature=0.2)
    source = {"type": "base64", "media_type": "image/png", "data": PICTURE.base64()}
    content = [{"type": "image", "source": source}, {"type": "text", "text": REQUEST.text}]
    assert server.requests == [
        {
            "model": "claude-haiku-4-5",
            "messages": [{"role": "user", "content": content}],
            "max_tokens": 64_000,
            "temperature": 0.2,
            "stream": True,
        }
    ]


@pytest.mark.parametrize(
    ("name", "effort", "thinking", "output_config"),
    [
        ("claude-opus-4-8", None, None, None),
        ("claude-opus-4-8", "max", ADAPTIVE, {"effort": "max"}),
        ("claude-sonnet-5", None, ADAPTIVE, None),
        ("claude-sonnet-5", "none", {"type": "disabled"}, None),
        ("claude-sonnet-5-5", "none", {"type": "between_tools"}, None),
    ],
)
def test_the_effort_takes_each_models_own_form(name, effort, thinking, output_config):
    (body,) = exchange(ANTHROPIC, "A", spec=f"anthropic:{name}", effort=effort)[1].requests
    assert (body.get("thinking"), body.get("output_config")) == (thinking, output_config)


def test_an_extra_body_joins_the_effort_and_does_not_replace_it():
    _, server = exchange(ANTHROPIC, "A", effort="low", extra_body={"output_config": {"more": 1}})
    assert server.requests[0]["output_config"] == {"effort": "low", "more": 1}


def test_a_stream_that_ends_early_is_no_reply():
    with pytest.raises(TransientError, match="ended before"):
        exchange(ANTHROPIC, streamed(events_of(Say("A or B"))[:-2]))


@pytest.mark.parametrize(
    ("kind", "error"), [("overloaded_error", TransientError), ("billing_error", FatalError)]
)
def test_an_error_in_the_middle_of_a_stream_goes_by_its_type(kind, error):
    event = {"type": "error", "error": {"type": kind, "message": "No more."}}
    with pytest.raises(error, match="No more") as caught:
        exchange(ANTHROPIC, streamed([*events_of(Say("A"))[:4], event]))
    assert caught.value.usage.input_tokens == 100


@pytest.mark.parametrize("size", [(1080, 2400), (3456, 2234), (2000, 2000), (3000, 300)])
@pytest.mark.parametrize(
    ("name", "side", "patches"), [("claude-haiku-4-5", 1568, 1568), ("claude-opus-4-8", 2576, 4784)]
)
def test_images_are_sent_at_a_size_that_the_api_leaves_alone(size, name, side, patches):
    limits = opened(f"anthropic:{name}").limits
    (sent,), notes = encode_within([Image.new("L", size)], "jpeg", limits)
    assert max(sent.width, sent.height) <= side
    assert math.ceil(sent.width / 28) * math.ceil(sent.height / 28) <= patches
    assert bool(notes) == ((sent.width, sent.height) != size)


@pytest.mark.parametrize(
    ("name", "size", "sent_size"),
    [
        ("claude-opus-4-8", (1080, 2400), (1080, 2400)),
        ("claude-opus-4-8", (3840, 2160), (2576, 1449)),
        ("claude-haiku-4-5", (1920, 1080), (1456, 819)),
        ("claude-haiku-4-5", (2000, 1500), (1269, 952)),
    ],
)
def test_images_lose_no_more_than_in_anthropics_own_examples(name, size, sent_size):
    (sent,), _ = encode_within([Image.new("L", size)], "jpeg", opened(f"anthropic:{name}").limits)
    assert (sent.width, sent.height) == sent_size
