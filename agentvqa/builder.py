"""The builder behind `load_dataset("agentvqa", ...)`."""

from dataclasses import dataclass

from agentvqa.benchmark import AGENTVQA
from agentvqa.data.sources import DOMAIN_OF
from vqa_harness.core.itemset import configs_of
from vqa_harness.hf import builder


@dataclass
class AgentVQAConfig(builder.Config):
    coordinates: str | None = None
    demo: bool = False


class AgentVQABuilder(builder.Builder):
    BENCHMARK = AGENTVQA
    BUILDER_CONFIG_CLASS = AgentVQAConfig
    BUILDER_CONFIGS = tuple(AgentVQAConfig(name=name) for name in configs_of(DOMAIN_OF))


BUILDER = AgentVQABuilder
