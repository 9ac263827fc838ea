"""The builder behind `load_dataset("agentvqa", ...)`."""

from dataclasses import dataclass

from agentvqa.benchmark import AGENTVQA
from agentvqa.sources import DOMAIN_OF
from vqa_harness import builder
from vqa_harness.itemset import configs_of


@dataclass
class AgentVQAConfig(builder.Config):
    coordinates: str | None = None
    demo: bool = False


class AgentVQABuilder(builder.Builder):
    BENCHMARK = AGENTVQA
    BUILDER_CONFIG_CLASS = AgentVQAConfig
    BUILDER_CONFIGS = tuple(AgentVQAConfig(name=name) for name in configs_of(DOMAIN_OF))


BUILDER = AgentVQABuilder
