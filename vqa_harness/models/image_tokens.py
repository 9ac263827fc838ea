"""How many tokens a model makes of an image that it cuts into square patches."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Patches:
    """An image is shrunk until it fits both limits, and then counted in square patches."""

    patch_px: int
    max_patches: int
    max_side_px: int
    tokens_per_patch: float = 1.0

    def tokens(self, width: int, height: int) -> int:
        return math.ceil(self._fitted(width, height)[1] * self.tokens_per_patch)

    def seen_width(self, width: int, height: int) -> int:
        return round(width * self._fitted(width, height)[0] / max(width, height))

    def _fitted(self, width: int, height: int) -> tuple[int, int]:
        """The longer side once it is shrunk, and the count of patches."""
        long, short = max(width, height), min(width, height)
        for side in range(min(long, self.max_side_px), 0, -1):
            other = max(1, round(short * side / long))
            count = math.ceil(side / self.patch_px) * math.ceil(other / self.patch_px)
            if count <= self.max_patches:
                break
        return side, count


# For a model with no documented rule: the grid that Qwen-VL and many after it use.
UNDOCUMENTED = Patches(28, 16_384, 65_535)
