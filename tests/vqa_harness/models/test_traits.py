import pytest

from vqa_harness.models.base import ModelSettings, Traits
from vqa_harness.models.traits import traits


@pytest.mark.parametrize(
    ("spec", "effort", "known", "reasoning", "takes_temperature"),
    [
        ("openai:gpt-5.6-sol", None, True, True, False),
        ("openai:gpt-5.6-sol", "none", True, False, False),
        ("openai:openai/GPT-4o", None, True, False, False),
        ("openai:o4-mini", None, True, True, False),
        ("anthropic:claude-opus-4-8", None, True, False, False),
        ("anthropic:claude-sonnet-5", None, True, True, False),
        ("anthropic:claude-sonnet-4-20250514", None, True, False, True),
        ("anthropic:claude-sonnet-4-6", "high", True, True, False),
        ("openai:anthropic/claude-opus-4.8", None, True, False, False),
        ("gemini:gemini-3.1-pro-preview", None, True, True, True),
        ("gemini:gemini-3.7-flash", None, True, True, False),
        ("gemini:gemini-2.5-flash", "none", True, False, True),
        ("hf:zai-org/GLM-4.1V-9B-Thinking", None, True, True, True),
        ("hf:zai-org/GLM-4.1V-9B-Base", None, True, False, True),
        ("openai:zai-org/GLM-4.6V", None, True, True, True),
        ("openai:moonshotai/Kimi-K3", None, True, True, True),
        ("openai:Qwen/Qwen3.5-27B", None, True, True, True),
        ("openai:Qwen/Qwen3-VL-8B-Instruct", None, True, False, True),
        ("openai:meta-llama/Llama-4-Maverick", None, True, False, True),
        ("openai:grok-4-fast-non-reasoning", None, True, False, True),
        ("hf:Vision-CAIR/MiniGPT-4", None, False, False, True),
        ("openai:mystery", None, False, False, True),
        ("openai:mystery", "low", False, True, True),
        ("agent:codex", None, True, True, False),
    ],
)
def test_a_name_and_an_effort_tell_the_traits(spec, effort, known, reasoning, takes_temperature):
    assert traits(ModelSettings(spec, effort=effort)) == Traits(known, reasoning, takes_temperature)


@pytest.mark.parametrize(
    ("spec", "extra_body", "reasoning"),
    [
        ("openai:Qwen3.5-27B", {"chat_template_kwargs": {"enable_thinking": False}}, False),
        ("openai:GLM-4.6V", {"thinking": {"type": "disabled"}}, False),
        ("anthropic:claude-haiku-4-5", {"thinking": {"type": "enabled"}}, True),
        ("openai:Qwen3.5-27B", {"top_p": 0.9}, True),
    ],
)
def test_a_thinking_switch_in_the_extra_body_counts(spec, extra_body, reasoning):
    assert traits(ModelSettings(spec, extra_body=extra_body)).reasoning is reasoning
