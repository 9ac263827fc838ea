"""The builder behind `load_dataset("activevision", ...)`."""

from dataclasses import dataclass

from activevision.benchmark import ACTIVEVISION
from activevision.data.fresh import Difficulty
from activevision.tasks import FAMILY_OF
from vqa_harness.core.itemset import configs_of
from vqa_harness.hf import builder


@dataclass
class ActiveVisionConfig(builder.Config):
    seed: int | None = None
    per_task: int | None = None
    difficulty: Difficulty | None = None
    style: str | None = None


class ActiveVisionBuilder(builder.Builder):
    BENCHMARK = ACTIVEVISION
    BUILDER_CONFIG_CLASS = ActiveVisionConfig
    BUILDER_CONFIGS = tuple(ActiveVisionConfig(name=name) for name in configs_of(FAMILY_OF))


BUILDER = ActiveVisionBuilder
