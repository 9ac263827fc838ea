from dataclasses import replace

import pytest

from tests.support.providers import PICTURE, REQUEST, opened, started
from tests.support.transformers_serve import SMOLVLM
from vqa_harness.core.errors import FatalError, InputError, RequestError
from vqa_harness.core.message import Message, Tool
from vqa_harness.core.request import Request
from vqa_harness.models.base import ModelSettings
from vqa_harness.models.providers.hf.conversation import split_thinking
from vqa_harness.models.providers.hf.weights import effort_arguments, template_variables

SPEC = f"hf:{SMOLVLM}"
ONE_TILE = {"processor": {"do_image_splitting": False}}
SWITCH = "{% if enable_thinking is false %}<think></think>{% endif %}"
LEVELS = "Reasoning: {{ reasoning_effort }}"
NEITHER = "No thinking here. {{ message.thinking }}{{ 'enable_thinking' }}"
ZOOM = Tool("zoom", "Enlarge a part.", {"type": "object", "properties": {}})
WITH_TOOLS = (
    "{{ tools | tojson }}{% for message in messages %}<{{ message.role }}>"
    "{% for part in message.content %}{{ part.text if part.type == 'text' else '<image>' }}"
    "{% endfor %}{% for call in message.tool_calls %}{{ call.function | tojson }}{% endfor %}"
    "{% endfor %}<assistant>"
)
CALL_FORMAT = {
    "start_anchor": "<assistant>",
    "fields": {
        "tool_calls": {
            "open": "<tool_call>",
            "close": "</tool_call>",
            "repeats": True,
            "content": "json",
            "transform": {"type": "function", "function": "{content}"},
        },
        "content": {"close": "<end_of_utterance>", "content": "text"},
    },
}


class Pieces:
    """A tokenizer whose ids are their own text."""

    def __init__(self, special):
        self.special = {"<end>", *special}

    def decode(self, ids, skip_special_tokens=False):
        return "".join(each for each in ids if not (skip_special_tokens and each in self.special))


@pytest.mark.parametrize("special", [(), ("<think>", "</think>")])
@pytest.mark.parametrize(
    ("prompt", "written", "expected"),
    [
        (["Q"], ["B", "<end>"], ("B", None, 0)),
        (["Q"], ["<think>", "A?", "</think>", " B", "<end>"], ("B", "A?", 3)),
        (["Q", "<think>", "\n"], ["A?", "</think>", "B"], ("B", "A?", 2)),
        (["Q", "<think>", "\n"], ["The answer is A", ", or"], ("", "The answer is A, or", 2)),
        (["Q"], ["<think>", "A"], ("", "A", 2)),
        (["Q"], ["<think>", "A?", "</th", "ink>B", "."], ("B.", "A?", 4)),
    ],
)
def test_a_thought_is_never_taken_for_the_answer(special, prompt, written, expected):
    assert split_thinking(Pieces(special), prompt, written) == expected


@pytest.mark.parametrize("special", [(), ("<|channel>", "<channel|>")])
@pytest.mark.parametrize(
    ("prompt", "written", "expected"),
    [
        (["Q"], ["<|channel>", "thought", "\n", "A?", "<channel|>", "B"], ("B", "A?", 5)),
        (["Q"], ["<|channel>", "thought", "\n", "A, or"], ("", "A, or", 4)),
        (["Q", "<|channel>", "thought", "\n"], ["A, or"], ("", "A, or", 1)),
        (["Q", "<|channel>", "thought", "\n", "<channel|>"], ["B", "<end>"], ("B", None, 0)),
    ],
)
def test_gemma_4s_thinking_is_no_part_of_its_answer(special, prompt, written, expected):
    assert split_thinking(Pieces(special), prompt, written) == expected


@pytest.mark.parametrize(
    ("template", "effort", "arguments"),
    [
        (SWITCH, None, {}),
        (SWITCH, "none", {"enable_thinking": False}),
        (SWITCH, "high", {"enable_thinking": True}),
        (LEVELS, "low", {"reasoning_effort": "low"}),
        (SWITCH + LEVELS, "low", {"enable_thinking": True, "reasoning_effort": "low"}),
        (SWITCH + LEVELS, "none", {"enable_thinking": False}),
    ],
)
def test_the_effort_uses_what_the_template_has(template, effort, arguments):
    settings = ModelSettings("hf:m", effort=effort)
    assert effort_arguments(settings, template_variables(template)) == arguments


@pytest.mark.parametrize(("template", "effort"), [(SWITCH, "medium"), (NEITHER, "none")])
def test_an_effort_that_the_template_lacks_is_refused(template, effort):
    with pytest.raises(InputError, match="cannot honour --effort"):
        effort_arguments(ModelSettings("hf:m", effort=effort), template_variables(template))


@pytest.mark.slow
class TestSmolVLM:
    @pytest.fixture(scope="class")
    @staticmethod
    def model():
        with started(SPEC, max_tokens=6, extra_body=ONE_TILE) as model:
            yield model

    def test_it_sees_the_picture_and_counts_its_tokens(self, model):
        reply = model.ask(Request("What colour is this? One word.", (PICTURE,)))
        assert (reply.text.strip(".").lower(), reply.status) == ("red", "ok")
        # One tile is 64 tokens.
        assert 64 < reply.usage.input_tokens < 100
        assert 0 < reply.usage.output_tokens < 6

    def test_a_reply_without_a_picture_is_cut_off_at_the_limit_and_greedy(self, model):
        first, second = (model.ask(Request("Write a long story about a fox.")) for _ in range(2))
        assert (first.status, first.usage.output_tokens) == ("truncated", 6)
        assert first == second

    def test_the_system_prompt_is_read(self, model):
        plain, told = (model.ask(replace(REQUEST, system=s)) for s in (None, "Be brief. " * 5))
        assert told.usage.input_tokens >= plain.usage.input_tokens + 15

    def test_a_template_without_tools_is_named(self, model):
        with pytest.raises(FatalError, match=r"chat template .* has no tools"):
            model.ask(replace(REQUEST, tools=(ZOOM,)))

    def test_tool_calls_are_read_and_their_pictures_shown(self, model, monkeypatch):
        """The real processor with another template, and a script in place of the weights."""
        import torch

        weights, seen = model._weights, []
        tokenizer = weights.processor.tokenizer
        script = [
            'Hm.<tool_call>{"name": "zoom", "arguments": {"box": [1, 2]}}</tool_call>',
            '<tool_call>{"name": zoom]</tool_call>',
            "Red.",
        ]

        def generate(input_ids, pixel_values, **rest):
            seen.append((tokenizer.decode(input_ids[0]), pixel_values.shape[1]))
            written = tokenizer.encode(script[len(seen) - 1] + "<end_of_utterance>")
            return torch.cat([input_ids, torch.tensor([written])], dim=1)

        monkeypatch.setattr(model, "_weights", replace(weights, has_tools=True))
        monkeypatch.setattr(weights.processor, "chat_template", WITH_TOOLS)
        monkeypatch.setattr(tokenizer, "response_template", CALL_FORMAT, raising=False)
        monkeypatch.setattr(weights.model, "generate", generate)
        request, replies = replace(REQUEST, tools=(ZOOM,)), []
        for _ in script:
            replies.append(reply := model.ask(request))
            results = [Message("tool", "A crop.", (PICTURE,), answers=c) for c in reply.tool_calls]
            request = replace(request, turns=(*request.turns, reply.message, *results))
        calls = [[call.name for call in reply.tool_calls] for reply in replies]
        assert calls == [["zoom"], ["malformed_call"], []]
        assert [reply.text for reply in replies] == ["Hm.", "", "Red."]
        assert replies[0].tool_calls[0].arguments == {"box": [1, 2]}
        assert [pictures for _, pictures in seen] == [1, 2, 3]
        assert all(part in seen[1][0] for part in ("Enlarge a part.", "[1, 2]", "<tool>A crop."))

    def test_a_request_above_the_context_fails_alone(self, model):
        with pytest.raises(RequestError, match="context holds 8,192"):
            model.ask(Request("word " * 9000))

    def test_a_reply_that_runs_out_of_time_is_not_scored(self):
        with (
            started(SPEC, timeout=0.001, temperature=0.8, extra_body=ONE_TILE) as model,
            pytest.raises(RequestError, match="--timeout"),
        ):
            model.ask(REQUEST)

    @pytest.mark.parametrize(
        ("options", "message"),
        [
            ({"effort": "high"}, "cannot honour --effort"),
            ({"device": "cuda:99"}, "--device cuda:99"),
            ({"extra_body": {"processor": {"do_image_spliting": 0}}}, "mean do_image_splitting"),
            ({"extra_body": {"template": {"enable_thinking": True}}}, "template argument"),
            ({"extra_body": {"generation": {"top_pp": 0.5}}}, "mean top_p"),
            ({"extra_body": {"generation": {"top_p": 0.5}}}, "greedy"),
        ],
    )
    def test_an_argument_that_would_be_ignored_is_refused(self, options, message):
        with pytest.raises(InputError, match=message):
            opened(SPEC, **options).start()

    def test_a_lora_adapter_answers_with_its_own_weights(self, model, tmp_path):
        import peft
        import torch
        from safetensors.torch import save_file
        from transformers import AutoModelForImageTextToText

        torch.manual_seed(0)
        # Random and strong, so that its answer cannot be the base model's.
        lora = peft.LoraConfig(
            r=2, lora_alpha=200, target_modules=["v_proj"], init_lora_weights=False
        )
        base = AutoModelForImageTextToText.from_pretrained(SMOLVLM)
        peft.get_peft_model(base, lora).save_pretrained(tmp_path)
        with started(f"hf:{tmp_path}", max_tokens=6, extra_body=ONE_TILE) as adapted:
            reply, plain = adapted.ask(REQUEST), model.ask(REQUEST)
        assert reply.usage.input_tokens == plain.usage.input_tokens
        assert reply.text not in ("", plain.text)

        save_file({"other.lora_A.weight": torch.zeros(1)}, tmp_path / "adapter_model.safetensors")
        with pytest.raises(InputError, match="missing adapter keys"):
            opened(f"hf:{tmp_path}").start()

    def test_a_folder_without_a_model_gets_one_line(self, tmp_path):
        with pytest.raises(InputError, match="Cannot load") as caught:
            opened(f"hf:{tmp_path}").start()
        assert "\n" not in str(caught.value)
