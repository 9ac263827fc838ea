"""Fine-tune a LoRA adapter on worked solutions. Every option of TRL's SFTConfig is taken too."""

import json

from peft import LoraConfig
from transformers import AutoProcessor
from trl import SFTConfig, SFTTrainer, TrlParser

from activevision import training

parser = TrlParser(SFTConfig)
parser.add_argument("--model", required=True)
parser.add_argument("--tasks", default="all")
parser.add_argument("--difficulty", default="0,1,2")
parser.add_argument("--coordinates", default="1000-xy")
parser.add_argument("--processor", type=json.loads, default={}, help="Its settings, as JSON.")
# A stream has no epochs to count, and a length limit would cut image tokens.
parser.set_defaults(max_steps=1000, max_length=None, learning_rate=2e-4)
settings, args = parser.parse_args_into_dataclasses()

rows = training.dataset(
    args.tasks,
    seed=settings.seed,
    difficulty=args.difficulty,
    solutions=True,
    coordinates=args.coordinates,
)
trainer = SFTTrainer(
    args.model,
    settings,
    train_dataset=rows,
    processing_class=AutoProcessor.from_pretrained(args.model, **args.processor),
    # Only the language model learns: the vision tower stays frozen.
    peft_config=LoraConfig(r=16, lora_alpha=32, target_modules=r".*(text|language)_model.*_proj"),
)
trainer.train(settings.resume_from_checkpoint)
trainer.save_model()
