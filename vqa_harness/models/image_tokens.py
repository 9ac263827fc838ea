"""How many tokens each provider makes of an image or a video, by its documented rules."""

import math
from dataclasses import dataclass

from vqa_harness.models.traits import claude_version, gemini_version, gpt_version, is_gpt


@dataclass(frozen=True)
class Patches:
    """An image is shrunk until it fits both limits, and then counted in square patches."""

    patch_px: int
    max_patches: int
    max_side_px: int
    tokens_per_patch: float = 1.0

    def tokens(self, width: int, height: int) -> int:
        long, short = max(width, height), min(width, height)
        for side in range(min(long, self.max_side_px), 0, -1):
            other = max(1, round(short * side / long))
            count = math.ceil(side / self.patch_px) * math.ceil(other / self.patch_px)
            if count <= self.max_patches:
                break
        return math.ceil(count * self.tokens_per_patch)


@dataclass(frozen=True)
class Tiles:
    """OpenAI's older rule: at most 2048 px long and 768 px across, in tiles of 512 px."""

    base_tokens: int
    tokens_per_tile: int

    def tokens(self, width: int, height: int) -> int:
        scale = min(1, 2048 / max(width, height), 768 / min(width, height))
        across, down = (math.ceil(int(side * scale) / 512) for side in (width, height))
        return self.base_tokens + self.tokens_per_tile * across * down


CLAUDE_STANDARD = Patches(28, 1568, 1568)
CLAUDE_HIGH_RESOLUTION = Patches(28, 4784, 2576)
# For a model with no documented rule: the grid that Qwen-VL and many after it use.
UNDOCUMENTED = Patches(28, 16_384, 65_535)

# The first entry found in a name decides.
_GPT_RULES: tuple[tuple[str, Patches | Tiles], ...] = (
    ("gpt-5.5", Patches(32, 10_000, 6000, 1.2)),
    ("gpt-5.4", Patches(32, 2500, 2048, 1.2)),
    ("gpt-5.2", Patches(32, 6144, 2048, 1.2)),
    ("gpt-5-mini", Patches(32, 6144, 2048, 1.2)),
    ("gpt-5-nano", Patches(32, 6144, 2048, 1.5)),
    ("gpt-4.1-mini", Patches(32, 6144, 2048, 1.62)),
    ("gpt-4.1-nano", Patches(32, 6144, 2048, 2.46)),
    ("o4-mini", Patches(32, 6144, 2048, 1.72)),
    ("gpt-4o-mini", Tiles(2833, 5667)),
    ("gpt-4", Tiles(85, 170)),
    ("gpt-5", Tiles(70, 140)),
)
_GPT_SINCE_5_6 = Patches(32, 30_000, 65_535, 1.2)
_O_SERIES = Tiles(75, 150)

GEMINI_IMAGE_TOKENS = 1120
GEMINI_FRAME_TOKENS = 70
GEMINI_2_TILE_TOKENS = 258
GEMINI_SOUND_TOKENS_PER_S = 25
GEMINI_2_SOUND_TOKENS_PER_S = 32


def claude_tier(name: str) -> Patches:
    version = claude_version(name)
    return CLAUDE_STANDARD if version and version < (4, 7) else CLAUDE_HIGH_RESOLUTION


def image_tokens(name: str, width: int, height: int) -> int:
    name = name.lower()
    if "gemini" in name:
        return _gemini_2_tokens(width, height) if _is_gemini_2(name) else GEMINI_IMAGE_TOKENS
    if "claude" in name:
        return claude_tier(name).tokens(width, height)
    return (_gpt_rule(name) if is_gpt(name) else UNDOCUMENTED).tokens(width, height)


def video_tokens(name: str, seconds: float, has_sound: bool) -> int:
    """Gemini takes one frame a second."""
    if _is_gemini_2(name):
        return math.ceil(seconds) * (GEMINI_2_TILE_TOKENS + has_sound * GEMINI_2_SOUND_TOKENS_PER_S)
    return math.ceil(seconds) * (GEMINI_FRAME_TOKENS + has_sound * GEMINI_SOUND_TOKENS_PER_S)


def _gpt_rule(name: str) -> Patches | Tiles:
    if (gpt_version(name) or (0, 0)) >= (5, 6):
        return _GPT_SINCE_5_6
    return next((rule for part, rule in _GPT_RULES if part in name), _O_SERIES)


def _is_gemini_2(name: str) -> bool:
    return (gemini_version(name) or (3, 0)) < (3, 0)


def _gemini_2_tokens(width: int, height: int) -> int:
    if max(width, height) <= 384:
        return GEMINI_2_TILE_TOKENS
    tile = min(768, max(256, int(min(width, height) / 1.5)))
    return GEMINI_2_TILE_TOKENS * math.ceil(width / tile) * math.ceil(height / tile)
