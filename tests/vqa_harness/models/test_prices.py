import av
import numpy as np
import pytest

from vqa_harness.core.errors import InputError
from vqa_harness.core.message import Picture
from vqa_harness.core.request import Request
from vqa_harness.core.usage import Usage
from vqa_harness.models.base import ModelSettings
from vqa_harness.models.prices import Price, cost_of, estimate_input_tokens, parse_price

USAGE = Usage(input_tokens=10_000, output_tokens=1000, reasoning_tokens=600, cached_tokens=4000)


def added_tokens(spec, request):
    settings = ModelSettings(spec)
    return estimate_input_tokens(settings, request) - estimate_input_tokens(settings, Request(""))


@pytest.mark.parametrize("text", ["2.5,10", " $2.50, $10 "])
def test_a_price_is_two_numbers(text):
    assert parse_price(text) == Price(2.5, 10)


@pytest.mark.parametrize("text", ["", "2.5", "2,5,10", "a,b", "-1,2", "nan,1", "1,inf"])
def test_any_other_price_is_refused_with_an_example(text):
    with pytest.raises(InputError, match=r"2\.5,10"):
        parse_price(text)


@pytest.mark.parametrize(
    ("spec", "dollars_per_million"),
    [
        ("openai:gpt-4o", (2.5, 1.25, 10)),
        ("anthropic:claude-haiku-4-5", (1, 0.1, 5)),
        ("gemini:gemini-2.5-flash", (0.3, 0.03, 2.5)),
    ],
)
def test_a_listed_model_is_charged_less_for_cached_tokens(spec, dollars_per_million):
    expected = np.dot([6000, 4000, 1000], dollars_per_million) / 1e6
    assert cost_of(ModelSettings(spec), USAGE, None) == pytest.approx(expected)


def test_the_users_price_comes_first():
    assert cost_of(ModelSettings("openai:gpt-4o"), USAGE, Price(1, 20)) == pytest.approx(0.03)


@pytest.mark.parametrize(
    "settings",
    [
        ModelSettings("openai:never-heard-of-it"),
        ModelSettings("openai:gpt-4o", base_url="http://127.0.0.1/v1"),
        ModelSettings("agent:custom"),
        ModelSettings("agent:codex"),
    ],
)
def test_an_unknown_price_is_not_zero(settings):
    assert cost_of(settings, USAGE, None) is None


def test_a_known_gateway_has_its_own_list():
    settings = ModelSettings("openai:openai/gpt-4o", base_url="https://openrouter.ai/api/v1")
    assert cost_of(settings, Usage(1_000_000, 0), None) == pytest.approx(2.5)


def test_a_local_model_is_free():
    assert cost_of(ModelSettings("hf:m"), USAGE, None) == 0


def test_tokens_written_to_the_cache_cost_a_quarter_more():
    settings = ModelSettings("openai:gpt-5.6-sol")
    written = Usage(40_000, 0, cache_write_tokens=40_000)
    assert cost_of(settings, Usage(40_000, 0), None) == pytest.approx(0.20)
    assert cost_of(settings, written, None) == pytest.approx(0.25)


@pytest.mark.parametrize(
    ("spec", "size", "tokens"),
    [
        ("openai:gpt-6-astra", (1024, 1024), 1229),
        ("openai:gpt-5.4", (2048, 2048), 3000),
        ("openai:gpt-4o", (1024, 1024), 765),
        ("openai:gpt-4o", (2048, 4096), 1105),
        ("anthropic:claude-haiku-4-5", (1920, 1080), 1560),
        ("anthropic:claude-haiku-4-5", (2000, 1500), 1564),
        ("anthropic:claude-opus-4-8", (1920, 1080), 2691),
        ("anthropic:claude-opus-4-8", (3840, 2160), 4784),
        ("gemini:gemini-3.7-flash", (960, 540), 1120),
        ("gemini:gemini-2.5-flash", (960, 540), 6 * 258),
    ],
)
def test_image_tokens_match_the_providers_worked_examples(spec, size, tokens):
    assert added_tokens(spec, Request("", (Picture(b"", "image/png", *size),))) == tokens


def test_a_video_counts_by_the_second(tmp_path):
    path = tmp_path / "clip.mp4"
    with av.open(path, "w") as container:
        stream = container.add_stream("mpeg4", rate=5, width=32, height=32)
        for _ in range(15):
            container.mux(stream.encode(av.VideoFrame(32, 32, "yuv420p")))
        container.mux(stream.encode())
    assert added_tokens("gemini:gemini-3.7-flash", Request("", video=path)) == 3 * 70
