"""The docs' examples, through the real TRL, on a tiny Qwen3-VL with random weights."""

import json
import runpy
import sys
from pathlib import Path

import pytest

import activevision

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[3] / "docs" / "examples"
TASK = "tangled_loop_counting"  # One to four loops at level 0.
END = "<|im_end|>"
SPECIAL = ["<|im_start|>", "<|vision_start|>", "<|vision_end|>", "<|image_pad|>", "<|video_pad|>"]
# Each is one token, so that a bias can make a random model say it.
CALL = '<tool_call>\n{"name": "zoom", "arguments": {"box": [0, 0, 500, 500]}}\n</tool_call>'
ANSWERS = [f"<answer>{count}</answer>" for count in range(1, 5)]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    pytest.importorskip("trl")
    pytest.importorskip("torchvision")
    import transformers as hf
    from tokenizers.pre_tokenizers import ByteLevel
    from trl.chat_template_utils import qwen3_vl_chat_template

    vocabulary = {byte: number for number, byte in enumerate(sorted(ByteLevel.alphabet()))}
    tokenizer = hf.Qwen2Tokenizer(vocabulary, [], eos_token=END, extra_special_tokens=SPECIAL)
    tokenizer.add_tokens([CALL, *ANSWERS])
    pictures = hf.Qwen2VLImageProcessor(
        patch_size=16, size={"shortest_edge": 32**2, "longest_edge": 128**2}
    )
    processor = hf.Qwen3VLProcessor(
        pictures, tokenizer, hf.Qwen3VLVideoProcessor(), qwen3_vl_chat_template
    )
    sizes = {"hidden_size": 16, "intermediate_size": 16}
    start, end, image, video = tokenizer.convert_tokens_to_ids(SPECIAL[1:])
    config = hf.Qwen3VLConfig(
        text_config=sizes
        | {"num_hidden_layers": 1, "num_attention_heads": 2, "num_key_value_heads": 1}
        | {"head_dim": 8, "vocab_size": len(tokenizer)}
        | {"rope_parameters": {"rope_type": "default", "mrope_section": [2, 1, 1]}},
        vision_config=sizes
        | {"depth": 1, "num_heads": 2, "out_hidden_size": 16, "deepstack_visual_indexes": [0]},
        vision_start_token_id=start,
        vision_end_token_id=end,
        image_token_id=image,
        video_token_id=video,
    )
    hf.set_seed(0)
    folder = tmp_path_factory.mktemp("model")
    hf.Qwen3VLForConditionalGeneration(config).save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder


@pytest.fixture
def train(model, tmp_path, monkeypatch):
    def train(example, *flags):
        common = [f"--model={model}", f"--output_dir={tmp_path}", f"--tasks={TASK}"]
        common += ["--use_cpu", "--bf16=false", "--logging_steps=1", "--save_steps=1"]
        monkeypatch.setattr(sys, "argv", [example, *common, *flags])
        return runpy.run_path(str(EXAMPLES / example))

    return train


def logged(trainer, name):
    return [entry[name] for entry in trainer.state.log_history if name in entry]


def has_learnt(trainer):
    """One half of each LoRA pair begins at zero."""
    return any(each.any() for name, each in trainer.model.named_parameters() if "lora_B" in name)


def answering(model, call=False):
    """Flags that make the model give one of the four answers, after a tool call if asked."""
    from transformers import AutoTokenizer

    end, zoom, *answers = AutoTokenizer.from_pretrained(model).convert_tokens_to_ids(
        [END, CALL, *ANSWERS]
    )
    bias = [[[answer], 50.0] for answer in answers] + [[[zoom], 100.0]] * call
    bias += [[[said, end], 1000.0] for said in (zoom, *answers)]
    # A turn cannot begin as an earlier one did, so the call is made once.
    settings = {"sequence_bias": bias, "no_repeat_ngram_size": 2}
    return f"--generation_kwargs={json.dumps(settings)}", "--per_device_train_batch_size=8"


def test_sft_trains_an_adapter_that_a_run_loads(train, tmp_path):
    flags = ["--difficulty=0", "--max_steps=2", "--per_device_train_batch_size=2"]
    trainer = train("train_sft.py", *flags)["trainer"]
    assert len(logged(trainer, "loss")) == 2 and has_learnt(trainer)
    options = {"seed": 0, "per_task": 1, "difficulty": 0, "max_tokens": 2}
    summary = activevision.run(TASK, model=f"hf:{tmp_path}", out=tmp_path / "run", **options)
    assert (summary["n"], summary["complete"]) == (1, True)


def test_grpo_learns_from_the_reward_and_resumes_its_curriculum(train, model, tmp_path):
    first = train("train_grpo.py", "--max_steps=3", *answering(model))
    rewards = logged(first["trainer"], "reward")
    recent = first["curriculum"].state_dict()[TASK]["recent"]
    assert len(recent) == 24 and 0 < sum(recent) == 8 * sum(rewards) < 24
    assert has_learnt(first["trainer"])

    resume = f"--resume_from_checkpoint={tmp_path / 'checkpoint-3'}"
    second = train("train_grpo.py", "--max_steps=4", resume, *answering(model))
    resumed = second["curriculum"].state_dict()[TASK]["recent"]
    assert (resumed[:24], len(resumed)) == (recent, 32)


def test_grpo_shows_the_model_its_zoom_and_rewards_the_answer_after_it(train, model):
    flags = ["--max_steps=3", "--tools=zoom", *answering(model, call=True)]
    trainer = train("train_grpo.py", *flags)["trainer"]
    assert logged(trainer, "tools/call_frequency") == [1] * 3
    assert logged(trainer, "tools/failure_frequency") == [0] * 3
    assert sum(logged(trainer, "reward")) > 0 and has_learnt(trainer)
