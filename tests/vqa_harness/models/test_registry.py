import subprocess
import sys

import pytest

from tests.support.providers import opened
from vqa_harness.core.errors import InputError
from vqa_harness.models.base import Connection, ModelSettings
from vqa_harness.models.endpoint import endpoint_of, public_url

ELSEWHERE = "http://127.0.0.1/v1"


@pytest.mark.parametrize("spec", ["gpt-5", "", "openai:", "google:gemini-3", "openai: gpt-5"])
def test_a_wrong_spec_gets_the_list_of_right_ones(spec):
    with pytest.raises(InputError, match=r"openai:NAME.*agent:NAME.*baseline:random.*constant"):
        opened(spec)


@pytest.mark.parametrize(
    ("spec", "options", "named"),
    [
        ("openai:m", {"dtype": "float16"}, "--dtype"),
        ("openai:m", {"device": "cuda"}, "--device"),
        ("openai:m", {"trust_remote_code": True}, "--trust-remote-code"),
        ("openai:m", {"agent_command": "true"}, "--agent-command"),
        ("openai:m", {"no_sandbox": True}, "--no-sandbox"),
        ("openai:m", {"api": "response"}, "mean responses"),
        ("anthropic:m", {"api": "chat"}, "--api"),
        ("openai:m", {"max_tokens": 0}, "--max-tokens"),
        ("openai:m", {"max_images": 2.5}, "--max-images"),
        ("openai:m", {"temperature": float("nan")}, "--temperature"),
        ("openai:m", {"timeout": 0}, "--timeout"),
        ("openai:m", {"base_url": "localhost:8000"}, "--base-url"),
        ("openai:m", {"base_url": "http://[::1"}, "--base-url"),
        ("openai:m", {"extra_body": [1]}, "--extra-body"),
        ("openai:m", {"extra_body": {"messages": []}}, "messages"),
        ("openai:m", {"extra_body": {"model": "other"}}, "model"),
        ("openai:m", {"extra_body": {"temperature": 1}}, "--temperature"),
        ("openai:m", {"effort": "low", "extra_body": {"reasoning_effort": "high"}}, "--effort"),
        ("openai:gpt-4o", {"effort": "high"}, "--effort"),
        ("openai:gpt-5.5", {"effort": "hihg"}, "--effort"),
        ("openai:gpt-5.5", {"temperature": 0.2}, "--temperature"),
        ("anthropic:claude-opus-4-8", {"temperature": 0.0}, "--temperature"),
        ("anthropic:claude-opus-4-6", {"temperature": 0.2, "effort": "low"}, "--temperature"),
        ("anthropic:claude-haiku-4-5", {"temperature": 1.5}, "--temperature"),
        ("anthropic:claude-haiku-4-5", {"effort": "high"}, "budget_tokens"),
        ("anthropic:claude-fable-5", {"effort": "none"}, "--effort"),
        ("gemini:gemini-3.7-flash", {"effort": "none"}, "minimal"),
        ("gemini:gemini-3.7-flash", {"temperature": 0.8}, "--temperature"),
        ("gemini:gemini-2.5-pro", {"effort": "none"}, "--effort"),
        ("gemini:../files", {}, "not a Gemini name"),
        ("gemini:m", {"extra_body": {"generation_config": {"max_output_tokens": 1}}}, "--max-tok"),
        ("hf:m", {"base_url": ELSEWHERE}, "--base-url"),
        ("hf:m", {"api_key_env": "KEY"}, "--api-key-env"),
        ("hf:./missing", {}, "no such folder"),
        ("hf:out/run-1/checkpoint-500", {}, "no such folder"),
        ("agent:codex", {"base_url": ""}, "--base-url is empty"),
        ("hf:m", {"dtype": "bf16"}, "float16"),
        ("hf:m", {"extra_body": {"do_image_splitting": False}}, "processor, template, generation"),
        ("hf:m", {"extra_body": {"generation": {"max_new_tokens": 5}}}, "--max-tokens"),
        ("agent:claude", {}, "claude-code"),
        ("agent:codex", {"temperature": 0.0}, "--temperature"),
        ("agent:codex", {"max_tokens": 5}, "--max-tokens"),
        ("agent:codex", {"agent_command": "true"}, "--agent-command"),
        ("agent:codex", {"extra_body": {"a": 1}}, "--extra-body"),
        ("agent:claude-code", {"effort": "none"}, "--effort"),
        ("agent:custom", {}, "--agent-command"),
        ("agent:custom", {"agent_command": "true", "effort": "low"}, "--effort"),
        ("agent:custom", {"agent_command": "true", "base_url": ELSEWHERE}, "--base-url"),
        ("agent:custom", {"agent_command": "python no-such-file.py"}, "no-such-file.py"),
        ("agent:custom", {"agent_command": "./no-such-file"}, "no-such-file"),
        ("agent:custom", {"agent_command": "echo 'open"}, "quotation"),
    ],
)
def test_a_setting_that_cannot_be_honoured_is_refused_by_name(spec, options, named):
    with pytest.raises(InputError, match=named):
        opened(spec, **options)


def test_a_key_given_in_place_of_its_variable_is_not_repeated():
    for key in ("sk-made-up-123", "AIzaMadeUp123"):
        with pytest.raises(InputError, match="name of a variable") as caught:
            opened("openai:m", api_key_env=key)
        assert key not in str(caught.value)


@pytest.mark.parametrize(
    ("spec", "options", "images", "video"),
    [
        ("openai:gpt-5.5", {}, 500, False),
        ("openai:m", {"base_url": ELSEWHERE}, 10, False),
        ("openai:m", {"base_url": ELSEWHERE, "max_images": 32}, 32, False),
        ("anthropic:claude-sonnet-5", {}, 100, False),
        ("gemini:gemini-3.7-flash", {}, 100, True),
        ("hf:m", {}, 10, False),
    ],
)
def test_image_caps_are_the_protocols(spec, options, images, video):
    limits = opened(spec, **options).limits
    assert (limits.max_images, limits.takes_video) == (images, video)


@pytest.mark.parametrize(
    ("spec", "least", "most"),
    [
        ("openai:gpt-4o", 4096, 16_384),
        ("openai:o3", 25_000, 100_000),
        ("openai:never-heard-of-it", 25_000, 65_536),
        ("anthropic:claude-opus-4-1-20250805", 25_000, 32_000),
        ("anthropic:claude-opus-4-20250514", 25_000, 32_000),
        ("anthropic:claude-sonnet-5", 64_000, 128_000),
        ("gemini:gemini-2.0-flash", 4096, 8192),
        ("hf:Qwen/Qwen3.5-0.8B", 25_000, 65_536),
        ("hf:HuggingFaceTB/SmolVLM-256M-Instruct", 100, 300),
    ],
)
def test_the_default_token_limit_leaves_room_and_is_allowed(spec, least, most):
    assert least <= opened(spec).settings.max_tokens <= most


@pytest.mark.parametrize(
    ("url", "gets_key"),
    [
        ("https://api.openai.com/v1/", True),
        ("https://eu.api.openai.com/v1", True),
        ("http://api.openai.com/v1", False),
        ("https://api.openai.com.example.org/v1", False),
        ("https://api.openai.com@example.org/v1", False),
        ("https://myapi.openai.com/v1", False),
    ],
)
def test_only_openais_own_addresses_would_get_its_key(url, gets_key):
    endpoint = endpoint_of(ModelSettings("openai:m", base_url=url), Connection())
    assert endpoint.key_variables == (("OPENAI_API_KEY",) if gets_key else ())


def test_a_public_url_keeps_only_what_names_the_server():
    url = "https://me:p%40ss@example.org:8443/v1/?key=secret&api-version=2026-01-01#token"
    assert public_url(url) == "https://example.org:8443/v1?api-version=2026-01-01"


def test_opening_a_model_imports_no_sdk():
    code = """
import sys
from vqa_harness.models import base, prices, registry
for spec in ("openai:m", "anthropic:m", "gemini:m", "hf:m", "agent:codex"):
    registry.open_model(base.ModelSettings(spec), base.Connection())
print({"openai", "anthropic", "google.genai", "torch", "genai_prices", "av"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_registry_lists_the_providers_without_importing_one():
    code = """
import sys
from vqa_harness.models import registry
print(registry.SPECS.count(":NAME"), [name for name in sys.modules if ".providers" in name])
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "5 []\n"
