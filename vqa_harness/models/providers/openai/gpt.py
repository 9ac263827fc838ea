"""What the name of one of OpenAI's own models tells about it, whoever serves it."""

import math
import re
from dataclasses import dataclass

from vqa_harness.models.base import Traits
from vqa_harness.models.image_tokens import Patches
from vqa_harness.models.traits import Version, version_in

_O_SERIES = re.compile(r"(?:^|[/:.])o[134](?:-|$)")


@dataclass(frozen=True)
class Tiles:
    """OpenAI's older rule: at most 2048 px long and 768 px across, in tiles of 512 px."""

    base_tokens: int
    tokens_per_tile: int

    def tokens(self, width: int, height: int) -> int:
        scale = self._scale(width, height)
        across, down = (math.ceil(int(side * scale) / 512) for side in (width, height))
        return self.base_tokens + self.tokens_per_tile * across * down

    def seen_width(self, width: int, height: int) -> int:
        return round(width * self._scale(width, height))

    def _scale(self, width: int, height: int) -> float:
        return min(1, 2048 / max(width, height), 768 / min(width, height))


# The first entry found in a name decides.
_IMAGE_RULES: dict[str, Patches | Tiles] = {
    "gpt-5.5": Patches(32, 10_000, 6000, 1.2),
    "gpt-5.4": Patches(32, 2500, 2048, 1.2),
    "gpt-5.2": Patches(32, 6144, 2048, 1.2),
    "gpt-5-mini": Patches(32, 6144, 2048, 1.2),
    "gpt-5-nano": Patches(32, 6144, 2048, 1.5),
    "gpt-4.1-mini": Patches(32, 6144, 2048, 1.62),
    "gpt-4.1-nano": Patches(32, 6144, 2048, 2.46),
    "o4-mini": Patches(32, 6144, 2048, 1.72),
    "gpt-4o-mini": Tiles(2833, 5667),
    "gpt-4": Tiles(85, 170),
    "gpt-5": Tiles(70, 140),
}
_RULE_SINCE_5_6 = Patches(32, 30_000, 65_535, 1.2)
_O_SERIES_RULE = Tiles(75, 150)


def gpt_version(name: str) -> Version | None:
    return version_in(r"(?:^|[/:.]|chat)gpt-(\d)(?:\.(\d+))?", name)


def is_gpt(name: str) -> bool:
    return bool(gpt_version(name) or _O_SERIES.search(name.lower()))


def gpt_traits(name: str, asked: bool | None) -> Traits | None:
    if not is_gpt(name):
        return None
    version = gpt_version(name)
    reasons = not version or ("chat" not in name and (version == (5, 0) or version >= (5, 5)))
    return Traits(True, reasons if asked is None else asked, False, image_rule(name).tokens)


def image_rule(name: str) -> Patches | Tiles:
    if (gpt_version(name) or (0, 0)) >= (5, 6):
        return _RULE_SINCE_5_6
    return next((rule for part, rule in _IMAGE_RULES.items() if part in name), _O_SERIES_RULE)
