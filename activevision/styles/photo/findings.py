"""How a photograph compared with its scene."""

from dataclasses import dataclass
from typing import Literal

from activevision.scene import Point


@dataclass(frozen=True)
class Finding:
    """Something that the scene has and the photograph lacks, or the other way round."""

    kind: Literal["missing", "extra"]
    centre: Point

    def __str__(self) -> str:
        return f"something {self.kind} near ({self.centre[0]:.0f}, {self.centre[1]:.0f})"
