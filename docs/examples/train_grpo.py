"""Train a LoRA adapter on rewards, with a curriculum. Every option of TRL's GRPOConfig is taken."""

import json

from peft import LoraConfig
from transformers import AutoProcessor
from trl import GRPOConfig, GRPOTrainer, TrlParser

from activevision import training

parser = TrlParser(GRPOConfig)
parser.add_argument("--model", required=True)
parser.add_argument("--tasks", default="all")
parser.add_argument("--difficulty", default="0,1,2")
parser.add_argument("--tools", help="Such as zoom. The chat template must have tools.")
parser.add_argument("--coordinates", default="1000-xy")
parser.add_argument("--processor", type=json.loads, default={}, help="Its settings, as JSON.")
# The rows are mixed already, and a shuffle's buffer would put the curriculum 1,000 rows behind.
parser.set_defaults(max_steps=1000, shuffle_dataset=False, max_completion_length=4096)
settings, args = parser.parse_args_into_dataclasses()

curriculum = training.Curriculum(args.tasks, args.difficulty)
rows = training.dataset(
    args.tasks, seed=settings.seed, difficulty=curriculum, width=None if args.tools else 768
)
trainer = GRPOTrainer(
    args.model,
    curriculum.reward,
    settings,
    train_dataset=rows,
    processing_class=AutoProcessor.from_pretrained(
        args.model, padding_side="left", **args.processor
    ),
    callbacks=[curriculum.callback()],
    peft_config=LoraConfig(r=16, lora_alpha=32, target_modules=r".*(text|language)_model.*_proj"),
    environment_factory=training.environment(args.tools, args.coordinates) if args.tools else None,
)
trainer.train(settings.resume_from_checkpoint)
trainer.save_model()
