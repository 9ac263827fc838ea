"""The published release: where it is, and its 23 sources."""

from dataclasses import dataclass

from vqa_harness.core.itemset import snake_case

REPO = "AgentVQA/AgentVQA"
REVISION = "71b71013c61e67198609f2d724f1068b77a11277"
# The authors link one repo under both names.
REPO_NAMES = (REPO.lower(), "zlab-princeton/agentvqa")

# Each domain with the authors' name for it.
DOMAINS = {
    "web": "Web Agents",
    "egocentric": "Egocentric Videos",
    "games": "Games",
    "robotics": "Robotics",
    "spatial": "Spatial Planning",
}


@dataclass(frozen=True)
class Source:
    """`hub_name` is its config on the Hub. Only a `pointing` source's options hold points."""

    hub_name: str
    domain: str
    rows: int
    pointing: bool = False

    @property
    def name(self) -> str:
        return snake_case(self.hub_name)


SOURCES = {
    source.name: source
    for source in (
        Source("AitW", "web", 50, pointing=True),
        Source("MONDAY", "web", 50, pointing=True),
        Source("Screenspot", "web", 50, pointing=True),
        Source("Screenspot-Pro", "web", 50, pointing=True),
        Source("EgoPlan-Bench", "egocentric", 40),
        Source("OpenEQA", "egocentric", 40),
        Source("Perception-Test", "egocentric", 40),
        Source("VidEgoThink", "egocentric", 40),
        Source("VSI-Bench", "egocentric", 40),
        Source("Atari", "games", 50),
        Source("GameQA", "games", 50),
        Source("MarioQA", "games", 50),
        Source("VideoGameBunny", "games", 50),
        Source("ERQA", "robotics", 40, pointing=True),
        Source("ManipBench", "robotics", 40),
        Source("Robo2VLM", "robotics", 40),
        Source("Roborefit", "robotics", 40, pointing=True),
        Source("Share-Robot", "robotics", 40),
        Source("3DSRBench", "spatial", 40),
        Source("EmbSpatial-Bench", "spatial", 40),
        Source("OmniSpatial", "spatial", 40),
        Source("SpaCE-10", "spatial", 40),
        Source("Spatial-MM", "spatial", 40),
    )
}
DOMAIN_OF = {name: source.domain for name, source in SOURCES.items()}
DOMAIN_ALIASES = {title: domain for domain, title in DOMAINS.items()}


def find_source(name: str) -> Source | None:
    """A source by our name for it or by the Hub's."""
    return SOURCES.get(snake_case(name))
